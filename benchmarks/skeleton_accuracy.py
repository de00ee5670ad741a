"""`best` with its defaults beside aeon's Rocket classifiers, on real sets, with training times."""

import os
import time
import warnings

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketHydraClassifier

from benchmarks.measuring import CORES
from benchmarks.trimmed_sets import all_sets
from harray.skeleton import KeyPoseClassifier
from harray.skeleton.best.people import actors
from harray.skeleton.best.view import mirrored, spine_direction, upright
from harray.skeleton.formats.arrays import as_poses
from harray.skeleton.layouts.body import Body
from harray.skeleton.layouts.choice import chosen_layout
from harray.skeleton.preparation.conventions import Conventions

FRAMES, SEEDS = 64, range(int(os.environ.get("HARRAY_BENCH_SEEDS", 3)))


def series(data, trains):
    """(2, clips, channels, 64 frames): each clip and its mirror image, prepared and turned as for
    `best`. Turning each frame by itself costs the peers two points or more."""
    given = as_poses(data.clips, chosen_layout(data.layout))
    clips, body = [p.rows for p in given], Body(given[0].layout, given[0].rows.joints.shape[1])
    sample = [clips[index] for index in np.flatnonzero(trains)]
    clips, layout = Conventions.fit(body, sample, data.labels[trains])(clips), body.layout
    cast = actors(clips, FRAMES)
    people = 2 if cast.together.mean() > 0.5 else 1
    vertical = spine_direction(cast.joints[:, 0], layout).mean(axis=0)
    joints = upright(cast.joints[:, :people], layout, vertical)
    both = np.stack([joints, mirrored(joints, layout)])[..., : 2 if clips[0].is_flat else 3]
    return both.transpose(0, 1, 2, 4, 5, 3).reshape(2, len(clips), -1, FRAMES)


def scored(fit, clips, labels, folds):
    accuracies, seconds = [], []
    for seed in SEEDS:
        right = []
        for tests in folds:
            began = time.perf_counter()
            model = fit(seed, np.flatnonzero(~tests))
            seconds.append(time.perf_counter() - began)
            right.append(model.predict(clips(np.flatnonzero(tests))) == labels[tests])
        accuracies.append(100 * np.concatenate(right).mean())
    spread = np.std(accuracies, ddof=1) if len(SEEDS) > 1 else None
    return {"accuracy": np.mean(accuracies), "spread": spread, "seconds": min(seconds)}


def best(data, folds):
    def clips(rows):
        return [data.clips[row] for row in rows]

    def fit(seed, rows):
        model = KeyPoseClassifier(layout=data.layout, random_state=seed)
        return model.fit(clips(rows), data.labels[rows])

    return scored(fit, clips, data.labels, folds)


def peer(kind, both, data, folds):
    def fit(seed, rows):
        model = kind(n_jobs=CORES, random_state=seed)
        return model.fit(np.concatenate(both[:, rows]), np.tile(data.labels[rows], len(both)))

    return scored(fit, lambda rows: both[0, rows], data.labels, folds)


def run():
    warnings.simplefilter("ignore", UserWarning)
    for data in all_sets():
        for name, folds in data.tests.items():
            yield {"set": name, "method": "best", **best(data, folds)}
            both = series(data, ~folds[0])
            for kind in (MiniRocketClassifier, MultiRocketHydraClassifier):
                for views, said in ((both[:1], ""), (both, ", with mirror images")):
                    found = peer(kind, views, data, folds)
                    yield {"set": name, "method": kind.__name__ + said, **found}
