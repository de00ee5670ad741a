"""Parsing .skeleton files into a folder of clips, as a Ray Data stage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from harray.errors import Damaged, InputError
from harray.runtime.cluster.nodes import require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.stages import map_shards
from harray.runtime.inputs.sources import Found, Skipped, Source, find_sources
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.tables import read_record
from harray.skeleton.clip import Clip, checksum
from harray.skeleton.datasets.ntu_protocols import NAME_PATTERN, action_of, read_exclusions
from harray.skeleton.datasets.store import ClipStore, Entry, Shard, is_whole, write_shard
from harray.skeleton.formats.files import read_clips
from harray.skeleton.formats.ntu import CLIP_FILES

Copies = dict[str, list[Source]]  # every file that bears each clip's name

_SHARD_CLIPS, _SHARD_BYTES = 512, 128 << 20


def ingest(
    sources: Where | Iterable[Where],
    output: Where,
    *,
    exclude: Where | None = None,
    address: str | None = None,
) -> dict[str, Any]:
    """Add the clips in files, folders and archives to `output`. No stored clip is changed."""
    excluded = read_exclusions(exclude) if exclude is not None else set()
    folder = Location.of(output)
    with claim_folder(folder), find_sources(sources, CLIP_FILES, folder / ".unpacked") as found:
        found.require_any(".skeleton file", sources)
        copies = _by_clip_name(found)
        left_out = sum(copies.pop(name, None) is not None for name in excluded)
        if not copies:
            cause = "all are excluded" if left_out else "none is named like S001C002P003R001A004"
            raise InputError(f"no clip is usable: {cause}")
        ClipStore.create(folder)
        with connect(address):
            require_cluster(folder, *{found.sources[0].file, found.sources[-1].file})
            before = _whole_part(folder)
            if unwanted := excluded & before.entries.keys():
                raise InputError(
                    f"{folder} holds {len(unwanted)} of the excluded clips; give -o a new folder"
                )
            skipped = found.skipped + _add(before, copies)
    store = ClipStore(folder)
    skipped.sort(key=lambda entry: entry["name"])
    if not store.entries.keys() & copies.keys():
        raise InputError(f"no clip is usable ({skipped[0]['name']}: {skipped[0]['reason']})")
    return {
        "clips": len(store.entries),
        "new": len(store.entries.keys() - before.entries.keys()),
        "excluded": left_out,
        "skipped": skipped,
        "synthetic": store.synthetic,
    }


def _by_clip_name(found: Found) -> Copies:
    copies: Copies = defaultdict(list)
    for source in found.sources:
        if named := NAME_PATTERN.search(source.name):
            copies[named[0].upper()].append(source)
        else:
            found.skip(source.name, "not named like S001C002P003R001A004")
    return copies


def _whole_part(folder: Location) -> ClipStore:
    files = ClipStore(folder).files()
    whole = map_shards(is_whole, files, "Checking stored clips")
    return ClipStore(folder, frozenset(f for f, ok in zip(files, whole, strict=True) if not ok))


def _add(store: ClipStore, copies: Copies) -> Skipped:
    new = {name: found for name, found in copies.items() if name not in store.entries}
    touched = {
        name: found
        for name, found in copies.items()
        if name in store.entries
        and store.entries[name][2:] not in [(s.size, s.stamp) for s in found]
    }
    skipped, damaged = _compare(store, touched), set(store.damaged)
    for file, unread in _run(partial(_store_shard, store.folder), new, "Parsing clips"):
        skipped += unread
        damaged.discard(file)
    for file in damaged:
        skipped += _set_aside(file, ClipStore(store.folder, frozenset(damaged)))
    return skipped


def _set_aside(file: Location, rest: ClipStore) -> Skipped:
    """Take a damaged shard out of the data set, and say what is missing without it."""
    kept = rest.folder / "_damaged" / file.name
    try:
        lost = [name for name in read_record(file) if name not in rest.entries]
    except Damaged:
        lost = [file.name]
    if lost:
        kept.publish(file.read_bytes())
    file.delete()
    reason = f"damaged, and now in {kept}; ingest its source again"
    return [{"name": name, "reason": reason} for name in lost]


def _run(work: Any, copies: Copies, title: str) -> list[Any]:
    """Shards follow the classes, so that each class's k-means reads only a few."""
    shards: list[Copies] = []
    room = 0
    for name in sorted(copies, key=lambda name: (action_of(name), name)):
        if room <= 0 or len(shards[-1]) == _SHARD_CLIPS:
            shards.append({})
            room = _SHARD_BYTES
        shards[-1][name] = copies[name]
        room -= copies[name][0].size
    return map_shards(work, shards, title, [len(shard) for shard in shards])


def _compare(store: ClipStore, touched: Copies) -> Skipped:
    """Refuse if a stored clip's file now holds something else."""
    skipped: Skipped = []
    differing: dict[str, Entry] = {}
    for entries, unread in _run(_entries_only, touched, "Comparing with stored clips"):
        skipped += unread
        differing |= {n: e for n, e in entries.items() if e.checksum != store.entries[n].checksum}
    for shard in store.shards:
        names = tuple(name for name in shard.names if name in differing)
        # Reading mends a clip that 0.2.0 stored with zeros, which may then be equal after all.
        for name, clip in Shard(shard.file, names).clips() if names else ():
            if checksum(clip) != differing[name].checksum:
                raise InputError(f"{store.folder} holds another {name}; give -o a new folder")
    return skipped


def _read(shard: Copies) -> tuple[dict[str, Clip], dict[str, Entry], Skipped]:
    names = [name for name, copies in shard.items() for _ in copies]
    sources = [source for copies in shard.values() for source in copies]
    entries: dict[str, Entry] = {}
    failures: dict[str, str] = {}
    clips, skipped = {}, []
    for name, (source, clip, synthetic) in zip(names, read_clips(sources), strict=True):
        if isinstance(clip, str):
            failures.setdefault(name, clip)
        elif name not in clips:
            clips[name] = clip
            entries[name] = Entry(checksum(clip), synthetic, source.size, source.stamp)
        elif checksum(clip) != entries[name].checksum:
            reason = f"{source.path} differs from the first file of this name, which is kept"
            skipped.append({"name": name, "reason": reason})
    skipped += [{"name": name, "reason": failures[name]} for name in shard if name not in clips]
    return clips, entries, skipped


def _entries_only(shard: Copies) -> tuple[dict[str, Entry], Skipped]:
    return _read(shard)[1:]


def _store_shard(folder: Location, shard: Copies) -> tuple[Location | None, Skipped]:
    clips, entries, skipped = _read(shard)
    return write_shard(folder, clips, entries) if clips else None, skipped
