"""Checking a frame that a user gives, whose units and axes nothing else vouches for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.soccer.pitch import BENCH_Y, OBJECTS, bench_positions

# The pitch is 105 by 68 m, the server keeps players within 5 m of it, and a ball's top speed is 3.
_FURTHEST, _FASTEST = (65.0, 45.0), 5.0
_SMALLEST_SPREAD, _FEWEST_TO_TELL = 2.5, 8  # metres that so many players cannot crowd into


class Frame(NamedTuple):
    positions: np.ndarray  # (23, 2) float32
    velocities: np.ndarray
    on_pitch: np.ndarray  # (22,) bool


def checked_frame(positions: ArrayLike, velocities: ArrayLike) -> Frame:
    """A player is absent at NaN, or at y = 37 on either side, where the server parks them."""
    places, speeds = _array("positions", positions), _array("velocities", velocities)
    unplaced = np.isnan(places).all(axis=1)
    absent = unplaced | (np.abs(places[:, 1]) == abs(BENCH_Y))
    absent[0] = unplaced[0] = False
    places[unplaced], speeds[absent] = bench_positions()[unplaced], 0
    if not (np.isfinite(places).all() and np.isfinite(speeds).all()):
        raise InputError("positions and velocities must be finite, but for an absent player's NaN")
    _require_metres(places[~absent], speeds)
    return Frame(places, speeds, ~absent[1:])


def _array(name: str, values: ArrayLike) -> np.ndarray:
    array = np.array(values, np.float32)
    if array.shape != (OBJECTS, 2):
        raise InputError(
            f"{name} must be ({OBJECTS}, 2) finite numbers, for the ball and the left and right "
            f"players, not {array.shape}; put an absent player at (0, {BENCH_Y})"
        )
    return array


def _require_metres(places: np.ndarray, speeds: np.ndarray) -> None:
    x, y = np.abs(places).max(axis=0)
    crowded = len(places) > _FEWEST_TO_TELL and 0 < np.ptp(places, axis=0).max() < _SMALLEST_SPREAD
    if x > _FURTHEST[0] or y > _FURTHEST[1] or crowded:
        raise InputError(
            f"positions reach {x:g} in x and {y:g} in y; give metres from the centre spot, with "
            "the goals at x = -52.5 and 52.5"
        )
    if (fastest := np.hypot(*speeds.T).max()) > _FASTEST:
        raise InputError(
            f"a velocity is {fastest:g}; give metres a cycle, in which a ball's is up to 3"
        )
