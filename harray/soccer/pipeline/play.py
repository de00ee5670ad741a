"""`play`: checking a campaign, freezing its teams, and handing its matches to Ray."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from harray.errors import HarrayError, InputError
from harray.results.matches import PlayedMatches
from harray.results.records import Result
from harray.runtime.cluster.nodes import (
    Node,
    ask_nodes,
    live_nodes,
    require_cluster,
    reserved_cpus,
    this_node_id,
)
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.progress import say
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where
from harray.soccer.campaigns.campaign import MAX_MATCHES, Campaign
from harray.soccer.campaigns.pairings import make_pairings
from harray.soccer.campaigns.pitch_worker import STARTED_SUFFIX, Orders, server_version
from harray.soccer.campaigns.plan import Plan
from harray.soccer.pipeline.rounds import Rounds
from harray.soccer.pipeline.snapshots import take_snapshot
from harray.soccer.playing import server_options
from harray.soccer.playing.match import FrozenTeam, MatchSetup
from harray.soccer.playing.programs import Team, server_choice
from harray.soccer.playing.snapshot import Snapshot

TeamLike = Team | str | os.PathLike[str]


def play(
    left: TeamLike,
    right: TeamLike | Sequence[TeamLike],
    matches: int,
    output: Where,
    *,
    server: str | os.PathLike[str] | None = None,
    options: server_options.Options | None = None,
    swap_sides: bool = False,
    add: bool = False,
    attempts: int = 4,
    parallel: int | None = None,
    start_timeout: float = MatchSetup.start_timeout,
    stall_timeout: float = MatchSetup.stall_timeout,
    seed: int | None = None,
    frozen: bool = False,
    allow_no_coach: bool = False,
    open_ports: bool = False,
    address: str | None = None,
) -> Result[PlayedMatches]:
    """Play until `output` holds `matches` valid matches of `left` against each of `right`.

    Inside a Ray Tune trial, it plays on that trial's own CPUs.
    """
    if not 1 <= matches <= MAX_MATCHES:
        raise InputError(f"the number of matches must be from 1 to {MAX_MATCHES:,}")
    if min(attempts, start_timeout, stall_timeout, 1 if parallel is None else parallel) <= 0:
        raise InputError("attempts, parallel matches and timeouts must be above zero")
    opponents = [right] if isinstance(right, Team | str | os.PathLike) else right
    pairings = make_pairings(Team.of(left), [Team.of(team) for team in opponents], swap_sides)
    timeouts = start_timeout, stall_timeout
    setup = MatchSetup(
        (), server_choice(server), server_options.checked(options), *timeouts, open_ports
    )
    folder, began = Location.of(output), time.monotonic()
    with claim_folder(folder), connect(address):
        # Before anything is stored or waited for, so that a mistake costs nothing.
        teams = {team.name: team for p in pairings for team in (p.first, p.second)}
        take = _snapshots(teams.values(), required=not frozen)
        if not reserved_cpus():
            require_cluster(folder)
        versions = _server_versions(setup)

        campaign = Campaign.create(folder)
        map_in_shares(campaign.check, campaign.store.files(), "Checking stored matches")
        before = campaign.store.records()
        plan = Plan.of(folder, campaign.begun(before))
        plan.admit(pairings, setup.options, add)
        version = plan.admit_server([v for v in versions.values() if isinstance(v, str)])
        entrants = {
            name: FrozenTeam.of(name, plan.freeze(team, take, frozen), allow_no_coach)
            for name, team in teams.items()
        }
        plan.save()

        stored = {record.name for record in before if record.played}
        named, run = {pairing.name: pairing for pairing in pairings}, secrets.token_hex(4)
        orders = Orders(
            campaign, setup, version, named, entrants, allow_no_coach, attempts, seed, run
        )
        try:
            Rounds(orders, matches, stored, parallel, _unable(versions, version)).finish()
        finally:
            for name in folder.names(STARTED_SUFFIX, hidden=True):
                (folder / name).delete()
        played = campaign.played(campaign.store.records())
    record = PlayedMatches(
        played=played.total(),
        failed=campaign.failure_count(),
        new=played.total() - campaign.played(before).total(),
        pairings=dict(played),
        seconds=round(time.monotonic() - began, 1),
    )
    return Result(record)


def _snapshots(teams: Iterable[Team], required: bool) -> Callable[[Team], Snapshot]:
    """Takes each folder's snapshot once: now if it is `required`, else when it is asked for."""
    take = cache(take_snapshot)

    def snapshot(team: Team) -> Snapshot:
        return take(Team(team.folder, "any", team.start))

    for team in teams if required else ():
        snapshot(team)
    return snapshot


def _server_versions(setup: MatchSetup) -> dict[Node, str | HarrayError]:
    """Of the nodes that could play. One at least must have a server."""
    nodes = [node for node in live_nodes() if node.cpus]
    if reserved_cpus():
        nodes = [node for node in nodes if node.id == this_node_id()]
    answers = ask_nodes(partial(server_version, setup), nodes)
    if not any(isinstance(answer, str) for answer in answers.values()):
        raise InputError(str(next(iter(answers.values()), "no node answered; repeat the command")))
    return answers


def _unable(versions: dict[Node, str | HarrayError], wanted: str) -> set[str]:
    for node, answer in versions.items():
        if answer != wanted:
            cause = f"it has {answer}, not {wanted}" if isinstance(answer, str) else answer
            say(f"node {node.address} will not play: {cause}")
    return {node.id for node, answer in versions.items() if answer != wanted}
