"""A skeleton sweep's trials: the paper's table, or validation trials and then one test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.options import listed
from harray.report.skeleton_page import Detail, Gallery
from harray.results.skeleton import Cell, Confusion, TestedCell
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.trainable import ROUND, in_round
from harray.runtime.runs.trials import Config, Measures, results
from harray.runtime.storage.locations import digest
from harray.skeleton.datasets.ntu_published import published_accuracy
from harray.skeleton.gallery import gallery
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.scoring import confusion
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import ClipSource, Workspace
from harray.skeleton.paper.training import PaperTraining
from harray.skeleton.training import VALIDATE, train_recogniser

Grid = Sequence[tuple[str, Settings]]  # each cell's protocol and settings

_SHARES = (0.25, 0.5, 1.0)  # of the training clips, in each round of a search with a scheduler


@dataclass(frozen=True)
class Findings:
    results: list[TestedCell]
    details: list[Detail]  # each protocol's best
    gallery: Gallery
    validation: list[Cell] = field(default_factory=list)


@dataclass(frozen=True)
class SweepTrials:
    workspace: Workspace
    examples: Examples
    splits: dict[str, Split]
    run: Run

    @property
    def _method(self) -> str:
        return str(self.run.settings["method"])

    @property
    def _seed(self) -> int:
        return int(self.run.settings["seed"])

    def _settings(self, config: Any) -> Settings:
        return Settings.of(self._method, config["k"], config["levels"], config["c"])

    def table(self, grid: Grid) -> Findings:
        """Every cell scored on its test side, as the paper does."""
        training = PaperTraining(self.workspace, self.examples, [*self.splits.values()], self._seed)

        def prepare(configs: list[Config]) -> None:
            training.prepare([training.book(c["protocol"], self._settings(c)) for c in configs])

        configs = [{"protocol": protocol, **settings.cell()} for protocol, settings in grid]
        trial = partial(self._svm_trial, training)
        rows = Experiment(self.run, "SVM trials", trial, "accuracy", "max").grid(configs, prepare)
        scored = []
        for row in rows:
            found = Confusion(**row.pop("confusion"))
            paper = published_accuracy(row["protocol"], row["k"], row["levels"], row["c"])
            scored.append(Detail(TestedCell(**row, paper_accuracy=paper), found))
        best = [scored[i] for i in _best_of_each_protocol([each.cell for each in scored])]
        split, settings = self.splits[best[0].cell.protocol], self._settings(asdict(best[0].cell))
        (codebook,) = training.codebooks([training.book(split.name, settings)]).values()
        figures = gallery(codebook.key_poses.centres, self.examples, split, settings)
        return Findings([each.cell for each in scored], best, figures)

    def _svm_trial(self, training: PaperTraining, config: Config) -> Measures:
        _, scored = training.fit(config["protocol"], self._settings(config))
        found = confusion(self.examples, self.splits[config["protocol"]], scored)
        return {"accuracy": found.accuracy, "test_clips": found.clips, "confusion": asdict(found)}

    def grid_choice(self, grid: Grid) -> Findings:
        configs: dict[str, Config] = {}
        for protocol, settings in grid:  # one trial tries every C, since they share its features
            shared = {"protocol": protocol, "k": settings.k, "levels": settings.levels}
            configs.setdefault(digest(shared), shared | {"c": []})["c"].append(settings.c)
        return self._test_the_best(self._validation("Validation trials").grid([*configs.values()]))

    def search_choice(self, search: Search) -> Findings:
        """One search for each protocol. Only trials that saw every training clip can win."""
        search.require_settings(["k", "levels", "c"])
        shares, rows = _SHARES if search.scheduler else _SHARES[-1:], []
        for number, protocol in enumerate(self.splits):
            fixed = Settings.of(self._method).cell() | {"protocol": protocol, "rounds": len(shares)}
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
            if self.examples.folds(split, self._seed).max() < 0:
                raise InputError(
                    f"{split.name} has too few training clips to hold any out; add more"
                )
        trial = partial(self._validation_trial, self.workspace.clips)
        return Experiment(self.run, title, trial, "accuracy", "max", subfolder)

    def _validation_trial(self, clips: ClipSource, config: Config) -> Measures:
        """All of a method's steps, within the trial's own process."""
        split = self.splits[config["protocol"]]
        if ROUND in config and (share := _SHARES[config[ROUND] - config["rounds"] - 1]) < 1:
            split = self.examples.share_of(split, share, self._seed)
        settings = [self._settings(config | {"c": c}) for c in listed(config["c"])]
        validate = VALIDATE[self._method]
        accuracies = validate(Workspace(clips), self.examples, split, settings, self._seed)
        return {"accuracy": max(accuracies), "accuracies": accuracies}

    def _test_the_best(self, rows: Sequence[Measures]) -> Findings:
        validation = [
            Cell(protocol=row["protocol"], k=row["k"], levels=row["levels"], c=c, accuracy=accuracy)
            for row in rows
            for c, accuracy in zip(listed(row["c"]), row["accuracies"], strict=True)
        ]
        details = []
        for chosen in (validation[index] for index in _best_of_each_protocol(validation)):
            split, settings = self.splits[chosen.protocol], self._settings(asdict(chosen))
            _, fit = train_recogniser(self.workspace, self.examples, split, settings, self._seed)
            found = confusion(self.examples, split, fit.scored)
            tested: Config = asdict(chosen) | {
                "accuracy": found.accuracy,
                "test_clips": found.clips,
            }
            details.append(Detail(TestedCell(**tested, validation_accuracy=chosen.accuracy), found))
        figures = gallery(fit.key_poses, self.examples, split, settings)
        return Findings([detail.cell for detail in details], details, figures, validation)


def _best_of_each_protocol(cells: Sequence[Cell]) -> list[int]:
    """Their places. The first of equals wins."""
    best: dict[str, int] = {}
    for place, cell in enumerate(cells):
        leader = cells[best.setdefault(cell.protocol, place)]
        if (cell.accuracy or 0) > (leader.accuracy or 0):
            best[cell.protocol] = place
    return list(best.values())
