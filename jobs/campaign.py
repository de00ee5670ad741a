"""A campaign of matches between two teams, and its results."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("left", help="a team's folder, on the head or on a worker")
parser.add_argument("right")
parser.add_argument("matches", type=int)
parser.add_argument("output", help="a folder or URI")
parser.add_argument("--server", help="rcssserver, if it is not on the nodes' PATH")
options = parser.parse_args()

soccer.play(options.left, options.right, options.matches, options.output, server=options.server)
print(summary(soccer.stats(options.output)))
