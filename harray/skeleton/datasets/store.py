"""A data set: a folder of shards, whose clips are numbered in the order of their names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location, Where, digest, read_each
from harray.skeleton.clips.clip import Clip, Span
from harray.skeleton.datasets.labels import Description, descriptions_in
from harray.skeleton.datasets.ntu_names import are_ntu_names, ntu_description
from harray.skeleton.datasets.shards import (
    DESCRIPTION,
    SUFFIX,
    Entry,
    clips_in,
    read_index,
    read_shard,
)
from harray.skeleton.layouts.choice import layout_from_text
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.learning.workspace import ClipBatch, ClipSource

KIND = "skeleton clips"
REPEATED = -1


class Shard(NamedTuple):
    file: Location
    indexes: np.ndarray  # each row's number in the data set, or REPEATED

    def rows(self, wanted: np.ndarray) -> np.ndarray:
        """Those whose clips the mask `wanted` picks."""
        return np.flatnonzero(wanted[self.indexes] & (self.indexes != REPEATED))


@dataclass(frozen=True)
class ShardedClips(ClipSource):
    """All that a worker needs to read a data set's clips."""

    shards: list[Shard]

    def batches(self, wanted: np.ndarray) -> Iterator[ClipBatch]:
        for shard in self.shards:
            if len(rows := shard.rows(wanted)):
                table = read_shard(shard.file, Clip._fields)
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
        """The columns of `DESCRIPTION`, for each clip in order."""
        tables = read_each(self.folder, lambda s: read_shard(s.file, DESCRIPTION), self.shards)
        indexes = np.concatenate([shard.indexes for shard in self.shards])
        order = np.argsort(indexes)[(indexes == REPEATED).sum() :]
        return pa.concat_tables(table.select(DESCRIPTION) for table in tables).take(order)

    @cached_property
    def descriptions(self) -> list[Description]:
        return descriptions_in(self.described) if self.entries else []

    @property
    def layout(self) -> Layout:
        return layout_from_text(self.described["layout"][0].as_py())

    @cached_property
    def frame_counts(self) -> list[int]:
        return self.described["frame_count"].to_pylist() if self.entries else []

    @property
    def groups(self) -> list[str]:
        """A clip without one is a group by itself."""
        return [d.group or name for name, d in zip(self.entries, self.descriptions, strict=True)]

    @cached_property
    def spans(self) -> list[list[Span]]:
        """A trimmed clip has one, from end to end."""
        pairs = zip(self.descriptions, self.frame_counts, strict=True)
        return [[Span(0, n, d.label)] if d.label else list(d.spans or ()) for d, n in pairs]

    def class_counts(self) -> dict[str, int]:
        return dict(sorted(Counter(span.label for own in self.spans for span in own).items()))

    @property
    def has_spans(self) -> bool:
        return self.described["spans"].null_count < len(self.entries)

    @cached_property
    def has_ntu_labels(self) -> bool:
        pairs = zip(self.entries, self.descriptions, strict=True)
        return are_ntu_names(self.entries) and all(
            d[:2] == ntu_description(n)[:2] for n, d in pairs
        )

    @property
    def size(self) -> int:
        return sum(info.size for shard in self.shards if (info := shard.file.info()))

    @property
    def clips(self) -> ShardedClips:
        return ShardedClips(self.shards)

    def first_clip(self) -> Clip:
        return clips_in(read_shard(self.shards[0].file, Clip._fields), [0])[0]

    @property
    def synthetic(self) -> bool:
        return any(entry.synthetic for entry in self.entries.values())

    @cached_property
    def digest(self) -> str:
        """Names the clips and labels, wherever they came from and however they are sharded."""
        clips = [(name, entry.checksum) for name, entry in self.entries.items()]
        if self.has_ntu_labels and not any(each.split for each in self.descriptions):
            return digest(clips)  # the names say it all
        return digest([clips, self.descriptions, self.described["layout"][0].as_py()])
