"""What `best` measures at each step: a person's shape and motion, and what lies between two.

A stream is a list of measures, which share a codebook. Each is (joints, values, clips, steps):
with the long axes last, NumPy is several times as fast.
"""

import numpy as np

from harray.skeleton.layouts.layout import Layout

Stream = list[np.ndarray]

OWN_STREAMS = ("shape", "posture", "change of shape")
BETWEEN_STREAMS = ("distances", "change of distances", "approach")
_NEAR, _SLOW = 0.2, 0.01  # in body sizes; below them, distances and speeds are mostly noise


def own_streams(person: np.ndarray, layout: Layout) -> list[Stream]:
    """Shape, posture and change of shape, of an `upright` person (clips, steps, joints, 3)."""
    person = _by_joint(person)
    parents = np.arange(len(person))
    for inner, outer in layout.bones:
        parents[outer] = inner
    bones = _unit(person - person[parents])
    reaches = _log_distances(person, _landmarks(person, layout))
    from_chest = _from_chest(person, layout)
    velocity, height = _change(person), person[:, 1:2]
    rise = _signed_root(np.concatenate([velocity[:, 1:2], _from_mean(height)], axis=1))
    speed = np.log(_SLOW + _lengths(np.diff(person, append=person[..., -1:])))
    return [
        [reaches, _damped(velocity), bones],
        [from_chest, _damped(_change(from_chest)), rise],
        [_from_mean(reaches), _signed_root(_change(reaches)), speed],
    ]


def between_streams(people: np.ndarray, layout: Layout) -> list[Stream]:
    """How two `upright` people's heads, hands and feet stand to each other, and close in."""
    first, second = (_landmarks(_by_joint(people[:, person]), layout) for person in (0, 1))
    gaps = _log_distances(first, second)
    travel = np.concatenate([_change(first), _change(second)], axis=1)
    return [
        [gaps, second - first[:1]],
        [_from_mean(gaps), _signed_root(_change(gaps))],
        [_signed_root(_change(gaps)), _damped(travel)],
    ]


def _by_joint(person: np.ndarray) -> np.ndarray:
    return person.transpose(2, 3, 0, 1).copy()


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("jvcs,jvcs->jcs", vectors, vectors))[:, None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (_lengths(vectors) + 1e-12)


def _damped(vectors: np.ndarray) -> np.ndarray:
    """With the root of their length, so that a tracker's jumps do not drown small movements."""
    return vectors / np.sqrt(_lengths(vectors) + 1e-4)


def _signed_root(values: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.abs(values) + 1e-30)


def _change(values: np.ndarray) -> np.ndarray:
    """From the step before to the step after; at either end, from or to that step itself."""
    change = np.empty_like(values, order="C")
    run = values.ravel()  # one long subtraction, which is wrong only at the ends
    np.subtract(run[2:], run[:-2], out=change.ravel()[1:-1])
    change[..., 0] = values[..., 1] - values[..., 0]
    change[..., -1] = values[..., -1] - values[..., -2]
    return change


def _from_mean(values: np.ndarray) -> np.ndarray:
    return values - np.einsum("jvcs->jvc", values)[..., None] / values.shape[-1]


def _from_chest(person: np.ndarray, layout: Layout) -> np.ndarray:
    """Along the shoulders, up the spine and forwards."""
    left, right = person[None, layout.left_shoulder], person[None, layout.right_shoulder]
    across = _unit(left - right)
    spine = person[None, layout.spine] - person[None, layout.spine_base]
    up = _unit(spine - (spine * across).sum(axis=1, keepdims=True) * across)
    axes = np.concatenate([across, up, np.cross(across, up, axis=1)])
    return np.einsum("jvcs,avcs->jacs", person - (left + right) / 2, axes)


def _landmarks(person: np.ndarray, layout: Layout) -> np.ndarray:
    """The spine's base and the outer third of each part: the head, hands and feet."""
    outer = (list(joints[2 * len(joints) // 3 :]) for joints in layout.parts.values())
    return np.stack([person[layout.spine_base], *(person[own].mean(axis=0) for own in outer)])


def _log_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.log(_NEAR + np.concatenate([_lengths(points - other) for other in others], axis=1))
