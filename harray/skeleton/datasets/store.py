"""A folder of clips: Parquet shards with a row for each clip, and an index in each footer."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from harray.errors import Damaged, InputError
from harray.runtime.runs.run import Shelf
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location, Where, digest, read_each
from harray.runtime.storage.tables import (
    column_arrays,
    list_column,
    read_record,
    read_table,
    table_bytes,
)
from harray.skeleton.clip import Clip, NoBody, checksum, usable
from harray.skeleton.datasets.ntu_protocols import ClipName
from harray.skeleton.formats.ntu import JOINTS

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

    def stage_file(self, work: Shelf, stage: str) -> Location:
        """Where a stage of a run keeps what it makes of these clips."""
        return work / f"{stage}-{digest(self.names)}"

    def clips(self) -> Iterator[tuple[str, Clip]]:
        for name, clip in self.stored_clips():
            yield name, clip if clip.joints.all() else _mended(clip)

    def stored_clips(self) -> Iterator[tuple[str, Clip]]:
        table, wanted = read_table(self.file, ["name", *Clip._fields]), set(self.names)
        columns = [column_arrays(table[field]) for field in Clip._fields]
        for name, frames, tracks, joints in zip(table["name"].to_pylist(), *columns, strict=True):
            if name in wanted:
                yield name, Clip(frames.copy(), tracks.copy(), joints.reshape(-1, JOINTS, 3).copy())


def _mended(clip: Clip) -> Clip:
    """0.2.0 stored the joints that a tracker gave as zeros."""
    with contextlib.suppress(NoBody):
        return usable(clip._replace(joints=clip.joints.copy()))
    return clip


def is_whole(file: Location) -> bool:
    """Whether a shard holds every clip of its index, unchanged."""
    with contextlib.suppress(Damaged):
        index = {name: Entry(*entry).checksum for name, entry in read_record(file).items()}
        clips = Shard(file, tuple(index)).stored_clips()
        return {name: checksum(clip) for name, clip in clips} == index
    return False


@dataclass(frozen=True)
class ClipStore:
    folder: Location
    damaged: frozenset[Location] = frozenset()  # shards to pass over

    @staticmethod
    def create(folder: Location) -> ClipStore:
        """In a folder that the command has claimed."""
        prepare_folder(folder, KIND)
        return ClipStore(folder)

    @staticmethod
    def open(where: Where) -> ClipStore:
        folder = Location.of(where)
        read_manifest(folder, KIND, "harray skeleton ingest")
        store = ClipStore(folder)
        if not store.entries:
            raise InputError(f"{folder} holds no clip; add some with `harray skeleton ingest`")
        return store

    def files(self) -> list[Location]:
        files = (self.folder / name for name in self.folder.names(SUFFIX))
        return [file for file in files if file not in self.damaged]

    @cached_property
    def _index(self) -> tuple[list[Shard], dict[str, Entry]]:
        files, shards, entries = self.files(), [], {}
        for file, record in zip(files, read_each(self.folder, read_record, files), strict=True):
            # A shard may have been copied. Each clip counts once.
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


def write_shard(folder: Location, clips: dict[str, Clip], entries: dict[str, Entry]) -> Location:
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
    return file
