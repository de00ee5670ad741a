"""Small synthetic clips and files."""

import numpy as np

from harray.skeleton.datasets.ntu_names import ClipName
from harray.skeleton.datasets.synthetic import synthetic_joints
from harray.skeleton.formats.arrays import one_recording
from harray.skeleton.layouts.known import KINECT2


def from_array(joints):
    return one_recording(joints, KINECT2).rows


def standing(frames, shift=0.0, action=1, subject=1):
    """(frames, 25, 3): one moving person."""
    joints = synthetic_joints(ClipName(1, 2, subject, 1, action), 0)[:, 0]
    return joints[np.linspace(0, len(joints) - 1, frames).astype(int)] + np.float32([shift, 0, 0])


def labelled(actions, takes):
    names = [ClipName(1, 1 + take % 3, 1 + take, 1, action) for action in actions for take in takes]
    return [synthetic_joints(name, 0) for name in names], np.array([name.action for name in names])


def skeleton_text(frames, line_end="\n", number=repr):
    """From a list of frames, each a list of (body id, joints)."""
    lines = [str(len(frames))]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body_id, joints in bodies:
            lines += [f"{body_id} 0 1 1 1 1 0 0.1 -0.2 2", "25"]
            lines += [" ".join(map(number, xyz)) + " 1 2 3 4 0 0 0 0 2" for xyz in joints.tolist()]
    return (line_end.join(lines) + line_end).encode()


def one_person_text(joints):
    return skeleton_text([[(1, body)] for body in joints])
