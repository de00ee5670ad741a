import json
import shutil

import numpy as np
import pytest
from ray import tune

from harray import skeleton, summary
from harray.errors import InputError
from harray.skeleton.datasets.ntu_classes import class_name
from harray.skeleton.datasets.ntu_protocols import NTU60_SUBJECTS
from harray.skeleton.pipeline import parsing
from tests.skeleton.clips import one_person_text, standing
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
    assert summary(json.loads((home / "run" / "results.json").read_text())) in summary(wider)

    analysis = tune.ExperimentAnalysis(str(home / "run" / "tune"))
    seen = {trial.config["levels"]: trial.last_result["accuracy"] for trial in analysis.trials}
    assert seen == {row["levels"]: row["accuracy"] for row in wider["results"]}
    events = [file.read_bytes() for file in home.glob("run/tune/*/events.out.tfevents.*")]
    assert len(events) == 3 and all(b"ray/tune/accuracy" in content for content in events)

    monkeypatch.setattr(parsing, "_SHARD_CLIPS", 17)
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
    labels = [class_name(int(file.stem[-3:])) for file in files]
    local = skeleton.KeyPoseClassifier(method, k=4).fit(clips, labels, subjects)
    loaded = skeleton.KeyPoseClassifier.load(model)
    assert loaded.classes_.tolist() == local.classes_.tolist()
    # `best` multiplies in other batches, which rounds differently. The paper's method is exact.
    rounding = 0 if method == "paper" else 1e-3
    arrays = loaded.recogniser_.model.arrays()
    for name, array in local.recogniser_.model.arrays().items():
        np.testing.assert_allclose(arrays[name], array, rtol=0, atol=rounding, err_msg=name)
    expected = local.predict_proba(clips)
    np.testing.assert_allclose(loaded.predict_proba(clips), expected, rtol=0, atol=rounding)
    assert sum(loaded.recogniser_.description()["features"].values()) == len(arrays["weights"])

    (found,) = harray("skeleton", "predict", model, files[0])["predictions"]
    assert (found["name"], found["label"]) == (files[0].stem, "drink water")
    assert found["probability"] == pytest.approx(expected[0].max(), abs=0.01)


def test_best_is_chosen_without_the_test_side(harray, home, tmp_path):
    options = ("--method", "best", "--protocol", "xsub", "-k", "2,4", "--levels", "2", "-c", "1,10")
    result = harray("skeleton", "sweep", home / "data", "-o", home / "best run", *options)
    (row,) = result["results"]
    assert len(result["validation"]) == 4 and row["test_clips"] == 36
    assert row["validation_accuracy"] == max(each["accuracy"] for each in result["validation"])

    for file in shutil.copytree(home / "clips", tmp_path / "clips").glob("*.skeleton"):
        if int(file.stem[9:12]) not in NTU60_SUBJECTS:
            file.write_bytes(one_person_text(standing(20, action=7)))
    skeleton.ingest(tmp_path / "clips", tmp_path / "data")
    altered = harray("skeleton", "sweep", tmp_path / "data", "-o", tmp_path / "run", *options)
    (other,) = altered["results"]
    assert altered["validation"] == result["validation"]
    assert (other["k"], other["c"]) == (row["k"], row["c"]) and other["accuracy"] < 0.2


def test_a_search_of_the_papers_settings_and_its_mistakes(home, tmp_path):
    def search(space, **options):
        return skeleton.sweep(home / "data", tmp_path, protocol="xsub", space=space, **options)

    result = search({"k": tune.grid_search([1, 4]), "levels": tune.randint(2, 3)})
    assert sorted(cell["k"] for cell in result["validation"]) == [1, 4]
    assert result.record.results[0].validation_accuracy == max(
        c["accuracy"] for c in result["validation"]
    )
    with pytest.raises(InputError, match="keys among k, levels, c"):
        search({"width": 3})
    with pytest.raises(InputError, match="K must be a whole number"):
        search({"k": tune.uniform(1, 2)})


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
