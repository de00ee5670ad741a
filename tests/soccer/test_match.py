from concurrent.futures import ThreadPoolExecutor

import pytest

from harray.errors import InputError
from harray.soccer import Team
from harray.soccer.playing.failures import MatchFailed
from harray.soccer.playing.match import play_match
from harray.soccer.playing.rehearsal import rehearse
from harray.soccer.playing.sandbox import NO_NAMESPACES
from harray.soccer.playing.setup import FrozenTeam, MatchSetup
from harray.soccer.playing.snapshot import Snapshot
from tests.soccer.scripted import install_team, write_script
from tests.support import external, processes_from


@pytest.fixture(params=["private network", "shared network"])
def network(request, monkeypatch):
    if request.param == "shared network":
        monkeypatch.setenv(NO_NAMESPACES, "1")


def frozen(*teams):
    return tuple(FrozenTeam.of(team.name, Snapshot.take(team)) for team in map(Team.of, teams))


def setup_of(club, right=None, **timeouts):
    teams = frozen(club.left, right or club.right)
    return MatchSetup(teams, str(club.server), {"server::faults": str(club.faults)}, **timeouts)


def test_matches_run_side_by_side_and_leave_nothing(club, network):
    with ThreadPoolExecutor(4) as pool:
        played = list(pool.map(lambda seed: play_match(setup_of(club), seed), range(4)))
    assert not processes_from(club.programs)
    for seed, match in enumerate(played):
        assert match.log.teams == ("Reds", "Blues") and match.log.complete
        assert b"(random_seed %d)" % seed in match.text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("killed-player", "player missing"),
        ("killed-server", "server died"),
        ("early-exit", "server ended early"),
        ("port-in-use", "port in use"),
        ("wrong-sides", "wrong teams"),
    ],
)
def test_a_faulty_match_does_not_count(club, network, fault, cause):
    (club.faults / fault).touch()
    with pytest.raises(MatchFailed) as failure:
        play_match(setup_of(club), 0)
    assert failure.value.cause == cause and "scripted" in failure.value.outputs["server"]
    assert not processes_from(club.programs)


def test_a_red_card_is_no_fault(club):
    (club.faults / "red-card").touch()
    assert not play_match(setup_of(club), 0).log.present[-1, 4]


def test_a_slow_match_is_not_cut_off(club):
    setup = setup_of(club, stall_timeout=0.5)
    setup.options.update({"server::cycle_seconds": "0.1", "server::kick_off_wait": "0"})
    assert play_match(setup, 0).log.complete


def test_other_start_scripts(club, network):
    flags = install_team(club.programs / "Flags", '"$2" "$1"', script="go")
    named = Team(str(flags), "Own-Name_1", "./go {name} {port}")
    assert play_match(setup_of(club, named), 0).log.teams[1] == "Own-Name_1"


def test_a_competition_entry_with_its_port_built_in(club):
    entry = install_team(club.programs / "Entry", "6000 Fixed $(($3 < 12))", script="start")
    assert play_match(setup_of(club, Team.of(entry)), 0).log.teams[1] == "Fixed"


def test_a_missing_library_is_named_with_its_makers(club):
    complaint = "player: error while loading shared libraries: librcsc.so.19: cannot open"
    write_script(club.right / "start.sh", f"echo '{complaint}' >&2 &")
    with pytest.raises(MatchFailed, match=r"librcsc\.so\.19 is missing.*helios-base/librcsc"):
        rehearse(MatchSetup((), str(club.server)), *frozen(club.right))


def test_a_name_is_never_a_command():
    with pytest.raises(InputError, match="cannot name a team"):
        Team("folder", "a;rm -rf x")


def test_the_real_server_plays_a_short_match():
    server = external("HARRAY_RCSSSERVER", "an installed rcssserver")
    team = str(external("HARRAY_TEAM", "a built team's folder"))
    setup = MatchSetup(frozen(f"A={team}", f"B={team}"), str(server), {"server::half_time": "10"})
    assert play_match(setup, 0).log.cycles[-1] >= 200
