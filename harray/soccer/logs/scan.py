"""What a log's reader finds, whatever the format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.errors import InputError

MAX_CYCLES = 200_000  # a match has 6,000
MAX_EVENTS = 200_000  # changes of play mode and of score; a match has some hundreds
MAX_COORDINATE = 1e4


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
    states: np.ndarray
    modes: list[ModeChange]
    scores: list[ScoreLine]
    cut_short: bool


def damaged(line: int, cause: str) -> InputError:
    return InputError(f"damaged at line {line}: {cause}")


def too_long() -> InputError:
    return InputError(
        f"longer than the limit of {MAX_CYCLES:,} cycles and {MAX_EVENTS:,} referee's decisions"
    )
