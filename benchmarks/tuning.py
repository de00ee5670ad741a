"""`tune`'s search beside a grid search, on simulated teams whose noise is that of real matches.

Each team has two settings, and loses one to three goals a match at its original values. The noise
is drawn from the campaign in HARRAY_OLD. Expected goals see only part of a setting's worth.
"""

import itertools

import numpy as np

from benchmarks.verdicts import balances
from harray.soccer.pipeline.matches.settings_search import search_score
from harray.soccer.trials.scores import Score
from harray.soccer.trials.space import Setting, candidates, coordinates
from harray.soccer.trials.surface import Surface

TEAMS, AT_ONCE, SEEN_BY_EXPECTED_GOALS = 100, 3, 0.6
SEARCHES, GRIDS = (25, 50, 100), (25, 50, 100, 200, 400, 800)
SETTINGS = [Setting("a.conf", (name,), low=0.0, high=1.0) for name in "xy"]


class SimulatedTeam:
    """A hill, a ridge or a plateau, whose top is anywhere. The original values are (0, 0)."""

    def __init__(self, noise, seed):
        self.random = random = np.random.default_rng(seed)
        self.noise, self.top, self.power = (
            noise,
            random.uniform(0.3, 1, 2),
            random.choice([1, 2, 4]),
        )
        self.weights, self.loss = random.dirichlet([2, 2]), random.uniform(1, 3)

    def worth(self, points):
        def fall(points):
            return abs(points - self.top) ** self.power @ self.weights

        return -self.loss * fall(points) / fall(np.zeros(2))

    def play(self, point):
        goals, expected = self.noise[self.random.integers(len(self.noise))]
        worth = self.worth(point)
        return Score(goals + worth, 0, expected + SEEN_BY_EXPECTED_GOALS * worth, 0)

    def won_back(self, point):
        return 1 + self.worth(point) / self.loss


def searched(team, seed):
    """The share won back after each number of matches in SEARCHES."""
    points = coordinates(SETTINGS, candidates(SETTINGS, [0.0, 0.0], seed))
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
    totals = [sum(measure(team.play(p)) for _ in range(matches // len(points))) for p in points]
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
                np.mean([gridded(team, steps, matches, measure) for team in teams * 3])
                for steps in (2, 3, 4, 5)
            )
            for matches in GRIDS
        }
        yield {f"grid search on {name}": best}


def run():
    yield from report(balances("HARRAY_OLD").reshape(-1, 2))
