"""A campaign as a Ray Data stage of actors, each running a server and two teams."""

from __future__ import annotations

import contextlib
import itertools
import os
import secrets
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from harray.errors import HarrayError, InputError
from harray.runtime.nodes import ask_nodes, live_nodes, require_shared, this_node_id
from harray.runtime.progress import Progress, say
from harray.runtime.session import connect
from harray.runtime.shards import Pool, stream_actors
from harray.runtime.storage import Where
from harray.soccer import server_options
from harray.soccer.campaign import MAX_MATCHES, Campaign, Pairing, make_pairings
from harray.soccer.match import MatchFailed, MatchSetup, try_start
from harray.soccer.match_store import MatchStore
from harray.soccer.pitch_worker import Orders, Outcome, PitchWorker
from harray.soccer.programs import Team, find_server, server_choice

TeamLike = Team | str | os.PathLike[str]

# The driver holds one round's bookkeeping at a time, so its memory stays flat.
_ROUND_MATCHES, _ROUND_MATCHES_PER_CORE = 1000, 100
_GIVE_UP_AFTER = 3  # matches in a row that failed every attempt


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
    address: str | None = None,
) -> dict[str, Any]:
    """Play until `output` holds `matches` valid matches of `left` against each of `right`."""
    if not 1 <= matches <= MAX_MATCHES:
        raise InputError(f"the number of matches must be from 1 to {MAX_MATCHES:,}")
    if min(attempts, start_timeout, stall_timeout, 1 if parallel is None else parallel) <= 0:
        raise InputError("attempts, parallel matches and timeouts must be above zero")
    opponents = [right] if isinstance(right, Team | str | os.PathLike) else right
    pairings = make_pairings(Team.of(left), [Team.of(team) for team in opponents], swap_sides)
    setup = MatchSetup(
        (), server_choice(server), server_options.checked(options), start_timeout, stall_timeout
    )
    began = time.monotonic()
    with connect(address):
        (version, fingerprints), unable = _survey(setup.server, pairings)
        campaign = Campaign(MatchStore.create(output))
        require_shared(campaign.store.folder)
        campaign.admit(pairings, setup.options, version, fingerprints, add)
        before = campaign.played().total()
        orders = Orders(campaign, setup, fingerprints, attempts, seed, run=secrets.token_hex(4))
        try:
            _Run(orders, pairings, matches, parallel, unable).finish()
        finally:
            for pairing in pairings:
                orders.kicked_off(pairing).delete()
    played = campaign.played()
    return {
        "played": played.total(),
        "failed": campaign.failure_count(),
        "new": played.total() - before,
        "pairings": dict(played),
        "seconds": round(time.monotonic() - began, 1),
    }


def _inspect(server: str | None, pairings: Sequence[Pairing]) -> tuple[str, dict[str, Any]]:
    teams = [team for pairing in pairings for team in (pairing.first, pairing.second)]
    for team in teams:
        team.template()
    find_server(server)
    for last_try in (False, True):
        try:
            version, _ = try_start(server)
            break
        except MatchFailed:
            if last_try:
                raise
    return version, {team.folder: team.fingerprint() for team in set(teams)}


def _survey(server: str | None, pairings: Sequence[Pairing]) -> tuple[Any, set[str]]:
    """The server's version and the teams' files, and the nodes that lack them."""
    answers = ask_nodes(partial(_inspect, server, pairings))
    able = {node: a for node, a in answers.items() if not isinstance(a, HarrayError)}
    if not able:
        raise InputError(str(next(iter(answers.values()))))
    reference, installed = max(able.items(), key=lambda item: item[0].cpus > 0)
    unable = set()
    for node, answer in answers.items():
        if node.cpus and not _same_install(answer, installed):
            unable.add(node.id)
            differs = f"its server or teams differ from those of {reference.address}"
            say(f"node {node.address} will not play: {differs if node in able else answer}")
    return installed, unable


def _same_install(answer: Any, installed: tuple[str, dict[str, Any]]) -> bool:
    if isinstance(answer, HarrayError) or answer[0] != installed[0]:
        return False
    return all(
        answer[1][folder].get(file, content) == content
        for folder, files in installed[1].items()
        for file, content in files.items()
    )


def _worker(orders: Orders) -> PitchWorker:
    return PitchWorker(orders, this_node_id())


class _Run:
    def __init__(
        self,
        orders: Orders,
        pairings: Sequence[Pairing],
        matches: int,
        parallel: int | None,
        unable: set[str],
    ) -> None:
        self._orders, self._parallel, self._unable = orders, parallel, unable
        self._missing = partial(orders.campaign.missing, pairings, matches)
        self._total = matches * len(pairings)
        self._given_up: dict[str, str] = {}
        self._in_a_row = 0

    def finish(self) -> None:
        missing = sum(1 for _ in self._missing())
        with Progress("Playing", self._total, self._total - missing) as progress:
            while self._play_round(progress):
                pass
        if self._given_up:
            raise HarrayError(
                f"{len(self._given_up)} of {self._total} matches failed every attempt "
                f"({[*self._given_up.values()][-1]}); see {self._failures}, then repeat the command"
            )

    @property
    def _failures(self) -> str:
        return str(self._orders.campaign.store.folder / "failures")

    def _play_round(self, progress: Progress) -> bool:
        cores = sum(node.cpus for node in live_nodes() if node.id not in self._unable)
        wanted = (job for job in self._missing() if job[0].match_name(job[1]) not in self._given_up)
        jobs = list(itertools.islice(wanted, _ROUND_MATCHES + _ROUND_MATCHES_PER_CORE * cores))
        if not jobs:
            return False
        if not cores:
            say("waiting for a node that has the server and the teams")
        limit = min(len(jobs), self._parallel or len(jobs))
        size = max(1, min(cores, limit))
        # With few matches, one actor must not queue a match that another could play at once.
        overlap = 2 if len(jobs) > 2 * size and not self._parallel else 1
        pool = Pool(size, limit, overlap, frozenset(self._unable))
        with contextlib.closing(stream_actors(partial(_worker, self._orders), jobs, pool)) as stage:
            for _, outcome in stage:
                if outcome.unable_node:
                    self._avoid(outcome)
                    break
                self._count(outcome, progress)
        return True

    def _avoid(self, outcome: Outcome) -> None:
        self._unable.add(str(outcome.unable_node))
        if all(node.id in self._unable for node in live_nodes() if node.cpus):
            raise InputError(str(outcome.failure))
        say(f"a node will not play: {outcome.failure}")

    def _count(self, outcome: Outcome, progress: Progress) -> None:
        if outcome.failure is None:
            self._in_a_row = 0
            progress.advance()
            return
        self._given_up[outcome.match] = outcome.failure
        self._in_a_row += 1
        if outcome.cannot_start or self._in_a_row >= _GIVE_UP_AFTER:
            raise HarrayError(f"{outcome.failure}; the programs' output is in {self._failures}")
