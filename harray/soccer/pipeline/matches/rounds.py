"""A campaign's missing matches as a Ray Data stage of actors, each playing on one core."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.actors import Pool, stream_actors
from harray.runtime.cluster.nodes import live_nodes, reserved_cpus, this_node_id
from harray.runtime.progress import Progress, say
from harray.soccer.campaigns.pairings import Fixture, pairing_of
from harray.soccer.campaigns.pitch_worker import Orders, Outcome, PitchWorker
from harray.soccer.pipeline.matches.arena import Arena

# The driver holds one round's bookkeeping at a time.
_ROUND_MATCHES, _ROUND_MATCHES_PER_CORE = 1000, 100
_MIXED_MATCHES_PER_CORE = 8  # so that real-time matches and the others take turns
_GIVE_UP_AFTER = 3  # matches in a row that failed every attempt


def _worker(orders: Orders) -> PitchWorker:
    return PitchWorker(orders, this_node_id())


class Rounds:
    def __init__(
        self, arena: Arena, orders: Orders, fixtures: Callable[[], Iterable[Fixture]]
    ) -> None:
        self._orders, self._fixtures = orders, fixtures
        self._parallel, self._unable = arena.settings.parallel, arena.unable
        self._stored = {record.name for record in arena.records if record.played}
        self._hopeless: set[str] = set()
        self._in_a_row = 0
        self.given_up: dict[str, str] = {}
        self.new = 0

    def _missing(self) -> Iterator[Fixture]:
        return (fixture for fixture in self._fixtures() if fixture.name not in self._stored)

    def finish(self) -> None:
        for _ in self.outcomes():
            pass
        if self.given_up:
            raise HarrayError(
                f"{len(self.given_up)} matches failed every attempt "
                f"({[*self.given_up.values()][-1]}); see {self.failures}, then repeat the command"
            )

    def outcomes(self) -> Generator[Outcome]:
        """Each missing match as it ends. Closing it ends those that are being played."""
        total, missing = (sum(1 for _ in each) for each in (self._fixtures(), self._missing()))
        with Progress("Playing", total, total - missing) as progress:
            while round_ := self._next_round():
                with contextlib.closing(self._play(round_)) as outcomes:
                    for outcome in outcomes:
                        self._count(outcome, progress)
                        yield outcome

    def leave_out(self, pairing: str) -> None:
        """Of the rounds to come."""
        self._hopeless.add(pairing)

    @property
    def failures(self) -> str:
        return str(self._orders.campaign.store.folder / "failures")

    def _cores(self) -> list[int]:
        if reserved_cpus():
            return [reserved_cpus()]
        return [node.cpus for node in live_nodes() if node.id not in self._unable and node.cpus]

    def _next_round(self) -> list[Fixture]:
        """Real-time matches never share a round with those that take all the CPU they can get."""
        cpus, cores = self._orders.real_time_cpus, max(1, sum(self._cores()))
        size = _ROUND_MATCHES + _ROUND_MATCHES_PER_CORE * cores
        if self._orders.paired and len(set(map(cpus, self._orders.pairings.values()))) > 1:
            size = _MIXED_MATCHES_PER_CORE * cores
        wanted = (
            fixture
            for fixture in self._missing()
            if fixture.name not in self.given_up and fixture.pairing.name not in self._hopeless
        )
        next_ones = list(itertools.islice(wanted, size))
        return [f for f in next_ones if bool(cpus(f.pairing)) == bool(cpus(next_ones[0].pairing))]

    def _pool(self, fixtures: list[Fixture]) -> Pool:
        cores = self._cores()
        if not cores:
            say("waiting for a node that has the server")
        in_real_time = max(self._orders.real_time_cpus(fixture.pairing) for fixture in fixtures)
        cpus = min(in_real_time or 1, max(cores, default=1))
        limit = min(len(fixtures), self._parallel or len(fixtures))
        size = max(1, min(sum(int(count / cpus) for count in cores), limit))
        # With few matches, one actor must not queue a match that another could play at once.
        overlaps = len(fixtures) > 2 * size and not self._parallel and not in_real_time
        return Pool(size, limit, 2 if overlaps else 1, frozenset(self._unable), cpus)

    def _play(self, fixtures: list[Fixture]) -> Generator[Outcome]:
        rows = [{"pairing": pairing.name, "index": number} for pairing, number in fixtures]
        work = partial(_worker, self._orders)
        with contextlib.closing(stream_actors(work, rows, self._pool(fixtures))) as stage:
            for outcome in (Outcome(**row) for row in stage):
                if outcome.unable_node:
                    return self._avoid(outcome)
                yield outcome
                if pairing_of(outcome.match) in self._hopeless:  # its other matches are queued
                    return None

    def _avoid(self, outcome: Outcome) -> None:
        self._unable.add(outcome.unable_node)
        if reserved_cpus() or not self._cores():
            raise InputError(outcome.failure)
        say(f"a node will not play: {outcome.failure}")

    def _count(self, outcome: Outcome, progress: Progress) -> None:
        if not outcome.failure:
            self._in_a_row = 0
            self._stored.add(outcome.match)
            self.new += 1
            progress.advance()
            return
        self.given_up[outcome.match] = outcome.failure
        self._in_a_row += 1
        if outcome.cannot_start or self._in_a_row >= _GIVE_UP_AFTER:
            raise HarrayError(f"{outcome.failure}; the programs' output is in {self.failures}")
