"""The position network. It needs no features but distances, so a C header can hold it.

From the ball's place and velocity, it chooses points of the pitch to watch: its probes. Each probe
tells how near each team's nearest player is to it, and how much the whole team crowds it. Dense
layers turn that into the ratings.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.reach import GOAL_LINE
from harray.soccer.best.views import seen, signs
from harray.soccer.learning.layers import Tensor, dense, in_parts, sigmoid
from harray.soccer.learning.situations import HORIZON
from harray.soccer.positions import probes

GOAL, SCORE = 0, 1  # its outputs, both as log odds
_VIEWS_AT_A_TIME = 512  # which keeps the probes' values in the cache


def views_of(positions: np.ndarray, velocities: np.ndarray, on_pitch: np.ndarray) -> np.ndarray:
    """(N * 2, 23, 4): x, y and the velocity of everything, in each team's view."""
    return np.concatenate(seen(positions, velocities, on_pitch, signs(positions)), axis=2)


def in_play(views: np.ndarray) -> np.ndarray:
    return views[:, 0, 0] <= GOAL_LINE


def outputs(
    xp: Any, pool: Callable[..., Tensor], weights: dict[str, Tensor], views: Tensor
) -> Tensor:
    """(views, 2). `pool` is that of `probes`, for the arrays of `xp`."""
    scaled = (views[:, 0] - weights["ball_mean"]) / weights["ball_spread"]
    ball = xp.concatenate([scaled, dense(weights, "ball", scaled).clip(0)], axis=1)
    places = dense(weights, "probes", ball).reshape(len(views), 2, -1)
    pooled = pool(views, places, weights["lead"], weights["sharpness"]).reshape(len(views), -1)
    return dense(weights, "head", xp.concatenate([ball, pooled], axis=1))


def rate_views(weights: Arrays, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The SituationScore and the goal probability of each. A goal that is in is not to come."""
    odds = in_parts(partial(outputs, np, probes.pool, weights), views, _VIEWS_AT_A_TIME)
    shares = sigmoid(np, odds.astype(float))
    return HORIZON * shares[:, SCORE], shares[:, GOAL] * in_play(views)
