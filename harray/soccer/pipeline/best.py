"""`best`'s sequence: the simulator, its futures for every match, the evaluator, the position
network, and the test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from harray.results.situations import Scores
from harray.runtime.cluster.nodes import gpu_share
from harray.runtime.cluster.tasks import map_tasks
from harray.runtime.runs import trials
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.search import Search
from harray.runtime.runs.trials import Config
from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.soccer.best.evaluator import members
from harray.soccer.pipeline.best_search import search_as_given, search_by_asha
from harray.soccer.pipeline.best_trials import BestTrials
from harray.soccer.pipeline.corpus import Corpus
from harray.soccer.pitch import SIDES
from harray.soccer.rating.models import Model

BEST, ABLATED = "best", "without simulation"
SIMULATOR = {"width": 192, "units": 32, "learning_rate": 0.006, "epochs": 4.0}
EVALUATOR = {"width": 192, "dropout": 0.05, "learning_rate": 0.006, "epochs": 4.0, "members": 4}
CONTINUED = {"learning_rate": 0.001}  # for an evaluator that goes on from another
POSITIONS = {"learning_rate": 0.0003, "epochs": 4.0}
GRIDS: dict[str, Mapping[str, Sequence[float]]] = {
    "simulator": {"width": (128, 192), "units": (16, 32), "learning_rate": (0.003, 0.006)},
    "evaluator": {"width": (128, 192), "dropout": (0.05, 0.1), "learning_rate": (0.003, 0.006)},
}
_TITLES = {"simulator": "Simulators", "evaluator": "Evaluators", "positions": "Position network"}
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
    def __init__(
        self, corpus: Corpus, seed: int, epochs: int | None, start: Model | None = None
    ) -> None:
        self._corpus, self._trials, self._start = corpus, BestTrials(corpus, seed, start), start
        self._shortened = {"epochs": float(epochs)} if epochs else {}
        self.windows = corpus.count_windows(SIDES)
        self.searched: list[Config] = []

    def train(self, seeds: int, searches: Searches) -> list[Pair]:
        """After a search, each seed's evaluator is trained without the simulator too."""
        simulator = SIMULATOR | self._shortened
        simulator |= self._search("simulator", searches, simulator | {"repeat": 0})
        simulators = [simulator | {"repeat": repeat} for repeat in range(seeds)]
        evaluator = EVALUATOR | self._shortened
        if self._start:
            own = members(under("evaluator", self._start.arrays))
            evaluator |= CONTINUED | {"members": len(own)}
        else:
            self._train("simulator", simulators)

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

    def _train(self, network: str, configs: Sequence[Config]) -> None:
        """As tasks. Nothing is chosen here, and each of Tune's actors would import torch anew."""
        run, title = self._corpus.run, _TITLES[network]
        if todo := trials.missing(run, configs):
            self._trials.prepare(network, todo)
            work = partial(trials.run_once, run, getattr(self._trials, network))
            with run.timed(title):
                map_tasks(work, todo, title, gpus=gpu_share())

    def _search(self, network: str, searches: Searches, fixed: Config) -> Config:
        if network not in searches:
            return {}
        is_main = network == "evaluator" or "evaluator" not in searches
        subfolder = "" if is_main else f"{network}-search"
        run, trial = self._corpus.run, getattr(self._trials, network)
        title = f"{network.title()} search"
        experiment = Experiment(run, title, trial, "validation_loss", "min", subfolder, gpu_share())
        prepare = partial(self._trials.prepare, network)
        if search := searches[network]:
            choice = search_as_given(experiment, search, fixed, prepare)
        else:
            choice = search_by_asha(experiment, GRIDS[network], fixed, prepare)
        self.searched += [{"network": network} | row for row in choice.tried]
        return choice.settings

    def arrays(self, pair: Pair) -> Arrays:
        """What a model file holds, for which its position network is distilled."""
        teacher = {"simulator": digest(pair.simulator), "evaluator": digest(pair.evaluators[BEST])}
        config = POSITIONS | self._shortened | teacher | {"repeat": 0}
        self._train("positions", [config])
        network = prefixed("positions", self._trials.weights(config))
        return self._trials.model(**teacher).arrays | network | {"ball_table": self._ball_table}

    @cached_property
    def _ball_table(self) -> np.ndarray:
        return self._corpus.ball_table()

    def scores(self, pairs: Sequence[Pair], others: Mapping[str, Model]) -> dict[str, Scores]:
        """Means over the seeds, beside `others`."""
        seeds = [
            {name: self._trials.model(pair.simulator, c) for name, c in pair.evaluators.items()}
            | dict(others)
            for pair in pairs
        ]
        return self._corpus.scores(seeds, self._ball_table, self.windows)
