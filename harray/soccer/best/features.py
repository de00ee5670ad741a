"""What makes a situation dangerous, as numbers: who reaches the ball, and what is open then.

Players enter by their distance from the ball or the goal, never by their shirt numbers.
"""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.soccer.best import names
from harray.soccer.best.pairs import norm, put, put_direction
from harray.soccer.best.reach import (
    BALL_DECAY,
    GOAL_HALF_WIDTH,
    GOAL_X,
    THEIRS,
    chase,
    margin,
    offside_line,
    plays,
    rolled,
    space_at,
    team_size,
)
from harray.soccer.pitch import OBJECTS

STATE_FEATURES = len(names.STATE)


@kernel(fastmath=FAST_MATH, _nrt=False)
def _take_least(keys: np.ndarray, low: int, high: int) -> tuple[int, float]:
    """The index and value of the least key in the range, which is then struck out."""
    found = low
    for index in range(low + 1, high):
        found = index if keys[index] < keys[found] else found
    key, keys[found] = keys[found], 1e9
    return found, key


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_place(row: np.ndarray, at: int, now: np.ndarray, x: float, y: float) -> int:
    """Eight numbers on how good a place is to have the ball in."""
    distance, shot, space, ahead = norm(GOAL_X - x, y), -8.0, space_at(now, x, y, 15.0), 0.0
    for aim in (-6.0, 0.0, 6.0):
        shot = max(shot, margin(now, x, y, GOAL_X, aim))
    for item in range(THEIRS, OBJECTS):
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
            keys[item] = chase(now, speed, item)
        (chaser, ours), (_, theirs) = (
            _take_least(keys, 1, THEIRS),
            _take_least(keys, THEIRS, OBJECTS),
        )
        at = put(row, at, np.log(1 + ours), np.log(1 + theirs))
        at = put(
            row,
            at,
            np.tanh((theirs - ours) / 3),
            np.log(1 + _take_least(keys, THEIRS, OBJECTS)[1]),
        )
        share = rolled(min(ours, theirs))
        met_x, met_y = x + vx * share, y + vy * share
        at = _put_place(row, at, now, min(met_x, GOAL_X), met_y)
        at = put(row, at, min(max(met_x - GOAL_X + 1, 0), 2), min(max(abs(met_y) - 33, 0), 2))

        for item in range(1, OBJECTS):
            keys[item] = norm(now[item, 0] - x, now[item, 1] - y)
        for rank in range(6):
            low, high = (1, THEIRS) if rank < 3 else (THEIRS, OBJECTS)
            at = _put_player(row, at, now, speed, _take_least(keys, low, high)[0])

        offside = max(offside_line(now), x, 0.0)
        at = put(row, at, offside, np.log(1 + offside - x))

        for item in range(1, OBJECTS):
            keys[item] = norm(GOAL_X - now[item, 0], now[item, 1])
        keeper, _ = _take_least(keys, THEIRS, OBJECTS)
        at = put(row, _put_player(row, at, now, speed, keeper), now[keeper, 0], now[keeper, 1])
        for _ in range(3):
            defender, depth = _take_least(keys, THEIRS, OBJECTS)
            at = put(row, at, np.log(2 + depth), now[defender, 1])
        keys[chaser] = 1e9
        for _ in range(3):  # whom the player on the ball could pass to
            mate, _ = _take_least(keys, 1, THEIRS)
            mate_x, mate_y = np.float64(now[mate, 0]), np.float64(now[mate, 1])
            at = _put_place(row, at, now, mate_x, mate_y)
            at = put(
                row, at, margin(now, met_x, met_y, mate_x, mate_y), np.tanh((offside - mate_x) / 2)
            )
            at = put(row, at, speed[mate, 0], speed[mate, 1])
            at = put(
                row,
                at,
                np.log(2 + norm(mate_x - met_x, mate_y - met_y)),
                norm(speed[mate, 0], speed[mate, 1]),
            )

        sizes = team_size(now, 1), team_size(now, THEIRS)
        for item in range(1, OBJECTS):
            if plays(now, item):
                team, size = at + 4 * (item >= THEIRS), sizes[int(item >= THEIRS)]
                row[team] += now[item, 0] / size
                row[team + 1] += now[item, 1] / size
                row[team + 2] += speed[item, 0] / size
                row[team + 3] += norm(speed[item, 0], speed[item, 1]) / size
    return features
