import numpy as np
import pyarrow.parquet as pq
import pytest

from harray.soccer import read_log
from harray.soccer.match_store import MatchStore
from harray.soccer.standings import summary
from tests.soccer.matches import LOGS, fixture_text


def test_logs_are_stored_once_and_read_back(ray, harray, tmp_path):
    (tmp_path / "copy.RCG").write_bytes(fixture_text("v6"))
    (tmp_path / "old.rcg").write_bytes(b"ULG\x03")
    command = ("soccer", "ingest", LOGS, tmp_path / "copy.RCG", tmp_path / "old.rcg")
    result = harray(*command, "-o", tmp_path / "m")
    assert harray(*command, "-o", tmp_path / "m") == result
    assert {m["name"]: m["complete"] for m in result["matches"]} == {
        "dead-player": True, "json": False, "shoot-out": True, "v4": False, "v5": False, "v6": False
    }  # fmt: skip
    assert [entry["name"] for entry in result["skipped"]] == ["copy", "old"]

    store = MatchStore.open(tmp_path / "m")
    for record in store.records():
        stored, log = store.load(record.file), read_log(LOGS / f"{record.name}.rcg.gz")
        for field, value in vars(log).items():
            np.testing.assert_array_equal(getattr(stored, field), value)
    assert "ball_x" in pq.read_table(tmp_path / "m" / "frames").column_names
    stats = harray("soccer", "stats", tmp_path / "m")
    assert (stats["matches"], len(stats["left_out"])) == (1, 5)


def test_intervals_by_hand():
    found = summary([(2, 0)] * 8 + [(1, 1), (0, 3)])
    assert [found[key] for key in ("wins", "draws", "losses", "goals_for")] == [8, 1, 1, 17]
    assert found["win_rate_interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    half = 2.2622 * (24.1 / 9 / 10) ** 0.5
    assert found["goal_difference_interval"] == pytest.approx([1.3 - half, 1.3 + half], abs=1e-4)
