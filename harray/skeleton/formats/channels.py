"""What a joint's numbers mean: x, y, perhaps a depth, perhaps a confidence."""

from __future__ import annotations

import numpy as np

from harray.runtime.compiled.kernels import kernel

HIDDEN_BELOW = 0.15  # a confidence

_ROWS_TO_TELL = 1024
_PIXELS = 20  # no body is this many metres across, and no depth in pixels stays below one
_FLICKER = 5


def has_confidence(values: np.ndarray, stated: str | None, usual: str | None) -> bool:
    """Whether the last channel is one. For a third channel the file may have `stated` it; else
    the values tell, with what is `usual` for the layout."""
    if values.shape[2] != 3 or stated:
        return values.shape[2] == 4 or (values.shape[2] == 3 and stated == "confidence")
    if usual == "depth":
        return False
    low, high, between, extent, flicker = _third_channel(values[:_ROWS_TO_TELL])
    if low < 0 or high <= 0:
        return False
    if usual == "confidence":
        return True
    return high <= 1 and (not between or extent > _PIXELS or flicker > _FLICKER)


@kernel()
def _third_channel(values: np.ndarray) -> tuple[float, float, bool, float, float]:
    """Its least and greatest value; whether any is neither zero nor one; how far apart a body's
    joints are in x and y; and how many times more than those it changes from row to row."""
    low, high, between, extent = np.inf, -np.inf, False, 0.0
    own = others = 0.0
    for row in range(len(values)):
        for joint in range(values.shape[1]):
            point, before = values[row, joint], values[max(row - 1, 0), joint]
            if np.isnan(point[0] + point[1] + point[2]):
                continue
            low, high = min(low, point[2]), max(high, point[2])
            between |= 0 < point[2] < 1
            first = values[row, 0]
            if abs(first[0] - point[0]) + abs(first[1] - point[1]) > extent:
                extent = abs(first[0] - point[0]) + abs(first[1] - point[1])
            if point[2] >= HIDDEN_BELOW and before[2] >= HIDDEN_BELOW and not np.isnan(before[0]):
                own += abs(point[2] - before[2])
                others += (abs(point[0] - before[0]) + abs(point[1] - before[1])) / 2
    return low, high, between and low < high, extent, own / max(others, 1e-12)


@kernel()
def coordinates(values: np.ndarray, confident: bool) -> np.ndarray:
    """(rows, joints, 3), with an x of NaN where the confidence is low, and no depth in 2D."""
    rows, count, channels = values.shape
    joints, has_depth = np.empty((rows, count, 3), np.float32), channels - confident == 3
    given, flat = values.reshape(rows * count, channels), joints.reshape(rows * count, 3)
    for point in range(len(given)):
        is_hidden = confident and given[point, channels - 1] < HIDDEN_BELOW
        flat[point, 0] = np.nan if is_hidden else given[point, 0]
        flat[point, 1], flat[point, 2] = given[point, 1], given[point, 2] if has_depth else 0
    return joints
