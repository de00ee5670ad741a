import numpy as np
import pytest

from harray.soccer import rate
from harray.soccer.match_store import MatchStore
from harray.soccer.models import SAMPLE_MATCHES
from harray.soccer.pipeline import best
from harray.soccer.situations import window_scores, windows
from harray.soccer.splits import split_matches
from tests.soccer.matches import LOGS

pytestmark = pytest.mark.usefixtures("ray")

SMALL = ("--inputs", "2", "--situations", "3", "--units", "16", "--epochs", "25")


def error_of(model):
    """The test matches' error, worked out afresh through `rate`."""
    store, errors = MatchStore.open(SAMPLE_MATCHES), []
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
    monkeypatch.setattr(best, "_SIMULATOR_SPACE", {"learning_rate": (1e-7, 0.003)})
    monkeypatch.setattr(best, "_EVALUATOR_SPACE", {"learning_rate": (0.003, 1e-7)})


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


def test_train_reports_the_error_of_the_model_that_it_saves(harray, brief, tmp_path):
    trained = harray("soccer", "train", SAMPLE_MATCHES, "-o", tmp_path / "model")
    assert error_of(tmp_path / "model") == pytest.approx(trained["mae"], abs=1e-3)


def test_mistakes(harray, refused, tmp_path):
    harray("soccer", "ingest", LOGS, "-o", tmp_path / "few")
    out = ("-o", tmp_path / "out")
    assert "too few goals" in refused("soccer", "train", tmp_path / "few", *out)
    assert "2, 24 and 46" in refused("soccer", "sweep", SAMPLE_MATCHES, *out, "--inputs", "3")
    assert "only for" in refused("soccer", "train", SAMPLE_MATCHES, *out, "--layers", "3")
    assert "there are Cyrus" in refused(
        "soccer", "sweep", SAMPLE_MATCHES, *out, "--hold-out", "X+Y"
    )
    assert not (tmp_path / "out").exists()
