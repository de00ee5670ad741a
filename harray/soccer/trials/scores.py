"""A played match's goals and expected goals, from the side of its pairing's first team."""

from typing import NamedTuple

from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.expected_goals import ExpectedGoals


class Score(NamedTuple):
    scored: int
    conceded: int
    expected_for: float
    expected_against: float

    @property
    def difference(self) -> int:
        return self.scored - self.conceded

    @property
    def expected_difference(self) -> float:
        return self.expected_for - self.expected_against


def is_rated(record: MatchRecord) -> bool:
    return ExpectedGoals.shipped().stored(record) is not None


def score_of(store: MatchStore, record: MatchRecord) -> Score:
    """A match that another model rated, or none, is rated now."""
    rater = ExpectedGoals.shipped()
    expected = rater.stored(record) or rater.of(store.load(record.file))
    first, second = (1, 0) if record.played["swapped"] else (0, 1)
    return Score(record.score[first], record.score[second], expected[first], expected[second])
