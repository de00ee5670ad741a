import ctypes
import threading

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from harray.errors import InputError
from harray.skeleton import read_ntu
from harray.skeleton.clips.hidden import usable
from harray.skeleton.layouts.known import KINECT2
from harray.skeleton.learning.kmeans import Points, _lloyd
from harray.skeleton.paper.codebook import ClassPostures
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures, widened
from harray.skeleton.paper.pyramid import pyramid_width, pyramids
from harray.skeleton.paper.svm import as_matrix, fit_svm, thinning
from tests.skeleton import literal
from tests.skeleton.clips import from_array, labelled, skeleton_text, standing
from tests.support import external


def crowded_frames(random):
    """People who come and go in any order, and a squat ghost."""
    tracks = [standing(12, shift, action) for shift, action in ((0, 1), (1, 2), (-1, 3), (2, 4))]
    tracks[3] = tracks[3] * np.float32([1, 0.1, 1])
    return [
        [(int(t), tracks[t][frame]) for t in random.permutation(4) if random.random() < 0.6]
        for frame in range(12)
    ]


def assert_literal_postures(file):
    for people in (1, 2):
        found = widened(postures(usable(read_ntu(file).rows), KINECT2, people), 150)
        np.testing.assert_allclose(found, literal.postures(literal.read(file), people), atol=2e-5)
    return found


@pytest.mark.parametrize("seed", range(10))
def test_postures_follow_the_equations(seed, tmp_path):
    file = tmp_path / "clip.skeleton"
    file.write_bytes(skeleton_text(crowded_frames(np.random.default_rng(seed))))
    assert_literal_postures(file)


def test_real_clips_follow_the_equations():
    files = sorted(external("HARRAY_NTU", "a folder of NTU files").rglob("*.skeleton"))
    clips = {file: read_ntu(file) for file in files}
    sound = [f for f, c in clips.items() if c.body_ids and np.isfinite(c.rows.joints).all()]
    chosen = sound[::20] + [file for file in sound if len(clips[file].body_ids) > 1]
    vectors = [assert_literal_postures(file) for file in chosen]
    centres = ClassPostures(vectors, 150, 0, "all").key_poses(320, 0)
    for clip in vectors:
        words = KeyPoses(centres).nearest(clip)
        assert words.tolist() == literal.nearest(clip, centres)
        found = as_matrix(pyramids(words, np.array([len(words)]), 320, 3), 320 * 7)
        np.testing.assert_allclose(found.toarray()[0], literal.pyramid(words, 320, 3))


def test_still_furniture_listed_first_is_not_the_main_actor():
    person = standing(8)
    both = from_array(np.stack([np.repeat(standing(1, 2, action=5), 8, axis=0), person], axis=1))
    alone = postures(from_array(person), KINECT2)
    np.testing.assert_array_equal(postures(both, KINECT2)[:, :75], alone)
    assert not np.allclose(postures(both, KINECT2, people=1), alone)  # the paper keeps the first


def test_a_clip_of_only_noisy_bodies_is_kept():
    assert postures(from_array(standing(5)[..., [1, 0, 2]]), KINECT2).shape == (5, 75)


@pytest.mark.parametrize("seed", range(4))
def test_nearest_is_exact_with_near_ties_and_either_width(seed):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(400, 40)).astype(np.float32) * 0.8 ** np.arange(40, dtype="f") + 3
    centres[:250, 20:] = 0
    centres[250:300, 20:] *= 0.05
    centres[10] = centres[3]
    ends = centres[random.integers(400, size=(2, 700))]
    share = random.choice([0, 0.3, 0.5], (700, 1)).astype(np.float32)
    points = share * ends[0] + (1 - share) * ends[1]
    clips = [points[:300], points[300:600, :20], points[600:]]
    expected = literal.nearest(np.concatenate([widened(clip, 40) for clip in clips]), centres)
    assert PostureBatch(clips).words(KeyPoses(centres)).tolist() == expected


def test_pyramid_by_hand():
    found = as_matrix(pyramids(np.array([1, 0, 0, 1, 1]), np.array([5]), 2, 2), 6)
    np.testing.assert_allclose(found.toarray(), [[0.4, 0.6, 0.4, 0.2, 0, 0.4]])


