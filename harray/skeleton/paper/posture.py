"""The paper's preprocessing and its posture features (equations 1 to 4)."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.clips.clip import Clip
from harray.skeleton.layouts.layout import Layout

NOISE_RATIO = 0.8
_TINY = 1e-12


def postures(clip: Clip, layout: Layout, people: int = 2) -> np.ndarray:
    """(frames, 3 * joints) float32 for one body, or twice as wide with the main actor first.

    The paper's vector always has room for two. Its second half is left out here when no frame
    has a second body, and later steps take it for zeros.
    """
    chosen = choose_bodies(*clip, people)
    return _features(clip.joints, chosen, *layout.axes)


@kernel(fastmath=FAST_MATH)
def is_noisy(body: np.ndarray) -> bool:
    """Whether the joints spread more than `NOISE_RATIO` as far along X as along Y."""
    sum_x = sum_y = squares_x = squares_y = 0.0
    for joint in range(len(body)):
        x, y = np.float64(body[joint, 0]), np.float64(body[joint, 1])
        sum_x, sum_y = sum_x + x, sum_y + y
        squares_x, squares_y = squares_x + x * x, squares_y + y * y
    spread_x, spread_y = squares_x - sum_x**2 / len(body), squares_y - sum_y**2 / len(body)
    return spread_x > NOISE_RATIO**2 * spread_y


@kernel(fastmath=FAST_MATH)
def _displacement(before: np.ndarray, after: np.ndarray) -> float:
    total = 0.0
    for joint in range(len(before)):
        x, y = after[joint, 0] - before[joint, 0], after[joint, 1] - before[joint, 1]
        z = after[joint, 2] - before[joint, 2]
        total += np.sqrt(x * x + y * y + z * z)
    return total


@kernel()
def choose_bodies(
    frames: np.ndarray, tracks: np.ndarray, joints: np.ndarray, people: int
) -> np.ndarray:
    """(kept frames, 2): the rows of the main actor and of the other body, or -1."""
    noisy = np.empty(len(frames), np.bool_)
    for row in range(len(frames)):
        noisy[row] = is_noisy(joints[row])
    if noisy.all():  # else a test clip would escape scoring
        noisy[:] = False
    chosen = np.full((len(frames), 2), -1)
    motion, latest = np.zeros(tracks.max() + 1), np.full(tracks.max() + 1, -1)
    count = 0
    for row in range(len(frames)):
        if noisy[row]:
            continue
        if not count or frames[chosen[count - 1, 0]] != frames[row]:
            chosen[count, 0] = row
            count += 1
        elif people == 2 and chosen[count - 1, 1] < 0:
            chosen[count - 1, 1] = row
        else:
            continue
        if latest[tracks[row]] >= 0:
            motion[tracks[row]] += _displacement(joints[latest[tracks[row]]], joints[row])
        latest[tracks[row]] = row
    for frame in range(count):
        first, second = chosen[frame, 0], chosen[frame, 1]
        if second >= 0 and motion[tracks[second]] > motion[tracks[first]]:
            chosen[frame, 0], chosen[frame, 1] = second, first
    return chosen[:count]


@kernel(fastmath=FAST_MATH)
def body_axes(across: np.ndarray, upwards: np.ndarray, axes: np.ndarray) -> None:
    """Fill `axes` with the rows X, along `across`; Y, `upwards` made orthogonal to it; and Z.

    Joints that give no such directions leave the sensor's own axes.
    """
    width = np.sqrt(across[0] ** 2 + across[1] ** 2 + across[2] ** 2) + _TINY**2
    along = (across[0] * upwards[0] + across[1] * upwards[1] + across[2] * upwards[2]) / width
    for axis in range(3):
        axes[0, axis] = across[axis] / width
        axes[1, axis] = upwards[axis] - along * axes[0, axis]
    height = np.sqrt(axes[1, 0] ** 2 + axes[1, 1] ** 2 + axes[1, 2] ** 2)
    for axis in range(3):
        if width < _TINY or height < _TINY:
            axes[0, axis], axes[1, axis] = axis == 0, axis == 1
        else:
            axes[1, axis] /= height
    for axis in range(3):
        second, third = (axis + 1) % 3, (axis + 2) % 3
        axes[2, axis] = axes[0, second] * axes[1, third] - axes[0, third] * axes[1, second]


@kernel(fastmath=FAST_MATH)
def centre_and_size(body: np.ndarray, centre: np.ndarray) -> float:
    """Fill in the centre of mass (equation 1) and return the mean distance from it (2)."""
    x = y = z = size = 0.0
    for joint in range(len(body)):
        x, y, z = x + body[joint, 0], y + body[joint, 1], z + body[joint, 2]
    x, y, z = x / len(body), y / len(body), z / len(body)
    for joint in range(len(body)):
        size += np.sqrt(
            (body[joint, 0] - x) ** 2 + (body[joint, 1] - y) ** 2 + (body[joint, 2] - z) ** 2
        )
    centre[0], centre[1], centre[2] = x, y, z
    return max(size / len(body), _TINY)


@kernel(fastmath=FAST_MATH)
def _features(
    joints: np.ndarray, chosen: np.ndarray, left: int, right: int, base: int, spine: int
) -> np.ndarray:
    count = joints.shape[1]
    bodies = 2 if chosen[:, 1].max() >= 0 else 1
    features = np.zeros((len(chosen), bodies * count * 3), np.float32)
    centre, across, upwards, axes = np.empty(3), np.empty(3), np.empty(3), np.empty((3, 3))
    for frame in range(len(chosen)):
        main = joints[chosen[frame, 0]]
        scale = 1 / centre_and_size(main, centre)
        for axis in range(3):
            across[axis] = np.float64(main[left, axis]) - main[right, axis]
            upwards[axis] = np.float64(main[spine, axis]) - main[base, axis]
        body_axes(across, upwards, axes)
        for slot in range(2 if chosen[frame, 1] >= 0 else 1):
            body = joints[chosen[frame, slot]]
            for joint in range(count):
                x, y = body[joint, 0] - centre[0], body[joint, 1] - centre[1]
                z = body[joint, 2] - centre[2]
                for axis in range(3):
                    turned = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
                    features[frame, (slot * count + joint) * 3 + axis] = turned * scale
    return features


def widened(features: np.ndarray, width: int) -> np.ndarray:
    """With the zeros of an absent second body written out."""
    missing = width - features.shape[1]
    return np.pad(features, ((0, 0), (0, missing))) if missing else features
