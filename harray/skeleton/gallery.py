"""Key poses as stick figures, for reports."""

from __future__ import annotations

import numpy as np

from harray.report.skeleton_page import Gallery, StickFigure
from harray.skeleton.layout import Layout
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.settings import Settings

_A_CLASS = 4
_HALF_PRESENT = 0.5  # a key pose's second body fades to zeros as fewer of its frames have one


def _figure(bodies: np.ndarray, layout: Layout) -> StickFigure:
    """Seen from the front."""
    bones = bodies[:, np.array(layout.bones), :2] - bodies[..., :2].mean(axis=(0, 1))
    return StickFigure(bones.reshape(len(bodies), -1, 4).astype(float).round(2).tolist())


def gallery(key_poses: np.ndarray, examples: Examples, split: Split, settings: Settings) -> Gallery:
    layout = examples.layout
    if settings.method == "best":
        return {"The whole body's codebook": [_figure(pose[None], layout) for pose in key_poses]}
    trained, figures = examples.trained(split), {}
    ends = np.cumsum(settings.class_ks(len(trained)))
    for index, own in zip(trained, np.split(key_poses, ends[:-1]), strict=True):
        poses = own[:_A_CLASS].reshape(-1, 2, examples.joints, 3)
        spread = poses.std(axis=2).sum(axis=2)
        shown = spread >= _HALF_PRESENT * spread[:, :1]
        pairs = zip(poses, shown, strict=True)
        figures[str(examples.labels[index])] = [_figure(pose[s], layout) for pose, s in pairs]
    return figures
