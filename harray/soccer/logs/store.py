"""A folder of matches: one Parquet file of frames each, with its record in the footer."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from harray.errors import InputError
from harray.runtime.inputs.compression import decompress
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location, Where, read_each
from harray.runtime.storage.tables import read_record, read_table, table_bytes
from harray.soccer.logs.duplicates import OPENING_CYCLES, repeats
from harray.soccer.logs.frames_table import (
    ACTIONS,
    FLOAT_COLUMNS,
    POSITIONS,
    REPEATING_COLUMNS,
    as_log,
    as_table,
)
from harray.soccer.logs.gamelog import MAX_LOG_BYTES, GameLog, Goal, parse_log
from harray.soccer.logs.record import MatchRecord, play_digest

KIND = "matches"
FRAMES_SUFFIX, LOG_SUFFIX = ".parquet", ".rcg.gz"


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
        return self.record_in(self.frames(file), file)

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
        table = read_table(self.frames(record.file), POSITIONS[:2]).slice(0, OPENING_CYCLES)
        return np.stack([column.to_numpy() for column in table.columns], axis=1)

    def is_whole(self, file: str) -> bool:
        with contextlib.suppress(InputError):
            record = self.record(file)
            log = as_log(read_table(self.frames(file)), record)
            return play_digest(log.teams, log.positions) == record.digest
        return False

    def add(self, file: str, record: MatchRecord, log: GameLog, *, replace: bool = False) -> None:
        """Store a match under `file`. One that is there already stays, unless `replace` is set."""
        content = table_bytes(
            as_table(record.name, log),
            {key: value for key, value in asdict(record).items() if key != "file"},
            compression="zstd",
            compression_level=1,
            use_dictionary=REPEATING_COLUMNS,
            use_byte_stream_split=FLOAT_COLUMNS,
        )
        self.frames(file).write_bytes(content, replace=replace)

    def load(self, file: str) -> GameLog:
        return read_frames(self.frames(file))

    def is_current(self, file: str) -> bool:
        """False for a file from 0.2.0, which has fewer columns."""
        return bool(read_table(self.frames(file), [ACTIONS]).num_columns)

    def upgrade(self, file: str, log: GameLog | None = None) -> None:
        """Give such a file today's columns, from its match's `log` or from the one that is kept."""
        if not self.is_current(file) or (log and np.isnan(self.load(file).stamina).all()):
            self.add(file, self.record(file), log or self.load(file), replace=True)

    @staticmethod
    def record_in(location: Location, file: str = "") -> MatchRecord:
        stored = read_record(location)
        if not isinstance(stored, dict) or "goals" not in stored:
            raise InputError(
                f"{location} is not a stored match; name a game log or a file in frames/"
            )
        goals = tuple(Goal(*goal) for goal in stored["goals"])
        stored.update(score=tuple(stored["score"]), goals=goals, file=file)
        return MatchRecord(**stored)


def read_frames(location: Location) -> GameLog:
    """What a file from 0.2.0 lacks comes from its log, if its campaign has kept that."""
    record, table = MatchStore.record_in(location), read_table(location)
    if ACTIONS not in table.column_names:
        kept = location.parent.sibling("logs") / f"{record.name}{LOG_SUFFIX}"
        with contextlib.suppress(InputError, OSError):
            log = parse_log(decompress(kept.read_bytes(MAX_LOG_BYTES), MAX_LOG_BYTES))
            if play_digest(log.teams, log.positions) == record.digest:
                return log
    return as_log(table, record)
