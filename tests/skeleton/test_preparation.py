"""Clips that differ from the training clips in what should not matter."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks import spoiling
from harray.errors import InputError
from harray.skeleton import KeyPoseClassifier, Layout, read_poses
from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.hidden import filled
from harray.skeleton.clips.tracking import tracked
from harray.skeleton.formats.arrays import one_recording
from harray.skeleton.layouts.known import BODY25
from tests.skeleton.clips import labelled, one_person_text, standing
from tests.skeleton.poses import coco_clips
from tests.support import write

TRAIN, LABELS = labelled([1, 2, 3], range(14))
TEST = [clip[:, 0] for clip in labelled([1, 2, 3], range(14, 20))[0]]
FLAT, NAMES = coco_clips(range(14))
FLAT_TEST, TRUTH = coco_clips(range(14, 20))


@pytest.fixture(scope="module")
def deep():
    return KeyPoseClassifier(k=4).fit(TRAIN, LABELS)


@pytest.fixture(scope="module")
def flat():
    return KeyPoseClassifier(k=4).fit(FLAT, NAMES)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def assert_alike(model, clips, others, tolerance=1e-3):
    np.testing.assert_allclose(*map(model.decision_function, (clips, others)), atol=tolerance)


def test_a_hidden_joint_moves_with_its_body_towards_its_next_place():
    joints = np.zeros((5, 2, 3), np.float32)
    joints[:, :, 0] = [[0, np.nan], [10, 11], [30, np.nan], [40, 45], [70, np.nan]]
    joints[np.isnan(joints[..., 0])] = np.nan
    clip = Clip(np.arange(5), np.zeros(5, np.int32), joints)
    assert filled(clip).joints[:, 1, 0].tolist() == [1, 11, 33, 45, 75]
    np.testing.assert_equal(
        filled(clip, look_ahead=False).joints[:, 1, 0], [np.nan, 11, 31, 45, 75]
    )


@pytest.mark.parametrize("seed", range(5))
def test_people_who_come_go_and_cross_keep_their_tracks(seed):
    random = np.random.default_rng(seed)
    paths = np.linspace([-2, 0, 0], [2, 0, 0], 60)[:, None]
    people = [
        standing(60, action=1) + paths,
        standing(60, action=2) - paths + [0, 0, 1],
        standing(60, 5),
    ]
    rows = [(f, who) for f in range(60) for who in random.permutation(3) if random.random() < 0.9]
    frames, truth = np.int32(rows).T
    joints = np.float32([people[who][frame] for frame, who in rows])
    found = tracked(Clip(frames, 1 + truth * 0, joints), in_any_order=True).tracks
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == 3


def test_a_confidence_is_no_depth(flat, random):
    assert flat.layout is None and flat.score(FLAT_TEST, TRUTH) > 0.9
    assert_alike(flat, FLAT_TEST, [clip[..., :2] for clip in FLAT_TEST])
    kinect = [spoiling.in_pixels(clip, random) for clip in TRAIN]
    assert_alike(KeyPoseClassifier(k=2).fit(kinect, LABELS), kinect, [c[..., :2] for c in kinect])


def test_hidden_joints_are_no_positions(flat, random):
    for hide in (
        lambda c: spoiling.hidden(c, [13, 14, 15, 16]),
        lambda c: spoiling.partly_hidden(c, random),
    ):
        assert flat.score([*map(hide, FLAT_TEST)], TRUTH) > 0.85


def test_a_still_bystander_is_left_out(flat, random):
    pairs = [
        spoiling.with_still_bystander(c[:, 0], FLAT[0][:, 0] + [300, 0, 0], random)
        for c in FLAT_TEST
    ]
    assert_alike(flat, FLAT_TEST, pairs)


def test_a_passer_by_is_left_out(deep, random):
    assert_alike(deep, TEST, [spoiling.with_passer_by(clip, TRAIN[20], random) for clip in TEST])


def test_idle_frames_are_left_out(deep, random):
    padded = [spoiling.with_idle_ends(clip, random, 300) for clip in TEST]
    assert_alike(deep, TEST, padded, 0.15)


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize(
    "matrix",
    [np.diag([1, -1, 1]), np.diag([-1, -1, 1]), np.diag([1, 1, -1]), np.eye(3)[[0, 2, 1]]],
    ids=["y down", "turned over", "the other hand", "z up"],
)
def test_other_axes_are_put_right_and_it_says_so(method, matrix):
    model = KeyPoseClassifier(method, k=4).fit(TRAIN, LABELS)
    expected = model.predict(TEST)
    with pytest.warns(UserWarning, match="turned to the training clips' axes"):
        assert (model.predict([clip @ matrix for clip in TEST]) == expected).all()


def test_training_clips_that_are_upside_down_are_put_right_too(deep):
    mixed = [clip * [1, -1, 1] if index % 5 == 0 else clip for index, clip in enumerate(TRAIN)]
    assert (KeyPoseClassifier(k=4).fit(mixed, LABELS).predict(TEST) == deep.predict(TEST)).all()


def test_2d_and_3d_are_not_mixed(deep):
    with pytest.raises(InputError, match="in 2D, and the model's in 3D"):
        deep.predict([TEST[0][..., :2]])
    with pytest.raises(InputError, match="clip 1 is in 2D and clip 0 in 3D"):
        KeyPoseClassifier().fit([TEST[0], TEST[1][..., :2]], [0, 1])


@pytest.mark.parametrize("method", ["best", "paper"])
def test_an_animal_without_shoulders_or_spine_at_any_heading(method, random):
    def mouse(gait):
        along, time = np.linspace(1, -1, 5), np.linspace(0, 6, 40)[:, None] + random.random()
        body = along + 0.3j * np.sin(gait * time + 2 * along) * (along < 0) ** (gait - 1)
        placed = (50 * body * np.exp(7j * random.random()) + 300 + 300j)[..., None]
        return np.concatenate([placed.real, placed.imag], axis=2) + random.normal(size=(40, 5, 2))

    clips, gaits = [mouse(gait) for gait in [1, 2] * 20], [1, 2] * 20
    model = KeyPoseClassifier(method, Layout(parts={"body": range(5)}), k=4)
    assert model.fit(clips[:24], gaits[:24]).score(clips[24:], gaits[24:]) > 0.9


def test_joints_keep_their_layout_on_the_way_to_a_worker(tmp_path):
    np.save(tmp_path / "a.npy", TEST[0][:, :20])
    joints = pickle.loads(pickle.dumps(read_poses(tmp_path / "a.npy", "kinect1").joints))
    model = KeyPoseClassifier(k=2).fit([joints[:30], joints[30:]], [0, 1])
    model.save(tmp_path / "model")
    assert KeyPoseClassifier.load(tmp_path / "model").layout == "kinect1"


def test_joints_that_the_user_changes_are_taken_as_they_now_are(tmp_path, random):
    joints = read_poses(write(tmp_path / "a.skeleton", one_person_text(TEST[0]))).joints
    assert one_recording(joints[:, :, ::-1], BODY25).layout == BODY25
    joints[:] = spoiling.in_pixels(joints, random)
    assert one_recording(joints, None).rows.is_flat


def test_a_push_along_a_small_depth_is_no_confidence():
    hand = TEST[0][0, :21] / 10 + np.linspace([0, 0, 0.1], [0, 0, 0.5], 20)[:, None]
    assert not one_recording(hand, None).rows.is_flat


@pytest.mark.filterwarnings("ignore:clip .* turned")
def test_none_of_these(deep, random):
    others = [clip[:, 0] for clip in labelled([5, 6, 7], range(14, 20))[0]]
    likeness = deep.score_samples([*TEST, *others])
    assert roc_auc_score(np.arange(36) < 18, likeness) > 0.9
    assert deep.is_known(TEST).mean() > 0.85 and (deep.is_known(TEST) == (likeness[:18] >= 0)).all()
    nothing = [
        make(clip, random) for clip in TEST for make in (spoiling.standing_still, spoiling.noise)
    ]
    assert not deep.is_known([*nothing, np.zeros((9, 25, 3))]).any()


@pytest.mark.parametrize("method", ["best", "paper"])
def test_weights_work_as_in_scikit_learn(method):
    def scores(clips=TRAIN, labels=LABELS, class_weight=None, **options):
        model = KeyPoseClassifier(method, k=4, class_weight=class_weight)
        return model.fit(clips, labels, **options).decision_function(TEST)

    kept = np.arange(42) % 4 > 0
    np.testing.assert_array_equal(
        scores(sample_weight=kept), scores([TRAIN[i] for i in np.flatnonzero(kept)], LABELS[kept])
    )
    light = scores(class_weight={1: 0.01})
    np.testing.assert_array_equal(light, scores(sample_weight=np.where(LABELS == 1, 0.01, 1)))
    assert light[:6, 0].mean() < scores()[:6, 0].mean() - 0.2
    assert (light[6:].argmax(axis=1) == np.repeat([1, 2], 6)).mean() > 0.9
    with pytest.raises(InputError, match="negative"):
        scores(sample_weight=-np.ones(42))
