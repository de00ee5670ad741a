"""The paper's Table 1: every cell scored on its test side, as a Ray Tune trial."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from harray.results.skeleton import TestedCell
from harray.runtime.cluster.nodes import live_cpus, widest_node
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.run import Run
from harray.runtime.runs.trials import Config, Measures, weights_file
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.skeleton.datasets.ntu_published import published_accuracy
from harray.skeleton.learning.examples import Split
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import Workspace
from harray.skeleton.paper.training import PaperTraining
from harray.skeleton.pipeline.findings import Findings, Grid, best_of_each_protocol
from harray.skeleton.pipeline.fitting import assess_scores, detail, over_seeds
from harray.skeleton.pipeline.task import Task
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.review.figures import gallery
from harray.skeleton.training import is_the_papers_own_task, learn_conventions

_MOST_CORES_A_TRIAL = 8  # each holds a copy of the features


def paper_table(
    task: Task, workspace: Workspace, splits: dict[str, Split], run: Run, seeds: range, grid: Grid
) -> Findings:
    table = _Table(task, workspace, splits, run, seeds)
    cells: list[Config] = [{"protocol": protocol, **settings.cell()} for protocol, settings in grid]
    later = [{"repeat": number} for number in range(1, len(seeds))]
    configs = [each | repeat for each in cells for repeat in ({}, *later)]
    # Tune wants the same keys in every trial.
    configs = [{"repeat": 0} | config for config in configs] if later else configs
    # Where trials are fewer than cores, each shares its classes out.
    cores = max(1, min(widest_node(), live_cpus() // len(configs), _MOST_CORES_A_TRIAL))
    trial = partial(table.trial, cores)
    experiment = Experiment(run, "SVM trials", trial, "accuracy", "max", cpus=cores)
    rows = experiment.grid(configs, table.prepare)
    results = []
    for start, asked in zip(range(0, len(rows), len(seeds)), cells, strict=True):
        first = {key: value for key, value in rows[start].items() if key != "repeat"}
        spread = over_seeds([row["accuracy"] for row in rows[start : start + len(seeds)]])
        paper = published_accuracy(*asked.values()) if table.is_on_ntu else None
        results.append(TestedCell(**first, seeds=spread, paper_accuracy=paper))
    findings = Findings(results)
    for place in best_of_each_protocol(results):
        cell, config = results[place], configs[place * len(seeds)]
        split, scored = splits[cell.protocol], read_arrays(weights_file(run, config))
        found = assess_scores(task, split, scored["indexes"], scored["scores"])
        findings.add(detail(task, cell, found, table.conventions[cell.protocol]), found.rows)
        if not findings.gallery:
            training, name, settings = table.of(config)
            (codebook,) = training.codebooks([training.book(name, settings)]).values()
            findings.gallery |= gallery(codebook.key_poses.centres, task.examples, split, settings)
    return findings


class _Table:
    """On NTU the protocols share each pass over the clips. Elsewhere each has its conventions."""

    def __init__(
        self, task: Task, workspace: Workspace, splits: dict[str, Split], run: Run, seeds: range
    ) -> None:
        examples = task.examples
        self._examples, self._splits, self._run = examples, splits, run
        self.is_on_ntu = is_the_papers_own_task(examples, "paper")
        self.conventions: dict[str, Conventions] = {}
        self._trainings: dict[tuple[str, int], PaperTraining] = {}
        for group in [[*splits.values()]] if self.is_on_ntu else [[s] for s in splits.values()]:
            conventions = Conventions.plain(examples.body)
            if not self.is_on_ntu:
                conventions, _ = learn_conventions(workspace, examples, group[0], "paper")
            self.conventions |= {split.name: conventions for split in group}
            for number, seed in enumerate(seeds):
                own = [split.for_seed(number) for split in group]
                training = PaperTraining(workspace.prepared(conventions), examples, own, seed)
                self._trainings |= {(split.name, number): training for split in group}

    def of(self, config: Config) -> tuple[PaperTraining, str, Settings]:
        protocol, number = config["protocol"], config.get("repeat", 0)
        settings = Settings.of("paper", config["k"], config["levels"], config["c"])
        name = self._splits[protocol].for_seed(number).name
        return self._trainings[protocol, number], name, settings

    def prepare(self, configs: Sequence[Config]) -> None:
        books: dict[PaperTraining, list[Any]] = {}
        for training, name, settings in map(self.of, configs):
            books.setdefault(training, []).append(training.book(name, settings))
        for training, own in books.items():
            training.prepare(own)

    def trial(self, cores: int, config: Config) -> Measures:
        training, name, settings = self.of(config)
        _, (scores, indexes) = training.fit(name, settings, cores)
        write_arrays(
            weights_file(self._run, config), {"scores": scores.astype("f4"), "indexes": indexes}
        )
        taken = self._examples.trained(self._splits[config["protocol"]])[scores.argmax(axis=1)]
        accuracy = float((taken == self._examples.classes[indexes]).mean())
        return {"accuracy": accuracy, "test_clips": len(indexes)}
