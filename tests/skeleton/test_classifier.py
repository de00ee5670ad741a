import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from harray.errors import InputError
from harray.skeleton import KeyPoseClassifier, Layout
from tests.skeleton.clips import labelled, standing

TRAIN, LABELS = labelled([1, 2, 3, 50], range(10))
TEST, TRUTH = labelled([1, 2, 3, 50], range(10, 16))
EIGHT_JOINTS = [0, 20, 4, 7, 8, 11, 14, 18]
EIGHT = Layout(2, 4, 0, 1, {"left": [1, 2, 3], "right": [1, 4, 5], "legs": [6, 0, 7]}, [(2, 4)])


@pytest.fixture(scope="module", params=["paper", "best"])
def fitted(request):
    return KeyPoseClassifier(request.param, k=8).fit(TRAIN, [f"<{label}>" for label in LABELS])


def test_it_labels_new_subjects(fitted):
    chances = fitted.predict_proba(TEST)
    assert fitted.score(TEST, [f"<{label}>" for label in TRUTH]) > 0.9
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (fitted.classes_[chances.argmax(axis=1)] == fitted.predict(TEST)).all()
    assert fitted.predict([]).shape == (0,)


def test_a_loaded_model_gives_the_same_answers(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = KeyPoseClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(TEST), fitted.predict_proba(TEST))
    assert loaded.predict(TEST).tolist() == fitted.predict(TEST).tolist()
    assert (loaded.method, loaded.layout, loaded.k) == (fitted.method, "kinect2", 8)


def test_saving_never_replaces_another_kind_of_file(fitted, tmp_path):
    (tmp_path / "thesis").write_text("years of work")
    with pytest.raises(InputError, match="no skeleton model"):
        fitted.save(tmp_path / "thesis")
    assert (tmp_path / "thesis").read_text() == "years of work"


def test_one_seed_gives_one_model(fitted):
    again = clone(fitted).fit(TRAIN, [f"<{label}>" for label in LABELS])
    np.testing.assert_array_equal(again.predict_proba(TEST), fitted.predict_proba(TEST))


def test_units_place_heading_and_padding_do_not_matter(fitted):
    clip = TEST[0][:, :1]
    moved = 1000 * clip + np.float32([300, -50, 900])
    padded = np.pad(moved, ((0, 9), (1, 0), (0, 0), (0, 0)))
    given = [clip, clip[:, 0], padded, np.where(padded == 0, np.nan, padded)]
    before = padded.copy()
    scores = fitted.decision_function(given)
    np.testing.assert_allclose(scores, scores[[0] * 4], atol=2e-3)
    np.testing.assert_array_equal(padded, before)


def test_a_single_frame_is_scored(fitted):
    assert np.isfinite(fitted.predict_proba([TEST[0][:1]])).all()


def test_scikit_learn_searches_and_validates_it_on_any_layout(tmp_path):
    clips = [clip[:, :, EIGHT_JOINTS] for clip in TRAIN]
    model = KeyPoseClassifier(layout=EIGHT, k=4)
    assert cross_val_score(model, clips, LABELS, cv=2).mean() > 0.8
    search = GridSearchCV(model, {"levels": [1, 2]}, cv=2, scoring="neg_log_loss")
    search.fit(clips, LABELS).best_estimator_.save(tmp_path / "model")
    assert KeyPoseClassifier.load(tmp_path / "model").layout == EIGHT


@pytest.mark.parametrize("names", [[False, True], [0.5, -2.0], [7, 3]])
def test_any_label_type_survives_saving(names, tmp_path):
    labels = np.repeat(names, 10)
    KeyPoseClassifier(k=2).fit(TRAIN[:20], labels).save(tmp_path / "model")
    found = KeyPoseClassifier.load(tmp_path / "model").predict(TRAIN[:20])
    assert found.dtype == labels.dtype and (found == labels).all()


@pytest.mark.parametrize("change", ["mirrored", "lying down"])
def test_best_tells_an_action_from_its_changed_copy(change):
    def changed(clip):
        if change == "lying down":
            return clip[..., [1, 0, 2]] * np.float32([-1, 1, 1])
        order = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 16, 17, 18, 19, 12, 13, 14, 15, 20, 23, 24]
        return clip[:, [*order, 21, 22]] * np.float32([-1, 1, 1])

    clips = [standing(40, action=2, subject=subject) for subject in range(1, 21)]
    clips = [version for clip in clips for version in (clip, changed(clip))]
    model = KeyPoseClassifier().fit(clips[:24], [0, 1] * 12)
    assert model.score(clips[24:], [0, 1] * 8) == 1


@pytest.mark.parametrize(
    ("options", "clips", "labels", "message"),
    [
        ({"layout": "kinect1"}, TRAIN, LABELS, "has 20 joints, but the clips have 25"),
        ({"method": "fast"}, TRAIN, LABELS, "'paper' or 'best'"),
        ({"k": 0}, TRAIN, LABELS, "K must be"),
        ({"method": "paper", "k": [4, 4]}, TRAIN, LABELS, "2 values of K were given for 4"),
        ({}, TRAIN, LABELS[1:], "one label"),
        ({}, TRAIN[:3], [1, 1, 1], "two classes"),
        ({}, TRAIN[:2], np.array([1, "a"], object), "use one type"),
        ({}, TRAIN[:2], [1, np.nan], "label is missing"),
        ({}, [TRAIN[0], np.zeros((5, 25, 3))], [0, 1], "clip 1: no frame holds"),
        ({}, [TRAIN[0], np.ones((5, 75))], [0, 1], r"clip 1: its shape is \(5, 75\)"),
    ],
)
def test_bad_input_is_named(options, clips, labels, message):
    with pytest.raises(InputError, match=message):
        KeyPoseClassifier(**options).fit(clips, labels)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        KeyPoseClassifier().predict(TEST)
