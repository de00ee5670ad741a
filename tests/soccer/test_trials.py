"""`league`, `compare` and `tune`, with scripted teams whose skill is known."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from ray import tune

from harray import soccer
from harray.soccer.logs.store import MatchStore
from tests.soccer.scripted import before_start, install_team
from tests.support import write


def skilled(club, name, skill):
    team = install_team(club.programs / name)
    before_start(team, f"export SKILL={skill}")
    return team


def test_a_league_ranks_its_teams_and_takes_another(ray, harray, club):
    teams = [club.left, skilled(club, "Golds", 12)]
    options = ("-n", 2, "-o", club.matches, "--server", club.server)
    assert harray("soccer", "league", *teams, *options)["matches"] == 2
    league = harray("soccer", "league", skilled(club, "Mids", 6), *teams[::-1], *options)
    assert (league["matches"], league["new"]) == (6, 4)
    strengths = {row["team"]: row["strength"] for row in league["standings"]}
    assert strengths == pytest.approx({"Golds": 6, "Mids": 0, "Reds": -6}, abs=3.5)
    assert "Cross table" in Path(league["report"]).read_text()
    sides = pq.read_table(club.matches / "frames", columns=["left", "right"]).to_pylist()
    assert len({tuple(row.values()) for row in sides}) == 6


def test_a_pairing_that_cannot_finish_does_not_cost_the_league_its_table(ray, harray, club):
    (club.faults / "killed-player").touch()
    teams = (club.left, club.right, skilled(club, "Golds", 1))
    options = ("--server", club.server, "--option", f"faults={club.faults}", "--attempts", 1)
    league = harray("soccer", "league", *teams, "-n", 1, "-o", club.matches, *options)
    assert league["matches"] == 2 and "player missing" in league["notes"][0]


def test_compare_pairs_stops_and_reuses_the_old_versions_matches(ray, harray, club):
    new = skilled(club, "New", 12)

    def compare(*more):
        options = ("--against", club.right, "-o", club.matches, "--server", club.server)
        return harray("soccer", "compare", new, club.left, *options, *more)

    first = compare("--max-matches", 4)
    assert (first["verdict"], first["matches"], first["new"]) == ("undecided", 4, 4)
    assert first["difference"]["low"] is None and first["matches_needed"] > 0
    found = compare()
    assert found["verdict"] == "better" and found["matches"] <= 24
    assert 0 < found["difference"]["low"] < 12 < found["difference"]["high"]

    met = {"new": {}, "old": {}}
    for record in MatchStore.open(club.matches).records():
        log = gzip.decompress((club.matches / "logs" / f"{record.name}.rcg.gz").read_bytes())
        met[record.name[:3]][int(record.name[-5:])] = record.left, record.right, log.split(b"\n")[1]
    pairs = [(met["new"][n], met["old"][n]) for n in range(1, found["matches"] // 2 + 1)]
    assert all(own == other for own, other in pairs) and len({own[2] for own, _ in pairs}) == len(
        pairs
    )
    assert [own[0] for own, _ in pairs] == ["Reds", "Blues"] * (len(pairs) // 2)

    assert compare()["new"] == 0
    before_start(new, "# rebuilt")
    assert compare("--max-matches", 4, "--frozen")["new"] == 0
    assert compare("--max-matches", 4)["new"] == 2
    (kept,) = club.matches.glob("earlier/*/results.json")
    assert json.loads(kept.read_text())["versions"]["new"] == first["versions"]["new"]


def test_tune_finds_the_settings_and_leaves_a_team_that_plays(ray, harray, refused, club, tmp_path):
    write(club.left / "player.conf", "# skill\nspeed : 0  # the most is 8\n")
    write(club.left / "data" / "plan.json", '{"attack": {"style": "shy"}}')
    skill = "$(($(awk '/^speed/ {print $3}' player.conf) + 8 * $(grep -c bold data/plan.json)))"
    before_start(club.left, f"export SKILL={skill}")
    space = '["player.conf"]\nspeed = [0, 8]\n["data/plan.json"]\nattack.style = ["shy", "bold"]\n'
    run, file = tmp_path / "run", write(tmp_path / "space.toml", space.replace("speed", "sped"))
    command = ("soccer", "tune", club.left, "--space", file, "--against", club.right, "-o", run)
    command += ("--server", club.server)
    assert "player.conf does not set sped" in refused(*command, "-n", 12)

    write(file, space)
    found = harray(*command, "-n", 16)
    assert found["best"] == {"player.conf:speed": 8, "data/plan.json:attack.style": "bold"}
    assert found["matches"] == 16 and found["confirmation"]["difference"]["estimate"] > 8
    played = [candidate["matches"] for candidate in found["candidates"]]
    assert played[0] > played[-1]
    assert len(tune.ExperimentAnalysis(run / "tune").trials) == 12
    assert harray(*command, "-n", 16)["new"] == 0

    team = Path(found["team"])
    assert (team / "player.conf").read_text() == "# skill\nspeed : 8  # the most is 8\n"
    assert not re.search(f"{club.left}\\b", (team / "start.sh").read_text())
    shutil.rmtree(club.left)
    soccer.play(team, club.right, 1, club.matches, server=club.server)
    assert MatchStore.open(club.matches).records()[0].score[0] >= 16
