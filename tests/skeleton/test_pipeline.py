import json

import numpy as np
import pytest

from harray import skeleton
from harray.skeleton.datasets.ntu_classes import class_name
from harray.skeleton.pipeline import ingest
from tests.support import external

pytestmark = pytest.mark.usefixtures("ray")

GRID = ("--protocol", "xsub", "-k", "4", "--levels", "2,3")


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    """Six synthetic classes of twenty clips, in files and ingested."""
    folder = tmp_path_factory.mktemp("skeleton")
    skeleton.synth(folder / "clips", 1200)
    for file in (folder / "clips").glob("*.skeleton"):
        if int(file.stem[-3:]) not in (1, 2, 13, 14, 50, 51):
            file.unlink()
    assert skeleton.ingest(folder / "clips", folder / "data")["synthetic"]
    return folder


def accuracies(result):
    return [
        (row["protocol"], row["k"], row["levels"], row["accuracy"]) for row in result["results"]
    ]


def test_a_sweep_resumes_extends_and_ignores_the_sharding(harray, refused, home, monkeypatch):
    first = harray("skeleton", "sweep", home / "data", "-o", home / "run", *GRID)
    assert [row["paper_accuracy"] for row in first["results"]] == [0.418, 0.452]
    assert all(0.5 < row["accuracy"] <= 1 for row in first["results"])
    assert json.loads((home / "run" / "results.json").read_text())["versions"]["ray"]
    assert "synthetic" in (home / "run" / "report.html").read_text()

    wider = harray("skeleton", "sweep", home / "data", "-o", home / "run", *GRID[:-1], "2,3,4")
    assert wider["results"][:2] == first["results"]  # their timings too: they were not run again
    command = ("skeleton", "sweep", home / "data", "-o", home / "run", *GRID, "--seed", "1")
    assert "other seed" in refused(*command)

    monkeypatch.setattr(ingest, "_SHARD_CLIPS", 17)
    skeleton.ingest(home / "clips", home / "small shards")
    other = harray("skeleton", "sweep", home / "small shards", "-o", home / "run 2", *GRID)
    assert accuracies(other) == accuracies(first)


@pytest.mark.parametrize("method", ["paper", "best"])
def test_train_gives_the_estimators_model_and_predict_uses_it(harray, refused, home, method):
    model = home / f"{method}.model"
    command = ("skeleton", "train", home / "data", "-o", model, "--method", method)
    result = harray(*command, "-k", "4")
    assert result["train_clips"] == 120 and result["accuracy"] > 0.5
    assert harray(*command, "-k", "4") == result
    assert "--overwrite" in refused(*command, "-k", "5")
    assert not list(home.glob(".*"))

    files = sorted((home / "clips").glob("*.skeleton"))
    clips, subjects = [skeleton.read_ntu(file) for file in files], [f.stem[8:12] for f in files]
    local = skeleton.KeyPoseClassifier(method, k=4).fit(
        clips, [f.stem[-3:] for f in files], subjects
    )
    expected = local.predict_proba(clips)
    loaded = skeleton.KeyPoseClassifier.load(model)
    by_name = np.argsort([class_name(int(number)) for number in local.classes_])
    np.testing.assert_allclose(loaded.predict_proba(clips), expected[:, by_name], atol=0.01)

    (found,) = harray("skeleton", "predict", model, files[0])["predictions"]
    assert (found["name"], found["label"]) == (files[0].stem, "drink water")
    assert found["probability"] == pytest.approx(expected[0].max(), abs=0.01)


def test_best_is_chosen_without_the_test_side(harray, home):
    options = ("--method", "best", "--protocol", "xsub", "-k", "2,4", "--levels", "2", "-c", "1,10")
    result = harray("skeleton", "sweep", home / "data", "-o", home / "best run", *options)
    (row,) = result["results"]
    assert len(result["validation"]) == 4 and row["test_clips"] == 36
    assert row["validation_accuracy"] == max(each["accuracy"] for each in result["validation"])


def test_one_k_for_each_class_and_too_large_a_k(harray, refused, home):
    command = ("skeleton", "train", home / "data", "--method", "paper", "--protocol", "xsubview")
    harray(*command, "-o", home / "each.model", "--k-per-class", "1,2,3,4,5,6")
    model = skeleton.KeyPoseClassifier.load(home / "each.model").recogniser_.model
    assert len(model.key_poses.centres) == 21
    assert "fewer than K = 4000" in refused(*command, "-o", home / "big.model", "-k", "4000")
    assert not list(home.glob("*big.model*"))


def test_the_ntu_sample_is_within_the_reference_ranges(harray, tmp_path):
    sample = external("HARRAY_NTU", "the folder of the NTU sample: 1,000 files of A001 to A010")
    missing = external("HARRAY_NTU_MISSING", "the official list of clips with missing skeletons")
    harray("skeleton", "ingest", sample, "-o", tmp_path / "data", "--exclude", missing)
    options = ("-o", tmp_path / "run", "-k", "32", "--levels", "3")
    xsub, xview = harray("skeleton", "sweep", tmp_path / "data", *options)["results"]
    assert 0.53 <= xsub["accuracy"] <= 0.63 and 0.67 <= xview["accuracy"] <= 0.78
