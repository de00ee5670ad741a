"""A sweep that chooses: validation trials within the training side, and then one test."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.options import listed
from harray.results.skeleton import Cell
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.trainable import ROUND, in_round
from harray.runtime.runs.trials import Config, Measures, results
from harray.runtime.storage.locations import digest
from harray.skeleton.learning.examples import Split
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import Workspace
from harray.skeleton.pipeline.findings import Findings, Grid, best_of_each_protocol
from harray.skeleton.pipeline.fitting import (
    detail,
    fit_and_test,
    tested_cell,
    validation_accuracies,
)
from harray.skeleton.pipeline.task import Task

_SHARES = (0.25, 0.5, 1.0)  # of the training clips, in each round of a search with a scheduler


@dataclass(frozen=True)
class SweepTrials:
    task: Task
    workspace: Workspace
    splits: dict[str, Split]
    run: Run
    seeds: range

    def grid_choice(self, grid: Grid) -> Findings:
        configs: dict[str, Config] = {}
        for protocol, settings in grid:  # one trial tries every C, since they share its features
            shared = {"protocol": protocol, "k": settings.k, "levels": settings.levels}
            key = digest([shared, settings.c if self.task.method == DETECTOR else None])
            configs.setdefault(key, shared | {"c": []})["c"].append(settings.c)
        return self._test_the_best(self._validation("Validation trials").grid([*configs.values()]))

    def search_choice(self, search: Search) -> Findings:
        """One search for each protocol. Only trials that saw every training clip can win."""
        search.require_settings(["k", "levels", "c"])
        shares, rows = _SHARES if search.scheduler else _SHARES[-1:], []
        for number, protocol in enumerate(self.splits):
            fixed = Settings.of(self.task.method).cell() | {
                "protocol": protocol,
                "rounds": len(shares),
            }
            own = replace(search, space=fixed | dict(search.space))
            experiment = self._validation(f"Search for {protocol}", protocol if number else "")
            tried = experiment.search(own, len(shares))
            furthest = max(rounds for _, rounds in tried)
            configs = {
                digest(c): in_round(c, furthest) for c, rounds in tried if rounds == furthest
            }
            rows += results(self.run, [*configs.values()])
        return self._test_the_best(rows)

    def _validation(self, title: str, subfolder: str = "") -> Experiment:
        for split in self.splits.values():
            if self.task.examples.folds(split, self.seeds[0]).max() < 0:
                raise InputError(
                    f"{split.name} has too few training clips to hold any out; add more"
                )
        trial = partial(_validation_trial, self.task, self.splits, self.seeds[0])
        return Experiment(self.run, title, trial, "accuracy", "max", subfolder)

    def _test_the_best(self, rows: Sequence[Measures]) -> Findings:
        validation = [
            Cell(protocol=row["protocol"], k=row["k"], levels=row["levels"], c=c, accuracy=accuracy)
            for row in rows
            for c, accuracy in zip(listed(row["c"]), row["accuracies"], strict=True)
        ]
        findings = Findings(validation=validation)
        for chosen in (validation[index] for index in best_of_each_protocol(validation)):
            split, settings = self.splits[chosen.protocol], _settings(self.task, asdict(chosen))
            (model, found, findings.gallery), spread = fit_and_test(
                self.task, self.workspace, split, settings, self.seeds
            )
            cell = tested_cell(chosen.protocol, settings, found, spread)
            findings.results.append(cell := replace(cell, validation_accuracy=chosen.accuracy))
            findings.add(detail(self.task, cell, found, model.conventions), found.rows)
        return findings


def _settings(task: Task, config: Any) -> Settings:
    return Settings.of(task.method, config["k"], config["levels"], config["c"])


def _validation_trial(task: Task, splits: dict[str, Split], seed: int, config: Config) -> Measures:
    """All of a method's steps, within the trial's own process."""
    split = splits[config["protocol"]]
    if ROUND in config and (share := _SHARES[config[ROUND] - config["rounds"] - 1]) < 1:
        split = task.examples.share_of(split, share, seed)
    settings = [_settings(task, config | {"c": c}) for c in listed(config["c"])]
    accuracies = validation_accuracies(task, split, settings, seed)
    return {"accuracy": max(accuracies), "accuracies": accuracies}
