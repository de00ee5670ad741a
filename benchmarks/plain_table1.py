"""Table 1 as a careful user would write it: NumPy, scikit-learn and LIBLINEAR on every core, with
features computed once and a codebook shared across L. It prints accuracies and timings as JSON."""

import gc
import json
import sys
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from liblinear import liblinearutil
from scipy import sparse
from sklearn.cluster import KMeans

SUBJECTS = [1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38]


def read(path):
    """(frames, bodies, 25, 3), in file order."""
    lines, at, frames = path.read_text().splitlines(), 1, []
    for _ in range(int(lines[0])):
        starts = range(at + 3, at + 3 + 27 * int(lines[at]), 27)
        frames.append(
            [[[float(w) for w in line.split()[:3]] for line in lines[s : s + 25]] for s in starts]
        )
        at += 1 + 27 * len(starts)
    joints = np.full((len(frames), max(2, *map(len, frames)), 25, 3), np.nan, np.float32)
    for frame, bodies in enumerate(frames):
        joints[frame, : len(bodies)] = np.reshape(bodies, (-1, 25, 3))
    return joints


def postures(joints, people):
    good = joints[..., 0].std(axis=2) <= 0.8 * joints[..., 1].std(axis=2)
    good = good if good.any() else ~np.isnan(joints[:, :, 0, 0])
    order = np.argsort(~good, axis=1, kind="stable")[:, :2, None, None]
    joints = np.take_along_axis(np.where(good[..., None, None], joints, np.nan), order, 1)[
        good.any(1)
    ]
    joints[:, people:] = np.nan
    motion = np.nansum(np.linalg.norm(np.diff(joints, axis=0), axis=3), axis=(0, 2))
    swap = (motion[1] > motion[0]) & ~np.isnan(joints[:, 1, 0, 0])
    joints[swap] = joints[swap, ::-1]
    main = joints[:, 0]
    x, y = main[:, 4] - main[:, 8], main[:, 1] - main[:, 0]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    y -= (x * y).sum(axis=1, keepdims=True) * x
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    centre = main.mean(axis=1, keepdims=True)
    size = np.linalg.norm(main - centre, axis=2).mean(axis=1)[:, None, None]
    turned = (joints.reshape(-1, 50, 3) - centre) / size @ np.stack([x, y, np.cross(x, y)], axis=2)
    return np.nan_to_num(turned).reshape(-1, 150)


def features(path):
    """As a test clip, and as a training clip if that differs."""
    joints = read(path)
    tested = postures(joints, 2)
    single = int(path.stem[-3:]) < 50 and tested[:, 75:].any()
    return tested, postures(joints, 1) if single else tested


def key_poses(frames, k):
    return KMeans(k, n_init=1, random_state=0).fit(frames).cluster_centers_


def accuracy(words, lengths, vocabulary, levels, labels, trains):
    began = time.perf_counter()
    clip, length = np.repeat(np.arange(len(lengths)), lengths), np.repeat(lengths, lengths)
    frame = np.arange(len(words)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    blocks = [
        sparse.csr_matrix(
            (1 / length, (clip, frame * 2**level // length * vocabulary + words)),
            shape=(len(lengths), 2**level * vocabulary),
        )
        for level in range(levels)
    ]
    # As harray does: two numbers stand for a segment and its halves, with the same products.
    for level in range(levels - 1, 0, -2):
        first = np.arange(2**level * vocabulary) // vocabulary % 2 == 0
        a, b = blocks[level][:, first], blocks[level][:, ~first]
        blocks[level - 1 : level + 1] = 2**0.5 * (a + b / 2), 1.5**0.5 * b
    rows = sparse.hstack(blocks, format="csr")
    model = liblinearutil.train(labels[trains], rows[trains], "-q")
    weights = np.ctypeslib.as_array(model.w, (rows.shape[1], len(model.get_labels())))
    found = np.array(model.get_labels())[(rows[~trains] @ weights).argmax(axis=1)]
    return float((found == labels[~trains]).mean()), time.perf_counter() - began


def main(folder):
    gc.set_threshold(100_000)
    began, files = time.perf_counter(), sorted(Path(folder).glob("*.skeleton"))
    clips = Parallel(-1)(delayed(features)(file) for file in files)
    reading = time.perf_counter() - began
    camera, subject, labels = (
        np.array([int(f.stem[at : at + 3]) for f in files]) for at in (5, 9, 17)
    )
    codebooks = {}
    for protocol, trains in (("xsub", np.isin(subject, SUBJECTS)), ("xview", camera != 1)):
        chosen = [clip[int(side)] for clip, side in zip(clips, trains, strict=True)]
        lengths, frames = np.array([len(clip) for clip in chosen]), np.concatenate(chosen)
        for k in (4, 8, 16, 32, 64):
            began = time.perf_counter()
            members = (np.flatnonzero(trains & (labels == label)) for label in np.unique(labels))
            jobs = (
                delayed(key_poses)(np.concatenate([chosen[i] for i in rows]), k) for rows in members
            )
            centres = np.concatenate(Parallel(-1)(jobs))
            search = KMeans(len(centres), init=centres, n_init=1, max_iter=1).fit(centres)
            search.cluster_centers_ = centres  # `predict` is scikit-learn's fastest search
            found = search.predict(frames), lengths, len(centres)
            codebooks[protocol, k] = found, trains, time.perf_counter() - began
    cells = [(key, levels) for key in codebooks for levels in (2, 3, 4)]
    jobs = (
        delayed(accuracy)(*codebooks[key][0], levels, labels, codebooks[key][1])
        for key, levels in cells
    )
    rows = [
        {"protocol": key[0], "k": key[1], "levels": levels, "accuracy": share}
        | {"codebook_seconds": codebooks[key][2], "svm_seconds": seconds}
        for (key, levels), (share, seconds) in zip(cells, Parallel(-1)(jobs), strict=True)
    ]
    print(json.dumps({"reading_seconds": reading, "results": rows}))


if __name__ == "__main__":
    main(sys.argv[1])
