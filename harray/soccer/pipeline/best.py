"""`best` in stages: the simulator, its futures for every match, the evaluator, and the test."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from harray.runtime.cluster.nodes import gpu_share
from harray.runtime.cluster.trials import Cell, fitted_file, missing_cells, run_grid
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.best.assessment import assess
from harray.soccer.best.evaluator_training import train_evaluator
from harray.soccer.best.examples import Examples, motion_examples, situation_examples
from harray.soccer.best.simulator import STEPS, train_simulator
from harray.soccer.learning.descent import Schedule
from harray.soccer.learning.metrics import mean_error, probability_summary, window_errors
from harray.soccer.learning.situations import HORIZON
from harray.soccer.learning.splits import HELD_OUT, TEST, TRAIN, VALIDATION
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pipeline.corpus import Corpus, scores_record
from harray.soccer.pitch import SIDES

Row = dict[str, Any]

BEST, ABLATED = "best", "without simulation"
SIMULATOR = {"width": 192, "units": 32, "learning_rate": 0.006, "epochs": 4.0}
EVALUATOR = {"width": 192, "dropout": 0.05, "learning_rate": 0.006, "epochs": 4.0, "members": 4}
_SIMULATOR_SPACE = {"width": (128, 192), "units": (16, 32), "learning_rate": (0.003, 0.006)}
_EVALUATOR_SPACE = {"width": (128, 192), "dropout": (0.05, 0.1), "learning_rate": (0.003, 0.006)}
_RUNGS = (1 / 16, 1 / 4)  # of a full training; a quarter of the trials go on from each
_MOTION_CYCLES = {TRAIN: 120_000, VALIDATION: 10_000}
_MOTION_CYCLES_A_MATCH = 3000
_UNTHINNED_MATCHES = 200  # beyond this, fewer of each match's quiet cycles are kept
_LEARNING = (TRAIN, VALIDATION)


@dataclass(frozen=True)
class Pair:
    """The cells of one seed's simulator, and of its evaluators by name."""

    simulator: Cell
    evaluators: dict[str, Cell]

    @property
    def chosen(self) -> dict[str, Cell]:
        return {
            "simulator": {key: self.simulator[key] for key in SIMULATOR},
            "evaluator": {key: self.evaluators[BEST][key] for key in EVALUATOR},
        }


def _random(seed: int, part: str, place: int) -> np.random.Generator:
    return np.random.default_rng([seed, part == TRAIN, place])


def _stage(evaluator: Cell) -> str:
    """The name of an evaluator's examples."""
    return digest([evaluator["simulator"], evaluator["repeat"]])


