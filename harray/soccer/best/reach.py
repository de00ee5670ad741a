"""Who can reach a moving ball, by the server's default physics, in one team's view."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.soccer.best.pairs import norm
from harray.soccer.pitch import OBJECTS, TEAM_SIZE

GOAL_X, GOAL_HALF_WIDTH = 52.5, 7.01
GOAL_LINE = GOAL_X + 0.085  # where the whole ball is over it
BALL_DECAY, PLAYER_DECAY = 0.94, 0.4
DECAYS = np.array([BALL_DECAY, *[PLAYER_DECAY] * (OBJECTS - 1)], np.float32)[:, None]
THEIRS = 1 + TEAM_SIZE  # the first opponent, after the ball and the team's own
REACH = 1.1
AWAY = (-GOAL_X, 1000.0)  # where a view puts an absent player: nearest to nothing, behind everyone
_PLAYER_SPEED, _KICK_SPEED, _LONGEST_CHASE = 1.0, 2.5, 30


@kernel(_nrt=False)
def plays(now: np.ndarray, item: int) -> bool:
    return now[item, 1] < AWAY[1] / 2


@kernel(_nrt=False)
def team_size(now: np.ndarray, item: int) -> int:
    """How many play in the team of the player `item`."""
    first, size = 1 if item < THEIRS else THEIRS, 0
    for mate in range(first, first + TEAM_SIZE):
        size += plays(now, mate)
    return size


@kernel(fastmath=FAST_MATH)
def rolled(cycles: float) -> float:
    """How far the ball rolls in that time, as a multiple of its velocity."""
    return (1 - BALL_DECAY**cycles) / (1 - BALL_DECAY)


@kernel(fastmath=FAST_MATH, _nrt=False)
def margin(now: np.ndarray, x: float, y: float, to_x: float, to_y: float) -> float:
    """By how many metres the best-placed opponent misses a kick from (x, y) to the target."""
    length = norm(to_x - x, to_y - y) + 1e-6
    along_x, along_y, least = (to_x - x) / length, (to_y - y) / length, 8.0
    for item in range(THEIRS, OBJECTS):
        off_x, off_y = now[item, 0] - x, now[item, 1] - y
        along = min(max(off_x * along_x + off_y * along_y, 0.0), length)
        miss = norm(off_x - along * along_x, off_y - along * along_y)
        least = min(least, miss - REACH - 0.8 * _PLAYER_SPEED * along / _KICK_SPEED)
    return max(least, -8.0)


@kernel(fastmath=FAST_MATH, _nrt=False)
def chase(now: np.ndarray, speed: np.ndarray, item: int) -> float:
    """The cycles that a player needs to reach the rolling ball."""
    x = now[0, 0] - now[item, 0] - speed[item, 0] / (1 - PLAYER_DECAY)
    y = now[0, 1] - now[item, 1] - speed[item, 1] / (1 - PLAYER_DECAY)
    short = norm(now[0, 0] - now[item, 0], now[0, 1] - now[item, 1]) - REACH
    if short <= 0:
        return 0.0
    share = 1.0
    for cycle in range(_LONGEST_CHASE):
        x, y, share = x + speed[0, 0] * share, y + speed[0, 1] * share, share * BALL_DECAY
        before, short = short, norm(x, y) - REACH - _PLAYER_SPEED * (cycle + 0.5)
        if short <= 0:
            return cycle + before / (before - short)
    return _LONGEST_CHASE + short


@kernel(fastmath=FAST_MATH, _nrt=False)
def space_at(now: np.ndarray, x: float, y: float, most: float) -> float:
    """The metres from (x, y) to the nearest opponent, up to `most`."""
    for item in range(THEIRS, OBJECTS):
        most = min(most, norm(now[item, 0] - x, now[item, 1] - y))
    return most


@kernel(fastmath=FAST_MATH, _nrt=False)
def offside_line(now: np.ndarray) -> float:
    """The x of the second-last opponent."""
    last = second = -GOAL_X
    for item in range(THEIRS, OBJECTS):
        second, last = max(second, min(last, now[item, 0])), max(last, now[item, 0])
    return second
