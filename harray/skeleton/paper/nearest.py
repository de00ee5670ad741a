"""The nearest key pose of each posture, exactly, at a fraction of the plain search's work.

A posture's sketch is its 14 main components and the length of the rest. Two sketches are never
further apart than their postures, and neighbouring frames are alike, so the last frame's winner
rules out all but a few key poses by their sketches alone. Those few are measured in float64.
"""

from collections.abc import Sequence

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.runtime.compiled.threads import one_thread

_COMPONENTS = 14
_PRODUCTS = 1 << 17  # in one block, which then stays in the cache
_ROUNDING = 1e-5  # of a float32 product, relative to the squared lengths that go into it


class KeyPoses:
    """A codebook (key poses, 2 * half), arranged for searching."""

    def __init__(self, centres: np.ndarray) -> None:
        self.centres = np.ascontiguousarray(centres, np.float32)
        self._mean = self.centres.mean(axis=0, dtype=np.float64)
        centred = self.centres - self._mean
        self._axes = np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:].copy()
        sketches, squares = _sketch(self.centres, self._mean, self._axes)
        # Times a posture's sketch, a column gives their squared distance less the posture's square.
        self._columns = np.vstack([-2 * sketches[:, :-1].T, squares], dtype=np.float32).copy()
        self._partners = np.square(self.centres[:, centres.shape[1] // 2 :], dtype=float).sum(
            axis=1
        )

    def nearest(self, postures: np.ndarray) -> np.ndarray:
        """(frames,) int32, for postures of one body or of two. The first of equals wins."""
        width = self.centres.shape[1]
        if postures.shape[1] not in (width // 2, width):
            raise ValueError(f"postures of width {postures.shape[1]} do not fit this codebook")
        unmatched = self._partners * (postures.shape[1] < width)
        postures = np.ascontiguousarray(postures, np.float32)
        # Ray gives its tasks read-only arrays, for which `_sketch` would be compiled again.
        mean, axes = self._mean.copy(), self._axes.copy()
        with one_thread():
            return _search(postures, self.centres, unmatched, mean, axes, self._columns)


class PostureBatch:
    """Many clips' postures, joined by width so that each product is a full one."""

    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self.lengths = np.array([len(clip) for clip in clips], np.int64)
        widths = np.repeat([clip.shape[1] for clip in clips], self.lengths)
        self._groups = [
            (widths == width, np.concatenate([clip for clip in clips if clip.shape[1] == width]))
            for width in {clip.shape[1] for clip in clips}
        ]

    def words(self, key_poses: KeyPoses) -> np.ndarray:
        """The nearest key pose of every frame, clip after clip."""
        words = np.empty(self.lengths.sum(), np.int32)
        for rows, postures in self._groups:
            words[rows] = key_poses.nearest(postures)
        return words


@kernel(fastmath=FAST_MATH)
def _sketch(
    points: np.ndarray, mean: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's components, the length of the rest and a one; and its squared length."""
    (count, width), components = points.shape, axes.shape[1]
    absent, absent_square = np.zeros(components), 0.0  # the share of the zeros that are left out
    for column in range(width, len(mean)):
        absent_square += mean[column] ** 2
        for axis in range(components):
            absent[axis] -= mean[column] * axes[column, axis]
    centred, squares = np.empty((count, width)), np.empty(count)
    for point in range(count):
        square = absent_square
        for column in range(width):
            centred[point, column] = value = points[point, column] - mean[column]
            square += value * value
        squares[point] = square
    projected, sketches = (
        np.dot(centred, axes[:width]),
        np.ones((count, components + 2), np.float32),
    )
    for point in range(count):
        rest = squares[point]
        for axis in range(components):
            sketches[point, axis] = value = projected[point, axis] + absent[axis]
            rest -= value * value
        sketches[point, components] = np.sqrt(max(rest, 0.0))
    return sketches, squares


@kernel(fastmath={"reassoc"}, _nrt=False)
def _square_distance(point: np.ndarray, centre: np.ndarray) -> float:
    total = 0.0
    for column in range(len(point)):
        total += (np.float64(centre[column]) - point[column]) ** 2
    return total


@kernel()
def _search(
    postures: np.ndarray,
    centres: np.ndarray,
    unmatched: np.ndarray,
    mean: np.ndarray,
    axes: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    count, largest = len(centres), columns[-1].max()
    block = min(256, max(8, _PRODUCTS // count))
    words, products = np.empty(len(postures), np.int32), np.empty((block, count), np.float32)
    hopeful = np.zeros((count + 7) // 8 * 8, np.uint8)
    eights, winner = hopeful.view(np.uint64), 0
    for start in range(0, len(postures), block):
        sketches, squares = _sketch(postures[start : start + block], mean, axes)
        np.dot(sketches, columns, products[: len(squares)])
        for row in range(len(squares)):
            point, bounds = postures[start + row], products[row]
            slack = _ROUNDING * (squares[row] + largest) - squares[row]
            least = _square_distance(point, centres[winner]) + unmatched[winner]
            limit, previous = np.float32(least + slack), winner
            for index in range(count):
                hopeful[index] = bounds[index] <= limit
            for eight in range(len(eights)):
                if not eights[eight]:
                    continue
                for index in range(8 * eight, min(8 * eight + 8, count)):
                    if bounds[index] <= limit and index != previous:
                        distance = _square_distance(point, centres[index]) + unmatched[index]
                        if distance < least or (distance == least and index < winner):
                            least, winner, limit = distance, index, np.float32(distance + slack)
            words[start + row] = winner
    return words
