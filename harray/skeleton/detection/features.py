"""What the network is given of each step. Only that step and the one before it count."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.layouts.body import Body
from harray.skeleton.paper.posture import body_axes

_SLOW, _STILL = 0.02, 0.005  # in bone lengths a step


class StepFeatures:
    def __init__(self, body: Body) -> None:
        layout, self._body = body.layout, body
        self._axes = np.array(layout.axes)
        self._bones = np.array(layout.bones or [layout.axes[2:]])
        self._ends = np.array([*(part[-1] for part in layout.parts.values()), layout.spine_base])
        self.widths = {  # in the order in which `_features` writes them
            "directions of bones": 3 * len(self._bones),
            "places, distances and velocity of each joint": body.joints * (9 + len(self._ends)),
            "travel and speed": 4,
        }

    def size(self, joints: np.ndarray) -> float:
        """The mean length of a bone."""
        inner, outer = self._body.completed(joints)[:, self._bones.T].swapaxes(0, 1)
        return float(np.linalg.norm(outer - inner, axis=2).mean())

    def __call__(self, joints: np.ndarray) -> np.ndarray:
        """(steps - 1, features), from the tracker's joints at (steps, joints, 3)."""
        features = np.empty((len(joints) - 1, sum(self.widths.values())), np.float32)
        _features(self._body.completed(joints), self._bones, self._ends, self._axes, features)
        return features


@kernel(inline="always")
def _length(x: float, y: float, z: float) -> float:
    return np.sqrt(x * x + y * y + z * z)


@kernel(inline="always")
def _put(row: np.ndarray, at: int, x: float, y: float, z: float, scale: float) -> int:
    row[at], row[at + 1], row[at + 2] = x * scale, y * scale, z * scale
    return at + 3


@kernel(inline="always")
def _between(a: np.ndarray, first: int, b: np.ndarray, second: int) -> tuple[float, float, float]:
    return a[first, 0] - b[second, 0], a[first, 1] - b[second, 1], a[first, 2] - b[second, 2]


@kernel(fastmath=FAST_MATH)
def _features(
    joints: np.ndarray, bones: np.ndarray, ends: np.ndarray, axes: np.ndarray, features: np.ndarray
) -> None:
    across, upwards, turn = np.empty(3), np.empty(3), np.empty((3, 3))
    left, right, base, spine = axes[0], axes[1], axes[2], axes[3]
    for step in range(len(features)):
        before, body, row = joints[step], joints[step + 1], features[step]
        at, total = 0, 1e-12
        for bone in range(len(bones)):
            x, y, z = _between(body, bones[bone, 1], body, bones[bone, 0])
            length = _length(x, y, z)
            at, total = _put(row, at, x, y, z, 1 / (length + 1e-12)), total + length
        scale, speed = len(bones) / total, 0.0
        across[0], across[1], across[2] = _between(body, left, body, right)
        upwards[0], upwards[1], upwards[2] = _between(body, spine, body, base)
        body_axes(upwards, across, turn)  # the spine leads, since shoulders meet in a side view
        u, v, w = _between(body, base, before, base)
        for joint in range(len(body)):
            x, y, z = _between(body, joint, body, base)
            at = _put(row, at, x, y, z, scale)
            for axis in range(3):
                row[at + axis] = (turn[axis, 0] * x + turn[axis, 1] * y + turn[axis, 2] * z) * scale
            at += 3
            for end in ends:
                x, y, z = _between(body, joint, body, end)
                row[at] = np.sqrt(_length(x, y, z) * scale)
                at += 1
            x, y, z = _between(body, joint, before, joint)
            moved = _length(x - u, y - v, z - w) * scale
            at, speed = (
                _put(row, at, x - u, y - v, z - w, scale / np.sqrt(moved + _SLOW)),
                speed + moved,
            )
        at = _put(row, at, u, v, w, scale / np.sqrt(_length(u, v, w) * scale + _SLOW))
        row[at] = np.log(speed / len(body) + _STILL)
