"""`tune`'s search beside a grid search, on simulated teams whose noise is that of real matches.

Each team has two settings, and loses one to four goals a match at its original values. The noise
is drawn from the campaign in HARRAY_OLD. Expected goals see only part of a setting's worth.
"""

import itertools

import numpy as np

from benchmarks.verdicts import balances
from harray.soccer.pipeline.matches.settings_search import search_score
from harray.soccer.trials.scores import Score
from harray.soccer.trials.space import Setting, candidates, coordinates
from harray.soccer.trials.surface import Surface

TEAMS, AT_ONCE, SEEN_BY_EXPECTED_GOALS = 200, 3, 0.6
SEARCHES, GRIDS = (25, 50, 100), (25, 50, 100, 200, 400, 800)
SHAPES = ("peak", "dome", "dome", "bell")
SETTINGS = [Setting("a.conf", (name,), low=0.0, high=1.0) for name in "xy"]


class SimulatedTeam:
    """A peak, a dome or a bell, whose top is anywhere. It starts in the furthest corner."""

    def __init__(self, noise, seed):
        self.noise, self.random = noise, np.random.default_rng(seed)
        self.top, self.shape = self.random.random(2), self.random.choice(SHAPES)
        self.weights, self.loss = self.random.dirichlet([2, 2]), self.random.uniform(1, 4)
        self.original = 1.0 * (self.top < 0.5)

    def _fall(self, points):
        if self.shape == "peak":
            return abs(points - self.top) @ self.weights
        squares = (points - self.top) ** 2 @ self.weights
        return squares if self.shape == "dome" else 1 - np.exp(-8 * squares)

    def worth(self, points):
        return -self.loss * self._fall(points) / self._fall(self.original)

    def play(self, points):
        """A match with each."""
        goals, expected = self.noise[
            self.random.integers(len(self.noise), size=points.shape[:-1])
        ].T
        worth = self.worth(points)
        return Score(goals + worth, 0, expected + SEEN_BY_EXPECTED_GOALS * worth, 0)

    def won_back(self, point):
        return 1 + self.worth(point) / self.loss


def searched(team, seed):
    """The share won back after each number of matches in SEARCHES."""
    points = coordinates(SETTINGS, candidates(SETTINGS, team.original.tolist(), seed))
    surface, playing, shares = Surface(points), [], []
    for played in range(1, max(SEARCHES) + 1):
        playing += [surface.next_candidate() for _ in range(AT_ONCE - len(playing))]
        each = playing.pop(0)
        surface.add(each, 0, search_score(team.play(points[each])))
        if played in SEARCHES:
            shares.append(team.won_back(points[surface.best()]))
    return shares


def gridded(team, steps, matches, measure):
    points = np.array([*itertools.product((np.arange(steps) + 0.5) / steps, repeat=2)])
    totals = sum(measure(team.play(points)) for _ in range(matches // len(points)))
    return team.won_back(points[np.argmax(totals)])


def report(noise):
    teams = [SimulatedTeam(noise - noise.mean(axis=0), seed) for seed in range(TEAMS)]
    shares = np.mean([searched(team, seed) for seed, team in enumerate(teams)], axis=0)
    yield {"tune, share won back by matches": dict(zip(SEARCHES, shares.tolist(), strict=True))}
    measures = {"goals": lambda score: score.difference, "tune's own score": search_score}
    for name, measure in measures.items():
        # The grid gets whichever size turns out best for each number of matches.
        best = {
            matches: max(
                np.mean([gridded(team, steps, matches, measure) for team in teams * 2])
                for steps in (2, 3, 4, 5)
            )
            for matches in GRIDS
        }
        yield {f"grid search on {name}": best}


def run():
    yield from report(balances("HARRAY_OLD").reshape(-1, 2))
