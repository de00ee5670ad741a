"""A match's expected goals: each cycle's goal probability, summed."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


def expected_goals(probabilities: np.ndarray) -> np.ndarray:
    """From (cycles, ...). A goal is foreseen in each of the 50 cycles before it."""
    return probabilities.sum(axis=0) / HORIZON


@dataclass(frozen=True)
class ExpectedGoals:
    """Kept in a match's record, with the model that gave them."""

    model: Model
    checksum: str

    @staticmethod
    @cache
    def shipped() -> ExpectedGoals:
        model = Model.load()
        return ExpectedGoals(model, model.checksum())

    def of(self, log: GameLog) -> list[float]:
        """Left, right. Form would bring back the luck of the real goals."""
        ratings = rate_log(self.model, log.without_shoot_out(), by_form=False)
        return expected_goals(ratings.probabilities).round(3).tolist()

    def entry(self, log: GameLog) -> dict[str, Any]:
        return {"expected_goals": {self.checksum: self.of(log)}}

    def stored(self, record: MatchRecord) -> list[float] | None:
        return record.played.get("expected_goals", {}).get(self.checksum)
