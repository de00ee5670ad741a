import gzip
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from harray.soccer import read_log
from tests.soccer.scripted import before_start, install_team, write_script
from tests.support import HARRAY, processes_from, require_namespaces, wait_for, zeroed

SLOW = ("--option", "cycle_seconds=0.05")


def stored(club):
    return sorted(path.stem for path in club.matches.glob("frames/*.parquet"))


def test_faults_are_set_aside_and_played_again(ray, harray, club):
    for fault in ("killed-player", "killed-server", "hung-server", "port-in-use"):
        (club.faults / fault).touch()
    options = ("--stall-timeout", "2", "--option", "kick_off_wait=0", "--attempts", "5")
    result = harray(*club.play, "-n", "5", *options)
    assert (result["played"], result["failed"]) == (5, 4)
    (pairing,) = harray("soccer", "stats", club.matches)["pairings"]
    assert pairing["matches"] == 5
    assert set(pairing["failures"]) == {"player missing", "server died", "stalled", "port in use"}
    for failure in club.matches.glob("failures/*.json"):
        assert "scripted" in json.loads(failure.read_text())["output"]["server"]
    logs = [gzip.decompress(log.read_bytes()) for log in club.matches.glob("logs/*.rcg.gz")]
    assert len({log.splitlines()[1] for log in logs}) == 5  # each has its own player types


def test_a_campaign_resumes_extends_and_mixes_nothing_in(ray, harray, refused, club):
    harray(*club.play, "-n", "2")
    before = {log: log.read_bytes() for log in club.matches.glob("logs/*")}
    next(club.matches.glob("frames/*")).unlink()  # as if stopped between a match's two files
    assert harray(*club.play, "-n", "3")["played"] == 3
    assert all(log.read_bytes() == content for log, content in before.items())
    assert harray(*club.play, "-n", "3")["new"] == 0

    assert "other server options" in refused(*club.play, "-n", "4", "--option", "half_time=2")
    assert "without --swap-sides" in refused(*club.play, "-n", "4", "--swap-sides")
    third = install_team(club.programs / "Greens")
    assert "--add" in refused(*club.play, "-n", "4", "--right", third)
    (club.right / "start.sh").write_text((club.right / "start.sh").read_text() + "# rebuilt\n")
    assert "another version of Blues" in refused(*club.play, "-n", "4")
    assert len(stored(club)) == 3


def test_several_opponents_itself_among_them_with_swapped_sides(ray, harray, club):
    result = harray(*club.play, "--right", club.left, "-n", "2", "--swap-sides")
    assert result["pairings"] == {"Reds+Blues": 2, "Reds+Reds_2": 2}
    logs = harray("soccer", "ingest", club.matches / "logs", "-o", club.matches)["matches"]
    assert [match["left"] for match in logs] == ["Reds", "Blues", "Reds", "Reds_2"]
    against_blues, _ = harray("soccer", "stats", club.matches)["pairings"]
    assert against_blues["matches"] == 2
    assert against_blues["goals_for"] == logs[0]["score"][0] + logs[1]["score"][1]


def test_a_team_that_cannot_start_stops_the_campaign(ray, refused, club):
    write_script(club.right / "start.sh", "echo 'error: no formations' >&2; exit 1")
    assert "no formations" in refused(*club.play, "-n", "1000", status=1)
    assert len(list(club.matches.glob("failures/*"))) < 10


def start(club, *options):
    command = [*HARRAY, *map(str, club.play), *options]
    # A test run that a shell put in the background ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    driver = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    )
    wait_for(lambda: stored(club))
    return driver


def running_server(club):
    return next(iter(processes_from(club.programs / "server" / "server.py")), None)


def test_a_killed_worker_costs_only_its_matches(club):
    driver = start(club, "-n", "5", "--json", *SLOW)
    server = wait_for(lambda: running_server(club))
    next(parent for parent in server.parents() if parent.name().startswith("ray::")).kill()
    printed, errors = driver.communicate(timeout=200)
    assert driver.returncode == 0, errors
    assert json.loads(printed)["played"] == len(stored(club)) == 5


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_a_stopped_driver_leaves_nothing_and_resumes(ray, harray, club, how):
    driver = start(club, "-n", "500", *SLOW)
    wait_for(lambda: running_server(club))
    family = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(how)
    _, errors = driver.communicate(timeout=60)
    assert how == signal.SIGKILL or (driver.returncode == 130 and "Traceback" not in errors)
    assert not psutil.wait_procs(family, timeout=20)[1]
    wanted = len(stored(club)) + 2
    assert harray(*club.play, "-n", wanted, *SLOW)["played"] == wanted


def test_a_full_disk_is_a_clear_error_and_stores_no_half_match(club):
    require_namespaces()
    club.matches.mkdir()
    play, where = (
        shlex.join(map(str, [*HARRAY, *club.play, "-n", "50"])),
        shlex.quote(str(club.matches)),
    )
    stats = shlex.join([*HARRAY, "soccer", "stats", str(club.matches), "--json"])
    script = f"mount -t tmpfs -o size=128k none {where} && {{ {play}; echo $?; {stats}; }}"
    done = subprocess.run(["unshare", "-Urm", "sh", "-c", script], capture_output=True, text=True)
    status, standings = done.stdout.splitlines()
    assert status == "1" and "No space left on device" in done.stderr.splitlines()[-1]
    assert 0 < json.loads(standings)["matches"] < 50


