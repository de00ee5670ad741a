"""One core's share of a campaign: play a match, try again if it fails, and store it once."""

import contextlib
import secrets
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from harray.errors import InputError
from harray.runtime.storage.folders import MANIFEST
from harray.runtime.storage.locations import Location, digest
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.pairings import Pairing
from harray.soccer.playing.failures import SERVER_START, TEAM_START, MatchFailed
from harray.soccer.playing.match import play_match, try_server
from harray.soccer.playing.programs import Team
from harray.soccer.playing.setup import FrozenTeam, MatchSetup, real_time_cpus
from harray.soccer.rating.expected_goals import ExpectedGoals

STARTED_SUFFIX = ".started"
_START_ATTEMPTS = 2


def server_version(setup: MatchSetup) -> str:
    """Of the server on this node, which is started to find out."""
    bare = MatchSetup((), setup.server, open_ports=setup.open_ports)
    with contextlib.suppress(MatchFailed):  # a port may have been taken at that moment
        return try_server(bare)[0]
    try:
        return try_server(bare)[0]
    except MatchFailed as failure:
        raise InputError(str(failure)) from None


@dataclass(frozen=True)
class Outcome:
    match: str
    failure: str = ""  # of the last attempt, if the match was not stored
    cannot_start: bool = False
    unable_node: str = ""


@dataclass(frozen=True)
class Orders:
    """What every worker of one run is told."""

    campaign: Campaign
    setup: MatchSetup  # each match puts in its own teams
    server_version: str
    pairings: dict[str, Pairing]  # by name
    teams: dict[str, FrozenTeam]
    allow_no_coach: bool
    attempts: int
    seed: int | None
    run: str
    # Whether matches of one number and opponent share their player types, on every attempt.
    paired: bool = False
    rated: bool = False  # whether each match's record gets its expected goals

    def real_time_cpus(self, pairing: Pairing) -> float:
        return real_time_cpus([self.teams[team.name] for team in pairing.sides(0)])

    def kicked_off(self, pairing: Pairing) -> Location:
        """A mark that the pairing has started at least once in this run, on any worker."""
        return self.campaign.store.folder / f".{self.run}.{pairing.name}{STARTED_SUFFIX}"

    def player_seed(self, pairing: Pairing, index: int, attempt: int) -> int:
        if self.paired:
            return int(digest([self.seed, pairing.second.name, index]), 16) % 2**31
        if self.seed is None:
            return secrets.randbits(31)
        return int(digest([self.seed, pairing.match_name(index), attempt]), 16) % 2**31


class _Turn:
    """A match's hold on the core, which it passes on shortly before it ends."""

    def __init__(self, core: threading.Lock) -> None:
        self._core, self._held = core, False

    def take(self) -> None:
        self._held = self._held or self._core.acquire()

    def pass_on(self) -> None:
        if self._held:
            self._held = False
            self._core.release()


class PitchWorker:
    """Two threads call it. Teams take seconds to connect and use little CPU meanwhile, so the
    next match starts up during the last seconds of this one, and the core never idles."""

    def __init__(self, orders: Orders, node: str) -> None:
        self._orders, self._node = orders, node
        self._core = threading.Lock()
        self._started: set[str] = set()
        self._teams = dict(orders.teams)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        """From a match's `pairing` and its `index` there, to the fields of its `Outcome`."""
        return asdict(self.outcome(self._orders.pairings[row["pairing"]], int(row["index"])))

    def outcome(self, pairing: Pairing, index: int) -> Outcome:
        match, campaign = pairing.match_name(index), self._orders.campaign
        turn = _Turn(self._core)
        try:
            if problem := self._problem:
                return Outcome(match, problem, unable_node=self._node)
            if campaign.add_from_log(match, pairing.swapped(index)):  # an earlier try got so far
                return Outcome(match)
            return self._play(pairing, index, turn)
        finally:
            turn.pass_on()

    @cached_property
    def _problem(self) -> str | None:
        """Why this node cannot play. It may have joined after the others were asked."""
        orders = self._orders
        if not (orders.campaign.store.folder / MANIFEST).exists():
            return f"{orders.campaign.store.folder} is not there"
        try:
            version = server_version(orders.setup)
        except InputError as error:
            return str(error)
        if version != orders.server_version:
            return f"it has {version}, not {orders.server_version}"
        return None

    def _play(self, pairing: Pairing, index: int, turn: _Turn) -> Outcome:
        orders, match = self._orders, pairing.match_name(index)
        teams = tuple(self._teams[team.name] for team in pairing.sides(index))
        known_as = str(orders.campaign.store.folder.resolved()), match
        setup = replace(orders.setup, teams=teams, campaign_match=known_as)
        for attempt in range(1, orders.attempts + 1):
            turn.take()
            seed = orders.player_seed(pairing, index, attempt)
            try:
                played = play_match(setup, seed, lambda: self._mark_started(pairing), turn.pass_on)
            except InputError as error:
                return Outcome(match, str(error), unable_node=self._node)
            except MatchFailed as failure:
                orders.campaign.set_aside(match, failure)
                last = str(failure)
                if (
                    failure.cause in (SERVER_START, TEAM_START)
                    and attempt >= min(_START_ATTEMPTS, orders.attempts)
                    and not orders.kicked_off(pairing).exists()
                ):
                    return Outcome(match, last, cannot_start=True)
            else:
                turn.pass_on()
                self._mark_started(pairing)
                self._expect_coaches(pairing.sides(index), played.coached)
                rated = ExpectedGoals.shipped().entry(played.log) if orders.rated else {}
                orders.campaign.add(
                    match,
                    played,
                    swapped=pairing.swapped(index),
                    player_seed=seed,
                    cpu_seconds=round(played.cpu_seconds, 2),
                    isolated=played.isolated,
                    node=self._node,
                    real_time=setup.in_real_time,
                    **rated,
                )
                return Outcome(match)
        return Outcome(match, last)

    def _expect_coaches(self, teams: Sequence[Team], coached: Sequence[bool]) -> None:
        """A coach that has come once belongs to its team, even if the files did not show it."""
        for team, came in zip(teams, coached, strict=True):
            if came and not self._orders.allow_no_coach:
                self._teams[team.name] = replace(self._teams[team.name], needs_coach=True)

    def _mark_started(self, pairing: Pairing) -> None:
        if pairing.name not in self._started:
            self._started.add(pairing.name)
            self._orders.kicked_off(pairing).write_bytes(b"")
