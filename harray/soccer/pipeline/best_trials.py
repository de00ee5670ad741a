"""`best`'s simulator, evaluator and position network as trials."""

from functools import partial

import numpy as np

from harray.options import require_within
from harray.runtime.runs.trainable import ROUND, in_round
from harray.runtime.runs.trials import Config, Measures, weights_file
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.best.calibration import calibrated
from harray.soccer.best.examples import Examples, motion_examples, situation_examples
from harray.soccer.learning.schedule import Schedule
from harray.soccer.learning.splits import TRAIN, VALIDATION
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pipeline.corpus import Corpus
from harray.soccer.positions.examples import Lessons, lessons
from harray.soccer.rating.models import Model

ROUNDS_A_TRAINING = 16  # a search trains in rounds of this share of the epochs
EVALUATOR_BATCH, EVALUATOR_DECAY = 512, 0.25
_MOTION_CYCLES = {TRAIN: 120_000, VALIDATION: 10_000}
_MOTION_CYCLES_A_MATCH = 3000
_UNTHINNED_MATCHES = 200  # beyond this, fewer of each match's quiet cycles are kept
_LEARNING = (TRAIN, VALIDATION)
_LIMITS = {
    "width": (1, 4096),
    "units": (1, 4096),
    "dropout": (0.0, 0.9),
    "learning_rate": (1e-8, 1.0),
}


def _random(seed: int, part: str, place: int) -> np.random.Generator:
    return np.random.default_rng([seed, part == TRAIN, place])


def _motion(counts: dict[str, int], seed: int, log: GameLog, part: str, place: int) -> Arrays:
    count = min(_MOTION_CYCLES_A_MATCH, -(-_MOTION_CYCLES[part] // counts[part]))
    return motion_examples(log, count, _random(seed, part, place))


def _situations(
    simulator: Arrays, thinning: float, seed: int, log: GameLog, part: str, place: int
) -> Arrays:
    return situation_examples(log, simulator, thinning, _random(seed, part, place))._asdict()


def _lessons(
    teacher: Model, thinning: float, seed: int, log: GameLog, part: str, place: int
) -> Arrays:
    return lessons(log, teacher, thinning, 1, _random(seed, part, place))._asdict()


class BestTrials:
    """With a `start`, the simulator is that model's, and the other networks go on from its own."""

    def __init__(self, corpus: Corpus, seed: int, start: Model | None) -> None:
        self._corpus, self._seed, self._start = corpus, seed, start.arrays if start else {}

    def weights(self, config: Config | str) -> Arrays:
        return read_arrays(weights_file(self._corpus.run, config))

    def _simulator(self, config: Config | str) -> Arrays:
        return under("simulator", self._start) or self.weights(config)

    def model(self, simulator: Config | str, evaluator: Config | str) -> Model:
        arrays = prefixed("simulator", self._simulator(simulator))
        return Model("best", arrays | prefixed("evaluator", self.weights(evaluator)))

    def prepare(self, network: str, configs: list[Config]) -> None:
        """Draw the examples of these trials."""
        if network == "simulator":
            draw = partial(_motion, self._corpus.counts, self._seed)
            return self._corpus.extract("motion", draw, _LEARNING, "Motion examples")
        thinning = min(1.0, _UNTHINNED_MATCHES / self._corpus.counts[TRAIN])
        if network == "positions":
            (config,) = configs
            teacher = self.model(config["simulator"], config["evaluator"])
            draw = partial(_lessons, teacher, thinning, self._seed)
            return self._corpus.extract(config["evaluator"], draw, _LEARNING, "Rated positions")
        # An evaluator's hold the futures of the simulator that its config names.
        for simulator, repeat in dict.fromkeys((c["simulator"], c["repeat"]) for c in configs):
            draw = partial(_situations, self._simulator(simulator), thinning, self._seed + repeat)
            self._corpus.extract(simulator, draw, _LEARNING, "Simulated futures")

    def simulator(self, config: Config) -> Measures:
        from harray.soccer.best.simulator_training import new_simulator, train_simulator

        schedule, random, start = self._begin(config, batch=64, weight_decay=0.01)
        parts = (self._corpus.load("motion", part) for part in _LEARNING)
        train, validation = ((part["inputs"], part["moved"]) for part in parts)
        start = start or new_simulator(config["width"], config["units"], random)
        found = train_simulator(start, train, validation, schedule, random)
        write_arrays(weights_file(self._corpus.run, config), found.weights)
        return {"validation_loss": found.error}

    def evaluator(self, config: Config) -> Measures:
        from harray.soccer.best.evaluator_training import Design, train_evaluator

        schedule, random, start = self._begin(config, EVALUATOR_BATCH, EVALUATOR_DECAY)
        parts = (self._corpus.load(config["simulator"], part) for part in _LEARNING)
        train, validation = (Examples(**part) for part in parts)
        design = Design(*(config[name] for name in Design._fields))
        given = under("evaluator", self._start)
        weights, loss = train_evaluator(start or given, train, validation, design, schedule, random)
        if ROUND not in config:
            weights = calibrated(weights, given, train, validation)
        write_arrays(weights_file(self._corpus.run, config), weights)
        return {"validation_loss": loss}

    def positions(self, config: Config) -> Measures:
        from harray.soccer.positions.training import distil

        schedule, random, _ = self._begin(config, batch=512, weight_decay=0.0)
        parts = (self._corpus.load(config["evaluator"], part) for part in _LEARNING)
        train, validation = (Lessons(**part) for part in parts)
        # From random weights it would need far more positions than a few matches hold.
        start = under("positions", self._start) or under("positions", Model.load().arrays)
        found = distil(start, train, validation, schedule, random)
        write_arrays(weights_file(self._corpus.run, config), found.weights)
        return {"validation_loss": found.error}

    def _begin(
        self, config: Config, batch: int, weight_decay: float
    ) -> tuple[Schedule, np.random.Generator, Arrays]:
        """A round goes on from the last one's weights, and anneals its learning rate anew."""
        for name in _LIMITS.keys() & config.keys():
            require_within(name, [config[name]], *_LIMITS[name])
        number, seed = config.get(ROUND), self._seed + config["repeat"]
        epochs = config["epochs"] / ROUNDS_A_TRAINING if number else config["epochs"]
        schedule = Schedule(config["learning_rate"], batch, epochs, True, weight_decay)
        if number is None or number == 1:
            return schedule, np.random.default_rng(seed), {}
        start = self.weights(in_round(config, number - 1))
        return schedule, np.random.default_rng([seed, number]), start
