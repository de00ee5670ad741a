"""A campaign's missing matches as a Ray Data stage of actors, each playing on one core."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from functools import partial

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.actors import Pool, stream_actors
from harray.runtime.cluster.nodes import live_nodes, reserved_cpus, this_node_id
from harray.runtime.progress import Progress, say
from harray.soccer.campaigns.pairings import Pairing
from harray.soccer.campaigns.pitch_worker import Orders, Outcome, PitchWorker

# The driver holds one round's bookkeeping at a time.
_ROUND_MATCHES, _ROUND_MATCHES_PER_CORE = 1000, 100
_GIVE_UP_AFTER = 3  # matches in a row that failed every attempt


def _worker(orders: Orders) -> PitchWorker:
    return PitchWorker(orders, this_node_id())


class Rounds:
    def __init__(
        self,
        orders: Orders,
        matches: int,
        stored: set[str],
        parallel: int | None,
        unable: set[str],
    ) -> None:
        self._orders, self._parallel, self._unable = orders, parallel, unable
        self._matches, self._stored = matches, stored
        self._total = matches * len(orders.pairings)
        self._given_up: dict[str, str] = {}
        self._in_a_row = 0

    def _missing(self) -> Iterator[tuple[Pairing, int]]:
        """Pairings take turns, so that an unfinished campaign is an even one."""
        for index, pairing in itertools.product(
            range(self._matches), self._orders.pairings.values()
        ):
            if pairing.match_name(index) not in self._stored:
                yield pairing, index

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
        able = (node for node in live_nodes() if node.id not in self._unable)
        cores = reserved_cpus() or sum(node.cpus for node in able)
        wanted = (job for job in self._missing() if job[0].match_name(job[1]) not in self._given_up)
        jobs = list(itertools.islice(wanted, _ROUND_MATCHES + _ROUND_MATCHES_PER_CORE * cores))
        if not jobs:
            return False
        if not cores:
            say("waiting for a node that has the server")
        limit = min(len(jobs), self._parallel or len(jobs))
        size = max(1, min(cores, limit))
        # With few matches, one actor must not queue a match that another could play at once.
        overlap = 2 if len(jobs) > 2 * size and not self._parallel else 1
        pool = Pool(size, limit, overlap, frozenset(self._unable))
        rows = [{"pairing": pairing.name, "index": index} for pairing, index in jobs]
        with contextlib.closing(stream_actors(partial(_worker, self._orders), rows, pool)) as stage:
            for outcome in (Outcome(**row) for row in stage):
                if outcome.unable_node:
                    self._avoid(outcome)
                    break
                self._count(outcome, progress)
        return True

    def _avoid(self, outcome: Outcome) -> None:
        self._unable.add(outcome.unable_node)
        if reserved_cpus() or all(node.id in self._unable for node in live_nodes() if node.cpus):
            raise InputError(outcome.failure)
        say(f"a node will not play: {outcome.failure}")

    def _count(self, outcome: Outcome, progress: Progress) -> None:
        if not outcome.failure:
            self._in_a_row = 0
            self._stored.add(outcome.match)
            progress.advance()
            return
        self._given_up[outcome.match] = outcome.failure
        self._in_a_row += 1
        if outcome.cannot_start or self._in_a_row >= _GIVE_UP_AFTER:
            raise HarrayError(f"{outcome.failure}; the programs' output is in {self._failures}")