def _motion(counts: dict[str, int], seed: int, log: GameLog, part: str, place: int) -> Arrays:
    count = min(_MOTION_CYCLES_A_MATCH, -(-_MOTION_CYCLES[part] // counts[part]))
    return motion_examples(log, count, _random(seed, part, place))


def _situations(
    simulator: Arrays, thinning: float, seed: int, log: GameLog, part: str, place: int
) -> Arrays:
    return situation_examples(log, simulator, thinning, _random(seed, part, place))._asdict()


def _assessment(
    models: tuple[Arrays, dict[str, Arrays], np.ndarray], log: GameLog, part: str, place: int
) -> Arrays:
    found = assess(*models, log)
    return found | {"owners": np.full(len(found["positions.simulator"]) // HORIZON, place)}


class BestStages:
    def __init__(self, corpus: Corpus, seed: int, epochs: int | None) -> None:
        self._corpus, self._seed, self._epochs = corpus, seed, epochs
        self.windows = corpus.count_windows(SIDES)
        self.searched: list[Row] = []

    def _file(self, cell: Cell) -> Location:
        return fitted_file(self._corpus.run, cell)

    def weights(self, cell: Cell) -> Arrays:
        return read_arrays(self._file(cell))

    def _schedule(self, cell: Cell, batch: int, decay: float) -> Schedule:
        return Schedule(
            cell["learning_rate"], batch, cell["epochs"], anneal=True, weight_decay=decay
        )

    def simulator_trial(self, cell: Cell) -> Row:
        parts = (self._corpus.load("motion", part) for part in _LEARNING)
        train, validation = ((part["inputs"], part["moved"]) for part in parts)
        schedule, seed = self._schedule(cell, 64, 0.01), self._seed + cell["repeat"]
        found = train_simulator(train, validation, cell["width"], cell["units"], schedule, seed)
        write_arrays(self._file(cell), found.weights)
        return {"validation_loss": found.error}

    def evaluator_trial(self, cell: Cell) -> Row:
        train, validation = (Examples(**self._corpus.load(_stage(cell), p)) for p in _LEARNING)
        schedule, seed = self._schedule(cell, 512, 0.25), self._seed + cell["repeat"]
        design = cell["width"], cell["dropout"], cell["members"], cell["simulated"]
        weights, loss = train_evaluator(train, validation, *design, schedule, seed)
        write_arrays(self._file(cell), weights)
        return {"validation_loss": loss}

    def _simulators(self, cells: Sequence[Cell], title: str) -> list[Row]:
        if missing_cells(self._corpus.run, cells):
            draw = partial(_motion, self._corpus.counts, self._seed)
            self._corpus.extract("motion", draw, _LEARNING, "Motion examples")
        return run_grid(self.simulator_trial, cells, self._corpus.run, title, gpu_share())

    def _evaluators(self, cells: Sequence[Cell], title: str) -> list[Row]:
        thinning = min(1.0, _UNTHINNED_MATCHES / self._corpus.counts[TRAIN])
        for cell in missing_cells(self._corpus.run, cells):
            simulator = self.weights(cell["simulator"])
            draw = partial(_situations, simulator, thinning, self._seed + cell["repeat"])
            self._corpus.extract(_stage(cell), draw, _LEARNING, "Simulated futures")
        return run_grid(self.evaluator_trial, cells, self._corpus.run, title, gpu_share())

    def _search(self, name: str, run: Any, usual: Cell, space: dict[str, Any], fixed: Cell) -> Cell:
        """Successive halving, rung by rung, so that one seed gives one choice on any cluster."""
        left = [
            dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())
        ]
        for share in _RUNGS:
            cells = [usual | each | fixed | {"epochs": usual["epochs"] * share} for each in left]
            losses = [row["validation_loss"] for row in run(cells, f"{name.title()} search")]
            self.searched += [
                {"network": name, **each, "epochs": cell["epochs"], "validation_loss": loss}
                for each, cell, loss in zip(left, cells, losses, strict=True)
            ]
            left = [left[index] for index in np.argsort(losses)[: max(1, len(left) // 4)]]
        return usual | left[0]

    def train(self, seeds: int, search: bool) -> list[Pair]:
        """With `search`, choose both networks' settings on the validation matches first, and
        train each seed's evaluator without the simulator too."""
        shortened = {"epochs": float(self._epochs)} if self._epochs else {}
        simulator, evaluator = SIMULATOR | shortened, EVALUATOR | shortened
        if search:
            simulator = self._search(
                "simulator", self._simulators, simulator, _SIMULATOR_SPACE, {"repeat": 0}
            )
        simulators = [simulator | {"repeat": repeat} for repeat in range(seeds)]
        self._simulators(simulators, "Simulators")
        if search:
            fixed = {"simulator": simulators[0], "simulated": True, "members": 1, "repeat": 0}
            evaluator = self._search(
                "evaluator", self._evaluators, evaluator, _EVALUATOR_SPACE, fixed
            )
        pairs = []
        for cell in simulators:
            shared = evaluator | {"simulator": cell, "repeat": cell["repeat"]}
            names = (BEST, ABLATED) if search else (BEST,)
            pairs.append(Pair(cell, {name: shared | {"simulated": name == BEST} for name in names}))
        self._evaluators(
            [cell for pair in pairs for cell in pair.evaluators.values()], "Evaluators"
        )
        return pairs

    def arrays(self, pair: Pair) -> Arrays:
        """What a model file holds."""
        simulator, evaluator = self.weights(pair.simulator), self.weights(pair.evaluators[BEST])
        return prefixed("simulator", simulator) | prefixed("evaluator", evaluator)

    @cached_property
    def _ball_table(self) -> np.ndarray:
        return self._corpus.ball_table()

    def assess(self, pairs: Sequence[Pair]) -> Row:
        """The means over the seeds."""
        corpus, table = self._corpus, self._ball_table
        parts = [part for part in (TEST, HELD_OUT) if self.windows.get(part)]
        stages = [f"assessment-{digest(pair.evaluators)}" for pair in pairs]
        for stage, pair in zip(stages, pairs, strict=True):
            evaluators = {name: self.weights(cell) for name, cell in pair.evaluators.items()}
            models = (self.weights(pair.simulator), evaluators, table)
            corpus.extract(stage, partial(_assessment, models), parts, "Scoring")
        summaries = {
            part: _summary([corpus.load(stage, part) for stage in stages], corpus.counts[part])
            for part in parts
        }
        return scores_record(summaries, self.windows)


def _summary(seeds: Sequence[Arrays], matches: int) -> Row:
    errors = [
        {"table": table, "model": name, "inputs": 46, "situations": STEPS + 1}
        | mean_error(
            [window_errors(seed[f"{table}.{name}"], seed["owners"], matches) for seed in seeds]
        )
        for table in ("score", "positions")
        for name in under(table, seeds[0])
        if len(seeds[0]["owners"])
    ]
    probability = [
        {"model": name}
        | probability_summary(np.stack([seed[f"probability.{name}"] for seed in seeds]))
        for name in under("probability", seeds[0])
    ]
    errors.sort(key=lambda row: (row["table"] != "score", row["mae"]))
    return {
        "results": errors,
        "probability": sorted(probability, key=lambda row: -row["brier_skill"]),
    }
