import gzip
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.events import counted_by_the_server
from harray import soccer
from harray.runtime.storage.locations import Location
from harray.runtime.storage.tables import read_record, table_bytes
from harray.soccer.analysis.credit import credits
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.versions import write_versions
from harray.soccer.logs.actions import Action
from harray.soccer.logs.frames_table import MOTION_COLUMNS, as_table
from harray.soccer.logs.gamelog import parse_log
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.matches import LOGS, first_cycles, fixture_text, sample_match
from tests.support import write

DETAILS = "30 -45 2 9 (v h 60) (fp 0 0) (s 7000.5 1 1 9)"
FLAGS = {"kick": 0x2, "miss": 0x6, "tackle": 0x1000, "catch": 0x10}


def written_by_hand(*steps):
    """A step is a referee's line, or a frame: its cycle, the ball, and who has done what."""
    lines = ["ULG6", "(team 1 A B 0 0)"]
    for step in steps:
        if isinstance(step, str):
            lines.append(step)
            continue
        cycle, ball, *deeds = step
        done, objects = dict(deed.split() for deed in deeds), [f"((b) {ball})"]
        for side, x in (("l", -1), ("r", 1)):
            for number in range(1, 12):
                state = 1 | 8 * (number == 1) | FLAGS.get(done.get(f"{side}{number}"), 0)
                place = f"{x * (52 - 4 * number)} {number} 0 0"
                objects.append(f"(({side} {number}) {number} {state:#x} {place} {DETAILS})")
        lines.append(f"(show {cycle} {' '.join(objects)})")
    return parse_log("\n".join([*lines, ""]).encode())


STORY = (
    "(playmode 1 kick_off_l)",
    (1, "0 0 0 0"),
    "(playmode 2 play_on)",
    (2, "2 0 2 0", "l11 kick"),
    (3, "10 0 0 0", "l9 miss"),
    (4, "11 0 1 0", "l9 kick"),
    (5, "20 0 0 0"),
    (6, "20 2 0 2", "l9 kick"),
    (7, "20 9 0 0"),
    (8, "22 9 2 2", "r4 kick"),
    (9, "40 0 0 0"),
    (10, "42.5 0 2.5 0", "l10 kick"),
    (11, "51 0 2 0"),
    "(playmode 12 free_kick_r)",
    (12, "51 0 0 0", "r1 catch"),
    (13, "51 0 0 0"),
    "(playmode 14 play_on)",
    (14, "50 0 -1 0", "r1 kick"),
    "(playmode 14 foul_charge_r)",
    (14, "50 0 0 0", "r2 tackle"),
    "(playmode 15 free_kick_l)",
    (15, "36 0 0 0", "r2 tackle"),
    "(playmode 16 play_on)",
    (16, "38 0 2 0", "l7 kick"),
    (17, "51 0 2 0", "r3 kick"),
    "(playmode 18 goal_l)",
    "(team 18 A B 1 0)",
    (18, "53 0 2 0"),
)


def test_a_hand_worked_match():
    log = written_by_hand(*STORY)
    columns = ("cycle", "end_cycle", "type", "side", "player", "to_player", "success")
    found = [tuple(row.values()) for row in soccer.events(log).select(columns).to_pylist()]
    assert found == [
        (1, 1, "kick off", "left", 11, None, True),
        (1, 3, "pass", "left", 11, 9, True),
        (3, 5, "dribble", "left", 9, None, True),
        (5, 7, "pass", "left", 9, 4, False),
        (7, 7, "interception", "right", 4, None, True),
        (7, 9, "pass", "right", 4, 10, False),
        (9, 9, "interception", "left", 10, None, True),
        (9, 11, "shot", "left", 10, 1, False),
        (11, 11, "save", "right", 1, None, True),
        (13, 13, "free kick", "right", 1, None, True),
        (13, 15, "dribble", "right", 1, None, False),
        (14, 15, "foul", "right", 2, None, False),
        (15, 15, "free kick", "left", 7, None, True),
        (15, 16, "shot", "left", 7, 3, False),
        (16, 16, "interception", "right", 3, None, True),
        (16, 18, "own goal", "right", 3, None, False),
    ]
    assert Action(2, "left", 9, "kick", False, False) in log.actions
    assert [a for a in log.actions if a.kind == "tackle"] == [
        (14, "right", 2, "tackle", True, True)
    ]
    details = log.player_types, log.body_angles, log.neck_angles, log.stamina
    assert [each[0, 13] for each in details] == [3, 30, -45, 7000.5]


