"""One Parquet file of a data set: a row for each clip, and an index in its footer."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from harray.errors import Damaged
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.tables import (
    column_arrays,
    list_column,
    read_record,
    read_table,
    table_bytes,
)
from harray.skeleton.clip import Clip, NoBody, checksum, usable
from harray.skeleton.datasets import ntu_names

SUFFIX = ".parquet"
DESCRIPTION = ("name", "label", "group", "split", "layout")


class Entry(NamedTuple):
    """What the index knows of a clip."""

    checksum: int
    synthetic: bool
    source_size: int
    source_stamp: int


def read_index(file: Location) -> dict[str, Entry]:
    """In the order of the rows."""
    return {name: Entry(*entry) for name, entry in read_record(file).items()}


def read_shard(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    table = read_table(file, columns)
    if "label" not in table.column_names:  # from 0.2.0, which stored only NTU's clips
        described = ntu_names.describe(table["name"].to_pylist())
        for column in DESCRIPTION[1:]:
            table = table.append_column(column, described[column])
    return table


def clips_in(table: pa.Table, rows: Iterable[int] | None = None) -> list[Clip]:
    # 0.2.0 stored the joints that a tracker gave as zeros.
    return [clip if clip.joints.all() else _mended(clip) for clip in _as_stored(table, rows)]


def _as_stored(table: pa.Table, rows: Iterable[int] | None = None) -> list[Clip]:
    stored = list(zip(*(column_arrays(table[field]) for field in Clip._fields), strict=True))
    return [
        Clip(frames.copy(), tracks.copy(), joints.reshape(len(frames), -1, 3).copy())
        for frames, tracks, joints in (stored if rows is None else (stored[row] for row in rows))
    ]


def _mended(clip: Clip) -> Clip:
    with contextlib.suppress(NoBody):
        return usable(clip._replace(joints=clip.joints.copy()))
    return clip


def write_shard(
    folder: Location, described: pa.Table, clips: Sequence[Clip], entries: Sequence[Entry]
) -> Location:
    """`described` has the columns of `DESCRIPTION`, and perhaps others."""
    names = described["name"].to_pylist()
    file = folder / f"{digest(names)}{SUFFIX}"
    _write(file, described, clips, entries)
    return file


def _write(
    file: Location, described: pa.Table, clips: Sequence[Clip], entries: Sequence[Entry]
) -> None:
    table = described.append_column("synthetic", pa.array([e.synthetic for e in entries]))
    for field in Clip._fields:
        table = table.append_column(field, list_column([getattr(clip, field) for clip in clips]))
    index = dict(zip(described["name"].to_pylist(), entries, strict=True))
    file.write_bytes(table_bytes(table, index, compression="none"))


def check_and_upgrade(file: Location) -> bool:
    """Whether a shard holds every clip of its index, unchanged.

    One from 0.2.0 gains the columns that it lacks, so that all files of a folder have the same.
    """
    try:
        index, table = read_index(file), read_table(file)
    except Damaged:
        return False
    clips = _as_stored(table)
    if [checksum(clip) for clip in clips] != [entry.checksum for entry in index.values()]:
        return False
    if "label" not in table.column_names:
        _write(file, ntu_names.describe(list(index)), clips, list(index.values()))
    return True
