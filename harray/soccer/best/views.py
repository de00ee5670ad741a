"""The pitch as one team sees it: attacking towards +x, and folded so that the ball has y >= 0.

Every model here works in this view, which is how it comes to respect the pitch's symmetries.
"""

from __future__ import annotations

import numpy as np

from harray.soccer.gamelog import SIDES
from harray.soccer.situations import as_left


def signs(positions: np.ndarray) -> np.ndarray:
    """(N, 2 teams, 2): the factors on x and y that make each team's view of (N, 23, 2)."""
    facing = np.array([1, -1], np.float32)
    factors = np.empty((len(positions), 2, 2), np.float32)
    factors[..., 0] = facing
    factors[..., 1] = np.where(positions[:, :1, 1] == 0, facing, np.sign(positions[:, :1, 1]))
    return factors


def in_view(objects: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(N * 2, ..., 23, 2) from (N, ..., 23, 2): each team's view in turn, its own players first."""
    views = np.stack([as_left(objects, side) for side in SIDES], axis=1)
    fold = factors[..., 0] * factors[..., 1]
    views[..., 1] *= fold.reshape(*fold.shape, *[1] * (objects.ndim - 2))
    return views.reshape(2 * len(objects), *objects.shape[1:])


def on_pitch(own: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(N, steps, 23, 2) from each view's (N * 2, steps, 12, 2): the ball and the team's own.

    The two views' balls are averaged.
    """
    left, right = np.moveaxis(own.reshape(-1, 2, *own.shape[1:]) * factors[:, :, None, None], 1, 0)
    return np.concatenate(
        [(left[:, :, :1] + right[:, :, :1]) / 2, left[:, :, 1:], right[:, :, 1:]], 2
    )
