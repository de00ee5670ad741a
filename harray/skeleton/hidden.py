"""Places for joints that are hidden in some frames."""

from __future__ import annotations

import numpy as np

from harray.runtime.compiled.kernels import kernel
from harray.skeleton.clip import Clip, with_bodies


def usable(clip: Clip) -> Clip:
    """A Kinect's rows that hold a body, mended in place. It guesses at hidden joints itself, and
    seldom loses one. That one stays where it was last seen, or first will be."""
    clip = with_bodies(clip)
    _hold(clip.tracks, clip.joints)
    return clip


def filled(clip: Clip, look_ahead: bool = True) -> Clip:
    """A hidden joint moves with its body, and on towards where it will next be seen. One that is
    never seen stays NaN. Without `look_ahead`, only earlier frames count."""
    if not has_nan(clip.joints):
        return clip
    joints = clip.joints.copy()
    _fill(clip.tracks, joints, look_ahead)
    return clip._replace(joints=joints)


@kernel()
def has_nan(joints: np.ndarray) -> bool:
    found = False
    for row in range(len(joints)):
        for joint in range(joints.shape[1]):
            found |= np.isnan(joints[row, joint, 0])
    return found


@kernel()
def _hold(tracks: np.ndarray, joints: np.ndarray) -> None:
    for step in (1, -1) if has_nan(joints) else (0, 0):
        latest = np.full(tracks.max() + 1, -1)
        for place in range(len(tracks) if step else 0):
            row = place if step == 1 else len(tracks) - 1 - place
            before, latest[tracks[row]] = latest[tracks[row]], row
            for joint in range(joints.shape[1] if before >= 0 else 0):
                for axis in range(3 if np.isnan(joints[row, joint, 0]) else 0):
                    joints[row, joint, axis] = joints[before, joint, axis]


@kernel()
def _drift(tracks: np.ndarray, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how far its body has gone by the joints that stay in sight, and its track's
    row before."""
    gone, earlier = np.zeros((len(tracks), 3)), np.full(len(tracks), -1)
    latest = np.full(tracks.max() + 1, -1)
    for row, track in enumerate(tracks):
        before = earlier[row] = latest[track]
        latest[track], shared = row, 0
        for joint in range(joints.shape[1] if before >= 0 else 0):
            if not np.isnan(joints[row, joint, 0] + joints[before, joint, 0]):
                shared += 1
                for axis in range(3):
                    gone[row, axis] += joints[row, joint, axis] - joints[before, joint, axis]
        for axis in range(3 if before >= 0 else 0):
            gone[row, axis] = gone[before, axis] + gone[row, axis] / max(shared, 1)
    return gone, earlier


@kernel()
def _fill(tracks: np.ndarray, joints: np.ndarray, look_ahead: bool) -> None:
    gone, earlier = _drift(tracks, joints)
    sighting = np.full((tracks.max() + 1, joints.shape[1]), -1)
    for row, track in enumerate(tracks):
        for joint in range(joints.shape[1]):
            last = sighting[track, joint]
            if np.isnan(joints[row, joint, 0]):
                for axis in range(3 if last >= 0 else 0):
                    moved = gone[row, axis] - gone[last, axis]
                    joints[row, joint, axis] = joints[last, joint, axis] + moved
                continue
            sighting[track, joint], between = row, earlier[row]
            while look_ahead and between != last:
                share = (between - last) / (row - last) if last >= 0 else 1.0
                for axis in range(3):
                    place = joints[row, joint, axis] + gone[between, axis] - gone[row, axis]
                    known = joints[between, joint, axis] if last >= 0 else 0.0
                    joints[between, joint, axis] = known + share * (place - known)
                between = earlier[between]
