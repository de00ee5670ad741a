"""What works and what is missing, on this machine or on each node of a cluster."""

import os
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from harray.errors import HarrayError
from harray.results.general import Check, Diagnosis
from harray.results.records import Result
from harray.runtime.cluster.nodes import ask_nodes, await_worker
from harray.runtime.cluster.session import connect
from harray.runtime.runs.run import versions
from harray.runtime.storage.locations import Location, Where, locations
from harray.soccer.pipeline.matches.snapshots import take_snapshot
from harray.soccer.playing.match import try_server
from harray.soccer.playing.programs import TEAM_HOME, Team, find_server, server_choice
from harray.soccer.playing.rehearsal import CYCLES, rehearse
from harray.soccer.playing.sandbox import ALLOW_NAMESPACES, LOOPBACK, OPEN, PRIVATE
from harray.soccer.playing.setup import FrozenTeam, MatchSetup

OK, MISSING, FAILED = "ok", "missing", "failed"

_NETWORKS = {
    PRIVATE: "each match gets a private network",
    LOOPBACK: f"matches share loopback, so teams with a fixed port take turns; {ALLOW_NAMESPACES}",
    OPEN: "matches listen on every interface",
}


def doctor(
    *,
    server: str | None = None,
    teams: Sequence[str] = (),
    storage: Sequence[Where] = (),
    open_ports: bool = False,
    address: str | None = None,
) -> Result[Diagnosis]:
    """Start Ray, the server and each team. "ok" is false if anything that was named fails."""
    sides, token = [Team.of(team) for team in teams], secrets.token_hex(8)
    setup = MatchSetup((), server_choice(server), open_ports=open_ports)
    checks, probes, frozen = [], [], []
    with connect(address):
        await_worker()
        for team in sides:
            try:
                frozen.append(FrozenTeam.of(team.name, take_snapshot(team)))
            except (HarrayError, OSError) as error:
                checks.append(Check(f"team {team.name}", FAILED, str(error)))
        try:
            for folder in locations(storage):
                probe = folder / f".{token}.probe"
                written = _checked(f"storage {folder}", partial(_write, probe))
                if written.state == OK:
                    probes.append((str(folder), probe))
                else:
                    checks.append(written)
            answers = ask_nodes(partial(_examine, setup, frozen, bool(sides), probes, versions()))
        finally:
            for _, probe in probes:
                probe.delete()
    for node, answer in answers.items():
        rows = [Check("harray", FAILED, str(answer))] if isinstance(answer, HarrayError) else answer
        size = Check("Ray", OK, f"{node.cpus} CPUs, {node.gpus} GPUs")
        checks += [replace(row, node=node.address) for row in (size, *rows)]
    return Result(Diagnosis(ok=all(check.state != FAILED for check in checks), checks=checks))


def _checked(name: str, attempt: Callable[[], str], otherwise: str = FAILED) -> Check:
    try:
        return Check(name, OK, attempt())
    except (HarrayError, OSError, ImportError) as error:
        return Check(name, otherwise, str(error))


def _examine(
    setup: MatchSetup,
    teams: Sequence[FrozenTeam],
    teams_named: bool,
    probes: Sequence[tuple[str, Location]],
    expected: dict[str, str],
) -> list[Check]:
    rows = [_checked("versions", partial(_same_versions, expected))]
    rows += [_checked(f"storage {name}", partial(_shared, probe)) for name, probe in probes]
    # Only `play` needs a server, so its absence is no failure unless something asks for it.
    absent = FAILED if setup.server or teams_named else MISSING
    found = _checked("rcssserver", lambda: str(find_server(setup.server)), absent)
    rows.append(_checked("rcssserver", partial(_run_server, setup)) if found.state == OK else found)
    if rows[-1].state == OK:
        rows += [_checked(f"team {team.name}", partial(_run_team, setup, team)) for team in teams]
    if not teams_named:
        rows.append(Check("teams", MISSING, f"none named with --team; one is at {TEAM_HOME}"))
    return rows


def _same_versions(expected: dict[str, str]) -> str:
    def release(version: str | None) -> str | None:
        return version and version.partition("+")[0]  # a CPU and a GPU build of torch agree

    own = versions()
    if differing := [
        name for name in expected if release(own.get(name)) != release(expected[name])
    ]:
        listed = ", ".join(f"{name} {own.get(name)}, not {expected[name]}" for name in differing)
        raise HarrayError(f"{listed}; install the driver's versions")
    return ", ".join(f"{name} {version}" for name, version in own.items())


def _write(probe: Location) -> str:
    probe.write_bytes(b"probe")
    return ""


def _shared(probe: Location) -> str:
    if not probe.exists():
        raise HarrayError("this node does not see it; use s3:// or a folder that all nodes mount")
    own = probe.sibling(f"{probe.name}.{secrets.token_hex(4)}.{os.getpid()}")
    _write(own)
    own.delete()
    return "shared and writable"


def _run_server(setup: MatchSetup) -> str:
    version, network = try_server(setup)
    return f"{version} runs from {find_server(setup.server)}; {_NETWORKS[network]}"


def _run_team(setup: MatchSetup, team: FrozenTeam) -> str:
    form = rehearse(setup, team)
    players = "all eleven players" + (" and the coach" if team.needs_coach else "")
    found = f"{players} play {CYCLES} cycles as {form.name}, started by `{form.template}`"
    if form.real_time_cores:
        return f"{found}; it does not answer in synchronous mode, so it plays in real time"
    return found
