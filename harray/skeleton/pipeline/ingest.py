"""Parsing .skeleton files into a folder of clips, as a Ray Data stage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.runtime.nodes import require_shared
from harray.runtime.session import connect
from harray.runtime.shards import map_shards
from harray.runtime.storage import Location, Where
from harray.skeleton.clip import Clip, checksum
from harray.skeleton.clip_store import ClipStore, Entry, write_shard
from harray.skeleton.protocols import NAME_PATTERN, action_of, read_exclusions
from harray.skeleton.sources import Source, find_sources, read_clips

Copies = dict[str, list[Source]]  # every file that bears each clip's name
Skipped = list[dict[str, str]]

_SHARD_CLIPS, _SHARD_BYTES = 512, 128 << 20


def ingest(
    sources: Where | Iterable[Where],
    output: Where,
    *,
    exclude: Where | None = None,
    address: str | None = None,
) -> dict[str, Any]:
    """Add the clips in files, folders and zips to `output`. What it holds is never changed."""
    excluded = read_exclusions(exclude) if exclude is not None else set()
    copies: Copies = defaultdict(list)
    skipped: Skipped = []
    for source in find_sources(sources):
        if named := NAME_PATTERN.search(source.name):
            copies[named[0].upper()].append(source)
        elif source.member or source.file.name != source.name:
            skipped.append({"name": source.name, "reason": "not named like S001C002P003R001A004"})
    left_out = sum(copies.pop(name, None) is not None for name in excluded)
    if not copies:
        cause = "all are excluded" if left_out else "none is named like S001C002P003R001A004"
        raise InputError(f"no clip is usable: {cause}")
    store = ClipStore.create(output)
    if unwanted := excluded & store.entries.keys():
        raise InputError(
            f"{store.folder} holds {len(unwanted)} of the excluded clips; give -o a new folder"
        )
    new = {name: found for name, found in copies.items() if name not in store.entries}
    touched = {
        name: found
        for name, found in copies.items()
        if name in store.entries
        and store.entries[name][2:] not in [(s.size, s.stamp) for s in found]
    }
    if new or touched:
        with connect(address):
            files = [found[0].file for found in (new | touched).values()]
            require_shared(store.folder, *{files[0], files[-1]})
            skipped += _compare(store, touched)
            for summary in _run(partial(_store_shard, store.folder), new, "Parsing clips"):
                skipped += summary
    store = ClipStore(store.folder)
    skipped.sort(key=lambda entry: entry["name"])
    if not store.entries.keys() & copies.keys():
        raise InputError(f"no clip is usable ({skipped[0]['name']}: {skipped[0]['reason']})")
    return {
        "clips": len(store.entries),
        "new": len(store.entries.keys() & new.keys()),
        "excluded": left_out,
        "skipped": skipped,
        "synthetic": store.synthetic,
    }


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
    skipped = []
    for entries, unread in _run(_entries_only, touched, "Comparing with stored clips"):
        skipped += unread
        for name, entry in entries.items():
            if entry.checksum != store.entries[name].checksum:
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
            reason = f"{source.file} differs from the first file of this name, which is kept"
            skipped.append({"name": name, "reason": reason})
    skipped += [{"name": name, "reason": failures[name]} for name in shard if name not in clips]
    return clips, entries, skipped


def _entries_only(shard: Copies) -> tuple[dict[str, Entry], Skipped]:
    return _read(shard)[1:]


def _store_shard(folder: Location, shard: Copies) -> Skipped:
    clips, entries, skipped = _read(shard)
    if clips:
        write_shard(folder, clips, entries)
    return skipped
