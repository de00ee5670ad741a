"""What makes a situation dangerous, as numbers: who reaches the ball, and what is open then.

Players enter by their distance from the ball or the goal, never by their shirt numbers.
"""

from __future__ import annotations

import numpy as np

from harray.runtime.kernels import FAST_MATH, kernel
from harray.soccer.best.pairs import norm, put, put_direction
from harray.soccer.scan import OBJECTS, TEAM_SIZE

GOAL_X, GOAL_HALF_WIDTH = 52.5, 7.01
BALL_DECAY, PLAYER_DECAY = 0.94, 0.4
STATE_FEATURES = 116
_THEIRS = 1 + TEAM_SIZE
_REACH, _PLAYER_SPEED, _KICK_SPEED, _LONGEST_CHASE = 1.1, 1.0, 2.5, 30


@kernel(fastmath=FAST_MATH, _nrt=False)
def _take_least(keys: np.ndarray, low: int, high: int) -> tuple[int, float]:
    """The index and value of the least key in the range, which is then struck out."""
    found = low
    for index in range(low + 1, high):
        found = index if keys[index] < keys[found] else found
    key, keys[found] = keys[found], 1e9
    return found, key


@kernel(fastmath=FAST_MATH, _nrt=False)
def _margin(now: np.ndarray, x: float, y: float, to_x: float, to_y: float) -> float:
    """By how many metres the best-placed opponent misses a kick from (x, y) to the target."""
    length = norm(to_x - x, to_y - y) + 1e-6
    along_x, along_y, least = (to_x - x) / length, (to_y - y) / length, 8.0
    for item in range(_THEIRS, OBJECTS):
        off_x, off_y = now[item, 0] - x, now[item, 1] - y
        along = min(max(off_x * along_x + off_y * along_y, 0.0), length)
        miss = norm(off_x - along * along_x, off_y - along * along_y)
        least = min(least, miss - _REACH - 0.8 * _PLAYER_SPEED * along / _KICK_SPEED)
    return max(least, -8.0)


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_place(row: np.ndarray, at: int, now: np.ndarray, x: float, y: float) -> int:
    """Eight numbers on how good a place is to have the ball in."""
    distance, shot, space, ahead = norm(GOAL_X - x, y), -8.0, 15.0, 0.0
    for aim in (-6.0, 0.0, 6.0):
        shot = max(shot, _margin(now, x, y, GOAL_X, aim))
    for item in range(_THEIRS, OBJECTS):
        space = min(space, norm(now[item, 0] - x, now[item, 1] - y))
        ahead += min(1.0, max(0.0, (distance - norm(GOAL_X - now[item, 0], now[item, 1])) / 3))
    opening = GOAL_HALF_WIDTH * (GOAL_X - x) / (distance**2 + GOAL_HALF_WIDTH**2)
    at = put(row, put(row, at, x, y), np.log(2 + distance), opening)
    return put(row, put(row, at, shot, np.log(1 + space)), np.sqrt(ahead), 10 / (5 + distance))


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_shot(row: np.ndarray, at: int, x: float, y: float, vx: float, vy: float) -> int:
    """Whether the ball, left alone, goes in, and how soon."""
    speed, distance = norm(vx, vy), norm(GOAL_X - x, y) + 1e-6
    share = (GOAL_X - x) * (1 - BALL_DECAY) / max(vx, 1e-6)  # of all that it will roll
    on_target, wait = 0.0, 0.0
    if share < 0.98:
        crossing = abs(y + vy * (GOAL_X - x) / max(vx, 1e-6))
        on_target = min(1.0, max(0.0, GOAL_HALF_WIDTH + 1 - crossing))
        wait = np.log(1 - max(share, 0.0)) / np.log(BALL_DECAY)
    at = put(row, put(row, at, vx, vy), speed, (vx * (GOAL_X - x) - vy * y) / distance)
    return put(row, at, on_target, on_target * np.exp(-wait / 8))


