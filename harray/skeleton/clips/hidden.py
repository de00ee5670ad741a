"""Places for joints that are hidden in some frames."""

import numpy as np

from harray.runtime.compiled.kernels import kernel
from harray.skeleton.clips.clip import Clip, with_bodies


def usable(clip: Clip) -> Clip:
    """A Kinect's rows that hold a body, mended in place. It guesses at hidden joints itself, and
    seldom loses one. That one stays where it was last seen, or first will be."""
    clip = with_bodies(clip)
    if has_nan(clip.joints):
        _hold(clip.tracks, clip.joints)
    return clip


def filled(clip: Clip, look_ahead: bool = True) -> Clip:
    """A hidden joint moves with its body, and on towards where it will next be seen. One that is
    never seen stays NaN. Without `look_ahead`, only earlier frames count."""
    if not has_nan(clip.joints):
        return clip
    joints = clip.joints.copy()
    (_fill if look_ahead else _carry)(clip.tracks, joints)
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
    for backwards in (False, True):
        latest = np.full(tracks.max() + 1, -1)
        for place in range(len(tracks)):
            row = len(tracks) - 1 - place if backwards else place
            before, latest[tracks[row]] = latest[tracks[row]], row
            for joint in range(joints.shape[1] if before >= 0 else 0):
                for axis in range(3 if np.isnan(joints[row, joint, 0]) else 0):
                    joints[row, joint, axis] = joints[before, joint, axis]


@kernel(_nrt=False)
def _shift(body: np.ndarray, before: np.ndarray, axis: int) -> float:
    """The mean of the joints that both show."""
    total, shared = 0.0, 0
    for joint in range(len(body)):
        moved = body[joint, axis] - before[joint, axis]
        if not np.isnan(moved):
            total, shared = total + moved, shared + 1
    return total / max(shared, 1)


@kernel()
def _carry(tracks: np.ndarray, joints: np.ndarray) -> None:
    """Each row depends on the one before alone, so a stream can go on from its last."""
    latest = np.full(tracks.max() + 1, -1)
    for row, track in enumerate(tracks):
        before, latest[track] = latest[track], row
        for axis in range(3 if before >= 0 else 0):
            moved = _shift(joints[row], joints[before], axis)
            for joint in range(joints.shape[1]):
                if np.isnan(joints[row, joint, axis]):
                    joints[row, joint, axis] = joints[before, joint, axis] + moved


@kernel()
def _drift(tracks: np.ndarray, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how far its body has gone by the joints that stay in sight, and its track's
    row before."""
    gone, earlier = np.zeros((len(tracks), 3)), np.full(len(tracks), -1)
    latest = np.full(tracks.max() + 1, -1)
    for row, track in enumerate(tracks):
        before = earlier[row] = latest[track]
        latest[track] = row
        for axis in range(3 if before >= 0 else 0):
            gone[row, axis] = gone[before, axis] + _shift(joints[row], joints[before], axis)
    return gone, earlier


@kernel()
def _fill(tracks: np.ndarray, joints: np.ndarray) -> None:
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
            while between != last:
                share = (between - last) / (row - last) if last >= 0 else 1.0
                for axis in range(3):
                    place = joints[row, joint, axis] + gone[between, axis] - gone[row, axis]
                    known = joints[between, joint, axis] if last >= 0 else 0.0
                    joints[between, joint, axis] = known + share * (place - known)
                between = earlier[between]
