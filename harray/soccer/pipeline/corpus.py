"""A folder of matches, split and sharded, with the stages that both methods share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harray.errors import InputError
from harray.runtime.cluster.stages import map_shards
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import Arrays
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.learning.baselines import ball_counts, fit_ball_table
from harray.soccer.learning.situations import windows
from harray.soccer.learning.splits import (
    HELD_OUT,
    TEST,
    TRAIN,
    VALIDATION,
    MatchSplit,
    split_matches,
)
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.store import MatchStore
from harray.soccer.pitch import Side

_SHARD_MATCHES, _COUNTING_UNITS = 8, 16


class Shard(NamedTuple):
    part: str
    first: int  # its first match's place within the part
    files: tuple[str, ...]


# A match, its part and its place there -> arrays that can be joined along their first axis.
Extract = Callable[[GameLog, str, int], Arrays]


def open_split(matches: Where, seed: int, hold_out: Sequence[str]) -> tuple[MatchStore, MatchSplit]:
    store = MatchStore.open(matches)
    return store, split_matches(
        store.records(), seed, [hold_out] if isinstance(hold_out, str) else hold_out
    )


@dataclass(frozen=True)
class Corpus:
    store: MatchStore
    shards: list[Shard]
    counts: dict[str, int]
    run: Run

    @staticmethod
    def of(store: MatchStore, split: MatchSplit, run: Run) -> Corpus:
        shards = [
            Shard(part, first, tuple(r.file for r in records[first : first + _SHARD_MATCHES]))
            for part, records in split.parts.items()
            for first in range(0, len(records), _SHARD_MATCHES)
        ]
        return Corpus(store, shards, split.counts, run)

    def _file(self, stage: str, shard: Shard) -> Location:
        return self.run.work / f"{stage}-{shard.part}-{shard.first}"

    def extract(self, stage: str, extract: Extract, parts: Sequence[str], title: str) -> None:
        """Run `extract` on each match of `parts` as a Ray Data stage, and keep what it gives."""
        jobs = [(shard, self._file(stage, shard)) for shard in self.shards if shard.part in parts]
        jobs = [job for job in jobs if not job[1].exists()]
        with self.run.timed(title.lower()):
            sizes = [len(shard.files) for shard, _ in jobs]
            map_shards(partial(_extract_shard, self.store, extract), jobs, title, sizes)

    def load(self, stage: str, part: str) -> Arrays:
        return _joined([read_arrays(self._file(stage, s)) for s in self.shards if s.part == part])

    def count_windows(self, sides: Sequence[Side]) -> dict[str, Any]:
        """The windows of each part, or an error if one of the three has none."""
        stage = f"counts-{'-'.join(sides)}"
        parts = [part for part, matches in self.counts.items() if matches]
        self.extract(stage, partial(_count_windows, sides), parts, "Windows")
        totals = {part: self.load(stage, part)["counts"].sum(axis=0).tolist() for part in parts}
        for part in (TRAIN, VALIDATION, TEST):
            if not totals[part][0]:
                raise InputError(
                    f"too few goals to split by match: in the {part} matches, the "
                    f"{' or '.join(sides)} team has no goal with 50 cycles of play before it; "
                    "play or ingest more"
                )
        dropped = sum(total[1] for total in totals.values())
        return {part: total[0] for part, total in totals.items()} | {"dropped": dropped}

    def ball_table(self) -> np.ndarray:
        """The goal probability by the ball's position, fitted on the training matches."""
        totals: list[Any] = []
        for part in (TRAIN, VALIDATION):
            files = [file for shard in self.shards if shard.part == part for file in shard.files]
            # A fixed number of units, since each returns a whole table of counts.
            units = [
                files[start::_COUNTING_UNITS] for start in range(min(_COUNTING_UNITS, len(files)))
            ]
            totals.append(
                sum(map_shards(partial(_count_ball, self.store), units, "Ball positions"))
            )
        return fit_ball_table(*totals)


def scores_record(scored: dict[str, Any], windows: dict[str, Any]) -> dict[str, Any]:
    """The test matches' figures, with those of a held-out pairing beneath them."""
    return {**scored[TEST], "held_out": scored.get(HELD_OUT), "windows": windows}


def _count_windows(sides: Sequence[Side], log: GameLog, part: str, place: int) -> Arrays:
    found = [windows(log, side) for side in sides]
    return {"counts": np.array([[len(each.goals), each.dropped] for each in found])}


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _play(store: MatchStore, file: str) -> GameLog:
    return store.load(file).without_shoot_out()


def _extract_shard(store: MatchStore, extract: Extract, job: tuple[Shard, Location]) -> None:
    shard, file = job
    places = enumerate(shard.files, start=shard.first)
    write_arrays(
        file, _joined([extract(_play(store, name), shard.part, at) for at, name in places])
    )


def _count_ball(store: MatchStore, files: Sequence[str]) -> Any:
    return sum(ball_counts(_play(store, file)) for file in files)
