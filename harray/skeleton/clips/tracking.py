"""Following people from frame to frame, where a file does not say who is who."""

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.clips.clip import Clip

MAX_PEOPLE = 256  # in one frame
FORGOTTEN_AFTER = 60  # frames out of sight

# In body sizes: how far a body may have gone by the next frame, and in each frame after that.
_REACH, _DRIFT = 2.0, 0.1
_JUMP, _BLINK = 0.5, 5
_APART = 1e9


class Tracker:
    """Remembers each person's last joints, and nothing of those who are long gone."""

    def __init__(self, joints: int) -> None:
        self._bodies = np.zeros((2 * MAX_PEOPLE, joints, 3), np.float32)
        self._known = np.zeros((2 * MAX_PEOPLE, 2), np.int64)  # a track, and its last frame
        self._counts = np.zeros(2, np.int64)  # the people remembered, and all tracks so far
        self.frame = -1  # the last with somebody in it

    def tracks(self, frames: np.ndarray, joints: np.ndarray) -> np.ndarray:
        """For each row. `frames` go on from those of the call before."""
        tracks = np.empty(len(frames), np.int32)
        if not _track(frames, joints, tracks, self._bodies, self._known, self._counts):
            raise InputError(f"a frame holds more than the limit of {MAX_PEOPLE} people")
        self.frame = int(frames[-1]) if len(frames) else self.frame
        return tracks


def tracked(clip: Clip, in_any_order: bool) -> Clip:
    """Unless people come `in_any_order`, their tracks are kept where nobody changes places."""
    if not clip.tracks.any() or not (in_any_order or _changes_places(*clip)):
        return clip
    return clip._replace(tracks=Tracker(clip.joints.shape[1]).tracks(clip.frames, clip.joints))


@kernel(fastmath=FAST_MATH)
def _gap(body: np.ndarray, other: np.ndarray) -> float:
    """The mean distance of the joints that both show, in body sizes."""
    total = squares = x = y = z = shared = 0.0
    for joint in range(len(body)):
        a, b, c = np.float64(body[joint, 0]), np.float64(body[joint, 1]), np.float64(body[joint, 2])
        if not np.isnan(a):
            away = (a - other[joint, 0]) ** 2 + (b - other[joint, 1]) ** 2
            away += (c - other[joint, 2]) ** 2
            if not np.isnan(away):
                total, shared = total + np.sqrt(away), shared + 1
            x, y, z, squares = x + a, y + b, z + c, squares + a * a + b * b + c * c
    seen = 0
    for joint in range(len(body)):
        seen += not np.isnan(body[joint, 0])
    variance = squares / seen - (x * x + y * y + z * z) / seen**2
    return total / shared / np.sqrt(variance) if shared and variance > 0 else _APART


@kernel()
def _changes_places(frames: np.ndarray, tracks: np.ndarray, joints: np.ndarray) -> bool:
    """Whether some body is far from its track's last place, and much nearer to another's."""
    before = start = 0  # the first rows of the last frame and of this one
    for row in range(len(frames)):
        if frames[row] != frames[start]:
            before, start = start, row
        if row - start > MAX_PEOPLE:
            return True
        own, nearest = _APART, _APART
        for earlier in range(before, start):
            if tracks[earlier] == tracks[row]:
                own = _gap(joints[row], joints[earlier])
        for earlier in range(before, start if own > _JUMP else before):
            nearest = min(nearest, _gap(joints[row], joints[earlier]))
        if nearest < min(own / 2, _JUMP):
            return True
    return False


@kernel()
def _track(
    frames: np.ndarray,
    joints: np.ndarray,
    tracks: np.ndarray,
    bodies: np.ndarray,
    known: np.ndarray,
    counts: np.ndarray,
) -> bool:
    start = 0
    while start < len(frames):
        end = start
        while end < len(frames) and frames[end] == frames[start]:
            end += 1
        if end - start > MAX_PEOPLE:
            return False
        _forget(frames[start], bodies, known, counts)
        slots = _nearest_first(frames[start], joints[start:end], bodies, known[: counts[0]])
        for row in range(start, end):
            slot = slots[row - start]
            if slot < 0:
                slot, known[counts[0], 0] = counts[0], counts[1]
                bodies[slot] = np.nan
                counts += 1
            tracks[row], known[slot, 1] = known[slot, 0], frames[row]
            for joint in range(joints.shape[1]):
                for axis in range(0 if np.isnan(joints[row, joint, 0]) else 3):
                    bodies[slot, joint, axis] = joints[row, joint, axis]
        start = end
    return True


@kernel()
def _forget(frame: int, bodies: np.ndarray, known: np.ndarray, counts: np.ndarray) -> None:
    """Those who are long gone, and as many others as leaves room for a frame of newcomers."""
    while counts[0]:
        oldest = known[: counts[0], 1].argmin()
        if frame - known[oldest, 1] <= FORGOTTEN_AFTER and counts[0] <= MAX_PEOPLE:
            return
        counts[0] -= 1
        last = counts[0]
        known[oldest, 0], known[oldest, 1] = known[last, 0], known[last, 1]
        for joint in range(bodies.shape[1]):
            for axis in range(3):
                bodies[oldest, joint, axis] = bodies[last, joint, axis]


@kernel()
def _nearest_first(
    frame: int, seen: np.ndarray, bodies: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """For each body that is `seen`, its place among the known ones, or -1."""
    slots = np.full(len(seen), -1)
    if len(seen) == len(known) == 1 and frame - known[0, 1] <= _BLINK:
        return slots + 1  # one person may move as fast as they like
    gaps = np.full((len(seen), len(known)), _APART)
    for row in range(len(seen)):
        for slot in range(len(known)):
            gap, away = _gap(seen[row], bodies[slot]), frame - known[slot, 1] - 1
            if gap < _REACH + _DRIFT * away:
                gaps[row, slot] = gap + _DRIFT * min(away, 3)
    for _ in range(min(len(seen), len(known))):
        row, slot = divmod(int(gaps.argmin()), len(known))
        if gaps[row, slot] < _APART:
            slots[row] = slot
            gaps[row, :], gaps[:, slot] = _APART, _APART
    return slots
