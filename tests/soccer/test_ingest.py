import bz2
import lzma
import os
import re
import tarfile
import zipfile

import numpy as np
import pyarrow.parquet as pq
import pytest

from harray.errors import InputError
from harray.soccer import read_log
from harray.soccer.campaigns.standings import pairing_results
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.matches import JSON_LOGS, LOGS, fixture_text
from tests.support import write, zeroed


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


def summary(scores):
    return vars(pairing_results("AB", scores, {}))


def test_intervals_by_hand():
    found = summary([(2, 0)] * 8 + [(1, 1), (0, 3)])
    assert [found[key] for key in ("wins", "draws", "losses", "goals_for")] == [8, 1, 1, 17]
    assert found["win_rate_interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    half = 2.2622 * (24.1 / 9 / 10) ** 0.5
    assert found["goal_difference_interval"] == pytest.approx([1.3 - half, 1.3 + half], abs=1e-4)


def names(result, key="matches"):
    return [entry["name"] for entry in result[key]]


def stored_names(folder):
    return sorted(pq.read_table(folder / "frames")["match"].unique().to_pylist())


@pytest.mark.parametrize("order", [["cut", "whole"], ["whole", "cut"], ["."]])
def test_a_cut_log_and_the_whole_log_are_one_match(ray, harray, tmp_path, order):
    text, logs = fixture_text("v6"), tmp_path / "logs"
    write(logs / "cut" / "a.rcg", text[: text.index(b"(show 133") + 50])
    write(logs / "whole" / "b.rcg", text)
    for folder in order:
        harray("soccer", "ingest", logs / folder, "-o", tmp_path / "m")
    (record,) = MatchStore.open(tmp_path / "m").records()
    assert (record.name, record.cycles, stored_names(tmp_path / "m")) == ("b", 9, ["b"])


def test_a_match_in_two_formats_is_one_match(ray, harray, tmp_path):
    for name, zero in (("plus", b"0"), ("minus", b"-0")):  # rcgverconv drops such a sign
        text = re.sub(rb"(\(\(b\) \S+) \S+", rb"\1 " + zero, fixture_text("v5"))
        write(tmp_path / "logs" / f"{name}.rcg", text)
    logs = (LOGS / "v6.rcg.gz", JSON_LOGS / "rcgverconv.rcg.gz", tmp_path / "logs")
    result = harray("soccer", "ingest", *logs, "-o", tmp_path / "m")
    assert (len(result["matches"]), len(result["skipped"])) == (2, 2)


def test_logs_of_one_name_are_told_apart(ray, harray, tmp_path):
    for folder, log in (("v1", "v4"), ("v2", "v5"), ("v3", "v6")):
        write(tmp_path / folder / "a.rcg", fixture_text(log))
    command = ("soccer", "ingest", "-o", tmp_path / "m")
    assert names(harray(*command, tmp_path / "v1", tmp_path / "v2")) == ["v1/a", "v2/a"]
    assert names(harray(*command, tmp_path / "v3")) == ["a"]
    stats = harray("soccer", "stats", tmp_path / "m")
    assert sorted(names(stats, "left_out")) == stored_names(tmp_path / "m") == ["a", "v1/a", "v2/a"]
    write(tmp_path / "v4" / "a.rcg", fixture_text("json"))
    assert names(harray(*command, tmp_path / "v4")) == ["a.rcg"]


def test_packed_logs_and_archives_in_a_mixed_folder(ray, harray, tmp_path):
    logs = tmp_path / "logs"
    write(logs / "v4.rcg.xz", lzma.compress(fixture_text("v4")))
    write(logs / "v5.rcg.bz2", bz2.compress(fixture_text("v5")))
    write(logs / "others.7z", b"7z")
    with zipfile.ZipFile(logs / "day1.zip", "w") as archive:
        archive.write(LOGS / "v6.rcg.gz", "day1/v6.rcg.gz")
    with tarfile.open(logs / "day2.tar.gz", "w:gz") as archive:
        for name in ("json", "shoot-out"):
            archive.add(LOGS / f"{name}.rcg.gz", f"./day2/{name}.rcg.gz")
    result = harray("soccer", "ingest", logs, "-o", tmp_path / "m")
    assert names(result) == ["v6", "json", "shoot-out", "v4", "v5"]
    assert names(result, "skipped") == [str(logs / "others.7z")]
    assert sorted(os.listdir(tmp_path / "m")) == ["_harray.json", "frames"]
    assert read_log(logs / "day1.zip").goals == ((134, "left"),)
    assert read_log(logs / "v4.rcg.xz").goals == ((96, "left"),)
    with pytest.raises(InputError, match="holds 2 game logs"):
        read_log(logs / "day2.tar.gz")


def test_a_cut_archive_gives_its_whole_members_and_is_named(ray, harray, tmp_path):
    with tarfile.open(tmp_path / "logs.tgz", "w:gz") as archive:
        for name in ("v6", "json"):
            archive.add(LOGS / f"{name}.rcg.gz", f"{name}.rcg.gz")
    os.truncate(tmp_path / "logs.tgz", (tmp_path / "logs.tgz").stat().st_size - 2000)
    result = harray("soccer", "ingest", tmp_path / "logs.tgz", "-o", tmp_path / "m")
    assert names(result) == ["v6"] and "not a whole tar" in result["skipped"][0]["reason"]


def test_a_latin_1_name_is_read(ray, harray, tmp_path):
    file = write(tmp_path / "logs" / os.fsdecode(b"Z\xfcrich.rcg"), fixture_text("v6"))
    result = harray("soccer", "ingest", tmp_path / "logs", "-o", tmp_path / "m")
    assert names(result) == stored_names(tmp_path / "m") == ["Z\\xfcrich"]
    assert harray("soccer", "rate", file)["score"] == [1, 0]


def test_a_damaged_match_is_stored_again(ray, harray, refused, tmp_path):
    command = ("soccer", "ingest", LOGS / "v6.rcg.gz", "-o", tmp_path / "m")
    first = harray(*command)
    (file,) = tmp_path.glob("m/frames/*")
    whole = file.read_bytes()
    for damaged in (whole[:-9], whole.replace(b"[1, 0]", b"[7, 0]"), zeroed(whole, 900, 1900)):
        assert damaged != whole
        file.write_bytes(damaged)
        assert "damaged" in refused("soccer", "rate", file)
        assert harray(*command) == first and file.read_bytes() == whole


def test_read_log_takes_a_stored_match():
    file = next((SAMPLE_MATCHES / "frames").iterdir())
    np.testing.assert_array_equal(read_log(file).positions[:, 0, 0], pq.read_table(file)["ball_x"])


def test_equal_results_give_no_interval():
    assert summary([(0, 0)] * 3)["goal_difference_interval"] is None
