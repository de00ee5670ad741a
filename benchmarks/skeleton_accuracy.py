"""`best` with its defaults beside MiniRocket, on real Kinect sets: means of three seeds."""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from benchmarks import kinect_sets
from benchmarks.measuring import CORES, external
from harray.skeleton import KeyPoseClassifier
from harray.skeleton.best.people import actors
from harray.skeleton.best.streams import spine_direction, upright
from harray.skeleton.clip import from_array
from harray.skeleton.layout import layout_for
from harray.skeleton.paper.posture import postures, widened

FRAMES, SEEDS = 64, (0, 1, 2)


def series(data):
    """MiniRocket's (clips, channels, 64 frames), rotated once a clip and once a frame."""
    clips = [from_array(clip) for clip in data.clips]
    joints = clips[0].joints.shape[1]
    layout, cast = layout_for(data.layout, joints), actors(clips, FRAMES)
    people = 2 if cast.together.mean() > 0.5 else 1
    vertical = spine_direction(cast.joints[:, 0], layout).mean(axis=0)
    by_clip = upright(cast.joints[:, :people], layout, vertical).transpose(0, 1, 3, 4, 2)
    by_frame = []
    for clip in clips:
        frames = widened(postures(clip, layout), 6 * joints)[:, : 3 * joints * people]
        times = np.linspace(0, len(frames) - 1, FRAMES)
        by_frame.append([np.interp(times, np.arange(len(frames)), column) for column in frames.T])
    return {"clip": by_clip.reshape(len(clips), -1, FRAMES).copy(), "frame": np.float32(by_frame)}


def scored(make, clips, labels, folds):
    accuracies, began = [], time.perf_counter()
    for seed in SEEDS:
        shares = []
        for tests in folds:
            train, test = ([clips[i] for i in np.flatnonzero(side)] for side in (~tests, tests))
            if isinstance(clips, np.ndarray):
                train, test = np.array(train), np.array(test)
            shares.append(
                (make(seed).fit(train, labels[~tests]).predict(test) == labels[tests]).mean()
            )
        accuracies.append(100 * np.mean(shares))
    seconds = (time.perf_counter() - began) / len(SEEDS)
    return {
        "accuracy": np.mean(accuracies),
        "spread": np.std(accuracies, ddof=1),
        "seconds": seconds,
    }


def run():
    missing = external("HARRAY_NTU_MISSING", "the official list of clips with missing skeletons")
    for data in (
        kinect_sets.ntu(external("HARRAY_NTU", "the NTU sample's folder"), missing),
        kinect_sets.ucla(external("HARRAY_UCLA", "Northwestern-UCLA's folder of JSON files")),
        kinect_sets.sbu(external("HARRAY_SBU", "SBU Kinect Interaction's folder")),
    ):

        def best(seed, layout=data.layout):
            return KeyPoseClassifier(layout=layout, random_state=seed)

        def rocket(seed):
            return MiniRocketClassifier(n_jobs=CORES, random_state=seed)

        rotations = series(data)
        for name, folds in data.tests.items():
            found = {"set": name, "best": scored(best, data.clips, data.labels, folds)}
            for rotation, clips in rotations.items():
                found[f"MiniRocket, rotated by {rotation}"] = scored(
                    rocket, clips, data.labels, folds
                )
            yield found
