"""`evaluate`, and `rate` on many matches."""

import shutil

import numpy as np
import pyarrow.csv
import pytest

from harray import soccer
from harray.soccer.logs.store import MatchStore
from tests.soccer.matches import LOGS, copy_of_sample
from tests.support import STORED, write


@pytest.fixture
def matches(tmp_path):
    return copy_of_sample(tmp_path / "matches", 2)


def skill_by_hand(files, model):
    given, followed = [], []
    for rated in (soccer.rate(file, model) for file in files):
        for side, chances in rated["goal_probability"].items():
            goals = [goal["cycle"] for goal in rated["goals"] if goal["side"] == side]
            given += chances
            followed += [any(0 < g - cycle <= 50 for g in goals) for cycle in rated["cycles"]]
    return 1 - np.mean(np.subtract(given, followed) ** 2) / np.var(followed), sum(given) / 50


@pytest.mark.parametrize("model", [None, STORED / "format1" / "soccer-paper.model"])
def test_evaluate_gives_the_figures_of_rates_ratings(harray, matches, model):
    found = harray("soccer", "evaluate", matches, *(["--model", model] if model else []))
    skill, foreseen = skill_by_hand(sorted(matches.glob("frames/*")), model)
    assert found["brier_skill"] == pytest.approx(skill, abs=1e-5)
    assert found["expected_goals"] == pytest.approx(foreseen, abs=0.01)
    assert found["goals"] == sum(len(r.goals) for r in MatchStore.open(matches).records())
    ((pairing, figures),) = found["pairings"].items()
    assert sorted(pairing.split("+")) == [*found["teams"]] and figures["mae"] == found["mae"] > 0


def test_evaluate_counts_a_match_once_and_names_what_it_skips(refused, matches, tmp_path):
    copy = shutil.copy(next(matches.glob("frames/*")), tmp_path / "copy.parquet")
    found = soccer.evaluate([matches, copy, write(tmp_path / "bad.rcg", "not a log")])
    assert found["matches"] == 2 and len(found["skipped"]) == 2
    assert "no log could be read" in refused("soccer", "evaluate", tmp_path / "bad.rcg")


def test_rate_takes_a_campaign_and_logs_together(harray, refused, matches, tmp_path):
    log, table = shutil.copy(LOGS / "v6.rcg.gz", tmp_path / "=v6.rcg.gz"), tmp_path / "all.csv"
    found = harray("soccer", "rate", matches, log, "-o", table)
    rows, alone = pyarrow.csv.read_csv(table).to_pydict(), soccer.rate(log)
    assert len(found["matches"]) == len(set(rows["match"])) == 3
    assert rows["match"][-1] == "'=v6" and "cut short" in found["matches"][-1]["notes"][0]
    last = rows["left_goal_probability"][-len(alone["cycles"]) :]
    assert last == pytest.approx(alone["goal_probability"]["left"])
    assert "--overwrite" in refused("soccer", "rate", matches, "-o", table)
    assert "one match" in refused("soccer", "rate", matches, "--html", tmp_path / "replay.html")
