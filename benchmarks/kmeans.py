"""k-means on one class's postures at NTU60's size, on one core, beside scikit-learn and FAISS.

All work in float32, and start from a sample of the same size. FAISS has no tolerance, so it gets
as many steps as scikit-learn took.
"""

from functools import partial

import faiss
import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin_min
from threadpoolctl import threadpool_limits

from benchmarks.measuring import fastest
from harray.skeleton.datasets.synthetic import clip_names, synthetic_joints
from harray.skeleton.formats.arrays import one_recording
from harray.skeleton.layouts.known import KINECT2
from harray.skeleton.learning.kmeans import Points
from harray.skeleton.paper.posture import postures

TRAINING_CLIPS = 670  # of one class, cross-subject


def start(points, k):
    sample = np.random.default_rng(0).permutation(len(points))[: max(4096, 128 * k)]
    return kmeans_plusplus(points[sample], k, random_state=0)[0]


def by_scikit_learn(points, k, algorithm):
    return KMeans(k, init=start(points, k), n_init=1, algorithm=algorithm).fit(points)


def by_faiss(points, k, steps):
    found = faiss.Kmeans(points.shape[1], k, niter=steps, max_points_per_centroid=len(points))
    found.train(points, init_centroids=start(points, k))
    return found.centroids


def compared(points, k):
    steps = by_scikit_learn(points, k, "lloyd").n_iter_
    fits = {
        "harray": lambda: Points(points).centres(k, np.random.default_rng(0)),
        "scikit-learn": lambda: by_scikit_learn(points, k, "lloyd").cluster_centers_,
        "scikit-learn, Elkan": lambda: by_scikit_learn(points, k, "elkan").cluster_centers_,
        "FAISS": partial(by_faiss, points, k, steps),
    }
    errors = {
        name: float(np.mean(pairwise_distances_argmin_min(points, fit())[1] ** 2))
        for name, fit in fits.items()
    }
    times = fastest(3, **fits)
    ratio = min(seconds for name, seconds in times.items() if name != "harray") / times["harray"]
    return {"k": k, "seconds": times, "ratio": ratio, "mean squared distance": errors}


def run():
    names = [name for name in clip_names(60 * TRAINING_CLIPS) if name.action == 1]
    clips = (one_recording(synthetic_joints(name, 0), KINECT2).rows for name in names)
    points = np.concatenate([postures(clip, KINECT2, 1) for clip in clips])
    with threadpool_limits(1):
        for k in (4, 16, 64):
            yield {"synthetic frames": len(points), **compared(points, k)}
