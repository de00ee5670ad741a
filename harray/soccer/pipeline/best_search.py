"""Choosing a network's settings on the validation matches, with trials that stop early."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from harray.runtime.runs import trials
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.search import Search
from harray.runtime.runs.trainable import ROUND, in_round
from harray.runtime.runs.trials import Config, Measures
from harray.runtime.storage.locations import digest
from harray.soccer.pipeline.best_trials import ROUNDS_A_TRAINING

ROUNDS, _REDUCTION = 4, 4  # a quarter of the trials go on from the first round to the last
Prepare = Callable[[list[Config]], None]


class Choice(NamedTuple):
    settings: Config
    tried: list[Config]  # each trial's settings, its epochs so far and its loss then


def search_by_asha(
    experiment: Experiment, grid: Mapping[str, Sequence[float]], fixed: Config, prepare: Prepare
) -> Choice:
    """ASHA lets a trial go on if it is among the best so far, which depends on who ends first.

    So that one seed gives one choice on any cluster, the choice is among the best of the whole
    first round, and one of those that ASHA stopped goes on from its checkpoint.
    """
    from ray import tune
    from ray.tune.schedulers import ASHAScheduler

    values = itertools.product(*grid.values())
    configs = [fixed | dict(zip(grid, each, strict=True)) for each in values]
    first = [in_round(config, 1) for config in configs]
    if not experiment.has_shown(configs) or trials.missing(experiment.run, first):
        prepare(configs)
        space = fixed | {name: tune.grid_search(list(each)) for name, each in grid.items()}
        scheduler = ASHAScheduler(max_t=ROUNDS, grace_period=1, reduction_factor=_REDUCTION)
        experiment.search(Search(space, scheduler=scheduler), ROUNDS)
    opening = trials.results(experiment.run, first)
    ranked = sorted(range(len(configs)), key=lambda index: opening[index]["validation_loss"])
    finalists = [configs[index] for index in ranked[: max(1, len(configs) // _REDUCTION)]]
    last = [in_round(config, ROUNDS) for config in finalists]
    if trials.missing(experiment.run, last):
        name = f"{experiment.subfolder or 'search'}-finalists"
        replace(experiment, title="Finalists", subfolder=name).grid(finalists, prepare, ROUNDS)
    return _choice(opening + trials.results(experiment.run, last), list(grid))


def search_as_given(
    experiment: Experiment, search: Search, fixed: Config, prepare: Prepare
) -> Choice:
    """The user's own search. The choice is among the trials that its scheduler let go furthest."""
    prepare([fixed])
    tried = experiment.search(replace(search, space=fixed | dict(search.space)), ROUNDS)
    last = {digest(step): step for step in itertools.starmap(in_round, tried)}
    return _choice(trials.results(experiment.run, [*last.values()]), list(search.space))


def _choice(rows: Sequence[Measures], names: Sequence[str]) -> Choice:
    best = min(rows, key=lambda row: (-row[ROUND], row["validation_loss"]))
    tried = [
        {name: row[name] for name in names}
        | {"epochs": row["epochs"] * row[ROUND] / ROUNDS_A_TRAINING}
        | {"validation_loss": row["validation_loss"]}
        for row in rows
    ]
    return Choice({name: best[name] for name in names}, tried)
