"""`best`'s sequence: the simulator, its futures for every match, the evaluator, and the test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from harray.results.situations import Scores
from harray.runtime.cluster.nodes import gpu_share
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.search import Search
from harray.runtime.runs.trials import Config
from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays, prefixed
from harray.soccer.best.assessment import assess, summarise
from harray.soccer.learning.splits import HELD_OUT, TEST
from harray.soccer.pipeline.best_search import search_as_given, search_by_asha
from harray.soccer.pipeline.best_trials import BestTrials
from harray.soccer.pipeline.corpus import Corpus
from harray.soccer.pitch import SIDES

BEST, ABLATED = "best", "without simulation"
SIMULATOR = {"width": 192, "units": 32, "learning_rate": 0.006, "epochs": 4.0}
EVALUATOR = {"width": 192, "dropout": 0.05, "learning_rate": 0.006, "epochs": 4.0, "members": 4}
GRIDS: dict[str, Mapping[str, Sequence[float]]] = {
    "simulator": {"width": (128, 192), "units": (16, 32), "learning_rate": (0.003, 0.006)},
    "evaluator": {"width": (128, 192), "dropout": (0.05, 0.1), "learning_rate": (0.003, 0.006)},
}
Searches = Mapping[str, Search | None]  # the networks to search, by the user's search or by ASHA


def searches_of(search: Search | None) -> Searches:
    if search is None:
        return dict.fromkeys(GRIDS)
    search.require_settings(GRIDS)
    searches = {network: replace(search, space=space) for network, space in search.space.items()}
    for network, own in searches.items():
        own.require_settings(GRIDS[network])
    return searches


@dataclass(frozen=True)
class Pair:
    """The configs of one seed's simulator, and of its evaluators by name."""

    simulator: Config
    evaluators: dict[str, Config]

    @property
    def chosen(self) -> dict[str, Config]:
        return {
            "simulator": {key: self.simulator[key] for key in SIMULATOR},
            "evaluator": {key: self.evaluators[BEST][key] for key in EVALUATOR},
        }


class BestTraining:
    def __init__(self, corpus: Corpus, seed: int, epochs: int | None) -> None:
        self._corpus, self._trials = corpus, BestTrials(corpus, seed)
        self._shortened = {"epochs": float(epochs)} if epochs else {}
        self.windows = corpus.count_windows(SIDES)
        self.searched: list[Config] = []

    def train(self, seeds: int, searches: Searches) -> list[Pair]:
        """After a search, each seed's evaluator is trained without the simulator too."""
        simulator = SIMULATOR | self._shortened
        simulator |= self._search("simulator", searches, simulator | {"repeat": 0})
        simulators = [simulator | {"repeat": repeat} for repeat in range(seeds)]
        self._train("simulator", simulators)

        evaluator = EVALUATOR | self._shortened
        alone = {"simulator": digest(simulators[0]), "simulated": True, "members": 1, "repeat": 0}
        evaluator |= self._search("evaluator", searches, evaluator | alone)
        names, pairs = (BEST, ABLATED) if searches else (BEST,), []
        for config in simulators:
            shared = evaluator | {"simulator": digest(config), "repeat": config["repeat"]}
            pairs.append(
                Pair(config, {name: shared | {"simulated": name == BEST} for name in names})
            )
        self._train("evaluator", [config for pair in pairs for config in pair.evaluators.values()])
        return pairs

    def _experiment(self, network: str, title: str, subfolder: str) -> Experiment:
        trial = self._trials.simulator if network == "simulator" else self._trials.evaluator
        run = self._corpus.run
        return Experiment(run, title, trial, "validation_loss", "min", subfolder, gpu_share())

    def _train(self, network: str, configs: Sequence[Config]) -> None:
        experiment = self._experiment(network, f"{network.title()}s", f"{network}s")
        experiment.grid(configs, partial(self._trials.prepare, network))

    def _search(self, network: str, searches: Searches, fixed: Config) -> Config:
        if network not in searches:
            return {}
        is_main = network == "evaluator" or "evaluator" not in searches
        subfolder = "" if is_main else f"{network}-search"
        experiment = self._experiment(network, f"{network.title()} search", subfolder)
        prepare = partial(self._trials.prepare, network)
        if search := searches[network]:
            choice = search_as_given(experiment, search, fixed, prepare)
        else:
            choice = search_by_asha(experiment, GRIDS[network], fixed, prepare)
        self.searched += [{"network": network} | row for row in choice.tried]
        return choice.settings

    def arrays(self, pair: Pair) -> Arrays:
        """What a model file holds."""
        simulator, evaluator = map(self._trials.weights, (pair.simulator, pair.evaluators[BEST]))
        return prefixed("simulator", simulator) | prefixed("evaluator", evaluator)

    @cached_property
    def _ball_table(self) -> np.ndarray:
        return self._corpus.ball_table()

    def scores(self, pairs: Sequence[Pair]) -> dict[str, Scores]:
        """For the test matches, and for a pairing that was held out: means over the seeds."""
        corpus, weights = self._corpus, self._trials.weights
        parts = [part for part in (TEST, HELD_OUT) if self.windows.get(part)]
        stages = [f"assessment-{digest(pair.evaluators)}" for pair in pairs]
        for stage, pair in zip(stages, pairs, strict=True):
            evaluators = {name: weights(config) for name, config in pair.evaluators.items()}
            extract = partial(assess, weights(pair.simulator), evaluators, self._ball_table)
            corpus.extract(stage, extract, parts, "Scoring")
        return {
            part: summarise([corpus.load(stage, part) for stage in stages], corpus.counts[part])
            for part in parts
        }
