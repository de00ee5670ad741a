"""The nearest of 1,920 key poses, on one core, beside scikit-learn and FAISS."""

import faiss
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from benchmarks.measuring import fastest
from harray.skeleton.datasets.ntu_classes import people_in
from harray.skeleton.datasets.synthetic import clip_names, synthetic_joints
from harray.skeleton.formats.arrays import one_recording
from harray.skeleton.layouts.known import KINECT2
from harray.skeleton.paper.codebook import ClassPostures
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures, widened


def run():
    names = clip_names(2400)
    clips = [
        postures(one_recording(synthetic_joints(n, 0), KINECT2).rows, KINECT2, people_in(n.action))
        for n in names
    ]
    classes = [ClassPostures(clips[index:1200:60], 150, index, index) for index in range(60)]
    centres = np.concatenate([points.key_poses(32, 0) for points in classes])
    clips = clips[1200:]
    frames = np.concatenate([widened(clip, 150) for clip in clips])
    with threadpool_limits(1):  # it keeps the number of threads that it was fitted with
        kmeans = KMeans(len(centres), init=centres, n_init=1, max_iter=1).fit(centres)
    kmeans.cluster_centers_ = centres
    searches = {
        "harray": lambda: PostureBatch(clips).words(KeyPoses(centres)),
        "scikit-learn": lambda: kmeans.predict(frames),
        "FAISS": lambda: faiss.knn(frames, centres, 1)[1][:, 0],
    }
    exact = pairwise_distances_argmin(frames.astype(np.float64), centres.astype(np.float64))
    with threadpool_limits(1):
        wrong = {name: int((search() != exact).sum()) for name, search in searches.items()}
        times = fastest(3, **searches)
    ratio = min(times["scikit-learn"], times["FAISS"]) / times["harray"]
    yield {
        "synthetic frames": len(frames),
        "seconds": times,
        "ratio": ratio,
        "not the nearest": wrong,
    }
