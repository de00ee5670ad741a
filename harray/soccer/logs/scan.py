"""What a log's reader finds, whatever the format."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.errors import InputError

MAX_CYCLES = 200_000  # a match has 6,000
MAX_EVENTS = 200_000  # changes of play mode and of score; a match has some hundreds
MAX_COORDINATE, MAX_STAMINA = 1e4, 1e9
DETAILS = ("player_types", "body_angles", "neck_angles", "stamina")
UNKNOWN_TYPE = -1


class ModeChange(NamedTuple):
    frame: int  # the first frame that the mode holds for
    mode: str


class ScoreLine(NamedTuple):
    cycle: int
    teams: tuple[str, str]
    score: tuple[int, int]


@dataclass(frozen=True)
class Scan:
    cycles: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    details: np.ndarray  # (T, 22, the four of DETAILS); NaN for what the log lacks
    # Of every frame, with those that repeat a cycle.
    shown_cycles: np.ndarray
    shown_states: np.ndarray
    modes: list[ModeChange]
    scores: list[ScoreLine]
    cut_short: bool

    @property
    def states(self) -> np.ndarray:
        return self.shown_states[np.searchsorted(self.shown_cycles, self.cycles)]


def damaged(line: int, cause: str) -> InputError:
    return InputError(f"damaged at line {line}: {cause}")


def too_long() -> InputError:
    return InputError(
        f"longer than the limit of {MAX_CYCLES:,} frames and {MAX_EVENTS:,} referee's decisions"
    )