def test_doctor_runs_the_server_and_the_teams(ray, harray, club):
    found = harray("doctor", "--server", club.server, "--team", club.left, "--storage", club.faults)
    assert [check["state"] for check in found["checks"]] == ["ok"] * 5
    assert not list(club.faults.iterdir())


def test_a_copied_or_renamed_match_counts_once(ray, harray, club):
    harray(*club.play, "-n", "2")
    stats = harray("soccer", "stats", club.matches)
    first, second = sorted(club.matches.glob("frames/*"))
    shutil.copy(first, first.with_name(f"{first.stem} copy.parquet"))
    second.rename(second.with_name("final.parquet"))
    assert harray("soccer", "stats", club.matches) == stats
    again = harray(*club.play, "-n", "2")
    assert (again["played"], again["new"]) == (2, 0)


@pytest.mark.parametrize("frames", ["deleted", "kept"])
def test_a_match_whose_log_is_cut_is_played_again(ray, harray, club, frames):
    harray(*club.play, "-n", "2")
    log = min(club.matches.glob("logs/*"))
    log.write_bytes(log.read_bytes()[:500])
    if frames == "deleted":
        min(club.matches.glob("frames/*")).unlink()
    assert harray(*club.play, "-n", "2")["played"] == 2
    assert harray("soccer", "stats", club.matches)["matches"] == 2 and read_log(log).complete


def test_damaged_frames_come_back_from_the_log_and_deleted_logs_are_not_missed(ray, harray, club):
    harray(*club.play, "-n", "2")
    stats, file = harray("soccer", "stats", club.matches), min(club.matches.glob("frames/*"))
    file.write_bytes(zeroed(file.read_bytes(), 4096))
    max(club.matches.glob("logs/*")).unlink()
    (club.matches / "campaign.json").write_bytes(b"")
    harray(*club.play, "-n", "2")
    assert harray("soccer", "stats", club.matches) == stats


def test_the_text_log_is_kept_beside_the_game_log(ray, harray, club):
    harray(*club.play, "-n", "1", "--option", "text_logging=true")
    commands = club.matches / "logs" / "Reds+Blues+00001.rcl.gz"
    assert b"referee kick_off_l" in gzip.decompress(commands.read_bytes())


def test_a_coach_that_the_team_has_must_be_there(ray, harray, refused, club):
    write_script(club.right / "sample_coach", "exit 1")
    assert "Blues's coach did not connect" in refused(*club.play, "-n", "1", status=1)
    assert not stored(club)
    before_start(club.right, "export COACH=1")
    (club.faults / "lost-coach").touch()
    assert harray(*club.play, "-n", "1")["played"] == 1
    (pairing,) = harray("soccer", "stats", club.matches)["pairings"]
    assert pairing["failures"]["coach missing"] == 1


def test_a_team_may_be_meant_to_play_without_its_coach(ray, harray, club):
    write_script(club.right / "sample_coach", "exit 1")
    assert harray(*club.play, "-n", "1", "--allow-no-coach")["played"] == 1


def test_a_second_campaign_on_a_new_folder_is_refused(club):
    def play(half_time):
        options = ("-n", "3", "--option", f"half_time={half_time}", *SLOW)
        return subprocess.Popen([*HARRAY, *map(str, club.play), *options], stderr=subprocess.PIPE)

    drivers = [play(1), play(2)]
    errors = b"".join(driver.communicate(timeout=200)[1] for driver in drivers)
    assert sorted(driver.returncode for driver in drivers) == [0, 2]
    assert b"is in use by another command" in errors
    assert len({len(read_log(log).cycles) for log in club.matches.glob("logs/*")}) == 1


_TUNED = """
import sys, harray
from ray import tune

def trial(config):
    from harray import skeleton, soccer
    server, left, right, output = config["paths"]
    found = soccer.play(left, right, 2, f"{output}{config['n']}", server=server)
    try:
        skeleton.synth(f"{output}-clips{config['n']}", 1)
    except harray.InputError as error:
        return found | {"refusal": str(error)}

with harray.connect():
    space = {"n": tune.grid_search([1, 2]), "paths": sys.argv[1:]}
    stored = tune.RunConfig(storage_path=sys.argv[4] + "-tune", verbose=0)
    for result in tune.Tuner(trial, param_space=space, run_config=stored).fit():
        print("played", result.metrics["played"], result.metrics["refusal"])
"""


def test_play_works_inside_tune_trials_that_hold_every_cpu(club):
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    paths = map(str, (club.server, club.left, club.right, club.matches))
    command = ["taskset", "-c", cpus, sys.executable, "-c", _TUNED, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    lines = [line for line in done.stdout.splitlines() if line.startswith("played 2 ")]
    assert len(lines) == 2 and "call it from the driver" in lines[0], done.stderr
