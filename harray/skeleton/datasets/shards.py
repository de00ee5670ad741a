"""One Parquet file of a data set: a row for each clip, and an index in its footer."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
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
from harray.skeleton.clips.clip import Clip, NoBody, checksum
from harray.skeleton.clips.hidden import has_nan, usable
from harray.skeleton.datasets import ntu_names
from harray.skeleton.datasets.labels import Description, description_columns, descriptions_in

SUFFIX = ".parquet"
DESCRIPTION = ("name", "label", "group", "split", "layout", "spans", "frame_count")


class Entry(NamedTuple):
    """What the index knows of a clip."""

    checksum: int
    synthetic: bool
    source_size: int
    source_stamp: int


def read_index(file: Location) -> dict[str, Entry]:
    """In the order of the rows."""
    return {name: Entry(*entry) for name, entry in read_record(file).items()}


def described(
    names: Sequence[str], descriptions: Sequence[Description], layout: str, frames: Sequence[int]
) -> pa.Table:
    """The columns of `DESCRIPTION`, and for NTU the numbers in its names."""
    columns = description_columns(descriptions)
    columns |= {"name": pa.array(names), "layout": pa.array([layout] * len(names))}
    columns |= {"frame_count": pa.array(frames, pa.int32())}
    numbers = ntu_names.number_columns(names) if ntu_names.are_ntu_names(names) else {}
    return pa.table({key: columns[key] for key in DESCRIPTION} | numbers)


def read_shard(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    table = read_table(file, columns and list(dict.fromkeys([*columns, "name", "spans"])))
    if "spans" not in table.column_names:
        known = _described_by_names(read_table(file, ["name", "frames"]))
        for column in set(DESCRIPTION) - set(table.column_names):
            table = table.append_column(column, known[column])
    return table


def _described_by_names(table: pa.Table) -> pa.Table:
    """0.2.0 stored only NTU's clips, and nothing but their names."""
    names, frames = table["name"].to_pylist(), column_arrays(table["frames"])
    descriptions = [ntu_names.ntu_description(name) for name in names]
    return described(names, descriptions, "kinect2", [own[-1] + 1 for own in frames])


def clips_in(table: pa.Table, rows: Iterable[int] | None = None) -> list[Clip]:
    clips = _as_stored(table, rows)
    if not ntu_names.are_ntu_names(table["name"][:1].to_pylist()):
        return clips
    # 0.2.0 stored the joints that a tracker gave as zeros.
    return [c if c.joints.all() or c.is_flat or has_nan(c.joints) else _mended(c) for c in clips]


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
    if "spans" not in table.column_names:
        _write(file, _described_by_names(table), clips, list(index.values()))
    return True


def relabel(file: Location, changed: Mapping[str, Description]) -> None:
    """Describe some of a shard's clips anew."""
    table = read_table(file)
    stored = zip(table["name"].to_pylist(), descriptions_in(table), strict=True)
    for key, column in description_columns([changed.get(n, old) for n, old in stored]).items():
        table = table.set_column(table.column_names.index(key), key, column)
    file.write_bytes(table_bytes(table, read_record(file), compression="none"))