@pytest.mark.parametrize("name", ["v4", "v5", "v6", "dead-player"])
def test_actions_agree_with_the_servers_counters(name):
    text = fixture_text(name)
    first = counted_by_the_server(text[: text.index(b"\n", text.index(b"\n(show ") + 1)])
    log = parse_log(text)
    counted = (
        a for a in log.actions if a.cycle >= log.cycles[0] and (a.success or a.kind == "tackle")
    )
    found = Counter((action.side[0], action.player, action.kind) for action in counted)
    assert found and found == counted_by_the_server(text) - first


def test_json_gives_the_same_kinds_of_detail():
    log = soccer.read_log(LOGS / "json.rcg.gz")
    assert log.stamina.max() == 8000 and 90 < abs(log.body_angles).max() <= 180
    assert abs(log.neck_angles).max() == 90 and log.player_types.min() == 0


def test_every_goal_has_its_scorer_and_values_follow_the_ratings():
    log = sample_match()
    rows, chance = soccer.events(log).to_pylist(), soccer.rate(log)["goal_probability"]
    lead = dict(zip(log.cycles, np.subtract(chance["left"], chance["right"]), strict=True))
    goals = [r for r in rows if r["type"] == "own goal" or (r["type"] == "shot" and r["success"])]
    assert [row["end_cycle"] for row in goals] == [goal.cycle for goal in log.goals]
    assert all(row["player"] and (row["value"] > 0) == row["success"] for row in goals)
    dribbles = [row for row in rows if row["type"] == "dribble"]
    gains = [
        (lead[r["end_cycle"]] - lead[r["cycle"]]) * (1 if r["side"] == "left" else -1)
        for r in dribbles
    ]
    assert len(gains) > 20 and [row["value"] for row in dribbles] == pytest.approx(gains, abs=1e-4)


def test_a_change_goes_to_whoever_could_reach_the_ball_first():
    """Left 11 stands at (-8, 11) and right 11 at (8, 11); right 1 at (48, 1)."""
    log = written_by_hand("(playmode 1 play_on)", (1, "-8 11 0 0"), (2, "48 1 0 0"), (3, "0 0 0 0"))
    found = credits(log, np.array([[0.1, 0], [0.4, 0], [0, 0.1]]))
    expected, first, second = np.zeros((22, 2)), 0.3 - 0.1 / 50, -0.5 - 0.4 / 50
    expected[10], expected[21, 1], expected[11, 0] = (first, second), -first, -second
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_stored_match_keeps_everything_and_an_old_one_gains_it_from_its_log(tmp_path):
    log, store = written_by_hand(*STORY), MatchStore.create(Location.of(tmp_path), "logs")
    store.add("story", MatchRecord.of("story", log), log)
    np.testing.assert_equal(vars(store.load("story")), vars(log))

    log, file = parse_log(fixture_text("v6")), store.frames("A+B+00001")
    store.add("A+B+00001", MatchRecord.of("A+B+00001", log, swapped=False), log)
    file.write_bytes(table_bytes(as_table("", log).select(MOTION_COLUMNS), read_record(file)))
    assert np.isnan(soccer.read_log(file).stamina).all() and soccer.read_log(file).actions
    kept = Path(shutil.copy(LOGS / "v6.rcg.gz", tmp_path / "logs" / "A+B+00001.rcg.gz"))
    np.testing.assert_equal(vars(soccer.read_log(file)), vars(log))
    store.upgrade("A+B+00001")
    kept.unlink()
    np.testing.assert_equal(vars(soccer.read_log(file)), vars(log))


