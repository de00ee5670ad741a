"""Who played the ball, and so who scored."""

import bisect
import re
from typing import NamedTuple

import numpy as np

from harray.soccer.logs.actions import Action
from harray.soccer.logs.gamelog import GameLog, Goal

PLAY_ON = "play_on"
RESTART = re.compile(r"(kick_off|kick_in|corner_kick|goal_kick|(?:indirect_)?free_kick)_[lr]")


class Touch(NamedTuple):
    row: int  # of the frame before it
    by: list[Action]  # several players may kick at once


def touches(log: GameLog) -> list[Touch]:
    """The actions that moved a ball in play, or that put it into play."""
    done = [action for action in log.actions if action.success and not action.stoppage]
    rows = np.searchsorted(log.cycles, [action.cycle for action in done], side="right") - 1
    modes, found = log.play_modes, list[Touch]()
    for row, action in zip(rows.tolist(), done, strict=True):
        if not 0 <= row < len(modes) - 1:
            continue
        before, after = modes[row], modes[row + 1]
        # A goal kick is in play once it has left the penalty area.
        restarts = RESTART.fullmatch(before) and (after != before or before.startswith("goal_kick"))
        if before != PLAY_ON and not restarts:
            continue
        if found and found[-1].row == row:
            found[-1].by.append(action)
        else:
            found.append(Touch(row, [action]))
    return found


def scorer(goal: Goal, played: list[Touch]) -> Action | None:
    """The last to play the ball, who may be of the other team. None if the log begins later."""
    place = bisect.bisect_left(played, goal.cycle, key=lambda touch: touch.by[0].cycle)
    if not place:
        return None
    return max(played[place - 1].by, key=lambda action: action.side == goal.side)
