"""Table 1 from raw text at NTU60's size (synthetic), beside the plain script."""

import sys

import numpy as np

from benchmarks import plain_table1
from benchmarks.measuring import CORES, NTU60_CLIPS, harray, measure, scratch, synthetic_clips

ONE_CELL = ("--protocol", "xsub", "-k", "32", "--levels", "3")


def run():
    clips = synthetic_clips(NTU60_CLIPS)
    with scratch() as folder:
        cell = harray("skeleton", "sweep", clips, "-o", f"{folder}/cell", *ONE_CELL)
        table = harray("skeleton", "sweep", clips, "-o", f"{folder}/table")
    yield {
        "cell": {"all": cell.seconds} | cell.result["seconds"],
        "table": {"all": table.seconds} | table.result["seconds"],
    }
    plain = measure(sys.executable, plain_table1.__file__, clips)
    rows = plain.result["results"]
    ours, theirs = (
        np.array([row["accuracy"] for row in r]) for r in (table.result["results"], rows)
    )
    yield {
        "whole table": {"harray": table.seconds, "plain": plain.seconds},
        "ratio": plain.seconds / table.seconds,
        "peak GB": {"harray": table.peak_gb, "plain": plain.peak_gb},
        "mean accuracy": {"harray": ours.mean(), "plain": theirs.mean()},
        "largest difference": np.abs(ours - theirs).max(),
    }
    # The plain script's steps for this cell, as timed within its table. Alone, its SVM could
    # have every core, as harray's has.
    (row,) = [r for r in rows if (r["protocol"], r["k"], r["levels"]) == ("xsub", 32, 3)]
    steps = [plain.result["reading_seconds"], row["codebook_seconds"], row["svm_seconds"] / CORES]
    yield {
        "one cell": {"harray": cell.seconds, "plain": sum(steps)},
        "plain reading, codebook, SVM": steps,
        "ratio": sum(steps) / cell.seconds,
    }
