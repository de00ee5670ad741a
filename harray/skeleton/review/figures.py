"""Stick figures for pages: key poses, and clips that move."""

from collections.abc import Sequence

import numpy as np

from harray.report.skeleton_page import Gallery, Movie, ShownMistake, StickFigure
from harray.skeleton.clips.clip import Clip
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.formats.poses import in_layout
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.settings import Settings
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.review.assessment import Mistake

_A_CLASS, _ROWS_A_MISTAKE, _PICTURE = 4, 150, 1000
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


def movie(clip: Clip, conventions: Conventions, rows: float) -> Movie:
    """As the sensor saw it, with up at the top, thinned to about so many rows."""
    every = int(np.ceil(len(clip.frames) / max(rows, 1)))
    clip = conventions.completion.completed(clip)
    clip = clip.rows(np.unique(clip.frames, return_inverse=True)[1] % every == 0)
    joints, layout = conventions.body.completed(clip.joints), conventions.body.layout
    up = conventions.axes.up if conventions.axes else np.array([0, 1, 0], np.float32)
    # The other axis is the one along which the bodies are widest, and x if there is any doubt.
    widths = joints.std(axis=1).mean(axis=0) * [2, 1, 1] * (up == 0)
    points = np.stack([joints[..., widths.argmax()], -joints @ up], axis=2)
    low, high = np.quantile(points, [0.002, 0.998], axis=(0, 1))
    scale = _PICTURE / ((high - low).max() + 1e-12)
    width, height = ((high - low) * scale).clip(1).round().tolist()
    points = ((points - low) * scale).round().astype(int).reshape(len(points), -1)
    rest = clip.frames.tolist(), clip.tracks.tolist(), points.tolist()
    return Movie(layout.bones, width, height, every, *rest)


def mistake_movies(
    store: ClipStore, mistakes: Sequence[Mistake], conventions: Conventions
) -> list[ShownMistake]:
    names, indexes = list(store.entries), sorted({mistake.clip for mistake in mistakes})
    clips = dict(
        zip(indexes, store.clips.in_order(np.isin(np.arange(len(names)), indexes)), strict=True)
    )
    shown = []
    for score, index, truth, taken, frames in mistakes:
        clip, name = in_layout(clips[index], store.layout, conventions.body.given), names[index]
        if frames:
            first, after = np.searchsorted(clip.frames, frames)
            clip, name = (
                clip.rows(slice(max(first - 1, 0), after + 1)),
                "{}, frames {} to {}".format(name, *frames),
            )
        shown.append(
            ShownMistake(name, truth, taken, score, movie(clip, conventions, _ROWS_A_MISTAKE))
        )
    return shown
