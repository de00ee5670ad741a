"""A layout made whole: both methods need shoulders and a spine that are joints of their own."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.layouts.layout import Layout, Place

_HALF_WIDTH = 0.3  # of a body without left and right, in lengths of its spine


class Body:
    """`layout` is the given one, with a joint after the tracker's own for each that it lacks."""

    def __init__(self, given: Layout, joints: int) -> None:
        self.given, self.tracked_joints = given, joints
        left, right, base, top = given.axes
        if base is None:
            top, base = tuple(range(joints // 2)), tuple(range(joints // 2, joints))
        if left is None and given.pairs:
            left, right = zip(*given.pairs, strict=True)
        places = [left, right, base, top, *(p for part in given.parts.values() for p in part)]
        middles = list(dict.fromkeys(place for place in places if isinstance(place, tuple)))
        self._middles = np.zeros((len(middles), joints), np.float32)
        for weights, middle in zip(self._middles, middles, strict=True):
            weights[list(middle)] = 1 / len(middle)
        self.has_sides = left is not None
        self.joints = joints + len(middles) + (0 if self.has_sides else 2)
        if not self.has_sides:
            left, right = self.joints - 2, self.joints - 1

        def index(place: Place) -> int:
            return joints + middles.index(place) if isinstance(place, tuple) else place

        parts = {name: tuple(map(index, part)) for name, part in given.parts.items()}
        pairs = list(given.pairs)
        if min(index(left), index(right)) >= joints:
            pairs.append((index(left), index(right)))
        self.layout = Layout(index(left), index(right), index(base), index(top), parts, pairs)

    def completed(self, joints: np.ndarray) -> np.ndarray:
        """(rows, all joints, 3), from the tracker's."""
        if self.joints == self.tracked_joints:
            return joints
        return _completed(joints, self._middles, self.joints, *self.layout.axes[2:])


@kernel(fastmath=FAST_MATH)
def _completed(
    joints: np.ndarray, middles: np.ndarray, count: int, base: int, top: int
) -> np.ndarray:
    rows, tracked, _ = joints.shape
    whole = np.zeros((rows, count, 3), np.float32)
    for row in range(rows):
        body = whole[row]
        for joint in range(tracked):
            for axis in range(3):
                body[joint, axis] = joints[row, joint, axis]
                for middle in range(len(middles)):
                    body[tracked + middle, axis] += middles[middle, joint] * body[joint, axis]
        for side in range(count - tracked - len(middles)):  # square to the spine, in the picture
            reach = _HALF_WIDTH * (1 - 2 * side)
            body[count - 2 + side, 0] = body[top, 0] + reach * (body[top, 1] - body[base, 1])
            body[count - 2 + side, 1] = body[top, 1] - reach * (body[top, 0] - body[base, 0])
            body[count - 2 + side, 2] = body[top, 2]
    return whole
