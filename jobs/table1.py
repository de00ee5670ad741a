"""Table 1 of the key-poses paper, from NTU RGB+D's zips or folders."""

import argparse

from harray import connect, skeleton, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sources", nargs="+", help="zips or folders of .skeleton files")
parser.add_argument("output", help="a folder or URI for the data set and the run")
parser.add_argument("--exclude", help="the official list of clips with missing skeletons")
parser.add_argument("-k", type=int, nargs="+")
options = parser.parse_args()

with connect():
    skeleton.ingest(options.sources, f"{options.output}/data", exclude=options.exclude)
    print(
        summary(skeleton.sweep(f"{options.output}/data", f"{options.output}/table1", k=options.k))
    )
