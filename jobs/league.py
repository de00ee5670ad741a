"""A round robin, and its standings."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matches", type=int, help="of each pairing")
parser.add_argument("output", help="a folder or URI")
parser.add_argument("teams", nargs="+", help="folders, on the head or on a worker")
parser.add_argument("--server", help="rcssserver, if it is not on the nodes' PATH")

print(summary(soccer.league(**vars(parser.parse_args()))))
