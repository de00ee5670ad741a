"""What each player adds or costs, on the ball and off it.

Each cycle's change in a team's chances goes to its player who, before that cycle, could reach the
ball first. The choice does not depend on the outcome, so a player who does what the model expects
gets about zero, in any role. A sum of events alone would miss the player who never arrives.
"""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.soccer.best.reach import chase
from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.touches import PLAY_ON, RESTART
from harray.soccer.pitch import PLAYERS, TEAM_SIZE


@kernel(fastmath=FAST_MATH)
def _chase_times(positions: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    times = np.empty((len(positions), PLAYERS))
    for row in range(len(positions)):
        for player in range(PLAYERS):
            times[row, player] = chase(positions[row], velocities[row], 1 + player)
    return times


def credits(log: GameLog, probabilities: np.ndarray) -> np.ndarray:
    """(22, 2), in goals: while the player's team is first to the ball, and while the other is."""
    lead = probabilities[:, 0] - probabilities[:, 1]
    after = lead[1:].copy()
    for goal in log.goals:
        after[log.cycles[1:] == goal.cycle] = 1 if goal.side == "left" else -1
    # The chances rise by themselves, as each cycle brings one more into the model's sight. Left
    # in, that would flatter every forward and blame every defender.
    changes = after - lead[:-1] - lead[:-1] / HORIZON
    counted = [mode for mode in set(log.play_modes) if mode == PLAY_ON or RESTART.fullmatch(mode)]
    rows = np.flatnonzero(np.isin(log.play_modes[:-1], counted) & (np.diff(log.cycles) == 1))
    times = np.where(log.present, _chase_times(log.positions, log.velocities), np.inf)[rows]
    times = times.reshape(-1, 2, TEAM_SIZE)
    first, totals = times.min(axis=2), np.zeros((PLAYERS, 2))
    for team, sign in enumerate((1, -1)):
        players = team * TEAM_SIZE + times[:, team].argmin(axis=1)
        defends = (first[:, team] > first[:, 1 - team]).astype(int)
        np.add.at(totals, (players, defends), sign * changes[rows])
    return totals
