"""Users' arrays as clips. Those whose axes cannot be what they should be are refused."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.skeleton.clip import Clip, NoBody, from_array

_MOST_ACTORS = 2
_FEWEST_TO_TELL = 4
# From one frame to the next a body moves less than this share of its size. Two people are further
# apart.
_CONTINUOUS = 0.5
_ONE_CLIP = "give a list of clips; put a single clip in brackets"


def as_clips(recordings: Iterable[ArrayLike], joints: int | None = None) -> list[Clip | None]:
    """None for a recording without a body. All must have `joints` joints, or the first one's."""
    if hasattr(recordings, "joints"):
        raise InputError(_ONE_CLIP)
    if isinstance(recordings, np.ndarray):
        _require_several(recordings)
    clips: list[Clip | None] = []
    for index, recording in enumerate(recordings):
        try:
            clips.append(clip := from_array(recording))
            _require_frames_first(clip)
        except NoBody:
            clips.append(None)
            continue
        except InputError as error:
            raise InputError(f"clip {index}: {error}") from None
        found = clip.joints.shape[1]
        joints = joints or found
        if found != joints:
            raise InputError(f"clip {index} has {found} joints, not {joints}")
    return clips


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


def _require_frames_first(clip: Clip) -> None:
    frames, bodies = int(clip.frames.max()) + 1, int(clip.tracks.max()) + 1
    if bodies <= frames or bodies < _FEWEST_TO_TELL:
        return
    neighbours = np.flatnonzero(np.diff(clip.frames) == 0)
    if _is_continuous(clip.joints[neighbours], clip.joints[neighbours + 1]):
        raise InputError(
            "its axes seem to be (bodies, frames, joints, 3), as in PYSKL; give "
            "(frames, bodies, joints, 3), with array.swapaxes(0, 1)"
        )


def _is_continuous(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether (..., joints, 3) arrays mostly show the same body a moment apart."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        sizes = [
            np.linalg.norm(body - body.mean(axis=-2, keepdims=True), axis=-1).mean(axis=-1)
            for body in (before, after)
        ]
        steps = np.median(np.linalg.norm(after - before, axis=-1), axis=-1) / np.minimum(*sizes)
    steps = steps[np.isfinite(steps)]
    return len(steps) > 0 and bool(np.median(steps) < _CONTINUOUS)
