"""Users' arrays as poses. Those whose axes cannot be what they should be are refused."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.skeleton.formats.poses import Keypoints, Poses, poses_of
from harray.skeleton.layouts.known import BODY25, KINECT2, name_of
from harray.skeleton.layouts.layout import Layout

_MOST_ACTORS = 2
_FEWEST_TO_TELL = 4
# From one frame to the next a body moves less than this share of its size. Two people are further
# apart.
_CONTINUOUS = 0.5
_ONE_CLIP = "give a list of clips; put a single clip in brackets"


def as_numbers(array: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(array, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"not an array of numbers ({error})") from error


def array_keypoints(array: ArrayLike) -> Keypoints:
    """From (frames, bodies, joints, channels) or (frames, joints, channels)."""
    values = as_numbers(array)
    if values.ndim not in (3, 4) or not 2 <= values.shape[-1] <= 4 or not values.shape[-2]:
        raise InputError(
            f"its shape is {values.shape}, not (frames, bodies, joints, channels) or "
            "(frames, joints, channels), with 2 to 4 channels"
        )
    bodies = values.shape[1] if values.ndim == 4 else 1
    if bodies > len(values) and bodies >= _FEWEST_TO_TELL:
        _require_frames_first(values)
    rows = values.reshape(-1, *values.shape[-2:])
    frames, slots = np.divmod(np.arange(len(rows)), max(bodies, 1))
    layout, third = getattr(array, "layout", None), getattr(array, "third", None)
    known = layout if isinstance(layout, Layout) else None  # a torch tensor has a layout too
    return Keypoints(frames, rows, len(values), slots, (), known, third, ids_are_slots=True)


def as_poses(
    recordings: Iterable[Any], layout: Layout | None, noun: str = "clip", flat: bool = False
) -> list[Poses]:
    """All get `layout`, or else the first one's, and must have as many joints."""
    if hasattr(recordings, "joints"):
        raise InputError(_ONE_CLIP)
    if isinstance(recordings, np.ndarray):
        _require_several(recordings)
    several: list[Poses] = []
    for index, recording in enumerate(recordings):
        try:
            several.append(poses := one_recording(recording, layout, flat))
        except InputError as error:
            raise InputError(f"{noun} {index}: {error}") from None
        found, first = (each.rows.joints.shape[1] for each in (poses, several[0]))
        if found != first:
            raise InputError(f"{noun} {index} has {found} joints, not {first}")
        layout = poses.layout
    return several


def one_recording(recording: Any, layout: Layout | None, flat: bool = False) -> Poses:
    """`flat` says that a model of poses in 2D wants it."""
    found = array_keypoints(getattr(recording, "joints", recording))
    if layout and not name_of(layout) and not layout.names:
        found = found._replace(layout=None)  # the user's own indexes come before a reader's names
    if not (layout or found.layout) and found.values.shape[1] == KINECT2.joints:
        layout = _kinect_or_openpose(found)
    return poses_of(found, layout, flat)


def _kinect_or_openpose(found: Keypoints) -> Layout:
    """Both have 25 joints. Under the wrong one, bones join joints that are far apart."""
    joints = poses_of(found, KINECT2).rows.joints[..., :2]

    def bone_length(layout: Layout) -> float:
        inner, outer = np.transpose(layout.bones)
        lengths = np.linalg.norm(joints[:, inner] - joints[:, outer], axis=2)
        return float(np.nansum(lengths) / max(np.isfinite(lengths).sum(), 1))

    return BODY25 if bone_length(BODY25) < 0.8 * bone_length(KINECT2) else KINECT2


def _require_several(array: np.ndarray) -> None:
    """Four axes may be (clips, frames, joints, 3), or one clip's (frames, bodies, joints, 3)."""
    if array.ndim == 3:
        raise InputError(_ONE_CLIP)
    if array.ndim != 4 or array.dtype.kind not in "fiu":
        return
    sample = array[:64, :64].astype(np.float32)
    if array.shape[1] <= _MOST_ACTORS or (
        _is_continuous(sample[:-1], sample[1:])
        and not _is_continuous(sample[:, :-1], sample[:, 1:])
    ):
        raise InputError(
            f"an array of {array.shape} looks like one clip; put it in brackets, or pass "
            f"list(array) if it holds {len(array)} clips"
        )


def _require_frames_first(values: np.ndarray) -> None:
    if _is_continuous(values[:, :-1], values[:, 1:]):
        raise InputError(
            "its axes seem to be (bodies, frames, joints, 3), as in PYSKL; give "
            "(frames, bodies, joints, 3), with array.swapaxes(0, 1)"
        )


def _is_continuous(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether (..., joints, channels) arrays mostly show the same body a moment apart."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        both = np.isfinite(before + after).all(axis=-1, keepdims=True)
        seen = both.sum(axis=-2, keepdims=True)

        def mean_length(vectors: np.ndarray) -> np.ndarray:
            return (
                np.linalg.norm(np.where(both, vectors, 0), axis=-1).sum(axis=-1) / seen[..., 0, 0]
            )

        sizes = [
            mean_length(body - np.where(both, body, 0).sum(axis=-2, keepdims=True) / seen)
            for body in (before, after)
        ]
        steps = mean_length(after - before) / np.minimum(*sizes)
    steps = steps[np.isfinite(steps)]
    return len(steps) > 0 and bool(np.median(steps) < _CONTINUOUS)