def test_pyramid_follows_the_definition():
    random = np.random.default_rng(0)
    clips = [random.integers(9, size=length) for length in (1, 2, 3, 7, 8, 50)]
    rows = pyramids(np.concatenate(clips), np.array([len(clip) for clip in clips]), 9, 4)
    found = as_matrix(rows, pyramid_width(9, 4))
    assert found.has_sorted_indices
    np.testing.assert_allclose(found.toarray(), [literal.pyramid(clip, 9, 4) for clip in clips])


@pytest.mark.parametrize("levels", range(1, 6))
def test_thinned_pyramids_have_the_same_products(levels):
    words = np.random.default_rng(levels).integers(40, size=200)
    rows = as_matrix(pyramids(words, np.full(10, 20), 40, levels), pyramid_width(40, levels))
    thin = rows @ thinning(40, levels)
    np.testing.assert_allclose((thin @ thin.T).toarray(), (rows @ rows.T).toarray())
    assert thin.nnz < 0.9 * rows.nnz or levels == 1


def test_kmeans_by_hand():
    points = Points(np.float32([[0, 0], [0, 1], [10, 0], [10, 1]]))
    assert sorted(points.centres(2, np.random.default_rng(0)).tolist()) == [[0, 0.5], [10, 0.5]]


def test_kmeans_survives_fewer_distinct_points_than_centres():
    centres = Points(np.float32([[1, 2]] * 5 + [[3, 4]])).centres(4, np.random.default_rng(0))
    np.testing.assert_allclose(np.unique(centres.round(5), axis=0), [[1, 2], [3, 4]])


@pytest.mark.parametrize("k", [3, 16, 40])
def test_kmeans_bounds_change_none_of_lloyds_steps(k):
    points = np.random.default_rng(0).normal(size=(3000, 6)).astype(np.float32)
    centres = points[:k].copy()
    _lloyd(points, np.square(points).sum(axis=1), centres, 0.0)
    reference = KMeans(k, init=points[:k], tol=0).fit(points.astype(float))
    np.testing.assert_allclose(centres, reference.cluster_centers_, atol=1e-4)


def test_kmeans_reaches_scikit_learns_inertia_within_one_percent():
    clips, _ = labelled([1], range(120))
    points = np.concatenate([postures(from_array(clip), KINECT2, 1) for clip in clips])

    def inertia(centres):
        return np.square(points - centres[KeyPoses(widened(centres, 150)).nearest(points)]).sum()

    ours = [inertia(Points(points).centres(16, np.random.default_rng(seed))) for seed in range(8)]
    theirs = [KMeans(16, n_init=1, random_state=seed).fit(points).inertia_ for seed in range(8)]
    assert np.mean(ours) < 1.01 * np.mean(theirs)


def test_a_class_with_fewer_frames_than_k_is_named():
    with pytest.raises(InputError, match="class wave has 3 training frames, fewer than K = 4"):
        ClassPostures([np.ones((3, 75), np.float32)], 150, 0, "wave").key_poses(4, 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_agrees_with_scikit_learn_and_repeats(classes):
    random = np.random.default_rng(0)
    labels = np.arange(80)[::-1] % classes  # LIBLINEAR meets the highest label first
    words = (labels[:, None] + random.integers(3, size=(80, 10))).ravel()
    features = as_matrix(pyramids(words, np.full(80, 10), 8, 2), 24)
    weights = fit_svm(features, labels, 1.0, seed=0)
    reference = LinearSVC(fit_intercept=False, tol=1e-6).fit(features.toarray(), labels).coef_
    np.testing.assert_allclose(weights[:, -len(reference) :].T, reference, atol=0.06)
    np.testing.assert_array_equal(weights, fit_svm(features, labels, 1.0, seed=0, cores=2))


def test_svm_repeats_while_other_threads_draw_from_the_c_librarys_generator():
    random, stop = np.random.default_rng(0), threading.Event()
    features = as_matrix(pyramids(random.integers(50, size=40_000), np.full(4000, 10), 50, 2), 150)
    labels = random.integers(5, size=4000)

    def draw():
        while not stop.wait(1e-4):
            ctypes.CDLL(None).rand()

    (thread := threading.Thread(target=draw)).start()
    try:
        np.testing.assert_array_equal(*(fit_svm(features, labels, 1.0, 0) for _ in range(2)))
    finally:
        stop.set()
        thread.join()
