"""Arrays as users give them to the estimator."""

import numpy as np
import pytest
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score

from harray.errors import InputError
from harray.skeleton import KeyPoseClassifier, read_ntu
from harray.skeleton.datasets.ntu_protocols import NTU60_SUBJECTS
from tests.skeleton.clips import from_array, labelled, standing
from tests.support import external

TRAIN, LABELS = labelled([1, 2, 3, 50], range(10))
TEST, _ = labelled([1, 50], range(10, 13))


@pytest.fixture(scope="module")
def fitted():
    return KeyPoseClassifier(k=4).fit(TRAIN, LABELS)


@pytest.mark.parametrize(
    "clip", [TEST[0], TEST[-1], np.tile(TEST[-1], (1, 2, 1, 1)), TEST[0][:, 0]]
)
def test_one_clip_without_brackets_is_refused(fitted, clip):
    with pytest.raises(InputError, match="in brackets"):
        fitted.predict(clip)


def test_an_array_of_equally_long_clips_is_a_batch(fitted):
    batch = np.stack([standing(20, action=1, subject=subject) for subject in range(1, 7)])
    np.testing.assert_array_equal(fitted.predict(batch), fitted.predict(list(batch)))


@pytest.mark.parametrize("clip", [TEST[0], TEST[-1], TEST[-1][::8]])
def test_pyskls_order_is_refused(fitted, clip):
    with pytest.raises(InputError, match=r"clip 1: .* \(bodies, frames, joints, 3\)"):
        fitted.predict([clip, clip.swapaxes(0, 1)])


def test_a_crowd_in_one_frame_is_not_mistaken_for_that(fitted):
    crowd = np.stack([standing(1, shift=0.6 * place) for place in range(6)], axis=1)
    assert len(fitted.predict([crowd])) == 1


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_joints_at_zero_are_lost_joints(fitted, share):
    random = np.random.default_rng(0)
    hidden = [random.random((*clip.shape[:-1], 1)) < share for clip in TEST]
    zeros, nans = (
        [np.where(mask, value, clip) for mask, clip in zip(hidden, TEST, strict=True)]
        for value in (0, np.nan)
    )
    np.testing.assert_array_equal(fitted.predict_proba(zeros), fitted.predict_proba(nans))


@pytest.mark.parametrize("frames", [slice(None), slice(1)], ids=["every frame", "the first"])
def test_the_joint_that_poses_are_centred_on_is_not_lost(frames):
    centred = standing(10) - standing(10)[frames, 1:2]
    np.testing.assert_array_equal(from_array(centred).joints, centred)
    expected, centred[5, 7] = centred.copy(), 0
    expected[5, 7] = np.nan
    np.testing.assert_array_equal(from_array(centred).joints, expected)


def test_a_clip_without_a_body_is_named_and_the_rest_go_on(fitted):
    clips, labels = [*TRAIN, np.empty((60, 0, 25, 3))], [*LABELS, 1]
    with pytest.warns(UserWarning, match="clip 40: no frame holds a usable body"):
        model = KeyPoseClassifier(k=4).fit(clips, labels)
    with pytest.warns(UserWarning, match="clip 40: no frame holds a usable body"):
        chances = model.predict_proba(clips)
    np.testing.assert_allclose(chances, [*fitted.predict_proba(TRAIN), [0.25] * 4], atol=1e-4)


def test_two_groups_are_too_few_to_hold_out_and_it_says_so():
    with pytest.warns(UserWarning, match="held out at random"):
        KeyPoseClassifier(k=2).fit(TRAIN, LABELS, groups=[0, 1] * 20)


def rare_recall(clips, labels, tests, truth, rare):
    """Of the `rare` classes, cut to three clips: beside whole classes, and beside cut ones."""
    rank = np.array([(labels[:index] == label).sum() for index, label in enumerate(labels)])
    recalls = []
    for kept in ((rank < 3) | ~np.isin(labels, rare), rank < 3):
        model = KeyPoseClassifier().fit([clips[i] for i in np.flatnonzero(kept)], labels[kept])
        recalls.append(recall_score(truth, model.predict(tests), labels=rare, average="macro"))
    return recalls


@pytest.mark.filterwarnings("ignore:clip .* no frame holds")
def test_the_manuals_example_and_rare_classes_on_the_ntu_sample():
    paths = sorted(external("HARRAY_NTU", "the NTU sample").rglob("*.skeleton"))
    clips = [read_ntu(path).joints for path in paths]
    labels = np.array([int(path.stem[-3:]) for path in paths])
    assert cross_val_score(KeyPoseClassifier(), clips, labels).mean() > 0.8

    trains = np.array([int(path.stem[9:12]) in NTU60_SUBJECTS for path in paths])
    sides = [([clips[i] for i in np.flatnonzero(s)], labels[s]) for s in (trains, ~trains)]
    beside_whole, beside_cut = rare_recall(*sides[0], *sides[1], rare=[1, 2, 3])
    assert beside_whole > beside_cut - 0.1
