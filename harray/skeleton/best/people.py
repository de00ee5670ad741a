"""The people in a clip, for `best`: ghosts dropped, on one clock, and turned to face one way.

Nothing here uses a label, and a body is never dropped for lying down.
"""

from typing import NamedTuple

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.clips.clip import Clip
from harray.skeleton.paper.posture import centre_and_size, is_noisy

STEPS = 32
_FLICKER = 0.05  # of the longest track's frames
_FROZEN = 0.02  # of the liveliest track's range of motion
_SHRUNKEN = 0.75  # of the largest track's size: furniture is tracked as a small, squat body


class Actors(NamedTuple):
    joints: np.ndarray  # (clips, 2, STEPS, joints, 3): the main actor first
    together: np.ndarray  # (clips, STEPS): how much of each step the second person is there

    def rows(self, chosen: np.ndarray | slice) -> Actors:
        return Actors(self.joints[chosen], self.together[chosen])


def actors(clips: list[Clip], steps: int = STEPS) -> Actors:
    joints = np.zeros((len(clips), 2, steps, *clips[0].joints.shape[1:]), np.float32)
    together = np.zeros((len(clips), steps), np.float32)
    for index, clip in enumerate(clips):
        chosen = _cast(clip.frames, clip.tracks, liveliness(clip.tracks, clip.joints))
        _resample(clip.joints, chosen, joints[index], together[index])
    return Actors(joints, together)


@kernel(fastmath=FAST_MATH)
def liveliness(tracks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """For each track, how far it ranges over how many frames; -1 for a ghost."""
    count = tracks.max() + 1
    if count == 1:
        return np.ones(1)
    flat = joints.reshape(len(joints), -1)
    rows, size, squat = np.zeros(count), np.zeros(count), np.zeros(count)
    mean, centre = np.zeros((count, flat.shape[1])), np.empty(3)
    for row, track in enumerate(tracks):
        rows[track] += 1
        size[track] += centre_and_size(joints[row], centre)
        squat[track] += is_noisy(joints[row])
        for column in range(flat.shape[1]):
            mean[track, column] += (flat[row, column] - mean[track, column]) / rows[track]
    # Products of neighbouring frames keep a movement and cancel jitter, which ghosts are full of.
    reach, latest = np.zeros(count), np.full(count, -1)
    for row, track in enumerate(tracks):
        for column in range(flat.shape[1] if latest[track] >= 0 else 0):
            middle = mean[track, column]
            reach[track] += (flat[row, column] - middle) * (flat[latest[track], column] - middle)
        latest[track] = row
    longest, widest, largest = rows.max(), 0.0, 0.0
    for track in range(count):
        size[track] /= max(rows[track], 1)
        reach[track] = np.sqrt(max(reach[track], 0) / max(rows[track], 1))
        if rows[track] > _FLICKER * longest:
            widest = max(widest, reach[track])
    for track in range(count):
        if rows[track] <= _FLICKER * longest or reach[track] < _FROZEN * widest:
            size[track] = -1
        largest = max(largest, size[track])
    found = np.full(count, -1.0)
    for track in range(count):
        furniture = size[track] < _SHRUNKEN * largest and 2 * squat[track] > rows[track]
        if size[track] >= 0 and not furniture:
            found[track] = reach[track] * size[track] * rows[track]
    return found


@kernel()
def _cast(frames: np.ndarray, tracks: np.ndarray, liveliness: np.ndarray) -> np.ndarray:
    """(frames with a person, 2): the rows of the two liveliest people in each, or -1."""
    chosen, count = np.full((len(frames), 2), -1), 0
    for row in range(len(frames)):
        own = liveliness[tracks[row]]
        if own < 0:
            continue
        if not count or frames[chosen[count - 1, 0]] != frames[row]:
            chosen[count, 0] = row
            count += 1
        elif own > liveliness[tracks[chosen[count - 1, 0]]]:
            chosen[count - 1, 1], chosen[count - 1, 0] = chosen[count - 1, 0], row
        elif chosen[count - 1, 1] < 0 or own > liveliness[tracks[chosen[count - 1, 1]]]:
            chosen[count - 1, 1] = row
    return chosen[:count]


@kernel(fastmath=FAST_MATH)
def _resample(
    joints: np.ndarray, chosen: np.ndarray, resampled: np.ndarray, together: np.ndarray
) -> None:
    """Each step is a weighted mean of the frames near it, so long clips are smoothed, not thinned.

    Where the second person is away, they stay where they were last seen, or first will be.
    """
    frames, steps = len(chosen), len(together)
    flat, target = joints.reshape(len(joints), -1), resampled.reshape(2, steps, -1)
    rows, held = chosen.copy(), -1
    for frame in range(frames - 1, -1, -1):
        held = chosen[frame, 1] if chosen[frame, 1] >= 0 else held
    for frame in range(frames):
        rows[frame, 1] = held = chosen[frame, 1] if chosen[frame, 1] >= 0 else held
    stride = (frames - 1) / (steps - 1)
    radius = max(stride, 1.0)
    for step in range(steps):
        at, total = step * stride, 0.0
        near = range(max(0, int(at - radius)), min(frames, int(at + radius) + 2))
        for frame in near:
            total += max(0.0, 1 - abs(frame - at) / radius)
        for frame in near:
            weight = np.float32(max(0.0, 1 - abs(frame - at) / radius) / total)
            together[step] += weight * (chosen[frame, 1] >= 0)
            for person in range(2 if held >= 0 else 1):
                source, sink = flat[rows[frame, person]], target[person, step]
                for column in range(len(source)):
                    sink[column] += weight * source[column]
