"""A data set: a folder of shards, whose clips are numbered in the order of their names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location, Where, digest, read_each
from harray.skeleton.clip import Clip
from harray.skeleton.datasets.shards import (
    DESCRIPTION,
    SUFFIX,
    Entry,
    clips_in,
    read_index,
    read_shard,
)
from harray.skeleton.learning.workspace import ClipBatch

KIND = "skeleton clips"
REPEATED = -1


class Shard(NamedTuple):
    file: Location
    indexes: np.ndarray  # each row's number in the data set, or REPEATED

    def rows(self, wanted: np.ndarray) -> np.ndarray:
        """Those whose clips the mask `wanted` picks."""
        return np.flatnonzero(wanted[self.indexes] & (self.indexes != REPEATED))


@dataclass(frozen=True)
class ShardedClips:
    """All that a worker needs to read a data set's clips."""

    shards: list[Shard]

    def batches(self, wanted: np.ndarray) -> Iterator[ClipBatch]:
        for shard in self.shards:
            if len(rows := shard.rows(wanted)):
                table = read_shard(shard.file, ["name", "label", *Clip._fields])
                yield ClipBatch(shard.indexes[rows], clips_in(table, rows))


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
    def _indexes(self) -> dict[Location, dict[str, Entry]]:
        files = self.files()
        return dict(zip(files, read_each(self.folder, read_index, files), strict=True))

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """A shard may have been copied. Each clip counts once, from the first that has it."""
        found = {n: e for index in reversed(self._indexes.values()) for n, e in index.items()}
        return dict(sorted(found.items()))

    @cached_property
    def shards(self) -> list[Shard]:
        unseen = {name: number for number, name in enumerate(self.entries)}
        return [
            Shard(file, np.array([unseen.pop(name, REPEATED) for name in index]))
            for file, index in self._indexes.items()
        ]

    @cached_property
    def described(self) -> pa.Table:
        """Each clip's name, label, group, split and layout, in order."""
        tables = read_each(self.folder, lambda s: read_shard(s.file, DESCRIPTION), self.shards)
        indexes = np.concatenate([shard.indexes for shard in self.shards])
        order = np.argsort(indexes)[(indexes == REPEATED).sum() :]
        return pa.concat_tables(table.select(DESCRIPTION) for table in tables).take(order)

    @property
    def synthetic(self) -> bool:
        return any(entry.synthetic for entry in self.entries.values())

    @property
    def digest(self) -> str:
        """Names the clips themselves, wherever they came from and however they are sharded."""
        return digest([(name, entry.checksum) for name, entry in self.entries.items()])
