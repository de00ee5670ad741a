"""Public sets of trimmed clips, for accuracy checks. docs/accuracy.md credits their authors."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.measuring import external
from harray.skeleton import Layout, read_ntu
from harray.skeleton.datasets.ntu_names import ClipName, read_exclusions
from harray.skeleton.datasets.ntu_protocols import PROTOCOLS

PENN_AS_COCO = [0, *range(5, 17)]  # its head stands for the nose, and it has no eyes or ears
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
class TrimmedSet:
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
    return TrimmedSet(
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
    return TrimmedSet(clips, action, subject, view, "kinect1", {"Northwestern-UCLA": [view == 3]})


def sbu(folder):
    files = sorted(Path(folder).glob("s*/*/*/skeleton_pos.txt"))
    pairs = np.array([file.parts[-4] for file in files])
    clips = [
        np.loadtxt(f, delimiter=",", dtype=np.float32)[:, 1:].reshape(-1, 2, 15, 3) for f in files
    ]
    return TrimmedSet(
        clips,
        np.array([int(file.parts[-3]) for file in files]),
        pairs,
        np.zeros(len(files), int),
        SBU_LAYOUT,
        {"SBU, five folds": [np.isin(pairs, fold.split()) for fold in SBU_FOLDS]},
    )


def penn(folder):
    """In COCO's layout, with a confidence of zero or one. `views` holds each video's size."""
    records = [loadmat(file, squeeze_me=True) for file in sorted(Path(folder).glob("*.mat"))]
    clips = []
    for record in records:
        clips.append(clip := np.zeros((len(record["x"]), 17, 3), np.float32))
        clip[:, PENN_AS_COCO] = np.stack([record[key] for key in ("x", "y", "visibility")], axis=2)
    return TrimmedSet(
        clips,
        np.array([record["action"] for record in records]),
        np.arange(len(records)),
        np.array([record["dimensions"][1::-1] for record in records]),
        "coco17",
        {"Penn Action": [np.array([record["train"] != 1 for record in records])]},
    )


def ntu_sample():
    missing = external("HARRAY_NTU_MISSING", "the official list of clips with missing skeletons")
    return ntu(external("HARRAY_NTU", "the NTU sample's folder"), missing)


def penn_action():
    return penn(external("HARRAY_PENN", "Penn Action's folder of .mat files"))


def all_sets():
    yield ntu_sample()
    yield ucla(external("HARRAY_UCLA", "Northwestern-UCLA's folder of JSON files"))
    yield sbu(external("HARRAY_SBU", "SBU Kinect Interaction's folder"))
    yield penn_action()
