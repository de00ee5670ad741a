"""What `best` measures at each step: a person's shape and motion, and what lies between two.

A stream is a list of measures, each (clips, steps, joints, values), which share a codebook.
"""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.layouts.layout import Layout

Stream = list[np.ndarray]

# The vertical is mostly the sensor's, so that a person who lies down is not stood up again,
# and partly the spine's, which takes out some of a camera's tilt.
_SENSOR_SHARE = 0.7
_NEAR, _SLOW = 0.2, 0.01  # in body sizes; below them, distances and speeds are mostly noise


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (lengths(vectors) + 1e-12)


def spine_direction(person: np.ndarray, layout: Layout) -> np.ndarray:
    """(clips, 3), from a person's (clips, steps, joints, 3)."""
    return unit((person[:, :, layout.spine] - person[:, :, layout.spine_base]).mean(axis=1))


def _turned(joints: np.ndarray, across: np.ndarray, up: np.ndarray) -> np.ndarray:
    """`joints` (..., n, 3) along the orthogonal unit vectors `across` and `up` (..., 3)."""
    forward = (
        across[..., [1, 2, 0]] * up[..., [2, 0, 1]] - across[..., [2, 0, 1]] * up[..., [1, 2, 0]]
    )
    return joints @ np.stack([across, up, forward], axis=-1)


def _orthogonal(vectors: np.ndarray, to: np.ndarray) -> np.ndarray:
    return unit(vectors - (vectors * to).sum(axis=-1, keepdims=True) * to)


def upright(people: np.ndarray, layout: Layout, vertical: np.ndarray) -> np.ndarray:
    """(clips, people, steps, joints, 3), with one rotation, origin and scale a clip.

    All three are the first person's, who faces forwards on average over the clip's first half.
    """
    first = people[:, 0]
    early = first[:, : first.shape[1] // 2]
    across = early[:, :, layout.left_shoulder] - early[:, :, layout.right_shoulder]
    if layout.pairs:
        left, right = np.transpose(layout.pairs)
        across = across + (early[:, :, left] - early[:, :, right]).mean(axis=2)
    up = unit(_SENSOR_SHARE * vertical + (1 - _SENSOR_SHARE) * spine_direction(early, layout))
    size = lengths(first - first.mean(axis=2, keepdims=True)).mean(axis=(1, 2)) + 1e-12
    origin = first[:, :, layout.spine_base].mean(axis=1)
    moved = (people.reshape(len(people), -1, 3) - origin[:, None]) / size[:, None]
    return _turned(moved, _orthogonal(across.mean(axis=1), up), up).reshape(people.shape)


def mirrored(people: np.ndarray, layout: Layout) -> np.ndarray:
    """The mirror image of `upright` people."""
    return people[..., layout.mirror_order(people.shape[-2]), :] * np.array([-1, 1, 1], np.float32)


def _change(values: np.ndarray) -> np.ndarray:
    padded = np.concatenate([values[:, :1], values, values[:, -1:]], axis=1)
    return padded[:, 2:] - padded[:, :-2]


def _from_mean(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=1, keepdims=True)


def signed_root(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(np.abs(values)), values)


def _damped(vectors: np.ndarray) -> np.ndarray:
    """With the root of their length, so that a tracker's jumps do not drown small movements."""
    return vectors / np.sqrt(lengths(vectors) + 1e-4)


def _landmarks(person: np.ndarray, layout: Layout) -> np.ndarray:
    """The spine's base and the outer third of each part: the head, hands and feet."""
    weights = np.zeros((1 + len(layout.parts), person.shape[2]), np.float32)
    weights[0, layout.spine_base] = 1
    for row, joints in enumerate(layout.parts.values(), start=1):
        outer = list(joints[2 * len(joints) // 3 :])
        weights[row, outer] = 1 / len(outer)
    return weights @ person


@kernel(fastmath=FAST_MATH)
def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    clips, steps, count, _ = points.shape
    distances = np.empty((clips, steps, count, others.shape[2]), np.float32)
    for clip in range(clips):
        for step in range(steps):
            own, other, found = points[clip, step], others[clip, step], distances[clip, step]
            for a in range(count):
                for b in range(len(other)):
                    x, y = own[a, 0] - other[b, 0], own[a, 1] - other[b, 1]
                    z = own[a, 2] - other[b, 2]
                    found[a, b] = np.sqrt(x * x + y * y + z * z)
    return distances


def _log_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.log(_NEAR + _distances(np.ascontiguousarray(points), np.ascontiguousarray(others)))


OWN_STREAMS = ("shape", "posture", "change of shape")
BETWEEN_STREAMS = ("distances", "change of distances", "approach")


def own_streams(person: np.ndarray, layout: Layout) -> list[Stream]:
    """Shape, posture and change of shape, of an `upright` person (clips, steps, joints, 3)."""
    parents = np.arange(person.shape[2])
    for inner, outer in layout.bones:
        parents[outer] = inner
    bones = unit(person - person[:, :, parents])
    reaches = _log_distances(person, _landmarks(person, layout))

    left, right = person[:, :, layout.left_shoulder], person[:, :, layout.right_shoulder]
    across = unit(left - right)
    up = _orthogonal(person[:, :, layout.spine] - person[:, :, layout.spine_base], across)
    from_chest = _turned(person - (left + right)[:, :, None] / 2, across, up)

    velocity, height = _change(person), person[..., 1:2]
    rise = signed_root(np.concatenate([velocity[..., 1:2], _from_mean(height)], axis=3))
    speed = np.log(_SLOW + lengths(np.diff(person, axis=1, append=person[:, -1:])))
    return [
        [reaches, _damped(velocity), bones],
        [from_chest, _damped(_change(from_chest)), rise],
        [_from_mean(reaches), signed_root(_change(reaches)), speed],
    ]


def between_streams(people: np.ndarray, layout: Layout) -> list[Stream]:
    """How two `upright` people's heads, hands and feet stand to each other, and close in."""
    first, second = (_landmarks(people[:, person], layout) for person in (0, 1))
    gaps = _log_distances(first, second)
    travel = np.concatenate([_change(first), _change(second)], axis=3)
    return [
        [gaps, second - first[:, :, :1]],
        [_from_mean(gaps), signed_root(_change(gaps))],
        [signed_root(_change(gaps)), _damped(travel)],
    ]
