"""The position network. It needs no features but distances, so a C header can hold it.

From the ball's place and velocity, it chooses points of the pitch to watch: its probes. Each probe
tells how near each team's nearest player is to it, and how much the whole team crowds it. Dense
layers turn that into the ratings.
"""

from functools import partial
from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.reach import GOAL_LINE
from harray.soccer.best.views import seen, signs
from harray.soccer.learning.layers import Tensor, dense, in_parts, sigmoid
from harray.soccer.learning.situations import HORIZON
from harray.soccer.pitch import TEAM_SIZE

GOAL, SCORE = 0, 1  # its outputs, both as log odds
_VIEWS_AT_A_TIME = 128  # which keeps the probes' values in the cache


def views_of(positions: np.ndarray, velocities: np.ndarray, on_pitch: np.ndarray) -> np.ndarray:
    """(N * 2, 23, 4): x, y and the velocity of everything, in each team's view."""
    return np.concatenate(seen(positions, velocities, on_pitch, signs(positions)), axis=2)


def in_play(views: np.ndarray) -> np.ndarray:
    return views[:, 0, 0] <= GOAL_LINE


def outputs(xp: Any, weights: dict[str, Tensor], views: Tensor) -> Tensor:
    """(views, 2)."""
    scaled = (views[:, 0] - weights["ball_mean"]) / weights["ball_spread"]
    ball = xp.concatenate([scaled, dense(weights, "ball", scaled).clip(0)], axis=1)
    nearness = _nearness(xp, weights, views[:, 1:], dense(weights, "probes", ball))
    teams = nearness.reshape(len(views), 2, TEAM_SIZE, -1)
    pooled = xp.stack([xp.amax(teams, 2), teams.sum(2)], 2).reshape(len(views), -1)
    return dense(weights, "head", xp.concatenate([ball, pooled], axis=1))


def _nearness(xp: Any, weights: dict[str, Tensor], players: Tensor, probes: Tensor) -> Tensor:
    """(views, players, probes) of 1 / (1 + sharpness * |place + lead * velocity - probe|^2).

    The square is multiplied out, which makes it one matrix product.
    """
    x, y, vx, vy = (players[..., axis] for axis in range(4))
    lead, sharpness = weights["lead"], weights["sharpness"]
    at_x, at_y = probes[:, : len(lead)], probes[:, len(lead) :]
    one = 0 * at_x + 1
    terms = [
        (x * x + y * y, one),
        (x * vx + y * vy, 2 * lead * one),
        (vx * vx + vy * vy, lead * lead * one),
        (x, -2 * at_x),
        (y, -2 * at_y),
        (vx, -2 * lead * at_x),
        (vy, -2 * lead * at_y),
        (0 * x + 1, at_x * at_x + at_y * at_y + 1 / sharpness),
    ]
    of_players, of_probes = zip(*terms, strict=True)
    return 1 / (xp.stack(of_players, 2) @ (sharpness * xp.stack(of_probes, 1)))


def rate_views(weights: Arrays, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The SituationScore and the goal probability of each. A goal that is in is not to come."""
    odds = in_parts(partial(outputs, np, weights), views, _VIEWS_AT_A_TIME)
    shares = sigmoid(np, odds.astype(float))
    return HORIZON * shares[:, SCORE], shares[:, GOAL] * in_play(views)
