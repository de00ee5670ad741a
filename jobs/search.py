"""A search for the best simulator and evaluator, which stops poor trials early."""

import argparse

from ray import tune
from ray.tune.schedulers import ASHAScheduler

from harray import soccer, summary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matches")
parser.add_argument("output", help="a folder or URI for the run")
parser.add_argument("--hold-out", nargs="*", default=[], metavar="A+B", help="pairings")
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--epochs", type=int, default=4)
parser.add_argument("--samples", type=int, help="random trials, in place of harray's own grid")
options = parser.parse_args()

search = {}
if options.samples:
    space = {
        "width": tune.choice([96, 128, 192, 256]),
        "learning_rate": tune.loguniform(1e-3, 1e-2),
    }
    search = {
        "space": {"simulator": space, "evaluator": space},
        "scheduler": ASHAScheduler(max_t=4),
        "num_samples": options.samples,
    }
result = soccer.sweep(
    options.matches,
    options.output,
    method="best",
    hold_out=options.hold_out,
    seeds=options.seeds,
    epochs=options.epochs,
    **search,
)
print(summary(result))
print("Chosen:", result["chosen"])
