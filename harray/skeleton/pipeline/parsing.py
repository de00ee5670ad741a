"""Parsing recordings and storing their clips, shard by shard, here or as a Ray Data stage."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa

from harray.errors import InputError
from harray.runtime.cluster.stages import run_stage
from harray.runtime.cluster.workers import Workers
from harray.runtime.inputs.source_table import source_table, sources_in
from harray.runtime.inputs.sources import reason_for
from harray.runtime.storage.locations import Location
from harray.skeleton.clips.clip import Clip, checksum
from harray.skeleton.datasets.labelling import Labelled
from harray.skeleton.datasets.labels import Description, description_columns, descriptions_in
from harray.skeleton.datasets.ntu_classes import actions_of
from harray.skeleton.datasets.shards import Entry, described, write_shard
from harray.skeleton.datasets.synthetic import is_synthetic
from harray.skeleton.formats.files import read_recordings
from harray.skeleton.formats.poses import Poses
from harray.skeleton.formats.recordings import Recording
from harray.skeleton.layouts.choice import WrongLayout, describe, layout_text
from harray.skeleton.layouts.layout import Layout

Copies = Mapping[str, Sequence[Labelled]]  # every recording that bears each clip's name

_SHARD_CLIPS, _SHARD_BYTES = 512, 128 << 20
_WHOLE = -1  # in the column of frame numbers
# A row for each clip that was read, with its shard if it was stored, and one for each problem.
_ACCOUNT = pa.schema(
    {"name": pa.string(), "checksum": pa.int64(), "file": pa.string(), "problem": pa.string()}
)


class Expected(NamedTuple):
    """What all clips of a data set share."""

    wanted: Layout | None  # for the readers; None if each file tells its own
    layout: Layout
    joints: int
    flat: bool
    example: str

    def require(self, poses: Poses, path: str) -> None:
        own = poses.layout, poses.rows.joints.shape[1], poses.rows.is_flat
        if own != self[1:4]:
            found, expected = (
                f"{describe(layout)} in {'2D' if flat else '3D'}"
                for layout, _, flat in (own, self[1:4])
            )
            raise InputError(
                f"mixed layouts: {path} is {found}, and {self.example} is {expected}; ingest them "
                "apart, or name one --layout"
            )


def parse_clips(
    workers: Workers, copies: Copies, expected: Expected, folder: Location | None, title: str
) -> pa.Table:
    """The account of what was read. With a `folder`, the clips are stored there."""
    shards = _shards(copies)
    parse = partial(_parse, folder, expected)
    units = [[each for name in names for each in copies[name]] for names in shards]
    if workers.on_ray and not any(each.recording.annotation for unit in units for each in unit):
        step = partial(_parse_table, parse)
        accounts = run_stage([*map(_as_table, units)], [step], title, [*map(len, shards)])
    else:  # a pickle's clips are in this process already
        accounts = Workers(on_ray=False).map(parse, units, title)
    return pa.concat_tables([_ACCOUNT.empty_table(), *accounts])


def _shards(copies: Copies) -> Sequence[Sequence[str]]:
    """Shards follow the classes, so that each class's k-means reads only a few."""
    labels = sorted({own[0].description.label or "" for own in copies.values()})
    rank = dict(zip(labels, actions_of(labels) or range(len(labels)), strict=True))
    shards: list[list[str]] = []
    filled, latest = 1.0, 0
    ranks = [rank[own[0].description.label or ""] for own in copies.values()]
    for class_rank, name in sorted(zip(ranks, copies, strict=True)):
        if filled >= (1 if class_rank == latest else 0.5):
            shards.append([])
            filled = 0
        shards[-1].append(name)
        filled += max(1 / _SHARD_CLIPS, copies[name][0].recording.source.size / _SHARD_BYTES)
        latest = class_rank
    return shards


def _as_table(unit: Sequence[Labelled]) -> pa.Table:
    """A row for each recording, and after it one for each of its frames' files."""
    rows = [
        (place, each, number, source)
        for place, each in enumerate(unit)
        for number, source in (
            (_WHOLE, each.recording.source),
            *((n, each.recording.frame(i)) for i, n in enumerate(each.recording.numbers)),
        )
    ]
    places, owners, numbers, sources = zip(*rows, strict=True)
    pairs = zip(owners, numbers, strict=True)
    columns = description_columns([o.description if n < 0 else Description() for o, n in pairs])
    columns |= {"recording": places, "clip": [each.name for each in owners], "frame": numbers}
    table = source_table(sources)
    for name, column in columns.items():
        table = table.append_column(name, pa.array(column))
    return table


def _parse_table(parse: Callable[[Sequence[Labelled]], pa.Table], table: pa.Table) -> pa.Table:
    keys = (table[key].to_pylist() for key in ("recording", "clip", "frame"))
    rows, unit = zip(*keys, sources_in(table), descriptions_in(table), strict=True), []
    for _, own in groupby(rows, key=lambda row: row[0]):
        (_, name, _, source, description), *frames = own
        numbers, files = [row[2] for row in frames], [row[3] for row in frames]
        unit.append(Labelled(name, description, Recording(source, numbers, files)))
    return parse(unit)


class _Parsed(NamedTuple):
    description: Description
    frames: int
    clip: Clip
    entry: Entry


def _parse(folder: Location | None, expected: Expected, unit: Sequence[Labelled]) -> pa.Table:
    kept: dict[str, _Parsed] = {}
    failures: dict[str, str] = {}
    problems = []
    read = read_recordings((each.recording for each in unit), expected.wanted)
    for (name, description, _), ((source, *_), poses) in zip(unit, read, strict=True):
        if isinstance(poses, WrongLayout):
            raise InputError(f"mixed layouts: {source.path}: {poses}")
        if isinstance(poses, InputError):
            failures.setdefault(name, reason_for(poses))
            continue
        expected.require(poses, source.path)
        require_spans_within(name, description, poses.frame_count)
        entry = Entry(checksum(poses.rows), is_synthetic(poses.body_ids), source.size, source.stamp)
        first = kept.setdefault(name, _Parsed(description, poses.frame_count, poses.rows, entry))
        if first.entry.checksum != entry.checksum:
            problem = f"{source.path} differs from the first file of this name, which is kept"
            problems.append({"name": name, "problem": problem})
    problems += [{"name": n, "problem": cause} for n, cause in failures.items() if n not in kept]
    file = None
    if folder and kept:
        descriptions, frames, clips, entries = zip(*kept.values(), strict=True)
        table = described([*kept], descriptions, layout_text(expected.layout), frames)
        file = write_shard(folder, table, clips, entries).name
    rows = [
        {"name": name, "checksum": own.entry.checksum, "file": file} for name, own in kept.items()
    ]
    return pa.Table.from_pylist(rows + problems, _ACCOUNT)


def require_spans_within(name: str, description: Description, frames: int) -> None:
    for span in description.spans or ():
        if span.end > frames:
            raise InputError(
                f"the span of {span.label!r} from {span.start} to {span.end} ends past the "
                f"{frames:,} frames of {name}; correct the labels"
            )
