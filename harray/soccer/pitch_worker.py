"""One core's share of a campaign: play a match, try again if it fails, and store it once."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass, replace

from isal import igzip

from harray.errors import InputError
from harray.runtime.folders import MANIFEST
from harray.runtime.storage import Location, digest
from harray.soccer.campaign import Campaign, Pairing
from harray.soccer.gamelog import read_log
from harray.soccer.match import (
    SERVER_START,
    TEAM_START,
    MatchFailed,
    MatchSetup,
    PlayedMatch,
    play_match,
)
from harray.soccer.match_store import MatchRecord

_START_ATTEMPTS = 2
_GZIP_LEVEL = 2


@dataclass(frozen=True)
class Outcome:
    match: str
    failure: str | None = None  # of the last attempt, if the match was not stored
    cannot_start: bool = False
    unable_node: str | None = None


@dataclass(frozen=True)
class Orders:
    """What every worker of one run is told."""

    campaign: Campaign
    setup: MatchSetup  # each match puts in its own teams
    fingerprints: dict[str, dict[str, str]]  # of each team's folder
    attempts: int
    seed: int | None
    run: str

    def kicked_off(self, pairing: Pairing) -> Location:
        """A mark that the pairing has started at least once in this run, on any worker."""
        return self.campaign.store.folder / f".{self.run}.{pairing.name}"

    def player_seed(self, match: str, attempt: int) -> int:
        if self.seed is None:
            return secrets.randbits(31)
        return int(digest([self.seed, match, attempt]), 16) % 2**31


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

    def __call__(self, job: tuple[Pairing, int]) -> Outcome:
        pairing, index = job
        match, campaign = pairing.match_name(index), self._orders.campaign
        turn = _Turn(self._core)
        try:
            if not (campaign.store.folder / MANIFEST).exists():
                return Outcome(match, f"{campaign.store.folder} is not there", False, self._node)
            if campaign.log(match).exists():  # an earlier try got this far
                self._store_frames(match, pairing.swapped(index))
                return Outcome(match)
            return self._play(pairing, index, turn)
        finally:
            turn.pass_on()

    def _play(self, pairing: Pairing, index: int, turn: _Turn) -> Outcome:
        orders, match = self._orders, pairing.match_name(index)
        setup = replace(orders.setup, teams=pairing.sides(index))
        for attempt in range(1, orders.attempts + 1):
            turn.take()
            seed = orders.player_seed(match, attempt)
            try:
                for team in setup.teams:  # a node may have joined, or a team been rebuilt
                    team.require_programs(orders.fingerprints[team.folder])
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
                self._store(match, pairing.swapped(index), played, seed)
                return Outcome(match)
        return Outcome(match, last)

    def _mark_started(self, pairing: Pairing) -> None:
        if pairing.name not in self._started:
            self._started.add(pairing.name)
            self._orders.kicked_off(pairing).write_bytes(b"")

    def _store(self, match: str, swapped: bool, played: PlayedMatch, seed: int) -> None:
        # The first log to be stored is the match; the frames always come from that log.
        campaign, packed = self._orders.campaign, igzip.compress(played.text, _GZIP_LEVEL)
        campaign.log(match).write_bytes(packed, replace=False)
        if campaign.log(match).info().size != len(packed):
            return self._store_frames(match, swapped)
        record = MatchRecord.of(
            match,
            played.log,
            swapped=swapped,
            player_seed=seed,
            cpu_seconds=round(played.cpu_seconds, 2),
            isolated=played.isolated,
            node=self._node,
        )
        campaign.store.add(match, record, played.log)

    def _store_frames(self, match: str, swapped: bool) -> None:
        campaign = self._orders.campaign
        log = read_log(campaign.log(match))
        campaign.store.add(match, MatchRecord.of(match, log, swapped=swapped), log)
