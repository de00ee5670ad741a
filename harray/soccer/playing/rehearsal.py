"""A few cycles of one team against still players, which show how to start it and to play it."""

import time
from dataclasses import replace

from harray.errors import InputError
from harray.soccer.logs.gamelog import parse_log
from harray.soccer.pitch import TEAM_SIZE
from harray.soccer.playing.failures import TEAM_START, MatchFailed
from harray.soccer.playing.match import supervised
from harray.soccer.playing.runner import Runner
from harray.soccer.playing.setup import Form, FrozenTeam, MatchSetup

CYCLES = 60
_SHORT = {"server::half_time": "10", "server::nr_normal_halfs": "1", "server::kick_off_wait": "5"}
_SPARRING_NAME = "harray-sparring"
# The server waits 1.25 s for a client that does not answer. A busy one misses a cycle or two.
_MISSED, _MOST_MISSED = b"Someone missed a cycle", 6
_POLL, _LEAST_CORES = 0.05, 0.05
_RUNNING = 0.1  # metres a cycle, as logged after the decay


def rehearse(setup: MatchSetup, team: FrozenTeam) -> Form:
    """The first start command with which it plays, or else the likeliest one's `MatchFailed`.

    Some entries stand still under any name but their own, so the other commands are tried then.
    """
    failures, still = [], []
    for template in team.snapshot.about.templates:
        try:
            form = _rehearse(setup, replace(team, form=Form(template)))
        except MatchFailed as failure:
            failures.append(failure)
            continue
        if form.moves:
            return form
        still.append(form)
    if still:
        return still[0]
    raise failures[0]


def _rehearse(setup: MatchSetup, team: FrozenTeam) -> Form:
    options = setup.options | _SHORT | {"server::synch_mode": "true"}
    with supervised(replace(setup, teams=(team,), options=options)) as runner:
        _kick_off(runner)
        if _answers(runner):
            return replace(team.form, name=runner.names[0], moves=_moves(runner))
    team = replace(team, form=replace(team.form, real_time_cores=_LEAST_CORES))
    with supervised(replace(setup, teams=(team,), options=options)) as runner:
        _kick_off(runner)
        began, spent = time.monotonic(), runner.sandbox.cpu_seconds_so_far()
        _answers(runner)
        cores = (runner.sandbox.cpu_seconds_so_far() - spent) / (time.monotonic() - began)
        cores = round(max(cores, _LEAST_CORES), 2)
        return Form(team.form.template, runner.names[0], cores, _moves(runner))


def _kick_off(runner: Runner) -> None:
    runner.start_server(player_seed=0)
    runner.start_team(0)
    runner.await_coach()
    runner.sandbox.start_sparring_team(runner.ports[0], _SPARRING_NAME)


def _answers(runner: Runner) -> bool:
    """Wait for the cycles. False if the team does not answer in synchronous mode."""
    name, deadline = runner.setup.teams[0].name, runner.clock + runner.setup.stall_timeout + CYCLES
    while "server" not in runner.sandbox.statuses and runner.latest_cycle() <= CYCLES:
        if runner.server_output().count(_MISSED) >= _MOST_MISSED:
            return False
        if runner.clock > deadline:
            raise MatchFailed(TEAM_START, f"{name} stalled at cycle {runner.latest_cycle()}")
        runner.wait(_POLL)
    return True


def _moves(runner: Runner) -> bool:
    """Whether its players ran. It is a failure if one has left."""
    try:
        log = parse_log(runner.log.read_bytes())
    except InputError as error:
        raise MatchFailed("server ended early", runner.last_words("server")) from error
    if gone := TEAM_SIZE - log.present[:CYCLES, :TEAM_SIZE].all(axis=0).sum():
        raise MatchFailed(
            TEAM_START,
            f"{gone} of {runner.setup.teams[0].name}'s players left within {CYCLES} cycles "
            f"({runner.last_words('left')})",
        )
    return bool(abs(log.velocities[:, 1 : 1 + TEAM_SIZE]).max() > _RUNNING)
