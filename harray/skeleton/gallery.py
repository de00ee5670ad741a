"""Key poses as the line segments of stick figures, for reports."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harray.skeleton.datasets.ntu_classes import class_name
from harray.skeleton.formats.ntu import JOINTS
from harray.skeleton.layout import KINECT2

_A_CLASS = 4
_HALF_PRESENT = 0.5  # a key pose's second body fades to zeros as fewer of its frames have one


def _figure(bodies: np.ndarray) -> list[list[list[float]]]:
    """For each body, its bones as x1, y1, x2, y2, seen from the front."""
    bones = bodies[:, np.array(KINECT2.bones), :2] - bodies[..., :2].mean(axis=(0, 1))
    return bones.reshape(len(bodies), -1, 4).astype(float).round(2).tolist()


def paper_gallery(
    centres: np.ndarray, ks: Sequence[int], actions: Sequence[int]
) -> dict[str, list]:
    gallery = {}
    for action, own in zip(actions, np.split(centres, np.cumsum(ks)[:-1]), strict=True):
        poses = own[:_A_CLASS].reshape(-1, 2, JOINTS, 3)
        spread = poses.std(axis=2).sum(axis=2)
        shown = spread >= _HALF_PRESENT * spread[:, :1]
        gallery[class_name(action)] = [_figure(p[s]) for p, s in zip(poses, shown, strict=True)]
    return gallery


def best_gallery(key_poses: np.ndarray) -> dict[str, list]:
    return {"The whole body's codebook": [_figure(pose[None]) for pose in key_poses]}
