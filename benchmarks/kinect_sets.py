"""Public Kinect data sets, for accuracy checks. docs/accuracy.md credits their authors."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harray.skeleton import Layout, read_ntu
from harray.skeleton.datasets.ntu_names import ClipName, read_exclusions
from harray.skeleton.datasets.ntu_protocols import PROTOCOLS

SBU_LAYOUT = Layout(
    left_shoulder=3,
    right_shoulder=6,
    spine_base=2,
    spine=1,
    parts={
        "trunk": (2, 1, 0),
        "left arm": (1, 3, 4, 5),
        "right arm": (1, 6, 7, 8),
        "left leg": (2, 9, 10, 11),
        "right leg": (2, 12, 13, 14),
    },
    pairs=[(joint, joint + 3) for joint in (3, 4, 5, 9, 10, 11)],
)
SBU_FOLDS = [  # the authors' own
    "s01s02 s03s04 s05s02 s06s04",
    "s02s03 s02s07 s03s05 s05s03",
    "s01s03 s01s07 s07s01 s07s03",
    "s02s01 s02s06 s03s02 s03s06",
    "s04s02 s04s03 s04s06 s06s02 s06s03",
]


@dataclass
class KinectSet:
    clips: list
    labels: np.ndarray
    subjects: np.ndarray
    views: np.ndarray
    layout: object
    tests: dict  # a protocol's name -> its folds, each a mask of the test clips


def ntu(folder, exclusions=None):
    excluded = read_exclusions(exclusions) if exclusions else set()
    files = sorted(Path(folder).rglob("*.skeleton"), key=lambda file: file.name)
    files = [file for file in files if file.stem not in excluded]
    names = [ClipName.parse(file.stem) for file in files]
    return KinectSet(
        [read_ntu(file).joints for file in files],
        np.array([name.action for name in names]),
        np.array([name.subject for name in names]),
        np.array([name.camera for name in names]),
        "kinect2",
        {
            f"NTU sample, {protocol}": [np.array([PROTOCOLS[protocol].tests(n) for n in names])]
            for protocol in ("xsub", "xview")
        },
    )


def ucla(folder):
    files = sorted(Path(folder).glob("*.json"))
    action, subject, _, view = np.array([[int(w[1:]) for w in f.stem.split("_")] for f in files]).T
    clips = [np.array(json.loads(file.read_text())["skeletons"], np.float32) for file in files]
    return KinectSet(clips, action, subject, view, "kinect1", {"Northwestern-UCLA": [view == 3]})


def sbu(folder):
    files = sorted(Path(folder).glob("s*/*/*/skeleton_pos.txt"))
    pairs = np.array([file.parts[-4] for file in files])
    clips = [
        np.loadtxt(f, delimiter=",", dtype=np.float32)[:, 1:].reshape(-1, 2, 15, 3) for f in files
    ]
    return KinectSet(
        clips,
        np.array([int(file.parts[-3]) for file in files]),
        pairs,
        np.zeros(len(files), int),
        SBU_LAYOUT,
        {"SBU, five folds": [np.isin(pairs, fold.split()) for fold in SBU_FOLDS]},
    )