def test_analyze_counts_each_match_once_and_keeps_its_work(harray, refused, tmp_path):
    logs, output = tmp_path / "logs", tmp_path / "analysis"
    text = fixture_text("v6")
    (
        write(logs / "copy.rcg", text),
        write(logs / "a.rcg.gz", gzip.compress(text)),
        write(logs / "bad.rcg", "?"),
    )
    stored = sorted(SAMPLE_MATCHES.glob("frames/*"))[:2]
    found = harray("soccer", "analyze", logs, *stored, "-o", output, "--team", "Cyrus2DBase")
    assert found["matches"] == 3 and len(found["skipped"]) == 2
    events, matches, players = (
        pq.read_table(file).to_pandas() for file in found["tables"].values()
    )
    assert len(matches) == 6 and len(players) == 66 and events["match"].nunique() == 3

    own, team = [soccer.read_log(file) for file in stored], found["analysis"]
    scored = [log.score[log.teams.index("Cyrus2DBase")] for log in own]
    assert team["matches"] == 2 and team["figures"]["goals"]["own"]["mean"] == np.mean(scored)
    assert np.sum(team["conceded_from"]) == team["figures"]["goals"]["opponents"]["mean"]
    passes = events.query("team == 'Cyrus2DBase' and type == 'pass'")
    assert team["figures"]["passes"]["own"]["mean"] == len(passes) / 2
    lost = events.query(
        "team == 'Cyrus2DBase' and type in ('pass', 'dribble') and to_side != side"
    ).dropna(subset="to_side")
    assert team["costliest_moments"][0]["size"] >= -lost["value"].min()

    written = {file: file.stat().st_mtime_ns for file in output.glob("events/*")}
    assert "one of Cyrus2DBase" in refused(
        "soccer", "analyze", *stored, "-o", output, "--team", "X"
    )
    harray("soccer", "analyze", *stored, "-o", output)
    assert [written[f] == f.stat().st_mtime_ns for f in output.glob("events/*")] == [True] * 2


def test_analyze_shows_what_differs_between_two_versions(ray, harray, tmp_path):
    """The old version's matches are the new one's without its last kicks."""
    campaign, samples = (
        Campaign.create(Location.of(tmp_path / "m")),
        MatchStore.open(SAMPLE_MATCHES),
    )
    write_versions(campaign.store.folder, {"new": "new-1", "old": "old-1"})
    for number, file in enumerate(samples.files()[:4]):
        log = replace(first_cycles(samples.load(file), 900), complete=True)
        fewer = replace(log, actions=log.actions[:-100], positions=log.positions * 0.99)
        for label, version in (("new-1", log), ("old-1", fewer))[: 1 + (number < 3)]:
            name = f"{label}+rival+{number:05}"
            campaign.store.add(name, MatchRecord.of(name, version, swapped=False), version)
    found = harray("soccer", "analyze", tmp_path / "m", "-o", tmp_path / "analysis")
    changes = {(change["owner"], change["figure"]): change for change in found["changes"]}
    assert changes["for", "passes"]["difference"]["mean"] > 3
    assert changes["for", "goals"]["difference"]["mean"] == 0
    assert "What differs" in Path(found["report"]).read_text()


def test_the_events_command_writes_a_table(harray, refused, tmp_path):
    command = ("soccer", "events", LOGS / "v6.rcg.gz", "-o", tmp_path / "events.csv")
    assert len(harray(*command)["events"]) == len(command[-1].read_text().splitlines()) - 1 > 0
    assert "--overwrite" in refused(*command)


def test_kloppy_loads_a_match(tmp_path):
    from kloppy import secondspectrum

    log = replace(first_cycles(sample_match(), 3100), teams=("helios-base", "B"))
    written = soccer.tracking(log, tmp_path / "match.jsonl")
    files = {name: written[name] for name in ("meta_data", "raw_data")}
    data = secondspectrum.load(**files, coordinates="secondspectrum", only_alive=False)
    about = data.metadata
    assert [(team.team_id, team.name) for team in about.teams] == [
        ("helios-base", "helios_base"),
        ("B", "B"),
    ]
    assert (about.score.home, about.score.away, about.frame_rate) == (*log.score, 10)
    assert [frame.frame_id for frame in data.frames] == log.cycles.tolist()
    assert [period.start_timestamp.seconds for period in about.periods] == [0, 300]
    for row in (500, 3050):
        frame = data.transform(to_orientation="STATIC_HOME_AWAY").frames[row]
        place = frame.players_coordinates[about.teams[1].get_player_by_jersey_number(7)]
        assert (place.x, -place.y) == pytest.approx(log.positions[row, 18], abs=1e-3)
    assert json.loads(Path(written["meta_data"]).read_text())["homePlayers"][0]["position"] == "GK"
