"""What is known of a stored match without reading its frames."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harray.runtime.storage.locations import digest
from harray.soccer.logs.gamelog import GameLog, Goal


def play_digest(teams: tuple[str, str], positions: np.ndarray) -> str:
    return digest([teams, digest(positions.tobytes())])


@dataclass(frozen=True)
class MatchRecord:
    name: str
    left: str
    right: str
    score: tuple[int, int]
    goals: tuple[Goal, ...]
    cycles: int
    complete: bool
    absence: str | None
    digest: str  # of the play itself, so that one match in two files is known as one
    played: dict[str, Any] = field(default_factory=dict)  # how a campaign played it
    file: str = ""

    @staticmethod
    def of(name: str, log: GameLog, **played: Any) -> MatchRecord:
        play = play_digest(log.teams, log.positions)
        return MatchRecord(
            name, *log.teams, log.score, log.goals, len(log.cycles), log.complete, log.absence,
            play, played,
        )  # fmt: skip

    @property
    def problem(self) -> str | None:
        """Why the result does not count; None if it does."""
        return self.absence or (None if self.complete else "the log ends before full time")
