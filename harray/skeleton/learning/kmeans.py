"""k-means: a k-means++ start, then Lloyd's steps to scikit-learn's default tolerance.

Each point keeps an upper bound on the distance to its centre, and a lower bound for each group of
the others (Ding et al., 2015). These spare most points the search, and leave the result as it was.
"""

import math

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.runtime.compiled.threads import one_thread

_TOLERANCE, _MAX_STEPS = 1e-4, 300
_BLOCK, _SCAN = 256, 2048  # points in one product, and in one pass over the bounds
_GROUPS = 16
_FAR = np.float32(3e38)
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
        with one_thread():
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
    least, running = np.full(count, _FAR), np.arange(1.0, count + 1)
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
def _nearest(
    products: np.ndarray, lengths: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn `products` (centres, points) into squared distances, and find each point's least."""
    least, winner = np.full(len(squares), _FAR), np.zeros(len(squares), np.int32)
    for centre in range(len(products)):
        length, index, row = lengths[centre], np.int32(centre), products[centre]
        for point in range(len(row)):
            value = max(length - np.float32(2) * row[point] + squares[point], np.float32(0))
            held, holder, row[point] = least[point], winner[point], value
            winner[point] = index if value < held else holder
            least[point] = value if value < held else held
    return least, winner


@kernel(fastmath=FAST_MATH | {"nnan"})
def _renew_lower(
    distances: np.ndarray, rows: np.ndarray, lower: np.ndarray, drift: np.ndarray
) -> None:
    """Store each group's least distance. Its drift so far is added, and taken off on reading."""
    groups = len(lower)
    for centre in range(groups, len(distances)):
        first, other = distances[centre % groups], distances[centre]
        for slot in range(len(rows)):
            first[slot] = min(first[slot], other[slot])
    for group in range(groups):
        found, stored, drifted = distances[group], lower[group], drift[group]
        for slot in range(len(rows)):
            found[slot] = np.sqrt(found[slot]) + drifted
        for slot in range(len(rows)):
            stored[rows[slot]] = found[slot]


@kernel(fastmath=FAST_MATH | {"nnan"})
def _doubts(upper: np.ndarray, lower: np.ndarray, drift: np.ndarray, doubtful: np.ndarray) -> int:
    """List the points that another centre may have come nearer to, and count them."""
    doubts, least = 0, np.empty(_SCAN, np.float32)
    for start in range(0, len(upper), _SCAN):
        least[:] = _FAR
        for group in range(len(lower)):
            stored, drifted = lower[group, start : start + _SCAN], drift[group]
            for slot in range(len(stored)):
                least[slot] = min(least[slot], stored[slot] - drifted)
        for slot in range(min(_SCAN, len(upper) - start)):
            doubtful[doubts] = start + slot
            doubts += upper[start + slot] >= least[slot]
    return doubts


@kernel(fastmath=FAST_MATH)
def _lloyd(points: np.ndarray, squares: np.ndarray, centres: np.ndarray, tolerance: float) -> None:
    count, (k, width), groups = len(points), centres.shape, min(len(centres), _GROUPS)
    labels = np.full(count, k, np.int32)  # all begin in a spare cluster
    sums, counts = np.zeros((k + 1, width)), np.zeros(k + 1, np.int64)
    upper, lower = np.empty(count, np.float32), np.empty((groups, count), np.float32)
    shifts, drift = np.empty(k, np.float32), np.zeros(groups, np.float32)
    gathered, space = np.empty((_BLOCK, width), np.float32), np.empty(k * _BLOCK, np.float32)
    lengths, origin = np.empty(k, np.float32), np.zeros(width, np.float32)
    own_squares = np.empty(_BLOCK, np.float32)
    doubtful, doubts = np.arange(count, dtype=np.uint32), count
    for _ in range(_MAX_STEPS):
        for centre in range(k):
            lengths[centre] = _square_distance(centres[centre], origin)
        for start in range(0, doubts, _BLOCK):
            rows = doubtful[start : min(start + _BLOCK, doubts)]
            for slot in range(len(rows)):
                source, target = points[rows[slot]], gathered[slot]
                own_squares[slot] = squares[rows[slot]]
                for column in range(width):
                    target[column] = source[column]
            distances = space[: k * len(rows)].reshape(k, len(rows))
            np.dot(centres, gathered[: len(rows)].T, distances)
            least, winner = _nearest(distances, lengths, own_squares[: len(rows)])
            for slot, row in enumerate(rows):
                upper[row], distances[winner[slot], slot] = np.sqrt(least[slot]), _FAR
                if winner[slot] != labels[row]:
                    _move(gathered[slot], labels[row], winner[slot], sums, counts)
                    labels[row] = winner[slot]
            _renew_lower(distances, rows, lower, drift)
        for centre in range(k):
            if not counts[centre]:  # an empty cluster takes the point that is worst served
                worst = upper.argmax()
                if counts[labels[worst]] > 1 and upper[worst] > 0:
                    _move(points[worst], labels[worst], centre, sums, counts)
                    labels[worst], upper[worst], lower[:, worst] = centre, 0, 0
        if _recentre(centres, sums, counts, shifts) <= tolerance:
            return
        for group in range(groups):
            drift[group] += shifts[group::groups].max()
        for point in range(count):
            upper[point] += shifts[np.uint32(labels[point])]
        doubts = _doubts(upper, lower, drift, doubtful)


@kernel(fastmath=FAST_MATH)
def _recentre(
    centres: np.ndarray, sums: np.ndarray, counts: np.ndarray, shifts: np.ndarray
) -> float:
    """Gives the sum of the squared shifts."""
    total = 0.0
    for centre in range(len(centres)):
        shift = 0.0
        for column in range(centres.shape[1] if counts[centre] else 0):
            mean = np.float32(sums[centre, column] / counts[centre])
            shift += (mean - centres[centre, column]) ** 2
            centres[centre, column] = mean
        shifts[centre] = np.sqrt(shift)
        total += shift
    return total
