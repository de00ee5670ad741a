"""What a joint's numbers mean: x, y, perhaps a depth, perhaps a confidence."""

import numpy as np

from harray.runtime.compiled.kernels import kernel

HIDDEN_BELOW = 0.15  # a confidence

_ROWS_TO_TELL = 1024
_PIXELS = 20  # no body is this many metres across, and no depth in pixels stays below one
_FLICKER, _SMOOTH = 5, 1e-3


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


@kernel(_nrt=False)
def _jerk(values: np.ndarray, row: int, joint: int, channel: int) -> float:
    now, before = values[row, joint, channel], values[row - 1, joint, channel]
    return abs(now - 2 * before + values[row - 2, joint, channel])


@kernel()
def _third_channel(values: np.ndarray) -> tuple[float, float, bool, float, float]:
    """Its least and greatest value; whether any is neither zero nor one; how far apart a body's
    joints are in x and y; and how many times more than those it flickers."""
    low, high, between, extent = np.inf, -np.inf, False, 0.0
    own = others = 0.0
    for row in range(len(values)):
        for joint in range(values.shape[1]):
            x, y, third = values[row, joint, 0], values[row, joint, 1], values[row, joint, 2]
            if np.isnan(x + y + third):
                continue
            low, high, between = min(low, third), max(high, third), between or 0 < third < 1
            away = abs(values[row, 0, 0] - x) + abs(values[row, 0, 1] - y)
            extent = away if away > extent else extent  # NaN counts for nothing
            if (
                row >= 2
                and min(third, values[row - 1, joint, 2], values[row - 2, joint, 2]) >= HIDDEN_BELOW
            ):
                jerks = _jerk(values, row, joint, 0) + _jerk(values, row, joint, 1)
                if not np.isnan(jerks):
                    own, others = own + _jerk(values, row, joint, 2), others + jerks / 2
        if low < 0:
            break
    return (
        low,
        high,
        between and low < high,
        extent,
        own / (others + _SMOOTH * len(values) * values.shape[1]),
    )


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
