"""An attack's next moves, tried against the defence: the ball in flight, a shot, and each pass."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.soccer.best import names
from harray.soccer.best.pairs import norm, put
from harray.soccer.best.reach import (
    BALL_DECAY,
    GOAL_HALF_WIDTH,
    GOAL_X,
    REACH,
    THEIRS,
    chase,
    margin,
    offside_line,
    rolled,
    space_at,
)
from harray.soccer.pitch import OBJECTS

THREAT_FEATURES = len(names.THREATS)
_FLIGHT, _SHOT, _MOVES, _CROWD = map(
    names.THREATS.index,
    (
        "ball in flight: past keeper",
        "shot: best margin",
        "pass to feet: close",
        "our crowd: near goal",
    ),
)
_MOVE_FEATURES = 5
_TO_FEET, _INTO_SPACE, _DRIBBLE = range(3)
_CLEAR = 6.0  # metres; a wider miss, or an easier save, counts as this
_FIRST_THREAT_X, _FIRST_RECEIVER_X, _LONGEST_SHOT = 15.0, 20.0, 24.0
_SHOT_SPEED, _BLOCKING_SPEED = 2.7, 0.85


@kernel(fastmath=FAST_MATH)
def _soft(value: float) -> float:
    """Near 1 above zero, and near 0 below."""
    return 1 / (1 + np.exp(-value))


@kernel(fastmath=FAST_MATH, _nrt=False)
def _fly(
    now: np.ndarray,
    speed: np.ndarray,
    keeper: int,
    ball: tuple[float, float, float, float],
    cycles: int,
    reaction: float,
) -> tuple[float, float]:
    """By how many metres the keeper, and the best-placed other, miss a ball bound for the goal."""
    (x, y, vx, vy), kept, blocked = ball, _CLEAR, _CLEAR
    for cycle in range(1, cycles + 1):
        x, y, vx, vy = x + vx, y + vy, vx * BALL_DECAY, vy * BALL_DECAY
        if x > GOAL_X:
            return max(kept, -_CLEAR), max(blocked, -_CLEAR)
        covered = REACH + _BLOCKING_SPEED * max(cycle - reaction, 0)
        for item in range(THEIRS, OBJECTS):
            drifted_x, drifted_y = (
                now[item, 0] + 1.5 * speed[item, 0],
                now[item, 1] + 1.5 * speed[item, 1],
            )
            miss = norm(drifted_x - x, drifted_y - y) - covered
            if item == keeper:
                kept = min(kept, miss)
            else:
                blocked = min(blocked, miss)
    return max(min(kept, -2.0), -_CLEAR), max(min(blocked, -2.0), -_CLEAR)  # too slow to score


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_flight(row: np.ndarray, now: np.ndarray, speed: np.ndarray, keeper: int) -> None:
    x, y = np.float64(now[0, 0]), np.float64(now[0, 1])
    vx, vy = np.float64(speed[0, 0]), np.float64(speed[0, 1])
    arrives = vx > 0.3 and (GOAL_X - x) * (1 - BALL_DECAY) < 0.95 * vx
    if arrives and abs(y + vy * (GOAL_X - x) / vx) < GOAL_HALF_WIDTH + 0.3:
        kept, blocked = _fly(now, speed, keeper, (x, y, vx, vy), 30, 1.0)
        row[put(row, _FLIGHT, kept, blocked)] = _soft(2 * min(kept, blocked))


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_shot(
    row: np.ndarray,
    now: np.ndarray,
    speed: np.ndarray,
    keeper: int,
    x: float,
    y: float,
    ours: float,
) -> None:
    """The best of five aims from (x, y), and how many of them are open."""
    best = past_keeper = past_others = -_CLEAR
    open_aims = 0.0
    for aim in (-6.3, -4.0, 0.0, 4.0, 6.3):
        pace = _SHOT_SPEED / norm(GOAL_X + 0.1 - x, aim - y)
        ball = x, y, pace * (GOAL_X + 0.1 - x), pace * (aim - y)
        kept, blocked = _fly(now, speed, keeper, ball, 14, 1.5)
        best, open_aims = max(best, min(kept, blocked)), open_aims + _soft(2 * min(kept, blocked))
        past_keeper, past_others = max(past_keeper, kept), max(past_others, blocked)
    at = put(row, put(row, _SHOT, best, past_keeper), past_others, open_aims)
    put(row, at, ours * open_aims, ours * _soft(best / 1.5))


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_move(
    row: np.ndarray,
    kind: int,
    now: np.ndarray,
    path: tuple[float, float, float, float],
    run: float,
    chance: float,
    offside: float,
) -> None:
    """Count in a ball played along `path`, for which the receiver must `run` some metres."""
    x, y, to_x, to_y = path
    space = space_at(now, to_x, to_y, 30.0)
    chance *= _soft((margin(now, x, y, to_x, to_y) + 1) / 1.2) * _soft((space - run) / 1.5)
    chance *= _soft((25 - norm(to_x - x, to_y - y)) / 4)
    distance, at = norm(GOAL_X - to_x, to_y), _MOVES + _MOVE_FEATURES * kind
    shot = max(margin(now, to_x, to_y, GOAL_X, -6.0), margin(now, to_x, to_y, GOAL_X, 6.0))
    close = _soft((16 - distance) / 3)
    gains = close, _soft(shot / 1.5), _soft((to_x - offside) / 2), _soft((28 - distance) / 4)
    for index, gain in enumerate(gains):
        row[at + index] = max(row[at + index], chance * gain)
    row[at + len(gains)] += chance * close


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_moves(
    row: np.ndarray, now: np.ndarray, holder: int, x: float, y: float, ours: float, offside: float
) -> None:
    """For each kind of move from (x, y), the best that any player stands to gain by it."""
    for mate in range(1, THEIRS):
        mate_x, mate_y = np.float64(now[mate, 0]), np.float64(now[mate, 1])
        if mate_x < _FIRST_RECEIVER_X:
            continue
        chance = ours * (1.0 if mate == holder else _soft(2 * (offside + 0.3 - mate_x)))
        distance = norm(GOAL_X - mate_x, mate_y) + 1e-6
        inward = 4.0, (GOAL_X - mate_x) / distance, -mate_y / distance
        for run, along_x, along_y in ((0.0, 1.0, 0.0), (4.0, 1.0, 0.0), (9.0, 1.0, 0.0), inward):
            path = x, y, min(mate_x + run * along_x, GOAL_X - 1.5), mate_y + run * along_y
            kind = _DRIBBLE if mate == holder else _INTO_SPACE if run else _TO_FEET
            _put_move(row, kind, now, path, run, chance, offside)
    for at in range(_MOVES, _CROWD):
        row[at] = np.sqrt(row[at])


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_crowd(row: np.ndarray, now: np.ndarray, speed: np.ndarray, x: float, y: float) -> None:
    """For each team: how many are near the goal, how many near (x, y), and how they advance."""
    for item in range(1, OBJECTS):
        at, distance = _CROWD + 3 * (item >= THEIRS), norm(GOAL_X - now[item, 0], now[item, 1])
        row[at] += _soft((15 - distance) / 2)
        row[at + 1] += np.exp(-norm(now[item, 0] - x, now[item, 1] - y) / 4)
        row[at + 2] += speed[item, 0] * _soft((25 - distance) / 4)


@kernel(fastmath=FAST_MATH)
def threat_features(positions: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """(views, THREAT_FEATURES) from each view's (23, 2) positions and velocities."""
    features = np.zeros((len(positions), THREAT_FEATURES), np.float32)
    times, depths = np.empty(OBJECTS), np.empty(OBJECTS)
    for view in range(len(positions)):
        now, speed, row = positions[view], velocities[view], features[view]
        offside = offside_line(now)
        for item in range(1, OBJECTS):
            gap = norm(now[item, 0] - now[0, 0], now[item, 1] - now[0, 1])
            times[item] = chase(now, speed, item) + 1e-3 * gap  # of two on the ball, the nearer
            depths[item] = norm(GOAL_X - now[item, 0], now[item, 1])
        holder, keeper = 1 + int(times[1:THEIRS].argmin()), THEIRS + int(depths[THEIRS:].argmin())
        our_time, their_time = times[holder], times[THEIRS:].min()
        ours, share = _soft(their_time - our_time), rolled(min(our_time, their_time))
        x, y = min(now[0, 0] + speed[0, 0] * share, GOAL_X - 0.1), now[0, 1] + speed[0, 1] * share

        at = put(row, 0, ours, np.tanh(their_time - our_time))
        at = put(row, at, 1.0 * (our_time < 0.01), 1.0 * (their_time < 0.01))
        put(row, at, np.log(1 + times[keeper]), ours * _soft((x - offside) / 2))
        row[_FLIGHT : _FLIGHT + 2] = row[_SHOT : _SHOT + 3] = -_CLEAR
        if now[0, 0] >= _FIRST_THREAT_X:
            _put_flight(row, now, speed, keeper)
            if norm(GOAL_X - x, y) < _LONGEST_SHOT:
                _put_shot(row, now, speed, keeper, x, y, ours)
            _put_moves(row, now, holder, x, y, ours, max(offside, x))
            _put_crowd(row, now, speed, x, y)
    return features
