"""Clips that no class can be right for, whatever a classifier says: stillness, and noise."""

import numpy as np

from harray.skeleton.best.view import lengths
from harray.skeleton.clips.clip import Clip
from harray.skeleton.preparation.axes import Axes, postures
from harray.skeleton.preparation.conventions import outlines

_RARE = 0.02
_ROOM = np.log([1.3, 1.5, 1.5])  # beyond what all but the rarest training clips show


def measures(clips: list[Clip], axes: Axes) -> np.ndarray:
    """(clips, 3) logarithms of how still each is, how jerky, and how strange in shape."""
    outline = outlines(clips)
    size = lengths(outline - outline.mean(axis=2, keepdims=True)).mean(axis=(1, 2, 3)) + 1e-12
    ranges = np.sort(np.sqrt(outline.var(axis=1).sum(axis=2)), axis=1)
    motion = ranges[:, -(ranges.shape[1] // 4 + 1) :].mean(axis=1) / size
    jerks = np.array([_jerk(clip) for clip in clips]) / size
    strangeness = axes.strangeness(postures(outline)).clip(1)
    return np.log(np.stack([1 / (motion + 1e-4), jerks + 0.05, strangeness], axis=1))


def _jerk(clip: Clip) -> float:
    body = clip.joints[clip.tracks == np.bincount(clip.tracks).argmax()][:1000]
    return float(lengths(body[2:] - 2 * body[1:-1] + body[:-2]).mean()) if len(body) > 2 else 0.0


def usual_limits(training: np.ndarray) -> np.ndarray:
    return np.quantile(training, 1 - _RARE, axis=0, method="higher") + _ROOM


def oddness(measured: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(clips,): zero within the limits."""
    return (measured - limits).clip(0).sum(axis=1)
