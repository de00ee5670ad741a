"""A folder of matches: one Parquet file of frames each, with its record in the footer."""

from __future__ import annotations

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location, Where, read_each
from harray.runtime.storage.tables import read_record, read_table, table_bytes
from harray.soccer.logs.duplicates import repeats
from harray.soccer.logs.gamelog import GameLog, Goal
from harray.soccer.logs.record import MatchRecord, play_digest
from harray.soccer.pitch import OBJECT_NAMES, OBJECTS, SIDES

KIND = "matches"
FRAMES_SUFFIX, LOG_SUFFIX = ".parquet", ".rcg.gz"

_POSITIONS = [f"{name}_{axis}" for name in OBJECT_NAMES for axis in ("x", "y")]
_VELOCITIES = [f"{name}_{axis}" for name in OBJECT_NAMES for axis in ("vx", "vy")]
_OPENING_CYCLES = 256
_STATES = [f"{name}_state" for name in OBJECT_NAMES[1:]]


@dataclass(frozen=True)
class MatchStore:
    folder: Location

    @staticmethod
    def create(folder: Location, *subfolders: str) -> MatchStore:
        """In a folder that the command has claimed."""
        prepare_folder(folder, KIND, subfolders=["frames", *subfolders])
        return MatchStore(folder)

    @staticmethod
    def open(where: Where) -> MatchStore:
        folder = Location.of(where)
        read_manifest(folder, KIND, "harray soccer play` or `harray soccer ingest")
        return MatchStore(folder)

    def frames(self, file: str) -> Location:
        return self.folder / "frames" / f"{file}{FRAMES_SUFFIX}"

    def files(self) -> list[str]:
        names = (self.folder / "frames").names(FRAMES_SUFFIX)
        return [name.removesuffix(FRAMES_SUFFIX) for name in names]

    def record(self, file: str) -> MatchRecord:
        return _record(self.frames(file), file)

    def records(self) -> list[MatchRecord]:
        """Each match once, and each under a name of its own."""
        stored = read_each(self.folder, self.record, self.files())
        repeated = self.repeats(stored)
        records = [record for record in stored if record.file not in repeated]
        uses = Counter(record.name for record in records)
        return [
            dataclasses.replace(record, name=f"{record.name} ({record.digest[:6]})")
            if uses[record.name] > 1 and record.file != record.name
            else record
            for record in records
        ]

    def repeats(self, records: Sequence[MatchRecord]) -> dict[str, MatchRecord]:
        """For each file that adds nothing, the record that holds its play."""
        return repeats(records, lambda some: read_each(self.folder, self._opening, some), self.load)

    def _opening(self, record: MatchRecord) -> np.ndarray:
        table = read_table(self.frames(record.file), _POSITIONS[:2]).slice(0, _OPENING_CYCLES)
        return np.stack([column.to_numpy() for column in table.columns], axis=1)

    def is_whole(self, file: str) -> bool:
        with contextlib.suppress(InputError):
            log = self.load(file)
            return play_digest(log.teams, log.positions) == self.record(file).digest
        return False

    def add(self, file: str, record: MatchRecord, log: GameLog, *, replace: bool = False) -> None:
        """Store a match under `file`. One that is there already stays, unless `replace` is set."""
        frames = len(log.cycles)
        motion = np.concatenate([log.positions, log.velocities], axis=1).reshape(frames, -1)
        columns = {
            "match": pa.repeat(record.name, frames),
            **{side: pa.repeat(team, frames) for side, team in zip(SIDES, log.teams, strict=True)},
            "cycle": log.cycles,
            "play_mode": pa.array(log.play_modes.tolist(), pa.string()),
            **{f"score_{side}": _running_score(log, side) for side in SIDES},
            **dict(zip(_POSITIONS + _VELOCITIES, np.ascontiguousarray(motion.T), strict=True)),
            **dict(zip(_STATES, np.ascontiguousarray(log.states.T), strict=True)),
        }
        content = table_bytes(
            pa.table(columns),
            {key: value for key, value in asdict(record).items() if key != "file"},
            compression="zstd",
            compression_level=1,
            use_dictionary=["match", *SIDES, "play_mode", *_STATES],
            use_byte_stream_split=_POSITIONS + _VELOCITIES,
        )
        self.frames(file).write_bytes(content, replace=replace)

    def load(self, file: str) -> GameLog:
        return read_frames(self.frames(file))


def _record(location: Location, file: str = "") -> MatchRecord:
    stored = read_record(location)
    if not isinstance(stored, dict) or "goals" not in stored:
        raise InputError(f"{location} is not a stored match; name a game log or a file in frames/")
    goals = tuple(Goal(*goal) for goal in stored["goals"])
    stored.update(score=tuple(stored["score"]), goals=goals, file=file)
    return MatchRecord(**stored)


def read_frames(location: Location) -> GameLog:
    return as_log(read_table(location), _record(location))


def as_log(table: pa.Table, record: MatchRecord) -> GameLog:
    """From a match's rows."""

    def stacked(names: list[str]) -> np.ndarray:
        return np.stack([table[name].to_numpy() for name in names], axis=1)

    return GameLog(
        cycles=table["cycle"].to_numpy(),
        positions=stacked(_POSITIONS).reshape(-1, OBJECTS, 2),
        velocities=stacked(_VELOCITIES).reshape(-1, OBJECTS, 2),
        states=stacked(_STATES),
        play_modes=np.array(table["play_mode"].to_pylist(), dtype=object),
        teams=(record.left, record.right),
        score=record.score,
        goals=record.goals,
        complete=record.complete,
    )


def _running_score(log: GameLog, side: str) -> np.ndarray:
    cycles = [goal.cycle for goal in log.goals if goal.side == side]
    to_come = len(cycles) - np.searchsorted(cycles, log.cycles, side="right")
    return (log.score[SIDES.index(side)] - to_come).astype(np.int32)
