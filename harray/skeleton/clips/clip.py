"""A recording as one row for each body in each frame, which is how every later step takes it."""

from typing import NamedTuple

import numpy as np
from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.compiled.kernels import kernel

MAX_COORDINATE = 1e9
MAX_FRAMES = 10_000_000
MAX_ARRAY_BYTES = 8 << 30


class NoBody(InputError):
    """A recording in which nobody can be made out."""


class Clip(NamedTuple):
    frames: np.ndarray  # (N,) int32, never falling; within a frame, rows keep the file's order
    tracks: np.ndarray  # (N,) int32: whose body the row is, counted from zero
    joints: np.ndarray  # (N, joints, 3) float32; NaN where hidden, and z is zero in 2D

    def rows(self, chosen: np.ndarray | slice) -> Clip:
        return Clip(self.frames[chosen], self.tracks[chosen], self.joints[chosen])

    @property
    def is_flat(self) -> bool:
        return _is_flat(self.joints)


class Span(NamedTuple):
    """An action within a recording. `end` is the frame after its last."""

    start: int
    end: int
    label: str


def checksum(clip: Clip) -> int:
    return isal_zlib.crc32(clip.joints, isal_zlib.crc32(clip.tracks, isal_zlib.crc32(clip.frames)))


def to_array(clip: Clip, frames: int | None = None) -> np.ndarray:
    """(frames, bodies, joints, 3), with NaN where a body is absent."""
    frames = int(clip.frames.max(initial=-1)) + 1 if frames is None else frames
    bodies = int(clip.tracks.max(initial=-1)) + 1
    if frames * bodies * clip.joints[:1].nbytes > MAX_ARRAY_BYTES:
        raise InputError(
            f"{frames:,} frames of {bodies:,} people are beyond the limit of "
            f"{MAX_ARRAY_BYTES >> 30} GiB for one array; cut the recording"
        )
    dense = np.full((frames, bodies, *clip.joints.shape[1:]), np.nan, np.float32)
    dense[clip.frames, clip.tracks] = clip.joints
    return dense


def with_bodies(clip: Clip) -> Clip:
    """The rows that hold a body. The clip's lost joints are set to NaN in place."""
    keep = mark_lost_joints(clip.tracks, clip.joints)
    if not keep.any():
        raise NoBody("no frame holds a usable body")
    return clip if keep.all() else clip.rows(keep)


@kernel()
def _is_flat(joints: np.ndarray) -> bool:
    for row in range(len(joints)):
        for joint in range(joints.shape[1]):
            if abs(joints[row, joint, 2]) > 0:
                return False
    return True


@kernel()
def mark_lost_joints(tracks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """Set those that are no numbers, or exactly zero, to NaN. Returns which rows hold a body: one
    that has extent, and half of the joints that its track has on average."""
    rows, count, _ = joints.shape
    seen, zeros = np.zeros(rows, np.int64), 0
    for row in range(rows):
        for joint in range(count):
            x, y, z = joints[row, joint, 0], joints[row, joint, 1], joints[row, joint, 2]
            is_number = (
                (abs(x) < MAX_COORDINATE) & (abs(y) < MAX_COORDINATE) & (abs(z) < MAX_COORDINATE)
            )
            zeros += (x == 0) & (y == 0) & (z == 0)
            seen[row] += is_number
            if not is_number:
                joints[row, joint, 0] = joints[row, joint, 1] = joints[row, joint, 2] = np.nan
    if zeros:
        _mark_zeros_as_lost(tracks, joints)
    total = np.zeros((tracks.max() + 1 if rows else 0, 2), np.int64)
    for row in range(rows):
        if zeros or seen[row] < count or joints[row, 0, 0] == joints[row, count - 1, 0]:
            seen[row] = _joints_seen(joints, row)
        total[tracks[row], 0] += seen[row]
        total[tracks[row], 1] += seen[row] > 0
    keep = np.zeros(rows, np.bool_)
    for row in range(rows):
        keep[row] = seen[row] > 0 and 2 * seen[row] * total[tracks[row], 1] >= total[tracks[row], 0]
    return keep


@kernel(_nrt=False)
def _joints_seen(joints: np.ndarray, row: int) -> int:
    """Zero if all lie in one place, as where a tracker pads."""
    seen, first, has_extent = 0, -1, False
    for joint in range(joints.shape[1]):
        if not np.isnan(joints[row, joint, 0]):
            seen += 1
            first = joint if first < 0 else first
            for axis in range(0 if has_extent else 3):
                has_extent |= joints[row, joint, axis] != joints[row, first, axis]
    return seen if has_extent else 0


@kernel()
def _mark_zeros_as_lost(tracks: np.ndarray, joints: np.ndarray) -> None:
    """One joint of a body may really lie at zero: the one that the poses were centred on, in
    every frame or in the first."""
    rows, count, _ = joints.shape
    zero = np.zeros((rows, count), np.bool_)
    first = np.full(tracks.max() + 1, -1)
    always = np.ones((len(first), count), np.bool_)
    for row in range(rows):
        for joint in range(count):
            x, y, z = joints[row, joint, 0], joints[row, joint, 1], joints[row, joint, 2]
            zero[row, joint] = x == 0 and y == 0 and z == 0
        if _joints_seen(joints, row):
            for joint in range(count):
                always[tracks[row], joint] &= zero[row, joint]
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
    x = y = z = reach = 0.0
    seen, signed = 0, False
    for joint in range(len(body)):
        if not zero[joint] and not np.isnan(body[joint, 0]):
            x, y, z, seen = x + body[joint, 0], y + body[joint, 1], z + body[joint, 2], seen + 1
            signed |= min(body[joint, 0], body[joint, 1], body[joint, 2]) < 0
    x, y, z = x / seen, y / seen, z / seen
    for joint in range(len(body)):
        if not zero[joint] and not np.isnan(body[joint, 0]):
            away = (body[joint, 0] - x) ** 2 + (body[joint, 1] - y) ** 2 + (body[joint, 2] - z) ** 2
            reach = max(reach, away)
    # A hand's wrist may lie a little further out than any finger. A picture's corner is no centre.
    return signed and x * x + y * y + z * z <= 2 * reach
