"""Each reader through `read_poses` and `ingest`, beside the plain way, on synthetic poses.

The plain way gives an array of the file's numbers, and for `ingest` saves those with NumPy. It
checks nothing and tracks nobody. "Bytes alone" opens and reads the same files.
"""

import contextlib
import io
import itertools
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import pose_files
from benchmarks.measuring import fastest, scratch
from benchmarks.spoiling import KINECT2_AS_COCO, in_pixels
from harray import skeleton
from harray.skeleton.datasets.ntu_names import ClipName
from harray.skeleton.datasets.synthetic import synthetic_joints


def in_order(folder):
    files = (os.path.join(home, name) for home, _, names in os.walk(folder) for name in names)
    return sorted(files, key=lambda file: (len(file), file))


def json_in(file):
    with open(file) as opened:
        return json.load(opened)


def plain_openpose(folder):
    people = (json_in(file)["people"] for file in in_order(folder))
    return np.float32([[person["pose_keypoints_2d"] for person in own] for own in people])


def plain_mmpose(file):
    people = [person for frame in json_in(file) for person in frame["instances"]]
    return np.dstack(
        [np.float32([p[key] for p in people]) for key in ("keypoints", "keypoint_scores")]
    )


def plain_ultralytics(folder):
    return np.float32([np.loadtxt(file, ndmin=2)[:, 5:] for file in in_order(folder)])


def plain_npz(file):
    with np.load(file) as arrays:
        return np.dstack([arrays["keypoints"][:, 0], arrays["scores"][:, 0]])


def pyskl(path, clip):
    return pose_files.pyskl(path.with_suffix(".pkl"), [path.name], [clip], [0], {})


def plain_pyskl(file):
    (clip,) = pickle.loads(file.read_bytes())["annotations"]
    return np.dstack([clip["keypoint"][0], clip["keypoint_score"][0]])


PLAIN = {
    pose_files.csv: lambda file: pd.read_csv(file, index_col=0).to_numpy(np.float32),
    pose_files.deeplabcut: lambda f: pd.read_csv(f, header=[0, 1, 2], index_col=0).to_numpy(
        np.float32
    ),
    pose_files.mmpose: plain_mmpose,
    pose_files.openpose: plain_openpose,
    pose_files.ultralytics: plain_ultralytics,
    pose_files.mediapipe: lambda folder: np.float32([np.load(file) for file in in_order(folder)]),
    pose_files.npy: np.load,
    pose_files.npz: plain_npz,
    pyskl: plain_pyskl,
}


def bytes_alone(path):
    for file in in_order(path) if path.is_dir() else [path]:
        with open(file, "rb", buffering=0) as opened:
            opened.read()


def clip_of(frames):
    joints = synthetic_joints(ClipName(1, 1, 1, 1, 1), 0)[:, :1, KINECT2_AS_COCO]
    return in_pixels(np.resize(joints, (frames, *joints.shape[1:])), np.random.default_rng(0))


def ratios(times):
    ms = 1e3 * times["harray"]
    return {
        "ms": ms,
        **{f"{way} / harray": times[way] / times["harray"] for way in ("plain", "bytes alone")},
    }


def reading(write, plain, frames):
    with scratch() as folder:
        path = write(Path(folder, "take"), clip_of(frames))
        calls = {"harray": skeleton.read_poses, "plain": plain, "bytes alone": bytes_alone}
        times = fastest(
            30 if frames < 1000 else 3, **{n: lambda f=f: f(path) for n, f in calls.items()}
        )
        size = sum(map(os.path.getsize, in_order(path) or [path]))
    speed = {"MB/s": size / 1e6 / times["harray"]}
    return {"format": write.__name__, "read_poses of frames": frames, **ratios(times), **speed}


def ingesting(write, plain, clips):
    with scratch() as name, contextlib.redirect_stderr(io.StringIO()):
        folder, clip, runs = Path(name), clip_of(100), itertools.count()
        paths = [write(folder / "poses" / f"class{n % 4}" / str(n), clip) for n in range(clips)]
        calls = {
            "harray": lambda: skeleton.ingest(folder / "poses", folder / str(next(runs))),
            "plain": lambda: np.savez(folder / str(next(runs)), *map(plain, paths)),
            "bytes alone": lambda: bytes_alone(folder / "poses"),
        }
        return {"format": write.__name__, "ingest of clips": clips, **ratios(fastest(3, **calls))}


def disk():
    """Of one large file that is not in the page cache."""
    with scratch() as folder, open(Path(folder, "file"), "w+b", buffering=0) as file:
        file.write(os.urandom(1 << 20) * 500)
        os.fsync(file.fileno())

        def read():
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            file.seek(0)
            file.read()

        return {"disk MB/s": 500 * 2**20 / 1e6 / fastest(3, read=read)["read"]}


def run():
    yield disk()
    for write, plain in PLAIN.items():
        yield from (reading(write, plain, frames) for frames in (100, 20_000))
        yield from (ingesting(write, plain, clips) for clips in (40, 400))
