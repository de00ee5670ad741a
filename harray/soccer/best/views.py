"""The pitch as one team sees it: attacking towards +x, and folded so that the ball has y >= 0.

Every model here works in this view, which is how it comes to respect the pitch's symmetries.
"""

import numpy as np

from harray.soccer.best.reach import AWAY
from harray.soccer.learning.situations import as_left
from harray.soccer.pitch import SIDES, TEAM_SIZE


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


def without_absent(
    views: np.ndarray, playing: np.ndarray, value: tuple[float, float]
) -> np.ndarray:
    """`views` from `in_view`, with `value` for each player who is not `playing` (N, 22)."""
    if playing.all():
        return views
    both = np.stack([playing, np.roll(playing, TEAM_SIZE, axis=1)], axis=1)
    shown = np.pad(both.reshape(len(views), -1), ((0, 0), (1, 0)), constant_values=True)
    shown = shown.reshape(len(views), *[1] * (views.ndim - 3), -1, 1)
    return np.where(shown, views, np.array(value, views.dtype))


def seen(
    positions: np.ndarray, velocities: np.ndarray, playing: np.ndarray, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both arrays in each team's view, with absent players at rest and out of everyone's way."""
    return (
        without_absent(in_view(positions, factors), playing, AWAY),
        without_absent(in_view(velocities, factors), playing, (0, 0)),
    )


def on_pitch(own: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(N, steps, 23, 2) from each view's (N * 2, steps, 12, 2): the ball and the team's own.

    The two views' balls are averaged.
    """
    left, right = np.moveaxis(own.reshape(-1, 2, *own.shape[1:]) * factors[:, :, None, None], 1, 0)
    return np.concatenate(
        [(left[:, :, :1] + right[:, :, :1]) / 2, left[:, :, 1:], right[:, :, 1:]], 2
    )
