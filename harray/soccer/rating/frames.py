"""Checking frames that a user gives, whose units and axes nothing else vouches for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.soccer.pitch import BENCH_Y, OBJECTS, bench_positions

# The pitch is 105 by 68 m, the server keeps players within 5 m of it, and a ball's top speed is 3.
_FURTHEST, _FASTEST = (65.0, 45.0), 5.0
_SMALLEST_SPREAD, _FEWEST_TO_TELL = 2.5, 8  # metres that so many players cannot crowd into


class Frame(NamedTuple):
    """One frame, or several along a first axis."""

    positions: np.ndarray  # (23, 2) float32
    velocities: np.ndarray
    on_pitch: np.ndarray  # (22,) bool


def checked_frame(positions: ArrayLike, velocities: ArrayLike) -> Frame:
    return _checked(_array("positions", positions, ()), _array("velocities", velocities, ()))


def checked_frames(positions: ArrayLike, velocities: ArrayLike) -> Frame:
    places = _array("positions", positions, ("N",))
    speeds = _array("velocities", velocities, ("N",))
    if len(places) != len(speeds):
        raise InputError(f"there are {len(places):,} positions and {len(speeds):,} velocities")
    return _checked(places, speeds)


def _array(name: str, values: ArrayLike, leading: tuple[str, ...]) -> np.ndarray:
    wanted = f"{name} must be ({', '.join([*leading, str(OBJECTS)])}, 2) finite numbers"
    try:
        array = np.array(values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}: {error}") from None
    if array.shape[len(leading) :] != (OBJECTS, 2):
        raise InputError(
            f"{wanted}, for the ball and the left and right players, not {array.shape}; put an "
            f"absent player at (0, {BENCH_Y})"
        )
    return array


def _checked(places: np.ndarray, speeds: np.ndarray) -> Frame:
    """A player is absent at NaN, or at y = 37 on either side, where the server parks them."""
    x, y = places[..., 0], places[..., 1]
    unplaced = np.isnan(x) & np.isnan(y)
    absent = unplaced | (np.abs(y) == abs(BENCH_Y))
    absent[..., 0] = unplaced[..., 0] = False
    np.copyto(places, bench_positions(), where=unplaced[..., None])
    speeds[absent] = 0
    if not (np.isfinite(places).all() and np.isfinite(speeds).all()):
        raise InputError("positions and velocities must be finite, but for an absent player's NaN")
    # An absent player is measured as if on the ball.
    x, y = (np.where(absent, axis[..., :1], axis) for axis in (x, y))
    _require_metres(x, y, OBJECTS - absent.sum(axis=-1))
    if (fastest := np.hypot(speeds[..., 0], speeds[..., 1]).max(initial=0)) > _FASTEST:
        raise InputError(
            f"a velocity is {fastest:g}; give metres a cycle, in which a ball's is up to 3"
        )
    return Frame(places, speeds, ~absent[..., 1:])


def _require_metres(x: np.ndarray, y: np.ndarray, objects: np.ndarray) -> None:
    spread = np.maximum(np.ptp(x, axis=-1), np.ptp(y, axis=-1))
    crowded = (objects > _FEWEST_TO_TELL) & (spread > 0) & (spread < _SMALLEST_SPREAD)
    reach_x, reach_y = np.abs(x).max(axis=-1), np.abs(y).max(axis=-1)
    wrong = np.flatnonzero((reach_x > _FURTHEST[0]) | (reach_y > _FURTHEST[1]) | crowded)
    if len(wrong):
        row, where = wrong[0], f" in row {wrong[0]}" if x.ndim > 1 else ""
        raise InputError(
            f"positions{where} reach {reach_x.flat[row]:g} in x and {reach_y.flat[row]:g} in y; "
            "give metres from the centre spot, with the goals at x = -52.5 and 52.5"
        )
