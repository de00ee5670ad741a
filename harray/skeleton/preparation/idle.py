"""Cutting the frames before and after an action, in which nobody moves."""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.clips.clip import Clip

_WINDOW = 5  # frames that are averaged, against jitter
# Of the furthest that a body gets from its first or last pose: it has stirred, and it acts.
_STIRS, _ACTS = 0.04, 0.2
_ABOVE_JITTER = 1.5
# The frames at one end that are taken for part of the action, as shares of those between the ends.
_USUAL_REST, _USUAL_PAUSE, _KEPT_PAUSE = 1.0, 3.0, 0.6


def without_idle_ends(clip: Clip) -> Clip:
    """A short pause is part of most clips, and stays. So does a clip in which nothing moves."""
    by_track = clip.rows(np.argsort(clip.tracks, kind="stable")) if clip.tracks.any() else clip
    (stirs, acts), (rests, stops) = _activity(*by_track).tolist()
    first, last = int(clip.frames[0]), int(clip.frames[-1])
    if stops < acts:
        return clip
    stirring, acting = rests - stirs + 2 * _WINDOW, stops - acts + 2 * _WINDOW
    first = stirs if stirs - first > _USUAL_REST * stirring else first
    last = rests if last - rests > _USUAL_REST * stirring else last
    if acts - first > _USUAL_PAUSE * acting:
        first = acts - int(_KEPT_PAUSE * acting)
    if last - stops > _USUAL_PAUSE * acting:
        last = stops + int(_KEPT_PAUSE * acting)
    if first == clip.frames[0] and last == clip.frames[-1]:
        return clip
    return clip.rows(slice(*np.searchsorted(clip.frames, [first, last + 1])))


@kernel(fastmath=FAST_MATH)
def _departures(flat: np.ndarray, backwards: bool) -> tuple[np.ndarray, float]:
    """How far each window of frames is from the first one, and how far jitter alone takes it."""
    rows, width = flat.shape
    away, steps = np.zeros(max(rows - _WINDOW, 0)), np.zeros(max(rows - _WINDOW, 0))
    change = np.zeros(width, np.float32)
    for place in range(len(away)):
        step = -1 if backwards else 1
        row = rows - 1 - place if backwards else place
        left, joined, following = flat[row], flat[row + step * _WINDOW], flat[row + step]
        total = jitter = np.float32(0)
        for column in range(width):
            change[column] += joined[column] - left[column]
            total += change[column] ** 2
            jitter += (following[column] - left[column]) ** 2
        away[place], steps[place] = np.sqrt(total) / _WINDOW, np.sqrt(jitter / _WINDOW)
    return away, steps[: 2 * _WINDOW].sum() / max(min(len(steps), 2 * _WINDOW), 1)


@kernel()
def _activity(frames: np.ndarray, tracks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The first frames in which someone stirs and acts, and the last. Rows run track by track."""
    flat, ends = joints.reshape(len(joints), -1), np.empty((2, 2), np.int64)
    ends[0], ends[1] = frames.max(), frames.min()
    for backwards in (False, True):
        found, start, furthest = [], 0, 0.0
        for end in range(1, len(tracks) + 1):
            if end == len(tracks) or tracks[end] != tracks[start]:
                away, jitter = _departures(flat[start:end], backwards)
                found.append((start, end, away, jitter))
                furthest, start = max(furthest, away.max() if len(away) else 0.0), end
        for start, end, away, jitter in found:
            for level, share in enumerate((_STIRS, _ACTS)):
                # Where the clip begins in mid-movement, what seems to be jitter is that movement.
                limit = max(share * furthest, min(_ABOVE_JITTER * jitter, 2 * _ACTS * furthest))
                for place in range(len(away)):
                    if away[place] > limit:
                        if backwards:
                            ends[1, level] = max(ends[1, level], frames[end - 1 - place])
                        else:
                            ends[0, level] = min(ends[0, level], frames[start + place])
                        break
    return ends
