"""A search of a team's settings, and the winner's confirmation."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("team", help="a folder, on the head or on a worker")
parser.add_argument("space", help="the settings to search, in TOML")
parser.add_argument("matches", type=int, help="the most in all")
parser.add_argument("output", help="a folder or URI")
parser.add_argument("against", nargs="+")
parser.add_argument("--server", help="rcssserver, if it is not on the nodes' PATH")

print(summary(soccer.tune(**vars(parser.parse_args()))))
