"""A recording as one row for each body in each frame, which is how every later step takes it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.runtime.compiled.kernels import kernel

MAX_COORDINATE = 1e9


class NoBody(InputError):
    """A recording in which nobody can be made out."""


class Clip(NamedTuple):
    frames: np.ndarray  # (N,) int32, never falling; within a frame, rows keep the file's order
    tracks: np.ndarray  # (N,) int32: whose body the row is, counted from zero
    joints: np.ndarray  # (N, joints, 3) float32

    def rows(self, chosen: np.ndarray) -> Clip:
        return Clip(self.frames[chosen], self.tracks[chosen], self.joints[chosen])


def checksum(clip: Clip) -> int:
    return isal_zlib.crc32(clip.joints, isal_zlib.crc32(clip.tracks, isal_zlib.crc32(clip.frames)))


def from_array(recording: ArrayLike) -> Clip:
    """From (frames, bodies, joints, 3) or (frames, joints, 3). NaN or zeros mark an absent body."""
    try:
        joints = np.array(getattr(recording, "joints", recording), np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"not an array of numbers ({error})") from error
    if joints.ndim not in (3, 4) or joints.shape[-1] != 3 or not joints.shape[-2]:
        raise InputError(
            f"its shape is {joints.shape}, not (frames, bodies, joints, 3) or (frames, joints, 3)"
        )
    bodies = joints.shape[1] if joints.ndim == 4 else 1
    joints = joints.reshape(-1, *joints.shape[-2:])
    frames, tracks = np.divmod(np.arange(len(joints), dtype=np.int32), np.int32(max(bodies, 1)))
    return usable(Clip(frames, tracks, joints))


def to_array(clip: Clip, frames: int | None = None) -> np.ndarray:
    """(frames, bodies, joints, 3), with NaN where a body is absent."""
    frames = clip.frames.max(initial=-1) + 1 if frames is None else frames
    shape = frames, clip.tracks.max(initial=-1) + 1, *clip.joints.shape[1:]
    dense = np.full(shape, np.nan, np.float32)
    dense[clip.frames, clip.tracks] = clip.joints
    return dense


def usable(clip: Clip) -> Clip:
    """The rows that hold a body, with no NaN left in them. The clip's joints are mended in place.

    A body needs half of its joints. A lost joint, which is NaN or exactly zero, stays where it was
    last seen, or, before that, sits at the middle of the others.
    """
    _mark_zeros_as_lost(clip.tracks, clip.joints)
    keep = _mend(clip.tracks, clip.joints)
    if not keep.any():
        raise NoBody("no frame holds a usable body")
    return clip if keep.all() else clip.rows(keep)


@kernel()
def _mark_zeros_as_lost(tracks: np.ndarray, joints: np.ndarray) -> None:
    """One joint of a body may really lie at zero: the one that the poses were centred on, in
    every frame or in the first."""
    rows, count, _ = joints.shape
    zero = np.zeros((rows, count), np.bool_)
    for row in range(rows):
        for joint in range(count):
            point = joints[row, joint]
            zero[row, joint] = point[0] == 0 and point[1] == 0 and point[2] == 0
    if not zero.any():
        return
    first = np.full(tracks.max() + 1, -1)
    always = np.ones((len(first), count), np.bool_)
    for row in range(rows):
        if not zero[row].all() and not np.isnan(joints[row]).all():
            always[tracks[row]] &= zero[row]
            if first[tracks[row]] < 0:
                first[tracks[row]] = row
    centre = np.full(len(first), -1)
    for track, row in enumerate(first):
        if row >= 0 and _surrounds_zero(joints[row], zero[row]):
            if always[track].any():
                centre[track] = always[track].argmax()
            elif zero[row].sum() == 1:
                zero[row] = False
    for row in range(rows):
        for joint in range(count):
            if zero[row, joint] and joint != centre[tracks[row]]:
                joints[row, joint] = np.nan


@kernel()
def _surrounds_zero(body: np.ndarray, zero: np.ndarray) -> bool:
    """Whether zero is about as near to the body's middle as its furthest joint."""
    middle, seen, reach = np.zeros(3), 0, 0.0
    for joint in range(len(body)):
        if not zero[joint] and np.isfinite(body[joint]).all():
            middle += body[joint]
            seen += 1
    middle /= max(seen, 1)
    for joint in range(len(body)):
        if not zero[joint] and np.isfinite(body[joint]).all():
            reach = max(reach, np.square(body[joint] - middle).sum())
    # A hand's wrist may lie a little further out than any finger.
    return np.square(middle).sum() <= 2 * reach


@kernel()
def _mend(tracks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    rows, count, _ = joints.shape
    keep = np.zeros(rows, np.bool_)
    latest = np.full(tracks.max() + 1 if rows else 0, -1)
    flat = joints.reshape(rows, count * 3)
    for row in range(rows):
        sound = 0
        for column in range(count * 3):
            sound += abs(flat[row, column]) < MAX_COORDINATE
        if sound < count * 3 and not _fill(joints, row, latest[tracks[row]]):
            continue
        for column in range(3, count * 3):  # a body has extent; trackers pad with zeros
            if flat[row, column] != flat[row, column - 3]:
                keep[row], latest[tracks[row]] = True, row
                break
    return keep


@kernel()
def _fill(joints: np.ndarray, row: int, earlier: int) -> bool:
    body = joints[row]
    seen = np.zeros(len(body), np.bool_)
    middle = np.zeros(3)
    for joint in range(len(body)):
        x, y, z = body[joint, 0], body[joint, 1], body[joint, 2]
        if abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE and abs(z) < MAX_COORDINATE:
            seen[joint] = True
            for axis in range(3):
                middle[axis] += body[joint, axis]
    found = seen.sum()
    if 2 * found < len(body):
        return False
    for joint in range(len(body)):
        for axis in range(0 if seen[joint] else 3):
            last_seen = joints[earlier, joint, axis] if earlier >= 0 else middle[axis] / found
            body[joint, axis] = last_seen
    return True
