"""Telling those who act from those who only stand by or walk past."""

from typing import NamedTuple

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.skeleton.best.people import liveliness
from harray.skeleton.clips.clip import Clip
from harray.skeleton.paper.posture import centre_and_size

_JITTER = 0.3  # the share of a track's variance that lasts to the next frame, if it stands still
_FAR, _STEADY, _FURTHER = 2.0, 0.3, 2.5


class Manner(NamedTuple):
    """Of each track, in its own body sizes."""

    rows: np.ndarray
    lasting: np.ndarray  # the share of its variance that is movement and not jitter
    gesturing: np.ndarray  # how far its joints move about its centre
    travel: np.ndarray  # from its first place to its last
    at_ends: np.ndarray  # the lesser of that in its first quarter and in its last

    @property
    def walks(self) -> np.ndarray:
        return (self.travel > _FAR) & (4 * self.at_ends > _STEADY * self.travel)

    @property
    def stands(self) -> np.ndarray:
        return (self.lasting < _JITTER) & (self.lasting[self.rows > 1].max(initial=0) > 2 * _JITTER)

    def passers_by(self, actors_walk: bool = False) -> np.ndarray:
        """Those who keep walking while another person acts on the spot."""
        stays = ~self.walks & ~self.stands & (2 * self.rows > self.rows.max())
        if not stays.any():
            return stays
        passing = self.walks & (self.travel > _FURTHER * self.travel[stays].min())
        if actors_walk:
            passing &= self.gesturing < 2 * self.gesturing[stays].max()
        return passing


def manner(clip: Clip) -> Manner:
    return Manner(*_manner(clip.tracks, clip.joints))


def without(clip: Clip, unwanted: np.ndarray) -> Clip:
    """Less the tracks of a mask, unless nobody would be left."""
    kept = ~unwanted[clip.tracks]
    return clip.rows(kept) if kept.any() and not kept.all() else clip


def main_actor(clip: Clip) -> Clip:
    """The liveliest track, and the others that can be the same person under another id."""
    lively, taken = liveliness(clip.tracks, clip.joints), np.zeros(clip.frames[-1] + 1, bool)
    order = np.argsort(clip.tracks, kind="stable")
    frames = np.split(clip.frames[order], np.bincount(clip.tracks).cumsum()[:-1])
    unwanted = lively < 0
    for track in np.argsort(-lively, kind="stable"):
        unwanted[track] |= 4 * taken[frames[track]].sum() > len(frames[track])
        taken[frames[track]] |= ~unwanted[track]
    return without(clip, unwanted)


@kernel(fastmath=FAST_MATH)
def _manner(tracks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    count, points = tracks.max() + 1, joints.shape[1]
    centres, rows, size = np.empty((len(tracks), 3)), np.zeros(count), np.zeros(count)
    mean, middle = np.zeros((count, points, 3)), np.zeros((count, 3))
    for row, track in enumerate(tracks):
        rows[track] += 1
        size[track] += centre_and_size(joints[row], centres[row])
        for axis in range(3):
            middle[track, axis] += (centres[row, axis] - middle[track, axis]) / rows[track]
            for joint in range(points):
                change = joints[row, joint, axis] - mean[track, joint, axis]
                mean[track, joint, axis] += change / rows[track]
    sums, latest = np.zeros((count, 3)), np.full(count, -1)
    passed, marks = np.zeros(count), np.zeros((count, 4, 3))
    for row, track in enumerate(tracks):
        before, latest[track] = latest[track], row
        for axis in range(3):
            for mark, share in enumerate((0.0, 0.25, 0.75, 1.0)):
                if passed[track] <= share * (rows[track] - 1):
                    marks[track, mark, axis] = centres[row, axis]
            for joint in range(points if before >= 0 else 0):
                now = joints[row, joint, axis] - mean[track, joint, axis]
                then = joints[before, joint, axis] - mean[track, joint, axis]
                sums[track, 0] += (now * now + then * then) / 2
                sums[track, 1] += now * then
                now -= centres[row, axis] - middle[track, axis]
                then -= centres[before, axis] - middle[track, axis]
                sums[track, 2] += now * then
        passed[track] += 1
    found = np.zeros((5, count))
    for track in range(count):
        if rows[track]:
            unit, places = size[track] / rows[track], marks[track]
            found[0, track], found[1, track] = (
                rows[track],
                sums[track, 1] / (sums[track, 0] + 1e-30),
            )
            found[2, track] = np.sqrt(max(sums[track, 2], 0) / rows[track] / points) / unit
            found[3, track] = _distance(places[0], places[3]) / unit
            ends = _distance(places[0], places[1]), _distance(places[2], places[3])
            found[4, track] = min(ends) / unit
    return found


@kernel(inline="always")
def _distance(a: np.ndarray, b: np.ndarray) -> float:
    return np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
