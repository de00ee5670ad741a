import numpy as np
import pytest
from sklearn.linear_model import Ridge

from harray.skeleton.best import conjugate, ridge
from harray.skeleton.best.packing import packed, unpacked
from harray.skeleton.best.people import actors
from harray.skeleton.best.pooling import pooled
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
@pytest.mark.parametrize("exactly", [1000, 0], ids=["exact", "iterative"])
def test_ridge_agrees_with_scikit_learn(exactly, spread, monkeypatch):
    monkeypatch.setattr(ridge, "_MOST_SOLVED_EXACTLY", exactly)
    monkeypatch.setattr(conjugate, "_TOLERANCE", 1e-5)
    for name, size in (("_SAMPLE_CLIPS", 20), ("_ROWS_A_PRODUCT", 7), ("_ROWS_A_THREAD", 30)):
        monkeypatch.setattr(conjugate, name, size)
    random = np.random.default_rng(0)
    features = unpacked(packed(random.normal(0.4, 0.2, size=(120, 50))))
    classes, folds = random.integers(3, size=120), np.arange(120) % 5
    weights = random.lognormal(0, spread, 120)
    linear, held = ridge.fit_ridge(ridge.Clips(packed(features), classes, folds, weights), c=2.5)

    def reference(rows):
        sizes = np.bincount(classes[rows])
        targets = np.diag(np.sqrt((1 + 100 / sizes) / (1 + 100 / sizes.max())))[classes[rows]]
        return Ridge(alpha=0.2).fit(features[rows], targets, weights[rows]).predict(features)

    np.testing.assert_allclose(linear.scores(features), reference(folds >= 0), atol=1e-4)
    first_fold = held.scores[::5] if exactly else held.scores
    np.testing.assert_allclose(first_fold, reference(folds != 0)[folds == 0], atol=1e-4)


@pytest.mark.parametrize("sizes", [[500] * 2, [10, 30, *[120] * 8]], ids=["two", "uneven"])
@pytest.mark.parametrize("c", [1, 100])
def test_the_iterative_ridge_labels_as_the_exact_one_does(sizes, c, monkeypatch):
    """With a falling spectrum, as real features have, and a sample that sees only some of it."""
    random, classes = np.random.default_rng(0), np.tile(np.repeat(range(len(sizes)), sizes), 2)
    features = random.normal(size=(2000, 400)) + random.normal(0, 0.2, (10, 400))[classes]
    features *= 0.2 / np.sqrt(np.arange(1, 401))
    clips = ridge.Clips(packed(features[:1000]), classes[:1000], np.arange(1000) % 5, np.ones(1000))
    exact = ridge.fit_ridge(clips, c)[0].scores(features[1000:])
    monkeypatch.setattr(ridge, "_MOST_SOLVED_EXACTLY", 0)
    monkeypatch.setattr(conjugate, "_SAMPLE_CLIPS", 90)
    found = ridge.fit_ridge(clips, c)[0].scores(features[1000:])
    assert (found.argmax(axis=1) == exact.argmax(axis=1)).mean() > 0.98
    assert (found - exact).std() < 0.1 * exact.std()


def test_pooling_follows_the_definition():
    random = np.random.default_rng(0)
    points, centres = random.normal(size=(14, 32)), random.normal(size=(3, 14))
    shares, time = random.dirichlet(np.ones(3), 32).T, (np.arange(32) + 0.5) / 32
    halves = np.exp(-2 * (2 * time - [[0.5], [1.5]]) ** 2)
    segments = np.vstack([np.ones(32), halves / halves.sum(axis=0)])
    offsets = points - centres[..., None]
    residuals = np.einsum("kt,st,kdt->ksd", shares, segments[1:], offsets).ravel()
    extended = np.vstack([points, np.linspace(-0.5, 0.5, 32), np.full(32, 0.3)])
    moments = extended @ extended.T / 32
    blocks = {
        1.0: np.sign(residuals) * np.abs(residuals) ** 0.5,
        0.3: (shares @ segments.T).ravel() ** 0.5,
        1.5: (moments @ np.linalg.inv(moments + 0.03 * np.eye(16)))[np.triu_indices(16)],
    }
    wanted = np.concatenate([size * each / np.linalg.norm(each) for size, each in blocks.items()])
    given = points[None, :, None], shares[None, :, None], centres[None]
    found = pooled(*(np.ascontiguousarray(each, np.float32) for each in given), levels=2)
    np.testing.assert_allclose(found[0], wanted, atol=1e-5)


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
        return ridge.Clips(packed(features), classes, folds, weights)

    def recalls(sizes):
        linear, _ = ridge.fit_ridge(drawn(sizes), c=10)
        tests = drawn([100] * 10)
        return (
            (linear.scores(unpacked(tests.features)).argmax(axis=1) == tests.classes)
            .reshape(10, -1)
            .mean(1)
        )

    uneven, all_few = recalls([3] * 3 + [66] * 7), recalls([3] * 10)
    assert uneven[:3].mean() > all_few[:3].mean() - 0.1 and uneven[3:].mean() > 0.9
