"""`python -m benchmarks [NAME ...]` runs each comparison side by side and prints its figures."""

import importlib
import json
import sys

from benchmarks.measuring import Unavailable

NAMES = [
    *(
        "readers",
        "nearest",
        "kmeans",
        "table1",
        "scaling",
        "skeleton_accuracy",
        "skeleton_training",
    ),
    *("pose_readers", "pose_formats", "robustness", "detection"),
    *("networks", "soccer_accuracy", "latency", "live", "throughput", "long_campaign"),
    *("verdicts", "tuning", "events", "analysis", "positions", "unknown_teams"),
]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}")
for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    try:
        for figures in importlib.import_module(f"benchmarks.{name}").run():
            rounded = json.loads(
                json.dumps(figures), parse_float=lambda x: float(f"{float(x):.4g}")
            )
            print(json.dumps(rounded), flush=True)
    except Unavailable as reason:
        print(f"skipped: {reason}")
