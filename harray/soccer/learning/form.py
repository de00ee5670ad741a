"""A team's form: how freely it has scored in the match so far.

The same position is worth more against a defence that keeps conceding. Goals are read from the
ball alone, since that is all that a `Rater` is told of them.
"""

import numpy as np

from harray.soccer.logs.gamelog import GameLog

USUAL_RATE = 2.2 / 6000  # goals a cycle, for one team
PRIOR_CYCLES = 1800  # a match begins as if so many had passed at that rate
_GOAL_MOUTH, _CENTRE = (49.5, 10.0), 5.0  # metres; a ball moves up to 3 in a cycle


def scored_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(..., 2 teams) from the ball's (..., 2) in two frames: whether it went from the other team's
    goal to the kick-off. That holds even if the frame of the goal itself is missing."""
    at_goal = (before[..., :1] * [1, -1] > _GOAL_MOUTH[0]) & (abs(before[..., 1:]) < _GOAL_MOUTH[1])
    return at_goal & (abs(after) < _CENTRE).all(axis=-1, keepdims=True)


def form(goals: np.ndarray, cycles: np.ndarray | int) -> np.ndarray:
    """The log of the scoring rate over the usual one. It is zero as a match begins."""
    return np.log((PRIOR_CYCLES + goals / USUAL_RATE) / (PRIOR_CYCLES + cycles))


def forms(log: GameLog) -> np.ndarray:
    """(cycles, 2 teams)."""
    ball = log.positions[:, 0]
    goals = scored_between(np.concatenate([ball[:1], ball[:-1]]), ball).cumsum(axis=0)
    return form(goals, (log.cycles - log.cycles[0])[:, None])
