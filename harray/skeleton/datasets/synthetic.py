"""Synthetic clips with the shape of NTU60: a jointed figure that moves through key frames.

Classes come in families that share most of a movement, and every subject has a manner of their
own, so the classes overlap. They bear NTU's numbers but have nothing to do with its actions.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.datasets.ntu_classes import people_in
from harray.skeleton.datasets.ntu_names import ClipName
from harray.skeleton.datasets.ntu_protocols import NTU60_SUBJECTS

CLASSES = 60
FIRST_BODY_ID = 99_999_000_000_000_000  # marks a file as synthetic, wherever it is copied
_FAMILIES, _KEY_FRAMES, _GHOST_SHARE = 12, 5, 0.02

# Each joint of the Kinect 2: its parent, its offset from it at rest, and how far it swings.
_FIGURE = {
    0: (0, (0, 0, 0), 0.05), 1: (0, (0, 0.29, 0), 0.15), 20: (1, (0, 0.21, 0), 0.08),
    2: (20, (0, 0.07, 0), 0.2), 3: (2, (0, 0.14, 0), 0),
    4: (20, (-0.17, -0.03, 0), 0.6), 5: (4, (-0.04, -0.25, 0), 0.7),
    6: (5, (0, -0.23, -0.03), 0.3), 7: (6, (0, -0.07, 0), 0.3),
    21: (7, (0, -0.06, 0), 0), 22: (7, (0.03, -0.02, -0.02), 0),
    8: (20, (0.17, -0.03, 0), 0.6), 9: (8, (0.04, -0.25, 0), 0.7),
    10: (9, (0, -0.23, -0.03), 0.3), 11: (10, (0, -0.07, 0), 0.3),
    23: (11, (0, -0.06, 0), 0), 24: (11, (-0.03, -0.02, -0.02), 0),
    12: (0, (-0.08, -0.01, 0), 0.15), 13: (12, (-0.02, -0.38, 0), 0.2),
    14: (13, (0, -0.37, 0), 0.1), 15: (14, (0, -0.05, -0.11), 0),
    16: (0, (0.08, -0.01, 0), 0.15), 17: (16, (0.02, -0.38, 0), 0.2),
    18: (17, (0, -0.37, 0), 0.1), 19: (18, (0, -0.05, -0.11), 0),
}  # fmt: skip
_ORDER = np.array(list(_FIGURE))
_PARENTS, _OFFSETS, _SWINGS = (np.array([_FIGURE[j][i] for j in range(25)]) for i in range(3))


def is_synthetic(body_ids: Sequence[int]) -> bool:
    return bool(body_ids) and all(FIRST_BODY_ID <= body < FIRST_BODY_ID + 10 for body in body_ids)


def clip_names(count: int) -> list[ClipName]:
    """Classes take turns. As in NTU60, cross-subject trains on 7 clips in 10."""
    trained = sorted(NTU60_SUBJECTS)
    tested = sorted(set(range(1, 41)) - NTU60_SUBJECTS)
    names, repeats = [], Counter[tuple[int, int, int]]()
    for take in range(-(-count // CLASSES)):
        subjects = tested if take % 10 in (1, 5, 8) else trained
        scene = (take // 3 % 17 + 1, take % 3 + 1, subjects[(take + take // 10) % 20])
        repeats[scene] += 1
        names += [ClipName(*scene, repeats[scene], action + 1) for action in range(CLASSES)]
    return names[:count]


@lru_cache(maxsize=512)
def _movement(*key: int) -> np.ndarray:
    """(2 people, key frames, joints, 2) angles about X and Z. It starts and ends near rest."""
    angles = np.random.default_rng(key).normal(size=(2, _KEY_FRAMES, 25, 2)) * _SWINGS[:, None]
    return angles * (0.15 + np.sin(np.linspace(0, np.pi, _KEY_FRAMES)))[:, None, None]


def synthetic_joints(name: ClipName, seed: int) -> np.ndarray:
    """(frames, bodies, 25, 3) float32, in a camera's coordinates."""
    random = np.random.default_rng([seed, *name])
    frames = int(np.clip(random.lognormal(np.log(77), 0.28), 32, 300))
    keys = (
        0.9 * _movement(seed, 0, name.action % _FAMILIES)
        + 0.16 * _movement(seed, 1, name.action)
        + 0.2 * _movement(seed, 2, name.subject)
        + 0.35 * random.normal(size=(2, _KEY_FRAMES, 25, 2)) * _SWINGS[:, None]
    )
    time = np.linspace(0, 1, frames) ** random.lognormal(0, 0.2) * (_KEY_FRAMES - 1)
    blend = np.cos(np.pi / 2 * np.clip(time[:, None] - np.arange(_KEY_FRAMES), -1, 1)) ** 2
    heading = (name.camera - 2) * np.pi / 4 + random.normal(0, 0.15)
    height = 0.9 + 0.2 * (name.subject * 7 % 40) / 40
    place = np.array([random.normal(0, 0.4), -0.1, random.uniform(2.5, 4)])
    people, bodies = people_in(name.action), []
    for person in range(people):
        side = (2 * person - 1) * (people - 1)  # two people face each other
        apart = 0.5 * side * np.array([np.cos(heading), 0, -np.sin(heading)])
        angles = np.tensordot(blend, keys[person], 1)
        figure = _pose(angles, heading + side * 1.2, height * _OFFSETS, _PARENTS, _ORDER)
        bodies.append(figure + place + apart)
    if random.random() < _GHOST_SHARE:  # furniture, tracked as a squat body that stays put
        bodies.append(
            np.broadcast_to(bodies[0][0] * [1, 0.3, 1] + [1.3, -0.5, 0.5], bodies[0].shape)
        )
    joints = np.stack(bodies, axis=1).astype(np.float32)
    return joints + 0.008 * random.standard_normal(joints.shape, np.float32)


@kernel(fastmath=FAST_MATH)
def _turn(matrix: np.ndarray, first: int, second: int, angle: float) -> None:
    cosine, sine = np.cos(angle), np.sin(angle)
    for row in range(3):
        a, b = matrix[row, first], matrix[row, second]
        matrix[row, first], matrix[row, second] = cosine * a + sine * b, cosine * b - sine * a


@kernel(fastmath=FAST_MATH)
def _pose(
    angles: np.ndarray, heading: float, offsets: np.ndarray, parents: np.ndarray, order: np.ndarray
) -> np.ndarray:
    joints, turns = np.zeros((len(angles), len(order), 3)), np.zeros((len(order), 3, 3))
    for frame in range(len(angles)):
        for row in range(3):
            for column in range(3):
                turns[0, row, column] = row == column
        _turn(turns[0], 2, 0, heading)
        for joint in order:
            parent = parents[joint]
            for row in range(3):
                position = joints[frame, parent, row]
                for column in range(3):
                    position += turns[parent, row, column] * offsets[joint, column]
                    turns[joint, row, column] = turns[parent, row, column]
                joints[frame, joint, row] = position
            _turn(turns[joint], 1, 2, angles[frame, joint, 0])
            _turn(turns[joint], 0, 1, angles[frame, joint, 1])
    return joints
