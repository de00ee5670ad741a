import json
import os
import shutil

import numpy as np
import pytest
from ray import tune

from harray import soccer, summary
from harray.errors import InputError
from harray.soccer import rate
from harray.soccer.learning.situations import window_scores, windows
from harray.soccer.learning.splits import split_matches
from harray.soccer.logs.store import MatchStore
from harray.soccer.pipeline import best
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.matches import LOGS, copy_of_sample, sample_match
from tests.support import STORED, write, zeroed

pytestmark = pytest.mark.usefixtures("ray")

SMALL = ("--inputs", "2", "--situations", "3", "--units", "16", "--epochs", "25")


def error_of(model, matches=SAMPLE_MATCHES):
    """The test matches' error, worked out afresh through `rate`."""
    store, errors = MatchStore.open(matches), []
    for record in split_matches(store.records(), 0).parts["test"]:
        log = store.load(record.file)
        rows = windows(log, "left").rows()
        scores = np.array(rate(log, model)["situation_score"]["left"])
        errors.append(np.abs(scores[rows.ravel()] - window_scores(len(rows))))
    return np.concatenate(errors).mean()


def test_the_papers_tables_and_model_agree(harray, tmp_path):
    command = ("soccer", "sweep", SAMPLE_MATCHES, "-o", tmp_path / "run", *SMALL)
    result = harray(*command, "--seeds", "1")
    rows = {(row["table"], row["model"]): row["mae"] for row in result["results"]}
    assert [table for table, _ in rows] == [2] * 4 + [3] * 3 + [5] * 4
    assert rows[2, "Model 4"] == rows[5, "Multiple-Future"] < 10
    assert rows[3, "constant velocity"] < rows[3, "nothing moves"] < rows[3, "LSTM"]

    more = harray(*command, "--seeds", "2", "--lstm-seeds", "1")
    assert more["results"][0]["spread"] > 0 and "LSTM trials" not in more["seconds"]

    model = tmp_path / "fosse.model"
    trained = harray("soccer", "train", SAMPLE_MATCHES, "-o", model, "--method", "paper", *SMALL)
    assert trained["mae"] == pytest.approx(rows[5, "Multiple-Predict"])
    assert error_of(model) == pytest.approx(trained["mae"], abs=0.2)  # `rate` stays within 0 to 50


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(best, "SIMULATOR", best.SIMULATOR | {"width": 32, "epochs": 0.5})
    monkeypatch.setattr(best, "EVALUATOR", best.EVALUATOR | {"members": 2, "epochs": 2.0})
    monkeypatch.setitem(best.POSITIONS, "epochs", 0.5)
    monkeypatch.setitem(best.GRIDS, "simulator", {"learning_rate": (1e-7, 0.003)})
    monkeypatch.setitem(best.GRIDS, "evaluator", {"learning_rate": (0.003, 1e-7)})


@pytest.fixture
def trio(tmp_path):
    return copy_of_sample(tmp_path / "matches", 3)


def test_best_stops_poor_trials_and_reports_its_ablation(harray, brief, tmp_path):
    options = ("--method", "best", "--seeds", "1")
    result = harray("soccer", "sweep", SAMPLE_MATCHES, "-o", tmp_path / "run", *options)
    assert [row["learning_rate"] for row in result["search"]].count(1e-7) == 2
    assert {chosen["learning_rate"] for chosen in result["chosen"].values()} == {0.003}
    rows = {row["model"]: row["mae"] for row in result["results"]}
    assert max(rows["best"], rows["without simulation"]) < 8 < rows["always the median"]
    assert rows["best"] != rows["without simulation"] and rows["simulator"] < rows["nothing moves"]
    assert error_of(result["model"]) == pytest.approx(rows["best"], abs=1e-3)
    assert "Calibration" in (tmp_path / "run" / "report.html").read_text()
    analysis = tune.ExperimentAnalysis(
        str(tmp_path / "run" / "tune"), default_metric="validation_loss", default_mode="min"
    )
    assert analysis.best_config["learning_rate"] == 0.003
    assert analysis.best_result["training_iteration"] == 4
    assert "weights.safetensors" in os.listdir(analysis.best_trial.checkpoint.path)


def test_train_goes_on_from_the_shipped_model_and_stands_beside_it(harray, trio, tmp_path):
    trained = harray("soccer", "train", trio, "-o", tmp_path / "model")
    errors = {row["model"]: row["mae"] for row in trained["results"]}
    skills = {row["model"]: row["brier_skill"] for row in trained["probability"]}
    assert error_of(tmp_path / "model", trio) == pytest.approx(trained["mae"], abs=1e-3)
    assert error_of(None, trio) == pytest.approx(errors["shipped model"], abs=1e-3)
    assert 0 < abs(skills["best"] - skills["shipped model"]) < 0.03
    assert "the shipped one" in (tmp_path / "model.html").read_text()

    log = sample_match()
    own, shipped = (
        soccer.rate_positions(log.positions, log.velocities, model).goal_probability["left"]
        for model in (tmp_path / "model", None)
    )
    assert 0 < np.abs(own - shipped).mean() < 0.01


