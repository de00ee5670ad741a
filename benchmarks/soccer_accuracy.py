"""`best` beside the paper's real-time models, on the same cycles of a campaign's test matches.

Both sweeps keep their trials, so only what is missing is run.
"""

import os
import shlex

from benchmarks.measuring import WORK, external, harray
from harray.soccer.learning.metrics import ratio_interval

REAL_TIME = ("Single", "Multiple-Past", "Multiple-Predict")


def compared(ours, theirs):
    """Paired by match."""
    return {
        "against": " ".join(str(theirs[key]) for key in ("model", "inputs", "situations")),
        "errors": [ours["mae"], theirs["mae"]],
        "ratio": ours["mae"] / theirs["mae"],
        "interval": ratio_interval(ours["by_match"]["sums"], theirs["by_match"]["sums"]),
    }


def run():
    matches = external("HARRAY_MATCHES", "a campaign's folder")
    held = [f"--hold-out={pairing}" for pairing in os.environ.get("HARRAY_HOLD_OUT", "").split()]
    extra = {
        method: shlex.split(os.environ.get(f"HARRAY_{method.upper()}_OPTIONS", ""))
        for method in ("paper", "best")
    }
    paper, best = (
        harray(
            "soccer",
            "sweep",
            matches,
            "-o",
            WORK / f"soccer-{method}",
            "--method",
            method,
            *held,
            *options,
        ).result
        for method, options in extra.items()
    )
    for part, theirs, ours in (
        ("test", paper, best),
        ("held out", paper["held_out"], best["held_out"]),
    ):
        if not (theirs and ours):
            continue
        rows = {row["model"]: row for row in ours["results"]}
        rival = min(
            (r for r in theirs["results"] if r["model"] in REAL_TIME), key=lambda r: r["mae"]
        )
        assert rival["by_match"]["counts"] == rows["best"]["by_match"]["counts"]
        (lstm,) = [
            r
            for r in theirs["results"]
            if (r["model"], r["inputs"], r["situations"]) == ("LSTM", 46, 5)
        ]
        yield {part: "SituationScore", **compared(rows["best"], rival)}
        yield {part: "SituationScore", **compared(rows["best"], rows["without simulation"])}
        yield {part: "positions", **compared(rows["simulator"], rows["constant velocity"])}
        yield {part: "positions", **compared(rows["simulator"], lstm)}
        chances = {row["model"]: row for row in ours["probability"]}
        own, ball = (chances[name]["by_match"] for name in ("best", "ball position only"))
        gains = [[p - e for p, e in zip(m["plain"], m["errors"], strict=True)] for m in (own, ball)]
        skills = {name: row["brier_skill"] for name, row in chances.items()}
        yield {
            part: "Brier skill",
            **skills,
            "ratio": sum(gains[0]) / sum(gains[1]),
            "interval": ratio_interval(*gains),
        }
