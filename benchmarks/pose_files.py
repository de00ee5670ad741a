"""Clips written as pose estimators write them, for benchmarks and tests.

A clip is (frames, bodies, 17, 3): COCO's joints as x, y and confidence, with NaN for an absent
body. Each writer is given the path without its suffix, and returns what it wrote.
"""

import json
import pickle

import numpy as np

from harray.skeleton.layouts.known import BODY25, COCO17, MEDIAPIPE33


def _in(layout, clip):
    """With zeros for the joints that COCO lacks."""
    padded = np.concatenate([clip, 0 * clip[:, :, :1]], axis=2)
    return padded[:, :, [COCO17.names.index(n) if n in COCO17.names else -1 for n in layout.names]]


def _present(frame):
    return [body for body in frame if np.isfinite(body).any()]


def _file(path, suffix):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(path.name + suffix)


def _cells(values):
    return ["" if np.isnan(value) else f"{value:g}" for value in values.ravel().tolist()]


def _table(path, rows):
    (file := _file(path, ".csv")).write_text("".join(",".join(row) + "\n" for row in rows))
    return file


def npy(path, clip, size=None):
    np.save(file := _file(path, ".npy"), clip[:, 0] if clip.shape[1] == 1 else clip)
    return file


def npz(path, clip, size=None):
    np.savez(file := _file(path, ".npz"), keypoints=clip[..., :2], scores=clip[..., 2])
    return file


def csv(path, clip, size=None):
    header = ["frame", *(f"{name}_{axis}" for name in COCO17.names for axis in ("x", "y", "conf"))]
    rows = ([str(n), *_cells(body)] for n, frame in enumerate(clip) for body in _present(frame))
    return _table(path, [header, *rows])


def deeplabcut(path, clip, size=None):
    columns = [
        ("DLC_resnet50", f"individual{body + 1}", name, axis)
        for body in range(clip.shape[1])
        for name in COCO17.names
        for axis in ("x", "y", "likelihood")
    ]
    header = list(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
    header = header if clip.shape[1] > 1 else [header[0], *header[2:]]
    return _table(path, [*header, *([str(n), *_cells(frame)] for n, frame in enumerate(clip))])


def openpose(path, clip, size=None):
    whole = _in(BODY25, clip)
    whole = np.where(whole[..., 2:] == 0, 0, whole).astype(float).round(3)
    unused = dict.fromkeys(("face_keypoints_2d", "hand_left_keypoints_2d", "pose_keypoints_3d"), ())
    for number, frame in enumerate(whole):
        people = [
            {"person_id": [-1], "pose_keypoints_2d": body.ravel().tolist(), **unused}
            for body in _present(frame)
        ]
        file = _file(path / f"{path.name}_{number:012}", "_keypoints.json")
        file.write_text(json.dumps({"version": 1.3, "people": people}, separators=(",", ":")))
    return path


def mmpose(path, clip, size=None):
    def instance(body):
        return {"keypoints": body[:, :2].tolist(), "keypoint_scores": body[:, 2].tolist()}

    frames = [
        {"frame_id": number, "instances": [*map(instance, _present(frame))]}
        for number, frame in enumerate(clip)
    ]
    (file := _file(path, ".json")).write_text(json.dumps(frames, indent="\t"))
    return file


def ultralytics(path, clip, size=(640, 480)):
    for number, frame in enumerate(clip / [*size, 1], 1):
        lines = [" ".join(["0 0.5 0.5 0.3 0.8", *_cells(body)]) + "\n" for body in _present(frame)]
        if lines:
            _file(path / "labels" / f"{path.name}_{number}", ".txt").write_text("".join(lines))
    return path


def mediapipe(path, clip, size=(640, 480)):
    """As the popular tutorial saves its holistic landmarks, here with no face and no hands."""
    pose = np.insert(_in(MEDIAPIPE33, clip)[:, 0] / [*size, 1], 2, 0, axis=2)
    for number, frame in enumerate(np.nan_to_num(pose)):
        np.save(_file(path / str(number), ".npy"), np.pad(frame.ravel(), (0, 1662 - frame.size)))
    return path


def pyskl(file, names, clips, labels, splits, protocol=pickle.DEFAULT_PROTOCOL):
    """A clip of 25 joints has no confidences."""
    annotations = []
    for name, clip, label in zip(names, clips, labels, strict=True):
        joints = np.nan_to_num(np.asarray(clip)).swapaxes(0, 1).copy()
        annotations.append({"frame_dir": name, "label": label, "total_frames": len(clip)})
        if clip.shape[2] == 25:
            annotations[-1]["keypoint"] = joints
        else:
            annotations[-1] |= {"keypoint": joints[..., :2], "keypoint_score": joints[..., 2]}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps({"split": splits, "annotations": annotations}, protocol))
    return file


WRITERS = (npy, npz, csv, deeplabcut, openpose, mmpose, ultralytics, mediapipe)
