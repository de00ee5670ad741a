"""Tables 2, 3 and 5 of the FOSSE paper, from a folder of matches."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matches")
parser.add_argument("output", help="a folder or URI for the run")
parser.add_argument("--seeds", type=int, default=5)
options = parser.parse_args()

print(summary(soccer.sweep(options.matches, options.output, seeds=options.seeds)))
