"""`rate_positions`: made-up positions, each rated by itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from harray.runtime.compiled.threads import one_thread
from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import under
from harray.soccer.best.reach import DECAYS
from harray.soccer.learning.history import steady_history
from harray.soccer.pitch import SIDES
from harray.soccer.positions.network import rate_views, views_of
from harray.soccer.rating.frames import Frame, checked_frames
from harray.soccer.rating.models import Model

_POSITIONS_AT_A_TIME = 512


@dataclass(frozen=True, eq=False)
class PositionRatings:
    """Each maps "left" and "right" to an array with a value for each position."""

    situation_score: dict[str, np.ndarray]
    goal_probability: dict[str, np.ndarray]


def rate_positions(
    positions: ArrayLike, velocities: ArrayLike, model: Where | Model | None = None
) -> PositionRatings:
    """From (N, 23, 2) arrays in the log's coordinates: ball, left 1-11, right 1-11.

    An absent player is at NaN. `model` is a file from `train`; None is the shipped one.
    """
    frames = checked_frames(positions, velocities)
    rater = model if isinstance(model, Model) else Model.load(model)
    rated = np.empty((2, len(frames.positions), len(SIDES)))
    with one_thread():
        for first in range(0, len(frames.positions), _POSITIONS_AT_A_TIME):
            rows = slice(first, first + _POSITIONS_AT_A_TIME)
            rated[:, rows] = rate_frames(rater, Frame(*(column[rows] for column in frames)))
    return PositionRatings(*(dict(zip(SIDES, each.T.copy(), strict=True)) for each in rated))


def rate_frames(model: Model, frames: Frame) -> np.ndarray:
    """(2, N, 2 teams): the SituationScores and the goal probabilities."""
    if network := under("positions", model.arrays):
        return np.reshape(rate_views(network, views_of(*frames)), (2, -1, len(SIDES)))
    # The paper's models have no position network, nor have those from 0.2.0.
    known = steady_history(*frames, steps=frames.velocities / DECAYS)
    return np.stack(model.rate(known)[:2])
