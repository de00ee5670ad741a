"""`ingest`: adding to a data set the clips that it lacks, or has lost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from harray.errors import Damaged, InputError
from harray.results.base import Skipped
from harray.results.records import Result
from harray.results.skeleton import StoredClips
from harray.runtime.cluster.nodes import require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.inputs.sources import Found, find_sources
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.clip import checksum
from harray.skeleton.datasets.ntu_names import NAME_PATTERN, read_exclusions
from harray.skeleton.datasets.shards import check_and_upgrade, read_index
from harray.skeleton.datasets.store import ClipStore, ShardedClips
from harray.skeleton.formats.ntu import CLIP_FILES
from harray.skeleton.pipeline.parsing import Copies, parse_clips


def ingest(
    sources: Where | Iterable[Where],
    output: Where,
    *,
    exclude: Where | None = None,
    address: str | None = None,
) -> Result[StoredClips]:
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
    skipped.sort(key=lambda entry: entry.name)
    if not store.entries.keys() & copies.keys():
        raise InputError(f"no clip is usable ({skipped[0]})")
    record = StoredClips(
        clips=len(store.entries),
        new=len(store.entries.keys() - before.entries.keys()),
        excluded=left_out,
        skipped=skipped,
        synthetic=store.synthetic,
    )
    return Result(record)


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
    whole = map_in_shares(check_and_upgrade, files, "Checking stored clips")
    return ClipStore(folder, frozenset(f for f, ok in zip(files, whole, strict=True) if not ok))


def _add(store: ClipStore, copies: Copies) -> list[Skipped]:
    new = {name: found for name, found in copies.items() if name not in store.entries}
    touched = {
        name: found
        for name, found in copies.items()
        if name in store.entries
        and store.entries[name][2:] not in [(s.size, s.stamp) for s in found]
    }
    compared = parse_clips(touched, None, "Comparing with stored clips")
    _require_unchanged(store, compared)
    stored = parse_clips(new, store.folder, "Parsing clips")
    rows = pa.concat_tables([compared, stored]).select(["name", "problem"]).drop_null().to_pylist()
    skipped = [Skipped(row["name"], row["problem"]) for row in rows]
    remade = set(stored["file"].to_pylist())
    damaged = frozenset(file for file in store.damaged if file.name not in remade)
    return skipped + [s for f in damaged for s in _set_aside(f, ClipStore(store.folder, damaged))]


def _require_unchanged(store: ClipStore, read: pa.Table) -> None:
    """Refuse if a stored clip's file now holds something else."""
    rows = read.select(["name", "checksum"]).drop_null()
    now = dict(zip(*rows.to_pydict().values(), strict=True))
    names = list(store.entries)
    differs = np.array([now.get(n, e.checksum) != e.checksum for n, e in store.entries.items()])
    # Reading mends a clip that 0.2.0 stored with zeros, which may then be equal after all.
    for batch in ShardedClips(store.shards).batches(differs):
        for index, clip in zip(*batch, strict=True):
            if checksum(clip) != now[names[index]]:
                raise InputError(
                    f"{store.folder} holds another {names[index]}; give -o a new folder"
                )


def _set_aside(file: Location, rest: ClipStore) -> list[Skipped]:
    """Take a damaged shard out of the data set, and say what is missing without it."""
    kept = rest.folder / "_damaged" / file.name
    try:
        lost = [name for name in read_index(file) if name not in rest.entries]
    except Damaged:
        lost = [file.name]
    if lost:
        kept.publish(file.read_bytes())
    file.delete()
    return [Skipped(name, f"damaged, and now in {kept}; ingest its source again") for name in lost]
