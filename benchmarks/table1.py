"""Table 1 from raw text at NTU60's size (synthetic), beside the plain script."""

import sys

import numpy as np

from benchmarks import plain_table1
from benchmarks.measuring import NTU60_CLIPS, harray, measure, scratch, synthetic_clips

ONE_CELL = ("--protocol", "xsub", "-k", "32", "--levels", "3")


def run():
    clips = synthetic_clips(NTU60_CLIPS)
    with scratch() as folder:
        ingest = harray("skeleton", "ingest", clips, "-o", f"{folder}/data")
        cell = harray("skeleton", "sweep", f"{folder}/data", "-o", f"{folder}/cell", *ONE_CELL)
        table = harray("skeleton", "sweep", f"{folder}/data", "-o", f"{folder}/table")
    yield {
        "ingest": ingest.seconds,
        "cell": cell.result["seconds"],
        "table": table.result["seconds"],
    }
    plain = measure(sys.executable, plain_table1.__file__, clips)
    rows = plain.result["results"]
    ours, theirs = (
        np.array([row["accuracy"] for row in r]) for r in (table.result["results"], rows)
    )
    yield {
        "whole table": {"harray": ingest.seconds + table.seconds, "plain": plain.seconds},
        "ratio": plain.seconds / (ingest.seconds + table.seconds),
        "peak GB": {"harray": max(ingest.peak_gb, table.peak_gb), "plain": plain.peak_gb},
        "mean accuracy": {"harray": ours.mean(), "plain": theirs.mean()},
        "largest difference": np.abs(ours - theirs).max(),
    }
    # The plain script's steps for this cell, as timed within its table.
    (row,) = [r for r in rows if (r["protocol"], r["k"], r["levels"]) == ("xsub", 32, 3)]
    steps = [plain.result["reading_seconds"], row["codebook_seconds"], row["svm_seconds"]]
    yield {
        "one cell": {"harray": ingest.seconds + cell.seconds, "plain": sum(steps)},
        "plain reading, codebook, SVM": steps,
        "ratio": sum(steps) / (ingest.seconds + cell.seconds),
    }
