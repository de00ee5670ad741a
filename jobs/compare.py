"""Whether a new version of a team is better than the old."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("new", help="a team's folder, on the head or on a worker")
parser.add_argument("old")
parser.add_argument("output", help="a folder or URI")
parser.add_argument("against", nargs="+")
parser.add_argument("--margin", type=float, default=argparse.SUPPRESS, help="in goals a match")
parser.add_argument("--max-matches", type=int, default=argparse.SUPPRESS)
parser.add_argument("--server", help="rcssserver, if it is not on the nodes' PATH")

print(summary(soccer.compare(**vars(parser.parse_args()))))
