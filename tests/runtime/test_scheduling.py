from types import SimpleNamespace

import pytest
from ray.tune.schedulers import ASHAScheduler, HyperBandScheduler

from harray.runtime.runs import scheduling

STATUS = {"r": "RUNNING", "w": "PENDING", "p": "PAUSED", "t": "TERMINATED"}


@pytest.mark.parametrize("scheduler", [None, ASHAScheduler()])
@pytest.mark.parametrize(
    ("cpus", "trials", "chosen"),
    [
        (2, "trwwww", 2),  # the free actor has the only idle CPU
        (4, "trwwww", 4),  # two actors are starting, for trials 2 and 3
        (64, "trwww", 4),
        (0, "www", 0),
        (2, "trpp", 2),
        (2, "tr", None),
    ],
)
def test_a_free_actor_passes_over_trials_whose_own_is_starting(
    monkeypatch, scheduler, cpus, trials, chosen
):
    monkeypatch.setattr(scheduling, "live_cpus", lambda: cpus)
    listed = [SimpleNamespace(number=n, status=STATUS[s]) for n, s in enumerate(trials)]
    controller = SimpleNamespace(get_trials=lambda: listed)
    trial = scheduling.for_a_growing_cluster(scheduler).choose_trial_to_run(controller)
    assert (trial and trial.number) == chosen


def test_a_scheduler_with_an_order_of_its_own_keeps_it():
    scheduler = scheduling.for_a_growing_cluster(HyperBandScheduler())
    assert scheduler.choose_trial_to_run.__func__ is HyperBandScheduler.choose_trial_to_run
