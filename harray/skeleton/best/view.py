"""Seeing each clip from the front, upright and at one size."""

import numpy as np

from harray.skeleton.layouts.layout import Layout

# The vertical is mostly the sensor's, so that a person who lies down is not stood up again,
# and partly the spine's, which takes out some of a camera's tilt.
_SENSOR_SHARE = 0.7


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
