"""The search of `tune` as a Ray Tune experiment, in which each trial is one match."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from harray.errors import InputError
from harray.results.trials import Candidate
from harray.runtime.cluster.nodes import this_node_id, widest_node
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.trials import Config, Measures
from harray.soccer.campaigns.pairings import Fixture, pairing_of
from harray.soccer.campaigns.pitch_worker import Orders, PitchWorker
from harray.soccer.pipeline.matches.arena import Arena
from harray.soccer.pipeline.matches.compare import stored_scores
from harray.soccer.trials.editing import with_values
from harray.soccer.trials.scores import Score, score_of
from harray.soccer.trials.space import Setting, Value, coordinates
from harray.soccer.trials.surface import Surface

# Three matches on two cores keep both busy while one match's teams connect.
_CPUS_A_MATCH = 0.66
_NUMBERS = re.compile(r"\+(\d+)-(\d+)$")  # a match's own, and its candidate's


def search_score(score: Score) -> float:
    """Expected goals have less noise, and real ones see finishing. The confirmation uses goals."""
    return (score.difference + 3 * score.expected_difference) / 4


class Found(NamedTuple):
    best: list[Value] | None
    candidates: list[Candidate]  # the best first
    matches: int
    new: int


@dataclass(frozen=True)
class _Trial:
    orders: Orders
    tunable: Sequence[Setting]
    pool: Sequence[list[Value]]

    def __call__(self, config: Config) -> Measures:
        """Turns go round the opponents, and then change sides."""
        pairings, candidate = [*self.orders.pairings.values()], config["candidate"]
        number, opponent = divmod(config["turn"], len(pairings))
        fixture = Fixture(replace(pairings[opponent], variant=str(candidate)), number)
        store, name = self.orders.campaign.store, fixture.pairing.first.name
        if not store.frames(fixture.name).exists():
            team = self.orders.teams[name]
            team = replace(team, snapshot=with_values(team, self.tunable, self.pool[candidate]))
            orders = replace(self.orders, teams=self.orders.teams | {name: team})
            outcome = PitchWorker(orders, this_node_id()).outcome(*fixture)
            if outcome.unable_node:
                raise InputError(
                    f"tune needs the server on every node, and on one {outcome.failure}"
                )
            if outcome.failure:
                return {"score": float("nan"), "played": 0}
        score = score_of(store, store.record(fixture.name))
        return {"score": search_score(score), "played": 1, "goal_difference": score.difference}


class SettingsSearch:
    def __init__(
        self, arena: Arena, orders: Orders, tunable: Sequence[Setting], pool: Sequence[list[Value]]
    ) -> None:
        self._arena, self._tunable, self._pool = arena, tunable, pool
        self._orders = replace(orders, rated=True)
        self._cpus = max(map(orders.real_time_cpus, orders.pairings.values()))
        if self._cpus:  # all are played in real time, since the others would take their CPU
            options = orders.setup.options | {"server::synch_mode": "false"}
            self._orders = replace(self._orders, setup=replace(orders.setup, options=options))

    def _stored(self) -> dict[int, tuple[int, Score]]:
        """The candidate and the score of each turn that was played."""
        store, pairings = self._arena.campaign.store, [*self._orders.pairings]
        own = [r for r in store.records() if r.played and _NUMBERS.search(r.name)]
        turns = {}
        for name, score in stored_scores(store, own).items():
            number, candidate = map(int, _NUMBERS.findall(name)[0])
            turns[(number - 1) * len(pairings) + pairings.index(pairing_of(name))] = (
                candidate,
                score,
            )
        return dict(sorted(turns.items()))

    def _config(self, turn: int, candidate: int) -> Config:
        """With the values, so that Tune's own tools show them."""
        names = [setting.name.replace("/", " ") for setting in self._tunable]
        shown = (f"'{v}'" if isinstance(v, str) else v for v in self._pool[candidate])
        return dict(zip(names, shown, strict=True)) | {"turn": turn, "candidate": candidate}

    def run(self, run: Run, matches: int) -> Found:
        from harray.soccer.pipeline.matches.searcher import SurfaceSearcher

        before, points = self._stored(), coordinates(self._tunable, self._pool)
        opponents, tried = len(self._orders.pairings), list[Any]()
        trial = _Trial(self._orders, self._tunable, self._pool)
        cpus = min(self._cpus or _CPUS_A_MATCH, widest_node())
        parallel = self._arena.settings.parallel
        experiment = Experiment(run, "Playing", trial, "score", "max", cpus=cpus, parallel=parallel)
        played = [self._config(turn, candidate) for turn, (candidate, _) in before.items()]
        if len(before) < matches or not experiment.has_shown(played):
            # Stored matches only report again, so that the experiment shows the whole search.
            configs = [self._config(0, candidate) for candidate in range(len(self._pool))]
            searcher = SurfaceSearcher(Surface(points), configs, deque(played), opponents)
            tried = experiment.search(Search({}, searcher, None, max(matches, len(before))), None)
        after, surface = self._stored(), Surface(points)
        for turn, (candidate, score) in after.items():
            surface.add(candidate, turn % opponents, search_score(score))
        for config, _ in tried:
            if config["turn"] not in after:
                surface.add(config["candidate"], 0, None)
        if not after:
            return Found(None, [], 0, 0)
        rows = self._candidates(surface, after)
        return Found(self._pool[surface.best()], rows, len(after), len(after) - len(before))

    def _candidates(self, surface: Surface, turns: dict[int, tuple[int, Score]]) -> list[Candidate]:
        differences = defaultdict(list)
        for candidate, score in turns.values():
            differences[candidate].append(score.difference)
        ratings, best = surface.estimates().means.tolist(), surface.best()
        names = [setting.name for setting in self._tunable]
        tried = {best, *differences, *surface.unplayable.nonzero()[0].tolist()}
        return [
            Candidate(
                dict(zip(names, self._pool[each], strict=True)),
                len(differences[each]),
                fmean(differences[each]) if differences[each] else None,
                ratings[each],
                bool(surface.unplayable[each]),
            )
            for each in sorted(tried, key=lambda each: (each != best, -ratings[each]))
        ]
