"""From a match to what models learn from: windows before goals, and a label for every cycle."""

from typing import NamedTuple

import numpy as np

from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import SIDES, TEAM_SIZE, Side

HORIZON = 50  # a situation n cycles before a goal scores HORIZON - n
NO_GOAL, UNKNOWN = 0, -1
KICK_OFF_MODES = ("before_kick_off", "kick_off_l", "kick_off_r")
_OTHER_SIDE_FIRST = np.r_[0, 1 + TEAM_SIZE : 1 + 2 * TEAM_SIZE, 1 : 1 + TEAM_SIZE]


def as_left(objects: np.ndarray, side: Side) -> np.ndarray:
    """Positions or velocities (..., 23, 2), turned so that `side` is the left team."""
    return objects if side == "left" else -objects[..., _OTHER_SIDE_FIRST, :]


def spell_starts(log: GameLog) -> np.ndarray:
    """For each row, the first row of its spell: unbroken cycles with no kick-off among them."""
    waiting = np.isin(log.play_modes, KICK_OFF_MODES)
    begins = np.ones(len(log.cycles), bool)
    begins[1:] = (
        (np.diff(log.cycles) != 1)
        | np.isin(log.cycles[:-1], [goal.cycle for goal in log.goals])
        | (waiting[1:] & ~waiting[:-1])
    )
    return np.maximum.accumulate(np.where(begins, np.arange(len(begins)), 0))


class Windows(NamedTuple):
    goals: np.ndarray  # (W,): the row of each goal's frame
    starts: np.ndarray  # (W,): the first row of its spell
    dropped: int

    def rows(self, before: int = 0, after: int = 0) -> np.ndarray:
        """(W, before + 50 + after): the rows of n = 50 down to 1, and their context.

        The future stops at the goal's frame, which repeats; the past stops at a kick-off.
        """
        rows = self.goals[:, None] + np.arange(-HORIZON - before, after)
        return np.clip(rows, self.starts[:, None], self.goals[:, None])


def windows(log: GameLog, side: Side) -> Windows:
    """The 50 cycles before each of a team's goals, unless they would cross a kick-off."""
    cycles = np.array([goal.cycle for goal in log.goals if goal.side == side], np.int64)
    rows = np.searchsorted(log.cycles, cycles).clip(max=len(log.cycles) - 1)
    starts = spell_starts(log)[rows]
    whole = (log.cycles[rows] == cycles) & (rows - starts >= HORIZON)
    return Windows(rows[whole], starts[whole], int((~whole).sum()))


def window_scores(count: int) -> np.ndarray:
    """The SituationScore of every situation in `count` windows, in the order of their rows."""
    return np.tile(np.arange(HORIZON, dtype=np.float32), count)


def cycles_to_goal(log: GameLog, side: Side) -> np.ndarray:
    """For each row, n if the team scores in n cycles with 1 <= n <= 50; else NO_GOAL, or
    UNKNOWN where the log is cut before that could be seen."""
    goals = np.array([*(goal.cycle for goal in log.goals if goal.side == side), 2**40], np.int64)
    wait = goals[np.searchsorted(goals, log.cycles, side="right")] - log.cycles
    unseen = (log.cycles > log.cycles[-1] - HORIZON) & (not log.complete)
    return np.where(wait <= HORIZON, wait, np.where(unseen, UNKNOWN, NO_GOAL)).astype(np.int8)


def goal_waits(log: GameLog) -> np.ndarray:
    """(cycles, 2 teams) of `cycles_to_goal`."""
    return np.stack([cycles_to_goal(log, side) for side in SIDES], axis=1)
