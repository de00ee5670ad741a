"""k-means: a k-means++ start, then Lloyd's steps to scikit-learn's default tolerance.

Hamerly's bounds spare most points the search in most steps, and leave the result as it was.
"""

from __future__ import annotations

import math

import numpy as np

from harray.runtime.kernels import FAST_MATH, kernel

_TOLERANCE, _MAX_STEPS = 1e-4, 300
_BLOCK = 256  # points in one product
# The start is chosen among a sample; the steps use every point.
_SAMPLE_FLOOR, _SAMPLE_A_CENTRE = 4096, 128


class Points:
    """(N, D) points, prepared once for any number of clusterings.

    `width` counts columns of zeros that were left out, since the tolerance is a mean over all.
    """

    def __init__(self, points: np.ndarray, width: int | None = None) -> None:
        self._mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._points = np.ascontiguousarray(points - self._mean, np.float32)
        self._squares = np.einsum("nd,nd->n", self._points, self._points)
        variance = self._squares.mean(dtype=np.float64) / (width or points.shape[1])
        self._tolerance = _TOLERANCE * float(variance)

    def centres(self, k: int, random: np.random.Generator) -> np.ndarray:
        """(k, D) float32."""
        size = max(_SAMPLE_FLOOR, _SAMPLE_A_CENTRE * k)
        sample = self._points
        if len(sample) > size:
            sample = sample[np.sort(random.choice(len(sample), size, replace=False))]
        centres = _plus_plus(sample, random.random((k, 2 + int(math.log(k)))))
        _lloyd(self._points, self._squares, centres, self._tolerance)
        return centres + self._mean


@kernel(fastmath=FAST_MATH, inline="always")
def _square_distance(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for column in range(len(a)):
        total += (a[column] - b[column]) * (a[column] - b[column])
    return total


@kernel(fastmath=FAST_MATH)
def _plus_plus(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each next centre is the best of a few, drawn in proportion to their squared distance."""
    count, (k, tries) = len(points), draws.shape
    centres = np.empty((k, points.shape[1]), np.float32)
    least, running = np.full(count, 3e38, np.float32), np.arange(1.0, count + 1)
    tried, kept = np.empty(count, np.float32), np.empty(count, np.float32)
    for centre in range(k):
        lowest = np.inf
        for attempt in range(tries if centre else 1):
            candidate = min(
                np.searchsorted(running, draws[centre, attempt] * running[-1]), count - 1
            )
            total = 0.0
            for point in range(count):
                tried[point] = min(least[point], _square_distance(points[point], points[candidate]))
                total += tried[point]
            if total < lowest or not attempt:
                lowest, tried, kept = total, kept, tried
                for column in range(points.shape[1]):
                    centres[centre, column] = points[candidate, column]
        total = 0.0
        for point in range(count):
            least[point] = kept[point]
            total += kept[point]
            running[point] = total
    return centres


@kernel(fastmath=FAST_MATH, inline="always")
def _move(point: np.ndarray, old: int, new: int, sums: np.ndarray, counts: np.ndarray) -> None:
    for column in range(len(point)):
        sums[old, column] -= point[column]
    for column in range(len(point)):
        sums[new, column] += point[column]
    counts[old] -= 1
    counts[new] += 1


@kernel(fastmath=FAST_MATH | {"nnan"})
def _keep_two_least(
    products: np.ndarray,
    squares: np.ndarray,
    least: np.ndarray,
    next_least: np.ndarray,
    winner: np.ndarray,
) -> None:
    """Update each point's two least values of |c|^2 - 2 c.x, from `products` (centres, points)."""
    for centre in range(products.shape[0]):
        square, index, row = squares[centre], np.int32(centre), products[centre]
        for point in range(len(row)):
            value, held, holder = square - np.float32(2) * row[point], least[point], winner[point]
            loser, runner_up = value if value > held else held, next_least[point]
            next_least[point] = loser if loser < runner_up else runner_up
            winner[point] = index if value < held else holder
            least[point] = value if value < held else held


@kernel(fastmath=FAST_MATH)
def _reassign(
    points: np.ndarray,
    squares: np.ndarray,
    doubtful: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    bounds: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Search for the `doubtful` points' centres, and renew their upper and lower `bounds`."""
    k, width = centres.shape
    lengths = np.zeros(k, np.float32)
    for centre in range(k):
        for column in range(width):
            lengths[centre] += centres[centre, column] ** 2
    gathered, space = np.empty((_BLOCK, width), np.float32), np.empty(k * _BLOCK, np.float32)
    for start in range(0, len(doubtful), _BLOCK):
        rows = doubtful[start : start + _BLOCK]
        size = len(rows)
        for slot in range(size):
            source, target = points[rows[slot]], gathered[slot]
            for column in range(width):
                target[column] = source[column]
        products = space[: k * size].reshape(k, size)
        np.dot(centres, gathered[:size].T, products)
        least, next_least = np.full(size, 3e38, np.float32), np.full(size, 3e38, np.float32)
        winner = np.zeros(size, np.int32)
        _keep_two_least(products, lengths, least, next_least, winner)
        for slot in range(size):
            row = rows[slot]
            bounds[0, row] = np.sqrt(max(least[slot] + squares[row], 0))
            bounds[1, row] = np.sqrt(max(next_least[slot] + squares[row], 0))
            if winner[slot] != labels[row]:
                _move(gathered[slot], labels[row], winner[slot], sums, counts)
                labels[row] = winner[slot]


@kernel(fastmath=FAST_MATH)
def _lloyd(points: np.ndarray, squares: np.ndarray, centres: np.ndarray, tolerance: float) -> None:
    count, (k, width) = len(points), centres.shape
    labels = np.full(count, k, np.int32)  # all begin in a spare cluster
    sums, counts = np.zeros((k + 1, width)), np.zeros(k + 1, np.int64)
    bounds, shifts = np.empty((2, count), np.float32), np.empty(k, np.float32)
    doubtful, doubts = np.arange(count), count
    for _ in range(_MAX_STEPS):
        _reassign(points, squares, doubtful[:doubts], centres, labels, bounds, sums, counts)
        for centre in range(k):
            if not counts[centre]:  # an empty cluster takes the point that is worst served
                row = bounds[0].argmax()
                if counts[labels[row]] > 1 and bounds[0, row] > 0:
                    _move(points[row], labels[row], centre, sums, counts)
                    labels[row], bounds[0, row], bounds[1, row] = centre, 0, 0
        moved = 0.0
        for centre in range(k):
            shift = 0.0
            for column in range(width if counts[centre] else 0):
                mean = np.float32(sums[centre, column] / counts[centre])
                shift += (mean - centres[centre, column]) ** 2
                centres[centre, column] = mean
            shifts[centre] = np.sqrt(shift)
            moved += shift
        if moved <= tolerance:
            return
        farthest, doubts = shifts.max(), 0
        for row in range(count):
            bounds[0, row] += shifts[labels[row]]
            bounds[1, row] -= farthest
            doubtful[doubts] = row
            doubts += bounds[0, row] >= bounds[1, row]
