"""What a model may see at a cycle: the present, and the recent past."""

from typing import NamedTuple

import numpy as np

CONSECUTIVE = 5
LAGS = np.array([*range(CONSECUTIVE), 8, 16])


class History(NamedTuple):
    positions: np.ndarray  # (N, lags, 23, 2): the present first
    velocities: np.ndarray  # (N, 23, 2): the present's
    on_pitch: np.ndarray  # (N, 22) bool: who plays at present


def history(
    cycles: np.ndarray,
    positions: np.ndarray,
    velocities: np.ndarray,
    on_pitch: np.ndarray,
    rows: np.ndarray,
) -> History:
    """The history of each of `rows`. A cycle that is missing is filled in from its neighbours,
    which are never later than the row itself."""
    wanted = np.maximum(cycles[rows, None].astype(np.int64) - LAGS, cycles[0])
    later = np.searchsorted(cycles, wanted)
    past = positions[later]
    if (lost := cycles[later] != wanted).any():
        after = later[lost]
        share = (cycles[after] - wanted[lost]) / (cycles[after] - cycles[after - 1])
        past[lost] += share[:, None, None].astype(np.float32) * (positions[after - 1] - past[lost])
    return History(past, np.ascontiguousarray(velocities[rows]), on_pitch[rows])


def steady_history(
    positions: np.ndarray, velocities: np.ndarray, on_pitch: np.ndarray, steps: np.ndarray
) -> History:
    """For positions that have no past: everything has come straight, by `steps` a cycle."""
    past = positions[:, None] - LAGS[:, None, None] * steps[:, None]
    return History(past.astype(np.float32), velocities.astype(np.float32), on_pitch)
