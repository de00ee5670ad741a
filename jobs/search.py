"""A search for the best simulator and evaluator, which stops poor trials early."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matches")
parser.add_argument("output", help="a folder or URI for the run")
parser.add_argument("--hold-out", nargs="*", default=[], metavar="A+B", help="pairings")
options = parser.parse_args()

result = soccer.sweep(options.matches, options.output, method="best", hold_out=options.hold_out)
print(summary(result))
print("Chosen:", result["chosen"])
