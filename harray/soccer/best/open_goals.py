"""Made-up attacks on an open goal, which matches seldom hold and the server's physics can label.

The left team has the ball, and no defender can reach it on its way into the goal.
"""

from typing import NamedTuple

import numpy as np

from harray.soccer.best.reach import DECAYS, GOAL_LINE, GOAL_X, REACH, THEIRS
from harray.soccer.learning.history import History, steady_history
from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import OBJECTS, TEAM_SIZE

_CORNER = np.array([GOAL_X, 34.0])
_INSIDE_POST, _SHOOTING_RANGE = 5.0, 12.0  # metres
_DRIBBLE_SPEED, _SHOT_SPEED, _TOP_SPEED = 0.75, 2.0, 1.05  # metres a cycle
_KEPT_EACH_CYCLE = 0.995  # the chance that the attacker makes no slip
_TRIES = 6  # to place a defender out of the way, before taking them off


class OpenGoals(NamedTuple):
    known: History
    waits: np.ndarray  # (N,): cycles until the ball is in

    @property
    def probabilities(self) -> np.ndarray:
        in_time = 1 / (1 + np.exp((self.waits - HORIZON) / 5))
        return _KEPT_EACH_CYCLE**self.waits * in_time


def open_goals(log: GameLog, count: int, random: np.random.Generator) -> OpenGoals:
    """The other players stand as in some cycle of `log`, or anywhere, or in a crowd."""
    positions = _bystanders(log, count, random)
    depth = (GOAL_LINE - 5) * random.random(count) ** 2
    widest = np.minimum(_INSIDE_POST + 1.5 + 2 * depth, 30)
    across = widest * random.uniform(-1, 1, count) * random.random(count) ** 0.5
    ball = np.stack([GOAL_LINE - depth, across], axis=1)
    aim = np.stack([np.full(count, GOAL_LINE + 0.01), across.clip(-_INSIDE_POST, _INSIDE_POST)], 1)
    distance = np.linalg.norm(aim - ball, axis=1, keepdims=True)
    heading = (aim - ball) / distance
    positions[:, 0] = ball
    positions[:, 1] = ball - 0.3 * heading + random.uniform(-0.5, 0.5, (count, 2))

    covered = distance * np.linspace(0, 1, 12)
    dribbled = np.minimum(covered, np.maximum(distance - _SHOOTING_RANGE, 0))
    times = 1 + dribbled / _DRIBBLE_SPEED + (covered - dribbled) / _SHOT_SPEED
    route = ball[:, None] + covered[..., None] * heading[:, None]
    on_pitch = random.random((count, OBJECTS - 1)) > _sometimes(0.3, random.random(count), random)
    on_pitch[:, 0] = True
    on_pitch[:, TEAM_SIZE:] &= _clear_the_way(positions[:, THEIRS:], route, times, random)
    return OpenGoals(_in_motion(positions, heading, on_pitch, random), times[:, -1])


def _sometimes(share: float, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(N, 1): that share of the values, and zero for the rest."""
    return (values * (random.random(len(values)) < share))[:, None]


def _bystanders(log: GameLog, count: int, random: np.random.Generator) -> np.ndarray:
    real = log.positions[random.integers(len(log.cycles), size=count)]
    teams = []
    for players in (real[:, :THEIRS], real[:, THEIRS:]):
        anywhere = random.uniform(-1, 1, players.shape) * _CORNER
        middle = random.uniform(-1, 1, (count, 1, 2)) * _CORNER
        crowd = middle + random.random((count, 1, 2)) ** 2 * anywhere
        kind = random.integers(4, size=(count, 1, 1))
        teams.append(np.select([kind == 0, kind == 1], [anywhere, crowd], players))
    return np.concatenate(teams, axis=1).clip(-_CORNER, _CORNER)


def _clear_the_way(
    defenders: np.ndarray, route: np.ndarray, times: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Move those who could reach the ball on its route. Gives (N, 11): who now cannot."""
    for attempt in range(_TRIES + 1):
        gaps = np.linalg.norm(defenders[:, :, None] - route[:, None], axis=3)
        beaten = (gaps > 1 + REACH + _TOP_SPEED * times[:, None]).all(axis=2)
        if attempt < _TRIES:
            defenders[~beaten] = random.uniform(-1, 1, ((~beaten).sum(), 2)) * _CORNER
    return beaten


def _in_motion(
    positions: np.ndarray, heading: np.ndarray, on_pitch: np.ndarray, random: np.random.Generator
) -> History:
    """Half of the scenes stand still. In the others, everyone has run straight."""
    steps = random.normal(0, 0.3, positions.shape) + np.array([0.3, 0])
    steps[:, :2] = _DRIBBLE_SPEED * heading[:, None]
    steps *= _sometimes(0.5, random.random(len(positions)), random)[..., None]
    return steady_history(positions, steps * DECAYS, on_pitch, steps)