@kernel(fastmath=FAST_MATH, _nrt=False)
def _chase(now: np.ndarray, speed: np.ndarray, item: int) -> float:
    """The cycles that a player needs to reach the rolling ball."""
    x = now[0, 0] - now[item, 0] - speed[item, 0] / (1 - PLAYER_DECAY)
    y = now[0, 1] - now[item, 1] - speed[item, 1] / (1 - PLAYER_DECAY)
    short = norm(now[0, 0] - now[item, 0], now[0, 1] - now[item, 1]) - _REACH
    if short <= 0:
        return 0.0
    rolled = 1.0
    for cycle in range(_LONGEST_CHASE):
        x, y, rolled = x + speed[0, 0] * rolled, y + speed[0, 1] * rolled, rolled * BALL_DECAY
        before, short = short, norm(x, y) - _REACH - _PLAYER_SPEED * (cycle + 0.5)
        if short <= 0:
            return cycle + before / (before - short)
    return _LONGEST_CHASE + short


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_player(row: np.ndarray, at: int, now: np.ndarray, speed: np.ndarray, item: int) -> int:
    x, y = now[item, 0] - now[0, 0], now[item, 1] - now[0, 1]
    return put(row, put_direction(row, at, x, y, 4.0), speed[item, 0], speed[item, 1])


@kernel(fastmath=FAST_MATH)
def state_features(positions: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """(views, STATE_FEATURES) from each view's (23, 2) positions and velocities."""
    features, keys = np.zeros((len(positions), STATE_FEATURES), np.float32), np.empty(OBJECTS)
    for view in range(len(positions)):
        now, speed, row = positions[view], velocities[view], features[view]
        x, y = np.float64(now[0, 0]), np.float64(now[0, 1])
        vx, vy = np.float64(speed[0, 0]), np.float64(speed[0, 1])
        at = _put_shot(row, _put_place(row, 0, now, x, y), x, y, vx, vy)

        for item in range(1, OBJECTS):
            keys[item] = _chase(now, speed, item)
        (chaser, ours), (_, theirs) = (
            _take_least(keys, 1, _THEIRS),
            _take_least(keys, _THEIRS, OBJECTS),
        )
        at = put(row, at, np.log(1 + ours), np.log(1 + theirs))
        at = put(
            row,
            at,
            np.tanh((theirs - ours) / 3),
            np.log(1 + _take_least(keys, _THEIRS, OBJECTS)[1]),
        )
        rolled = (1 - BALL_DECAY ** min(ours, theirs)) / (1 - BALL_DECAY)
        met_x, met_y = x + vx * rolled, y + vy * rolled
        at = _put_place(row, at, now, min(met_x, GOAL_X), met_y)
        at = put(row, at, min(max(met_x - GOAL_X + 1, 0), 2), min(max(abs(met_y) - 33, 0), 2))

        for item in range(1, OBJECTS):
            keys[item] = norm(now[item, 0] - x, now[item, 1] - y)
        for rank in range(6):
            low, high = (1, _THEIRS) if rank < 3 else (_THEIRS, OBJECTS)
            at = _put_player(row, at, now, speed, _take_least(keys, low, high)[0])

        for item in range(1, OBJECTS):
            keys[item] = -now[item, 0]
        _take_least(keys, _THEIRS, OBJECTS)
        offside = max(-_take_least(keys, _THEIRS, OBJECTS)[1], x, 0.0)
        at = put(row, at, offside, np.log(1 + offside - x))

        for item in range(1, OBJECTS):
            keys[item] = norm(GOAL_X - now[item, 0], now[item, 1])
        keeper, _ = _take_least(keys, _THEIRS, OBJECTS)
        at = put(row, _put_player(row, at, now, speed, keeper), now[keeper, 0], now[keeper, 1])
        for _ in range(3):
            defender, depth = _take_least(keys, _THEIRS, OBJECTS)
            at = put(row, at, np.log(2 + depth), now[defender, 1])
        keys[chaser] = 1e9
        for _ in range(3):  # whom the player on the ball could pass to
            mate, _ = _take_least(keys, 1, _THEIRS)
            mate_x, mate_y = np.float64(now[mate, 0]), np.float64(now[mate, 1])
            at = _put_place(row, at, now, mate_x, mate_y)
            at = put(
                row, at, _margin(now, met_x, met_y, mate_x, mate_y), np.tanh((offside - mate_x) / 2)
            )
            at = put(row, at, speed[mate, 0], speed[mate, 1])
            at = put(
                row,
                at,
                np.log(2 + norm(mate_x - met_x, mate_y - met_y)),
                norm(speed[mate, 0], speed[mate, 1]),
            )

        for item in range(1, OBJECTS):
            team = at + 4 * (item >= _THEIRS)
            row[team] += now[item, 0] / TEAM_SIZE
            row[team + 1] += now[item, 1] / TEAM_SIZE
            row[team + 2] += speed[item, 0] / TEAM_SIZE
            row[team + 3] += norm(speed[item, 0], speed[item, 1]) / TEAM_SIZE
    return features
