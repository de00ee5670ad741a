"""The nearest key pose of each posture, exactly, at a fraction of the plain search's work.

Distances come from float32 matrix products in blocks that stay in the cache. Half of each
product is skipped where either side has no second body, and all of it where the second bodies
alone are too far apart. A near tie is settled in float64, so rounding never picks the winner.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harray.runtime.kernels import FAST_MATH, kernel

BLOCK = 256  # postures in one product
_CHUNK = 96  # key poses in one product
_ROUNDING = 4e-6  # of a float32 distance, relative to the squared lengths that go into it


@kernel(fastmath=FAST_MATH | {"nnan"})
def keep_two_least(
    products: np.ndarray,
    squares: np.ndarray,
    first: int,
    least: np.ndarray,
    next_least: np.ndarray,
    winner: np.ndarray,
) -> None:
    """Update each point's two least values of |c|^2 - 2 c.x, from `products` (centres, points)."""
    for centre in range(products.shape[0]):
        square, index, row = squares[centre], np.int32(first + centre), products[centre]
        for point in range(len(row)):
            value, held, holder = square - np.float32(2) * row[point], least[point], winner[point]
            loser, runner_up = value if value > held else held, next_least[point]
            next_least[point] = loser if loser < runner_up else runner_up
            winner[point] = index if value < held else holder
            least[point] = value if value < held else held


class KeyPoses:
    """A codebook (key poses, 2 * half), arranged for searching."""

    def __init__(self, centres: np.ndarray) -> None:
        self.centres = np.ascontiguousarray(centres, np.float32)
        self._half = centres.shape[1] // 2
        partner = np.linalg.norm(self.centres[:, self._half :].astype(np.float64), axis=1)
        self._order = np.argsort(partner, kind="stable").astype(np.int32)
        self._partner = partner[self._order]
        self._whole = self.centres[self._order]
        self._main = np.ascontiguousarray(self._whole[:, : self._half])
        self._squares = np.square(self._whole, dtype=np.float64).sum(axis=1).astype(np.float32)

    def nearest(self, postures: np.ndarray) -> np.ndarray:
        """(frames,) int32, for postures of one body or of two. The first of equals wins."""
        if postures.shape[1] not in (self._half, 2 * self._half):
            raise ValueError(f"postures of width {postures.shape[1]} do not fit this codebook")
        return _search(
            np.ascontiguousarray(postures, np.float32),
            self._whole, self._main, self._squares, self._partner, self._order,
        )  # fmt: skip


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
def _square_sum(values: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index] * values[index]
    return float(total)


@kernel(fastmath={"reassoc"})
def _nearest_in_float64(point: np.ndarray, centres: np.ndarray, order: np.ndarray) -> int:
    least, winner = np.inf, 0
    for index in range(len(centres)):
        distance = 0.0
        for column in range(len(point)):
            distance += (np.float64(centres[index, column]) - point[column]) ** 2
        for column in range(len(point), centres.shape[1]):
            distance += np.float64(centres[index, column]) ** 2
        if distance < least or (distance == least and order[index] < winner):
            least, winner = distance, order[index]
    return winner


@kernel(fastmath=FAST_MATH)
def _search(
    postures: np.ndarray,
    whole: np.ndarray,
    main: np.ndarray,
    squares: np.ndarray,
    partner: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    half, chunks = main.shape[1], (len(whole) + _CHUNK - 1) // _CHUNK
    two_bodies = postures.shape[1] > half
    words = np.empty(len(postures), np.int32)
    space = np.empty(_CHUNK * BLOCK, np.float32)
    for start in range(0, len(postures), BLOCK):
        block = postures[start : start + BLOCK]
        size = len(block)
        columns = np.ascontiguousarray(block.T)
        least, next_least = np.full(size, 3e38, np.float32), np.full(size, 3e38, np.float32)
        winner = np.zeros(size, np.int32)
        own_square, own_partner = np.empty(size), np.empty(size)
        for point in range(size):
            own_square[point] = _square_sum(block[point])
            own_partner[point] = np.sqrt(_square_sum(block[point, half:]))
        for step in range(chunks):  # the likeliest first, so that the rest can be ruled out
            low = _CHUNK * (chunks - 1 - step if two_bodies else step)
            high = min(low + _CHUNK, len(whole))
            open_points = 0
            for point in range(size):
                gap = max(partner[low] - own_partner[point], own_partner[point] - partner[high - 1])
                reach = least[point] + 1.001 * own_square[point]
                open_points += 0.999 * max(gap, 0.0) ** 2 <= reach
            if not open_points:
                continue
            products = space[: (high - low) * size].reshape(high - low, size)
            if two_bodies and partner[high - 1] > 0:
                np.dot(whole[low:high], columns, products)
            else:
                np.dot(main[low:high], columns[:half], products)
            keep_two_least(products, squares[low:high], low, least, next_least, winner)
        for point in range(size):
            doubt = _ROUNDING * (own_square[point] + squares[winner[point]])
            if next_least[point] - least[point] > doubt:
                words[start + point] = order[winner[point]]
            else:
                words[start + point] = _nearest_in_float64(block[point], whole, order)
    return words
