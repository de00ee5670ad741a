import numpy as np
import pytest
from sklearn.linear_model import Ridge

from harray.skeleton.best import ridge
from harray.skeleton.best.people import actors
from harray.skeleton.learning.calibration import HeldOut, assign_folds, fit_gain, probabilities
from tests.skeleton.clips import from_array, standing

PERSON = standing(32)


def cast(*bodies):
    return actors([from_array(np.stack(bodies, axis=1))])


def test_a_person_lying_down_is_kept_beside_one_standing():
    found = cast(standing(32, action=2)[..., [1, 0, 2]], PERSON)
    np.testing.assert_allclose(found.together, 1, rtol=1e-6)


@pytest.mark.parametrize("kind", ["squat and jittery", "frozen", "a flicker"])
def test_ghosts_are_dropped(kind):
    ghost = np.repeat(PERSON[:1], 32, axis=0) + np.float32([2, 0, 0])
    if kind == "squat and jittery":
        ghost = ghost * [1, 0.2, 1] + np.random.default_rng(0).normal(0, 0.03, ghost.shape)
    elif kind == "a flicker":
        ghost[1:] = np.nan
    found = cast(ghost, PERSON)
    assert not found.together.any()
    np.testing.assert_allclose(found.joints[0, 0], PERSON, atol=1e-6)


def test_a_change_of_body_id_loses_no_frame():
    before, after = PERSON.copy(), PERSON.copy()
    before[20:], after[:20] = np.nan, np.nan
    np.testing.assert_allclose(cast(before, after).joints[0, 0], PERSON, atol=1e-6)


@pytest.mark.parametrize("spread", [0, 1], ids=["equal weights", "unequal"])
@pytest.mark.parametrize("in_memory", [1000, 0], ids=["in memory", "streamed"])
def test_ridge_agrees_with_scikit_learn(in_memory, spread, monkeypatch):
    monkeypatch.setattr(ridge, "MAX_CLIPS_IN_MEMORY", in_memory)
    monkeypatch.setattr(ridge, "_ROWS_AT_A_TIME", 30)
    random = np.random.default_rng(0)
    features = (random.normal(size=(120, 50)) + 2).astype(np.float32)
    classes, folds = random.integers(3, size=120), np.arange(120) % 5
    weights = random.lognormal(0, spread, 120)
    columns = (np.split(column, 6) for column in (features, classes, folds, weights))
    linear, held = ridge.fit_ridge(map(ridge.Batch, *columns, strict=True), 120, 3, c=0.1)

    def reference(rows):
        sizes = np.bincount(classes[rows])
        targets = np.diag(np.sqrt((1 + 100 / sizes) / (1 + 100 / sizes.max())))[classes[rows]]
        return Ridge(alpha=5).fit(features[rows], targets, weights[rows]).predict(features)

    np.testing.assert_allclose(linear.scores(features), reference(folds >= 0), atol=1e-4)
    first_fold = held.scores[::5] if in_memory else held.scores
    np.testing.assert_allclose(first_fold, reference(folds != 0)[folds == 0], atol=1e-4)


def test_calibration_finds_the_true_gain():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 4))
    classes = (3 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_gain(HeldOut(scores, classes)) == pytest.approx(3, rel=0.04)


def test_a_few_right_answers_prove_no_certainty():
    gain = fit_gain(HeldOut(np.eye(2)[[0, 1] * 4], np.array([0, 1] * 4)))
    assert probabilities(np.eye(2), gain)[0, 0] == pytest.approx(0.9, abs=1e-3)


def test_folds_hold_out_whole_subjects_and_never_a_whole_class():
    subjects, classes = np.repeat(np.arange(10), 4), np.tile([0, 1], 20)
    classes[0] = 2
    folds = assign_folds(classes, subjects, 0)
    assert folds[0] == -1
    assert len(set(zip(subjects[1:], folds[1:], strict=True))) == 10


def test_classes_with_few_clips_keep_their_recall():
    """On synthetic features that are about as hard to tell apart as real clips' are."""
    random = np.random.default_rng(0)
    means = random.normal(0, 0.2, (10, 2000))

    def drawn(sizes):
        classes = np.repeat(np.arange(10), sizes)
        features = (means[classes] + random.normal(size=(len(classes), 2000))) / 2000**0.5
        folds, weights = np.arange(len(classes)) % 3, np.ones(len(classes))
        return ridge.Batch(features.astype(np.float32), classes, folds, weights)

    def recalls(sizes):
        linear, _ = ridge.fit_ridge([drawn(sizes)], sum(sizes), 10, c=10)
        tests = drawn([100] * 10)
        return (
            (linear.scores(tests.features).argmax(axis=1) == tests.classes).reshape(10, -1).mean(1)
        )

    uneven, all_few = recalls([3] * 3 + [66] * 7), recalls([3] * 10)
    assert uneven[:3].mean() > all_few[:3].mean() - 0.1 and uneven[3:].mean() > 0.9
