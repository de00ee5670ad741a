"""Which waiting trial gets an actor that has just come free.

Tune gives it to the oldest, and ends the actor that it was starting for that trial. Whenever actors
come free faster than one starts, a node that joins then never gets to work.
"""

from collections import defaultdict
from typing import Any

from harray.runtime.cluster.nodes import live_cpus


def for_a_growing_cluster(scheduler: Any) -> Any:
    """`scheduler` or Tune's default, mended in place, unless it orders the trials itself."""
    from ray.tune.schedulers import FIFOScheduler

    scheduler = scheduler or FIFOScheduler()
    if type(scheduler).choose_trial_to_run is FIFOScheduler.choose_trial_to_run:
        scheduler.choose_trial_to_run = _oldest_without_a_cpu
    return scheduler


def _oldest_without_a_cpu(tune_controller: Any) -> Any:
    trials = defaultdict(list)
    for trial in tune_controller.get_trials():
        trials[trial.status].append(trial)
    if not (waiting := trials["PENDING"]):
        return next(iter(trials["PAUSED"]), None)
    # Each idle CPU but the free actor's is starting an actor, for the trials in their order.
    starting = max(0, live_cpus() - len(trials["RUNNING"]) - 1)
    return waiting[min(starting, len(waiting) - 1)]
