"""Stored work is used again only if it is whole, and the same code would make it again."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import log_loss

import harray as package
from harray import skeleton
from tests.support import STORED, zeroed

pytestmark = pytest.mark.usefixtures("ray")

GRID = ("--protocol", "xsub", "--levels", "2")


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    """Four synthetic classes of ten clips, whose names are not in the order of their numbers."""
    folder = tmp_path_factory.mktemp("reuse")
    skeleton.synth(folder / "clips", 600)
    for file in (folder / "clips").glob("*.skeleton"):
        if int(file.stem[-3:]) > 4:
            file.unlink()
    skeleton.ingest(folder / "clips", folder / "data")
    return folder


def cells(result):
    return [(row["k"], row["levels"], row["accuracy"]) for row in result["results"]]


def stored(run):
    return json.loads((run / "results.json").read_text())


def test_results_of_other_code_are_not_passed_off_as_new(harray, tmp_path):
    run = shutil.copytree(STORED / "format1" / "run", tmp_path / "run")
    (trial,) = run.glob("trials/*")
    trial.write_text(json.dumps(json.loads(trial.read_text()) | {"accuracy": 0.123}))
    result = harray("skeleton", "sweep", STORED / "format1" / "clips", "-o", run, *GRID, "-k", "2")
    assert result["results"][0]["accuracy"] != 0.123


def test_a_model_is_returned_only_by_the_code_that_made_it(harray, home, tmp_path):
    def train(edit):
        source = next(copy.rglob("ridge.py"))
        source.write_text(edit(source.read_text()))
        run = [sys.executable, "-m", "harray", *map(str, command)]
        return subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)

    command = ("skeleton", "train", home / "data", "-o", tmp_path / "model", "-k", "2")
    harray(*command)
    model = (tmp_path / "model").read_bytes()
    copy = shutil.copytree(Path(package.__file__).parent, tmp_path / "harray")
    assert train(lambda text: text.replace("solved exactly", "solved") + "# \n").returncode == 0
    changed = train(lambda text: text.replace("0.5 / c", "0.6 / c"))
    assert changed.returncode == 2 and "another version of harray" in changed.stderr
    assert (tmp_path / "model").read_bytes() == model


@pytest.mark.parametrize("method", ["paper", "best"])
def test_a_loaded_model_scores_as_scikit_learn_expects(home, tmp_path, method):
    skeleton.train(home / "data", tmp_path / "model", method=method, k=4, c=1)
    model, files = (
        skeleton.KeyPoseClassifier.load(tmp_path / "model"),
        sorted(home.glob("clips/S*")),
    )
    labels = [
        found["label"] for found in skeleton.predict(tmp_path / "model", files)["predictions"]
    ]
    clips = [skeleton.read_ntu(file) for file in files]
    assert model.predict(clips).tolist() == labels
    assert log_loss(labels, model.predict_proba(clips)) < 0.7


@pytest.mark.parametrize("damage", [lambda b: zeroed(b, len(b) // 2), lambda b: b[:100]])
def test_damaged_key_poses_are_made_again(harray, home, tmp_path, damage):
    def sweep(run, levels):
        return harray("skeleton", "sweep", home / "data", "-o", run, *GRID[:-1], levels, "-k", "16")

    sweep(tmp_path / "run", "2")
    for file in tmp_path.glob("run/fitted/*"):
        file.write_bytes(damage(file.read_bytes()))
    assert cells(sweep(tmp_path / "run", "2,3")) == cells(sweep(tmp_path / "whole", "2,3"))
    pairs = zip(
        *(sorted(tmp_path.glob(f"{run}/fitted/*")) for run in ("run", "whole")), strict=True
    )
    for mended, whole in pairs:
        np.testing.assert_equal(load_file(mended), load_file(whole))


def test_a_narrower_or_crossing_sweep_loses_nothing(home, tmp_path):
    wide = skeleton.sweep(home / "data", tmp_path, protocol="xsub", k=[2, 4], levels=2, C=1)
    before = stored(tmp_path)
    narrow = skeleton.sweep(home / "data", tmp_path, protocols=["xsub"], k=4, levels=[2])
    assert cells(narrow) == cells(wide)[1:]
    assert all(stored(tmp_path)[key] == before[key] for key in ("results", "seconds"))
    other = skeleton.sweep(home / "data", tmp_path, protocol="xsub", k=4, levels=3)
    assert cells(stored(tmp_path)) == cells(wide) + cells(other)
    assert not (tmp_path / "earlier").exists()


def test_a_narrower_sweep_on_the_command_line(harray, home, tmp_path):
    command = ("skeleton", "sweep", home / "data", "-o", tmp_path, "--method", "best", *GRID, "-k")
    harray(*command, "2,4")
    before = stored(tmp_path)
    assert len(harray(*command, "2")["validation"]) == 3
    assert all(stored(tmp_path)[key] == before[key] for key in ("validation", "results", "seconds"))


def test_an_input_error_keeps_the_work_that_train_has_finished(harray, refused, home, tmp_path):
    data = shutil.copytree(home / "data", tmp_path / "data")
    command = ("skeleton", "train", data, "-o", tmp_path / "model", "--method", "paper", "-k", "2")
    with subprocess.Popen([sys.executable, "-m", "harray", *map(str, command)]) as driver:
        while len(list(tmp_path.glob(".model.*/fitted/[!.]*class*"))) < 2:
            assert driver.poll() is None
        driver.kill()
    finished = sorted(tmp_path.glob(".model.*/fitted/*class*"))
    finished.pop().unlink()  # so that the data is read again
    (shard,) = data.glob("*.parquet")
    whole = shard.read_bytes()
    shard.write_bytes(zeroed(whole, 9000, 90_000))
    assert "damaged" in refused(*command)
    assert finished and all(file.exists() for file in finished)
    shard.write_bytes(whole)
    assert harray(*command)["train_clips"] == 40


@pytest.mark.parametrize("name", ["model", "model.html"])
def test_a_damaged_model_or_report_is_made_again(harray, home, tmp_path, name):
    command = ("skeleton", "train", home / "data", "-o", tmp_path / "model", "-k", "2")
    accuracy = harray(*command)["accuracy"]
    os.truncate(tmp_path / name, 3000)
    assert harray(*command)["accuracy"] == accuracy
    assert skeleton.KeyPoseClassifier.load(tmp_path / "model").k == 2
    assert (tmp_path / "model.html").read_text().endswith("</html>\n")


def test_damaged_clips_are_made_again(harray, refused, tmp_path):
    synth = ("skeleton", "synth", "-o", tmp_path / "clips", "--clips", "4")
    ingest = ("skeleton", "ingest", tmp_path / "clips", "-o", tmp_path / "data")
    for command, pattern in ((synth, "clips/*.skeleton"), (ingest, "data/*.parquet")):
        harray(*command)
        whole = (file := min(tmp_path.glob(pattern))).read_bytes()
        for damaged in (whole[:5000], zeroed(whole, 5000, 5100)):
            file.write_bytes(damaged)
            harray(*command)
            assert file.read_bytes() == whole


def test_with_two_subjects_it_says_what_it_held_out(harray, home, tmp_path):
    for number, file in enumerate(sorted(home.glob("clips/S*"))):
        subject = [1, 2, 3][number // 4 % 3]  # the third is a test subject
        name = f"S001C001P{subject:03}R{number:03}{file.name[16:]}"
        shutil.copy(file, tmp_path / name)
    skeleton.ingest(tmp_path, tmp_path / "data")
    options = ("--method", "best", *GRID, "-k", "2")
    result = harray("skeleton", "sweep", tmp_path / "data", "-o", tmp_path / "run", *options)
    for text in (package.summary(result), (tmp_path / "run" / "report.html").read_text()):
        assert "held out at random" in text and "subjects held out" not in text
