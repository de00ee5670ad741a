import gzip
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from harray.errors import InputError
from harray.soccer import read_log
from harray.soccer.logs import files as log_files
from harray.soccer.logs.gamelog import parse_log
from tests.soccer.matches import JSON_LOGS, LOGS, fixture_text
from tests.support import external

TEXT = fixture_text("v6")


def plain_frames(text):
    """Each cycle's first frame as (23, 4), by the simplest means."""
    frames = {}
    if text.startswith(b"["):
        for show in (record["show"] for record in json.loads(text) if "show" in record):
            items = [show["ball"], *show["players"]]
            frames.setdefault(show["time"], [[i[k] for k in ("x", "y", "vx", "vy")] for i in items])
    for cycle, rest in re.findall(rb"\(show (\d+) (.*)", text):
        items = re.findall(rb"\(\((?:b\)|[lr] \d+\) \S+ \S+)((?: [^ ()]+){4})", rest)
        frames.setdefault(int(cycle), [[float(word) for word in item.split()] for item in items])
    return frames


@pytest.mark.parametrize(
    ("name", "teams", "goal"),
    [
        ("v4", ("Cyrus_2-B", "a2d-vs-x_1"), 96),
        ("v5", ("CyrusBase", "agent2d"), 988),
        ("v6", ("HELIOS_base", "agent2d"), 134),
        ("json", ("CyrusBase", "agent2d"), 198),
    ],
)
def test_each_format_agrees_with_a_plain_reading(name, teams, goal):
    log, frames = read_log(LOGS / f"{name}.rcg.gz"), plain_frames(fixture_text(name))
    assert (log.teams, log.score, log.goals) == (teams, (1, 0), ((goal, "left"),))
    assert log.cycles.tolist() == list(frames) and log.present.all() and not log.complete
    found = np.concatenate([log.positions, log.velocities], axis=2)
    np.testing.assert_array_equal(found, np.float32(list(frames.values())))
    assert log.positions[log.cycles == goal, 0, 0] > 52.5
    assert log.play_modes[log.cycles == goal] == "goal_l"


def test_a_shoot_out_is_no_part_of_the_score():
    log = read_log(LOGS / "shoot-out.rcg.gz")
    assert (log.score, log.goals, log.complete) == ((0, 0), (), True)


def test_a_golden_goal_needs_no_play_mode():
    assert parse_log(TEXT.replace(b"goal_l)", b"time_over)")).goals == ((134, "left"),)


def test_a_dead_player_is_absent():
    log = read_log(LOGS / "dead-player.rcg.gz")
    assert np.flatnonzero(~log.present[0]).tolist() == [14]
    assert log.absence.startswith("right player 4 was missing")


@pytest.mark.parametrize("name", ["v6", "json"])
def test_files_as_people_save_them(name, tmp_path):
    text = fixture_text(name)
    half, clean = len(text) // 2, parse_log(text)
    for saved in (
        b"\xef\xbb\xbf" + text,
        text.replace(b"\n", b" \r\n\r\n"),
        gzip.compress(text[:half]) + gzip.compress(text[half:]),
    ):
        (tmp_path / "é 1.RCG").write_bytes(saved)
        log = read_log(tmp_path / "é 1.RCG")
        assert (log.teams, log.goals) == (clean.teams, clean.goals)
        np.testing.assert_array_equal(log.positions, clean.positions)


@pytest.mark.parametrize("name", ["shoot-out", "json"])
def test_a_log_cut_anywhere_keeps_its_whole_frames(name):
    text = fixture_text(name)
    whole = parse_log(text)
    ends = [found.end() for found in re.finditer(rb'(\(show|"show").*', text)]
    for length in range(ends[0] + 1, ends[4], 97):
        log = parse_log(text[:length])
        assert len(log.cycles) >= sum(end <= length for end in ends) and not log.complete
        np.testing.assert_array_equal(log.positions, whole.positions[: len(log.cycles)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ULG\x03\0\1", "binary log .* rcgverconv"),
        (TEXT.replace(b"\n", b"\r"), "CR alone"),
        (b"", "empty"),
        (b"hello", "not a game log"),
        (b"ULG5\n", "no frames"),
        (b"ULG5\n(show 1 ((b) 0 0 0 0))\n(sh(show\n(show 2 ((b) 0 0 0 0))\n", "line 3"),
        (b"ULG5\n(show 2 ((b) 0 0 0 0))\n(show 1 ((b) 0 0 0 0))\n", "line 3: .* goes back"),
        (gzip.compress(b"ULG5\n" + b" " * (2 << 20)), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_logs_name_the_cause(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(log_files, "LOG_FILES", replace(log_files.LOG_FILES, limit=1 << 20))
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log")


def test_whole_logs_give_what_is_expected():
    folder = external("HARRAY_LOGS", "a folder of whole game logs with an expected.json")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "teams" not in expected:
            with pytest.raises(InputError, match=r"rcgverconv|damaged at line \d"):
                read_log(folder / name)
            continue
        log = read_log(folder / name)
        assert [list(log.teams), list(log.score)] == [expected["teams"], expected["score"]]
        assert [list(goal) for goal in log.goals] == expected["goals"]
        assert len(log.cycles) == expected["distinct_cycles"]
        assert bool(log.absence) == ("not a valid match" in expected["note"])
        if ball := expected["ball_at_cycle_100"]:
            np.testing.assert_array_equal(log.positions[log.cycles == 100, 0], np.float32([ball]))


@pytest.mark.parametrize("name", ["server-17", "server-18", "server-19"])
def test_each_servers_json_with_its_clients_messages(name):
    text, log = fixture_text(name, JSON_LOGS), read_log(JSON_LOGS / f"{name}.rcg.gz")
    assert re.search(rb'"message":"[^"]*[\0-\x1f]', text)
    balls = re.findall(rb'"ball":{"x":(.*?),"y":(.*?),', text)
    np.testing.assert_array_equal(log.positions[:, 0], np.float32(balls))
    assert log.cycles.tolist() == [1, 2, 3, 4] and log.present.all()
    assert (log.teams, log.play_modes[0]) == (("AAA", "BBB"), "kick_off_l")


def test_a_log_from_rcgverconv_is_the_log_that_it_was_given():
    converted, original = read_log(JSON_LOGS / "rcgverconv.rcg.gz"), parse_log(TEXT)
    assert converted.goals == original.goals == ((134, "left"),)
    np.testing.assert_array_equal(converted.positions, original.positions)


def test_a_message_may_hold_a_line_feed():
    text = TEXT.replace(b"\n(show 130 ", b'\n(msg 129 2 "Recv A_1: (done)\x9d\n\x7f")\n(show 130 ')
    assert text != TEXT
    np.testing.assert_array_equal(parse_log(text).positions, parse_log(TEXT).positions)
