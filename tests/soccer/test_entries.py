"""Teams as their makers publish them."""

import shutil
import threading

import pytest

from harray import soccer
from harray.soccer import Team
from harray.soccer.logs.store import MatchStore
from harray.soccer.playing.failures import MatchFailed
from harray.soccer.playing.rehearsal import rehearse
from harray.soccer.playing.setup import Form, FrozenTeam, MatchSetup, real_time_cpus
from harray.soccer.playing.snapshot import Snapshot
from tests.soccer.scripted import before_start, copy_of, install_team, write_script
from tests.support import require_namespaces, write

GETOPTS = """name=Own
while getopts "h:p:t:" flag; do
  case $flag in p) port=$OPTARG ;; t) name=$OPTARG ;; h) ;; *) exit 1 ;; esac
done
"""


def rehearsed(club, folder):
    team = Team.of(folder)
    setup = MatchSetup((), str(club.server), start_timeout=1.5)
    return rehearse(setup, FrozenTeam.of(team.name, Snapshot.take(team)))


def entry(club):
    return install_team(club.programs / "Entry", "6000 Fixed $(($3 < 12))", script="start")


def test_a_script_gets_only_the_flags_that_it_takes(club):
    write_script(
        club.left / "start.sh", f"{GETOPTS}exec {copy_of('team.py', club.left)} $port $name"
    )
    assert rehearsed(club, club.left) == Form("./start.sh -h {host} -p {port} -t {name}", "Reds")


def test_a_team_that_stands_still_under_another_name_plays_under_its_own(club):
    script = f"{GETOPTS}[ $name = Own ] || export SKILL=still\n{copy_of('team.py', club.left)}"
    write_script(club.left / "start.sh", f"{script} $port $name")
    assert rehearsed(club, club.left) == Form("./start.sh -h {host} -p {port}", "Own")


def test_the_other_script_is_tried(club):
    write_script(entry(club) / "start.sh", "exit 1")
    assert rehearsed(club, club.programs / "Entry").name == "Fixed"


@pytest.mark.parametrize("spoil", [("#!/bin/sh", "#!/sh"), ("\n", "\r\n")], ids=["path", "CRLF"])
def test_a_broken_first_line_is_mended_in_the_copy(club, spoil):
    script = club.left / "start.sh"
    script.write_bytes(content := script.read_text().replace(*spoil).encode())
    assert rehearsed(club, club.left).name == "Reds" and script.read_bytes() == content


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("#!/bin/no-such-shell\n", "first line of start.sh names /bin/no-such-shell"),
        ("echo\n", "first line of start.sh names no interpreter"),
        ("#!/bin/sh\n/home/maker/bin/player\n", "/home/maker/bin/player.*from another machine"),
    ],
)
def test_what_cannot_be_mended_is_named(club, script, cause):
    (club.left / "start.sh").write_text(script)
    with pytest.raises(MatchFailed, match=cause):
        rehearsed(club, club.left)


def test_paths_from_the_makers_machine_lead_to_the_team(club):
    (club.left / "bin").mkdir()
    (club.left / "start.sh").rename(club.left / "bin" / "player")
    write_script(club.left / "start.sh", '/home/maker/rc2023/Old-Name/bin/player "$@"')
    assert rehearsed(club, club.left).name == "Reds"


def test_a_path_that_is_compiled_in_leads_to_the_team(club):
    require_namespaces()
    write(club.left / "player", b"\x7fELF\0/home/maker/Reds/weights\0")
    write(club.left / "weights", "1")
    before_start(club.left, "cat /home/ma''ker/Reds/weights || exit 1")
    assert rehearsed(club, club.left).name == "Reds"


def test_a_copied_team_runs_its_own_programs_and_not_the_originals(club):
    copy = shutil.copytree(club.left, club.programs / "Copy")
    (club.left / "team.py").write_text("raise SystemExit('the original ran')")
    assert rehearsed(club, copy).name == "Copy"


def test_a_silent_team_is_named_and_played_in_real_time(ray, harray, club, capsys):
    before_start(club.right, "export SKILL=silent")
    third = install_team(club.programs / "Greens")
    soccer.play(club.left, [club.right, third], 1, club.matches, server=club.server)
    assert "Blues does not answer in synchronous mode" in capsys.readouterr().err
    modes = {r.right: r.played["real_time"] for r in MatchStore.open(club.matches).records()}
    assert modes == {"Blues": True, "Greens": False}
    found = harray("doctor", "--server", club.server, "--team", club.right)["checks"][-1]
    assert "play 60 cycles" in found["detail"] and "real time" in found["detail"]


@pytest.mark.parametrize(("cores", "cpus"), [(0, 0), (0.05, 0.75), (1.1, 4)])
def test_a_real_time_match_keeps_three_times_the_cpu_that_it_uses(cores, cpus):
    teams = [FrozenTeam("", None, False, Form("", "", each)) for each in (cores, 0)]
    assert real_time_cpus(teams) == cpus


def test_two_entries_that_insist_on_one_name_are_refused(ray, refused, club):
    twin = shutil.copytree(entry(club), club.programs / "Twin")
    command = ("soccer", "league", club.programs / "Entry", twin, "-n", 1, "-o", club.matches)
    assert "both connect as Fixed" in refused(*command, "--server", club.server)


def test_live_joins_a_match_that_a_campaign_is_playing(ray, refused, club):
    assert "playing no match" in refused("soccer", "live", club.matches, "--timeout", 0.1)
    seen = []
    watcher = threading.Thread(
        target=lambda: seen.extend(soccer.live(campaign=club.matches, timeout=60))
    )
    watcher.start()
    options = {"cycle_seconds": 0.05, "half_time": 2}
    soccer.play(club.left, club.right, 1, club.matches, server=club.server, options=options)
    watcher.join()
    log = soccer.read_log(next(club.matches.glob("frames/*")))
    assert len(seen) > 5 and [each.rating.cycle for each in seen] == [*log.cycles[-len(seen) :]]
    assert (seen[-1].teams, seen[-1].score) == (log.teams, log.score)