def test_train_says_when_its_model_is_no_better(brief, trio, tmp_path):
    trained = soccer.train(trio, tmp_path / "model", from_scratch=True, epochs=1)
    assert "The new model is no better than the shipped one" in summary(trained)


def test_the_image_evaluator_joins_the_tables(trio, tmp_path):
    options = {"situations": 3, "units": 8, "epochs": 2, "seeds": 1}
    found = soccer.sweep(trio, tmp_path / "run", inputs="image", **options)
    rows = {
        r["model"]: r["mae"] for r in found["results"] if (r["table"], r["inputs"]) == (5, "image")
    }
    assert rows["Single"] != rows["Multiple-Predict"] and max(rows.values()) < 25


def test_mistakes(harray, refused, tmp_path):
    harray("soccer", "ingest", LOGS, "-o", tmp_path / "few")
    out = ("-o", tmp_path / "out")
    assert "too few goals" in refused("soccer", "train", tmp_path / "few", *out)
    assert "2, 24 and 46" in refused("soccer", "sweep", SAMPLE_MATCHES, *out, "--inputs", "3")
    assert "only for" in refused("soccer", "train", SAMPLE_MATCHES, *out, "--layers", "3")
    assert "there are Cyrus" in refused(
        "soccer", "sweep", SAMPLE_MATCHES, *out, "--hold-out", "X+Y"
    )
    old = ("--start", STORED / "format1" / "soccer-paper.model")
    assert "cannot be trained further" in refused("soccer", "train", SAMPLE_MATCHES, *out, *old)
    assert not (tmp_path / "out").exists()


def test_a_shoot_out_is_not_trained_on(harray, tmp_path):
    """Each match ends in a shoot-out before its first goal, so nothing is left to learn from."""
    sample = MatchStore.open(SAMPLE_MATCHES)
    for file in shutil.copytree(SAMPLE_MATCHES, tmp_path / "m").glob("frames/*"):
        record, log = sample.record(file.stem), sample.load(file.stem)
        log.play_modes[40:] = "penalty_taken_l"
        file.unlink()
        MatchStore.open(tmp_path / "m").add(file.stem, record, log)
    with pytest.raises(InputError, match="too few goals"):
        soccer.sweep(tmp_path / "m", tmp_path / "run", seeds=1, epochs=1, units=4, inputs=[2])


def test_a_narrower_sweep_loses_nothing_and_damage_is_mended(trio, tmp_path):
    def sweep(**options):
        return soccer.sweep(trio, run, situations=3, units=8, epochs=2, lstm_seeds=1, **options)

    run = tmp_path / "run"
    wide = sweep(inputs=[2, 24], seeds=2)
    before = {name: (run / name).read_bytes() for name in ("results.json", "report.html")}
    assert {row["inputs"] for row in sweep(inputs=24, seeds=1)["results"]} == {24}
    after, stored = (
        json.loads(t) for t in (before["results.json"], (run / "results.json").read_text())
    )
    assert (after["results"], after["seconds"]) == (stored["results"], stored["seconds"])
    assert (run / "report.html").read_bytes() == before["report.html"]

    largest = max(run.glob("fitted/*"), key=lambda file: file.stat().st_size)  # an LSTM's futures
    largest.write_bytes(zeroed(largest.read_bytes(), 4096))
    whole = soccer.sweep(
        trio, tmp_path / "other", situations=3, units=8, epochs=2, lstm_seeds=1,
        inputs=24, seeds=3,
    )  # fmt: skip
    assert sweep(inputs=24, seeds=3)["results"] == whole["results"] != wide["results"]


def test_a_best_sweep_keeps_the_model_that_other_code_left(brief, trio, tmp_path):
    run, matches = tmp_path / "run", trio
    identity = {"method": "best", "seed": 0}
    identity["matches"] = split_matches(MatchStore.open(matches).records(), 0).digest
    manifest = {"kind": "a soccer sweep", "format": 1, "settings": identity}
    write(run / "_harray.json", json.dumps(manifest))
    old = (STORED / "format1" / "soccer-best.model").read_bytes()
    write(run / "model.safetensors", old)
    soccer.sweep(matches, run, method="best", seeds=1, epochs=1)
    assert [file.read_bytes() for file in run.glob("earlier/*/model.safetensors")] == [old]
    assert (run / "model.safetensors").read_bytes() != old
