"""A folder of matches: one Parquet file of frames each, with its record in the footer."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.runtime.folders import claim_folder, read_manifest
from harray.runtime.storage import Location, Where, digest
from harray.runtime.tables import read_record, read_table, table_bytes
from harray.soccer.gamelog import SIDES, GameLog, Goal
from harray.soccer.scan import OBJECTS, TEAM_SIZE

KIND = "matches"
FRAMES_SUFFIX, LOG_SUFFIX = ".parquet", ".rcg.gz"

_PLAYERS = [f"{side}{number}" for side in "lr" for number in range(1, TEAM_SIZE + 1)]
_POSITIONS = [f"{name}_{axis}" for name in ["ball", *_PLAYERS] for axis in ("x", "y")]
_VELOCITIES = [f"{name}_{axis}" for name in ["ball", *_PLAYERS] for axis in ("vx", "vy")]
_STATES = [f"{name}_state" for name in _PLAYERS]


@dataclass(frozen=True)
class MatchRecord:
    name: str
    left: str
    right: str
    score: tuple[int, int]
    goals: tuple[Goal, ...]
    cycles: int
    complete: bool
    absence: str | None
    digest: str  # of the play itself, so that one match in two files is known as one
    played: dict[str, Any] = field(default_factory=dict)  # how a campaign played it
    file: str = ""

    @staticmethod
    def of(name: str, log: GameLog, **played: Any) -> MatchRecord:
        play = digest([log.teams, digest(log.positions.tobytes())])
        return MatchRecord(
            name, *log.teams, log.score, log.goals, len(log.cycles), log.complete, log.absence,
            play, played,
        )  # fmt: skip

    @property
    def problem(self) -> str | None:
        """Why the result does not count; None if it does."""
        return self.absence or (None if self.complete else "the log ends before full time")


@dataclass(frozen=True)
class MatchStore:
    folder: Location

    @staticmethod
    def create(where: Where) -> MatchStore:
        folder = Location.of(where)
        claim_folder(folder, KIND, subfolders=["frames"])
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
        with ThreadPoolExecutor(1 if self.folder.is_local else 16) as pool:
            return list(pool.map(self.record, self.files()))

    def add(self, file: str, record: MatchRecord, log: GameLog, level: int = 1) -> None:
        """Store a match under `file`, unless one is there already."""
        frames = len(log.cycles)
        motion = np.concatenate([log.positions, log.velocities], axis=1).reshape(frames, -1)
        columns = {
            "match": pa.repeat(record.name, frames),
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
            compression_level=level,
            use_dictionary=["match", "play_mode", *_STATES],
            use_byte_stream_split=_POSITIONS + _VELOCITIES,
        )
        self.frames(file).write_bytes(content, replace=False)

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
    record, table = _record(location), read_table(location)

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
