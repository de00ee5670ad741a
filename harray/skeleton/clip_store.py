"""A folder of clips: Parquet shards with a row for each clip, and an index in each footer."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from harray.errors import InputError
from harray.runtime.folders import claim_folder, read_manifest
from harray.runtime.storage import Location, Where, digest
from harray.runtime.tables import column_arrays, list_column, read_record, read_table, table_bytes
from harray.skeleton.clip import Clip
from harray.skeleton.ntu import JOINTS
from harray.skeleton.protocols import ClipName

KIND, SUFFIX = "skeleton clips", ".parquet"


class Entry(NamedTuple):
    """What the index knows of a clip."""

    checksum: int
    synthetic: bool
    source_size: int
    source_stamp: int


class Shard(NamedTuple):
    file: Location
    names: tuple[str, ...]

    def stage_file(self, work: Location, stage: str) -> Location:
        """Where a stage of a run keeps what it makes of these clips."""
        return work / f"{stage}-{digest(self.names)}"

    def clips(self) -> Iterator[tuple[str, Clip]]:
        table, wanted = read_table(self.file, ["name", *Clip._fields]), set(self.names)
        columns = [column_arrays(table[field]) for field in Clip._fields]
        for name, frames, tracks, joints in zip(table["name"].to_pylist(), *columns, strict=True):
            if name in wanted:
                yield name, Clip(frames.copy(), tracks.copy(), joints.reshape(-1, JOINTS, 3).copy())


@dataclass(frozen=True)
class ClipStore:
    folder: Location

    @staticmethod
    def create(where: Where) -> ClipStore:
        folder = Location.of(where)
        claim_folder(folder, KIND)
        return ClipStore(folder)

    @staticmethod
    def open(where: Where) -> ClipStore:
        folder = Location.of(where)
        read_manifest(folder, KIND, "harray skeleton ingest")
        store = ClipStore(folder)
        if not store.entries:
            raise InputError(f"{folder} holds no clip; add some with `harray skeleton ingest`")
        return store

    @cached_property
    def _index(self) -> tuple[list[Shard], dict[str, Entry]]:
        files = [self.folder / name for name in self.folder.names(SUFFIX)]
        shards, entries = [], {}
        with ThreadPoolExecutor(1 if self.folder.is_local else 16) as pool:
            for file, record in zip(files, pool.map(read_record, files), strict=True):
                # Two ingests at once may both store a clip. It counts once.
                new = {name: Entry(*entry) for name, entry in record.items() if name not in entries}
                entries.update(new)
                shards += [Shard(file, tuple(new))] if new else []
        return shards, dict(sorted(entries.items()))

    @property
    def shards(self) -> list[Shard]:
        return self._index[0]

    @property
    def entries(self) -> dict[str, Entry]:
        return self._index[1]

    @property
    def synthetic(self) -> bool:
        return any(entry.synthetic for entry in self.entries.values())

    @property
    def digest(self) -> str:
        """Names the clips themselves, wherever they came from and however they are sharded."""
        return digest([(name, entry.checksum) for name, entry in self.entries.items()])


def write_shard(folder: Location, clips: dict[str, Clip], entries: dict[str, Entry]) -> None:
    numbers = zip(*map(ClipName.parse, clips), strict=True)
    table = pa.table(
        {
            "name": list(clips),
            **{f: pa.array(n, pa.int16()) for f, n in zip(ClipName._fields, numbers, strict=True)},
            "synthetic": [entries[name].synthetic for name in clips],
            **{f: list_column([getattr(clip, f) for clip in clips.values()]) for f in Clip._fields},
        }
    )
    file = folder / f"A{table['action'][0].as_py():03}-{digest(list(clips))}{SUFFIX}"
    file.write_bytes(table_bytes(table, entries, compression="none"))
