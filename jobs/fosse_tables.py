"""Tables 2, 3 and 5 of the FOSSE paper, from a folder of matches."""

import argparse

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matches")
parser.add_argument("output", help="a folder or URI for the run")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--epochs", type=int, default=100)
parser.add_argument("--units", type=int, default=512, help="of the LSTM")
options = parser.parse_args()

print(summary(soccer.sweep(**vars(options))))
