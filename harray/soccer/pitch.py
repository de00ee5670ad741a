"""Who is on the pitch, in the order that every array has them."""

from typing import Literal

import numpy as np

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

TEAM_SIZE = 11
PLAYERS = 2 * TEAM_SIZE
OBJECTS = 1 + PLAYERS  # the ball, left 1-11, right 1-11
OBJECT_NAMES = ["ball", *(f"{side}{number}" for side in "lr" for number in range(1, TEAM_SIZE + 1))]
BENCH_Y = -37
GOALIE_FLAG = 0x8  # of a player's state


def other_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


def slot_of(side: Side, number: int) -> int:
    """A player's place among the 22."""
    return SIDES.index(side) * TEAM_SIZE + number - 1


def bench_positions() -> np.ndarray:
    """(23, 2): where the server parks those who do not play, for frames that leave them out."""
    positions = np.zeros((OBJECTS, 2), np.float32)
    numbers = np.arange(1, TEAM_SIZE + 1)
    positions[1:, 0] = np.concatenate([-3 * numbers, 3 * numbers])
    positions[1:, 1] = BENCH_Y
    return positions
