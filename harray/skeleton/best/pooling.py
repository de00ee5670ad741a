"""From a clip's steps and their shares of the key poses to its features."""

from functools import cache

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel

_HISTOGRAM_WEIGHT, _SPREAD_WEIGHT = 0.3, 1.5
_SPREAD_FLOOR = 0.03
_CONSTANT = 0.3  # is added to each step's numbers, after its time


def block_widths(k: int, dimensions: int, levels: int) -> dict[str, int]:
    """The name and the width of what `pooled` gives for each group."""
    return {
        "residuals": k * levels * dimensions,
        "histograms": k * levels * (levels + 1) // 2,
        "spread": (dimensions + 2) * (dimensions + 3) // 2,
    }


def pooled(points: np.ndarray, shares: np.ndarray, centres: np.ndarray, levels: int) -> np.ndarray:
    """(clips, features), from points (G, dimensions, clips, steps) and shares (G, K, clips, steps).

    For each group: residuals from the key poses at the pyramid's finest level, histograms at every
    level, and the spread of the steps over the whole clip.
    """
    groups, dimensions, clips, steps = points.shape
    width = sum(block_widths(shares.shape[1], dimensions, levels).values())
    features = np.empty((clips, groups, width), np.float32)
    # A copy, so that the kernel is not compiled again for a stored model's read-only array.
    _pool(points, shares, centres.copy(), _soft_pyramid(steps, levels), levels, features)
    return features.reshape(clips, -1)


@cache
def _soft_pyramid(steps: int, levels: int) -> np.ndarray:
    """(segments, steps). Level l has l segments, which overlap: people keep no strict time."""
    time = (np.arange(steps) + 0.5) / steps
    bells = [
        np.exp(-2 * (time * level - np.arange(level)[:, None] - 0.5) ** 2)
        for level in range(1, levels + 1)
    ]
    return np.concatenate([bell / bell.sum(axis=0) for bell in bells]).astype(np.float32)


@kernel(fastmath=FAST_MATH)
def _pool(
    points: np.ndarray,
    shares: np.ndarray,
    centres: np.ndarray,
    segments: np.ndarray,
    levels: int,
    features: np.ndarray,
) -> None:
    (groups, dimensions, clips, steps), k, count = points.shape, shares.shape[1], len(segments)
    size, bins, residuals = dimensions + 2, k * count, k * levels * dimensions
    # One product gives all sums over the steps. Its rows are each key pose's share in each
    # segment, and then the steps' own numbers, which are its columns too.
    rows = np.empty((bins + size, steps), np.float32)
    sums = np.empty((bins + size, size), np.float32)
    extended, moments = rows[bins:], sums[bins:]
    for step in range(steps):
        extended[-2, step], extended[-1, step] = step / (steps - 1) - 0.5, _CONSTANT
    for group in range(groups):
        for clip in range(clips):
            for pose in range(k):
                for segment in range(count):
                    for step in range(steps):
                        share = shares[group, pose, clip, step] * segments[segment, step]
                        rows[np.uint64(pose * count + segment), step] = share
            for axis in range(dimensions):
                for step in range(steps):
                    extended[axis, step] = points[group, axis, clip, step]
            np.dot(rows, extended.T, sums)
            found, at = features[clip, group], np.uint64(0)
            for pose in range(k):
                for row in range((pose + 1) * count - levels, (pose + 1) * count):
                    weight = sums[row, -1] / np.float32(_CONSTANT)
                    for axis in range(dimensions):
                        found[at] = sums[row, axis] - weight * centres[group, pose, axis]
                        at += np.uint64(1)
            for row in range(bins):
                found[residuals + row] = sums[row, -1] / np.float32(_CONSTANT)
            _spread(moments, steps, found[residuals + bins :])
            _rescale(found[:residuals], True, 1.0)
            _rescale(found[residuals : residuals + bins], True, _HISTOGRAM_WEIGHT)
            _rescale(found[residuals + bins :], False, _SPREAD_WEIGHT)


@kernel(fastmath=FAST_MATH, _nrt=False)
def _spread(moments: np.ndarray, steps: int, found: np.ndarray) -> None:
    """The upper triangle of M (M + floor)^-1, for the mean M of the summed `moments`.

    That evens out their scales much as a matrix logarithm does, at a fraction of its cost.
    """
    size, floor = len(moments), np.float32(_SPREAD_FLOOR * steps)
    for row in range(size):
        moments[row, row] += floor
    kept = found[:size]
    for pivot in range(size):  # Gauss-Jordan inversion in place
        scale, moments[pivot, pivot] = np.float32(1) / moments[pivot, pivot], 1
        for column in range(size):
            kept[column] = moments[pivot, column] * scale
        for row in range(size):
            factor, moments[row, pivot] = moments[row, pivot], 0
            for column in range(size):
                moments[row, column] -= factor * kept[column]
        for column in range(size):
            moments[pivot, column] = kept[column]
    at = 0
    for row in range(size):
        for column in range(row, size):
            found[at] = (row == column) - floor * moments[row, column]
            at += 1


@kernel(fastmath=FAST_MATH, _nrt=False)
def _rescale(values: np.ndarray, take_roots: bool, length: float) -> None:
    for index in range(len(values) if take_roots else 0):
        values[index] = np.copysign(np.sqrt(abs(values[index])), values[index])
    square = np.float32(0)
    for index in range(len(values)):
        square += values[index] * values[index]
    scale = np.float32(length / (np.sqrt(square) + 1e-12))
    for index in range(len(values)):
        values[index] *= scale
