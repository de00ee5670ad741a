"""Filling a row of features two numbers at a time, inside compiled kernels."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel


@kernel(fastmath=FAST_MATH)
def norm(x: float, y: float) -> float:
    return np.sqrt(x * x + y * y)


@kernel(_nrt=False)
def put(row: np.ndarray, at: int, first: float, second: float) -> int:
    """Returns the position after the two."""
    row[at], row[at + 1] = first, second
    return at + 2


@kernel(fastmath=FAST_MATH, _nrt=False)
def put_direction(row: np.ndarray, at: int, x: float, y: float, near: float) -> int:
    """An offset that counts in full within `near` metres, and by its direction beyond."""
    reach = near + norm(x, y)
    return put(row, at, 2 * x / reach, 2 * y / reach)
