"""A match's goals with their scorers, and the chances that came to nothing."""

import numpy as np

from harray.results.situations import MissedChance, ScoredGoal
from harray.soccer.learning.situations import HORIZON, NO_GOAL, cycles_to_goal
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.touches import PLAY_ON, scorer, touches
from harray.soccer.pitch import SIDES

_LEAST_CHANCE = 0.3


def scored_goals(log: GameLog) -> list[ScoredGoal]:
    played, goals = touches(log), []
    for goal in log.goals:
        last = scorer(goal, played)
        goals.append(ScoredGoal(*goal, last and last.player, bool(last and last.side != goal.side)))
    return goals


def missed_chances(log: GameLog, probabilities: np.ndarray) -> list[MissedChance]:
    """The peaks of a team's goal probability that no goal followed, 50 cycles apart at least."""
    chances = []
    for team, side in enumerate(SIDES):
        in_vain = (cycles_to_goal(log, side) == NO_GOAL) & (log.play_modes == PLAY_ON)
        in_vain &= ~np.isin(log.cycles, [goal.cycle for goal in log.goals])
        left = probabilities[:, team] * in_vain
        while left[row := int(left.argmax())] >= _LEAST_CHANCE:
            chances.append(MissedChance(int(log.cycles[row]), side, round(float(left[row]), 3)))
            left[max(0, row - HORIZON) : row + HORIZON] = 0
    return sorted(chances, key=lambda chance: chance.cycle)
