"""A folder of matches, split and sharded, and the Ray Data stage that draws features from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.options import listed
from harray.results.situations import Scores, SoccerRun
from harray.runtime.cluster.stages import run_stage
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.model_file import Arrays
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.soccer.learning.baselines import ball_cells, count_cells, fit_ball_table
from harray.soccer.learning.situations import windows
from harray.soccer.learning.splits import (
    HELD_OUT,
    TEST,
    TRAIN,
    VALIDATION,
    MatchSplit,
    split_matches,
)
from harray.soccer.logs.frames_table import as_log
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.pipeline.dataset import match_rows, read_motion
from harray.soccer.pitch import Side
from harray.soccer.rating.assessment import assess, summarise
from harray.soccer.rating.models import Model

_SHARD_MATCHES = 8

# A match, its part and its place there -> arrays that can be joined along their first axis.
Extract = Callable[[GameLog, str, int], Arrays]


class Shard(NamedTuple):
    part: str
    first: int  # its first match's place within the part
    records: Sequence[MatchRecord]


def open_split(matches: Where, seed: int, hold_out: Sequence[str]) -> tuple[MatchStore, MatchSplit]:
    store = MatchStore.open(matches)
    return store, split_matches(store.records(), seed, listed(hold_out))


@dataclass(frozen=True)
class Corpus:
    store: MatchStore
    split: MatchSplit
    run: Run

    @property
    def counts(self) -> dict[str, int]:
        return self.split.counts

    @property
    def any_file(self) -> Location:
        return self.store.frames(self.split.parts[TEST][0].file)

    def _shards(self, parts: Sequence[str]) -> list[Shard]:
        return [
            Shard(part, first, self.split.parts[part][first : first + _SHARD_MATCHES])
            for part in parts
            for first in range(0, self.counts[part], _SHARD_MATCHES)
        ]

    def _file(self, stage: str, shard: Shard) -> Location:
        return self.run.work / f"{stage}-{shard.part}-{shard.first}"

    def extract(self, stage: str, extract: Extract, parts: Sequence[str], title: str) -> None:
        """Run `extract` on each match of `parts`, and keep what it gives."""
        stored = set(self.run.work.files())
        todo = [shard for shard in self._shards(parts) if self._file(stage, shard) not in stored]
        jobs = {shard.records[0].name: (shard, self._file(stage, shard)) for shard in todo}
        steps = partial(read_motion, store=self.store), partial(_store_features, extract, jobs)
        with self.run.timed(title):
            run_stage([match_rows(shard.records) for shard in todo], steps, title)

    def load(self, stage: str, part: str) -> Arrays:
        return _joined([read_arrays(self._file(stage, shard)) for shard in self._shards([part])])

    def count_windows(self, sides: Sequence[Side]) -> dict[str, int]:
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
        self.extract("ball", _ball_cells, (TRAIN, VALIDATION), "Ball positions")
        train, validation = (
            count_cells(read_arrays(self._file("ball", s))["cells"] for s in self._shards([part]))
            for part in (TRAIN, VALIDATION)
        )
        return fit_ball_table(train, validation)

    def scores(
        self, seeds: Sequence[dict[str, Model]], ball_table: np.ndarray, windows: dict[str, int]
    ) -> dict[str, Scores]:
        """Of each seed's models by name, on the test matches and on those that were held out."""
        parts, stages = [part for part in (TEST, HELD_OUT) if windows.get(part)], []
        for models in seeds:
            stages.append(f"assessment-{digest({n: m.checksum() for n, m in models.items()})}")
            self.extract(stages[-1], partial(assess, models, ball_table), parts, "Scoring")
        return {
            part: summarise([self.load(stage, part) for stage in stages], self.counts[part])
            for part in parts
        }

    def record(self, scores: dict[str, Scores], windows: dict[str, int], **more: Any) -> SoccerRun:
        """The test matches' figures, with those of the held-out ones beneath them."""
        return SoccerRun(
            matches=self.counts,
            windows=windows,
            notes=self.split.notes,
            test_matches=[record.name for record in self.split.parts[TEST]],
            results=scores[TEST].results,
            probability=scores[TEST].probability,
            held_out=scores.get(HELD_OUT),
            **self.run.provenance(),
            **more,
        )


def _count_windows(sides: Sequence[Side], log: GameLog, part: str, place: int) -> Arrays:
    found = [windows(log, side) for side in sides]
    return {"counts": np.array([[len(each.goals), each.dropped] for each in found])}


def _ball_cells(log: GameLog, part: str, place: int) -> Arrays:
    return {"cells": ball_cells(log)}


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _store_features(
    extract: Extract, jobs: dict[str, tuple[Shard, Location]], cycles: pa.Table
) -> pa.Table:
    shard, file = jobs[cycles["match"][0].as_py()]
    parts, start = [], 0
    for place, record in enumerate(shard.records, start=shard.first):
        log = as_log(cycles.slice(start, record.cycles), record).without_shoot_out()
        parts.append(extract(log, shard.part, place))
        start += record.cycles
    write_arrays(file, _joined(parts))
    return pa.table({"matches": [len(parts)]})
