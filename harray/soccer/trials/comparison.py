"""Two versions of a team: the order of their matches, and the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from harray.results.trials import Difference, OpponentFigures, VersionFigures
from harray.soccer.campaigns.pairings import Fixture, Pairing
from harray.soccer.campaigns.standings import student_interval, wins_draws_losses
from harray.soccer.trials.scores import Score
from harray.soccer.trials.sequential import UNDECIDED, Evidence, rounds_to_come, weigh

_SIDES = 2


@dataclass
class Comparison:
    """A round is a pair of matches against each opponent on each side.

    Only unbroken rounds from the first on are evidence. A match that ends early, as one with few
    goals does, would else count before its turn.
    """

    new: Sequence[Pairing]  # one for each opponent
    old: Sequence[Pairing]
    margin: float
    most_rounds: int
    _rounds: list[list[Score]] = field(default_factory=list)
    evidence: Evidence = field(default_factory=lambda: Evidence(UNDECIDED, 0, 0.0, None, None))

    @staticmethod
    def round_size(opponents: int) -> int:
        return 2 * _SIDES * opponents

    def _round(self, number: int) -> list[Fixture]:
        return [
            Fixture(pairing, _SIDES * number + side)
            for side in range(_SIDES)
            for pair in zip(self.new, self.old, strict=True)
            for pairing in pair
        ]

    def fixtures(self) -> Iterator[Fixture]:
        return (fixture for number in range(self.most_rounds) for fixture in self._round(number))

    def update(self, scores: Mapping[str, Score]) -> bool:
        """Take in the rounds that are now whole. True once there is a verdict."""
        before = len(self._rounds)
        while len(self._rounds) < self.most_rounds:
            names = [fixture.name for fixture in self._round(len(self._rounds))]
            if not all(name in scores for name in names):
                break
            self._rounds.append([scores[name] for name in names])
        if len(self._rounds) > before:
            self.evidence = weigh(*self._differences(self._scores(len(self._rounds))), self.margin)
        return self.evidence.verdict != UNDECIDED

    def _scores(self, rounds: int) -> np.ndarray:
        """(rounds, sides, opponents, new and old, the fields of `Score`)."""
        return np.array(self._rounds[:rounds], float).reshape(rounds, _SIDES, len(self.new), 2, -1)

    @staticmethod
    def _differences(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """New less old, in goals and in expected goals: (rounds, pairs) each."""
        balances = scores[..., 0::2] - scores[..., 1::2]
        goals, expected = np.moveaxis(balances[..., 0, :] - balances[..., 1, :], -1, 0)
        return goals.reshape(len(scores), -1), expected.reshape(len(scores), -1)

    def matches_needed(self) -> int:
        if self.evidence.verdict != UNDECIDED:
            return 0
        differences = self._differences(self._scores(self.evidence.rounds))
        return rounds_to_come(*differences, self.margin) * self.round_size(len(self.new))

    def expected_difference(self) -> Difference:
        return _plain_difference(self._differences(self._scores(self.evidence.rounds))[1])

    def by_opponent(self) -> list[OpponentFigures]:
        scores, rows = self._scores(self.evidence.rounds), []
        for place, pairing in enumerate(self.new):
            own = scores[:, :, place : place + 1]
            goals, expected = map(_plain_difference, self._differences(own))
            new, old = (_figures(own[..., version, :].reshape(-1, 4)) for version in (0, 1))
            rows.append(OpponentFigures(pairing.second.name, new, old, goals, expected))
        return rows

    def course(self, looks: int = 40) -> list[tuple[int, Difference]]:
        """The estimate and its interval after some of the rounds, by the matches so far."""
        goals, expected = self._differences(self._scores(self.evidence.rounds))
        ends = np.unique(np.linspace(1, len(goals), looks).round().astype(int)).tolist()
        seen = (weigh(goals[:end], expected[:end], self.margin) for end in ends)
        size = self.round_size(len(self.new))
        return [(size * e.rounds, Difference(e.estimate, e.low, e.high)) for e in seen]


def _plain_difference(differences: np.ndarray) -> Difference:
    low, high = student_interval(differences.ravel().tolist()) or (None, None)
    return Difference(float(differences.mean()), low, high)


def _figures(scores: np.ndarray) -> VersionFigures:
    wins, draws, losses = wins_draws_losses(scores[:, 0] - scores[:, 1])
    return VersionFigures(len(scores), wins, draws, losses, *scores.mean(axis=0).tolist())
