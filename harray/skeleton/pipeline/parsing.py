"""Parsing .skeleton files and storing their clips, as a Ray Data stage."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from harray.runtime.cluster.stages import run_stage
from harray.runtime.inputs.source_table import source_table, sources_in
from harray.runtime.inputs.sources import Source
from harray.runtime.storage.locations import Location
from harray.skeleton.clip import Clip, checksum
from harray.skeleton.datasets.ntu_names import ClipName, describe
from harray.skeleton.datasets.shards import Entry, write_shard
from harray.skeleton.formats.files import read_clips

Copies = dict[str, list[Source]]  # every file that bears each clip's name

_SHARD_CLIPS, _SHARD_BYTES = 512, 128 << 20
# A row for each clip that was read, with its shard if it was stored, and one for each problem.
_ACCOUNT = pa.schema(
    {"name": pa.string(), "checksum": pa.int64(), "file": pa.string(), "problem": pa.string()}
)


def parse_clips(copies: Copies, folder: Location | None, title: str) -> pa.Table:
    """The account of what was read. With a `folder`, the clips are stored there."""
    shards = _shards(copies)
    tables = [
        source_table([source for name in names for source in copies[name]]).append_column(
            "clip", pa.array([name for name in names for _ in copies[name]])
        )
        for names in shards
    ]
    accounts = run_stage(tables, [partial(_parse, folder)], title, [*map(len, shards)])
    return pa.concat_tables([_ACCOUNT.empty_table(), *accounts])


def _shards(copies: Copies) -> Sequence[Sequence[str]]:
    """Shards follow the classes, so that each class's k-means reads only a few."""
    shards: list[list[str]] = []
    room = 0
    for name in sorted(copies, key=lambda name: (ClipName.parse(name).action, name)):
        if room <= 0 or len(shards[-1]) == _SHARD_CLIPS:
            shards.append([])
            room = _SHARD_BYTES
        shards[-1].append(name)
        room -= copies[name][0].size
    return shards


def _parse(folder: Location | None, files: pa.Table) -> pa.Table:
    clips: dict[str, Clip] = {}
    entries: dict[str, Entry] = {}
    failures: dict[str, str] = {}
    problems = []
    read = zip(files["clip"].to_pylist(), read_clips(sources_in(files)), strict=True)
    for name, (source, clip, synthetic) in read:
        if isinstance(clip, str):
            failures.setdefault(name, clip)
        elif name not in clips:
            clips[name] = clip
            entries[name] = Entry(checksum(clip), synthetic, source.size, source.stamp)
        elif checksum(clip) != entries[name].checksum:
            problem = f"{source.path} differs from the first file of this name, which is kept"
            problems.append({"name": name, "problem": problem})
    problems += [{"name": n, "problem": cause} for n, cause in failures.items() if n not in clips]
    file = None
    if folder and clips:
        file = write_shard(folder, describe([*clips]), [*clips.values()], [*entries.values()]).name
    rows = [{"name": name, "checksum": e.checksum, "file": file} for name, e in entries.items()]
    return pa.Table.from_pylist(rows + problems, _ACCOUNT)
