"""Reading game logs into a folder of matches, as a Ray Data stage."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from harray.errors import Damaged, InputError
from harray.runtime.cluster.nodes import planned_cpus, require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.stages import map_shards
from harray.runtime.inputs.sources import Skipped, Source, distinct_names, find_sources, reason_for
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where, read_each
from harray.soccer.logs.gamelog import LOG_FILES, MAX_LOG_BYTES, GameLog, parse_log
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore

Read = dict[Source, MatchRecord | str]  # each file's record, or the reason for skipping it

_LOGS_A_SHARD = 16


def ingest(
    logs: Where | Iterable[Where], output: Where, *, address: str | None = None
) -> dict[str, Any]:
    """Store each match once. Folders and archives are searched for .rcg and .json files."""
    folder = Location.of(output)
    with claim_folder(folder), find_sources(logs, LOG_FILES, folder / ".unpacked") as found:
        found.require_any("game log", logs)
        store, files = MatchStore.create(folder), found.sources
        # A campaign stores its matches under their names, and ingest under their digests.
        elsewhere = frozenset(r.digest for r in _readable(store)[0] if r.file != r.digest)
        with connect(address):
            require_cluster(folder, files[0].file, files[-1].file)
            size = min(_LOGS_A_SHARD, -(-len(files) // (4 * planned_cpus())))
            shards = [files[start : start + size] for start in range(0, len(files), size)]
            work = partial(_store_logs, store, elsewhere)
            summaries = map_shards(work, shards, "Reading logs", [len(shard) for shard in shards])
            read = dict(zip(files, (each for shard in summaries for each in shard), strict=True))
            matches, skipped = _settle(store, read)
    skipped = found.skipped + skipped
    if all(isinstance(record, str) for record in read.values()):
        raise InputError(f"no log could be read ({skipped[0]['name']}: {skipped[0]['reason']})")
    keys = ("name", "left", "right", "complete", "problem")
    listed = [{"score": [*m.score]} | {key: getattr(m, key) for key in keys} for m in matches]
    return {"matches": listed, "skipped": skipped}


def _readable(store: MatchStore) -> tuple[list[MatchRecord], Skipped]:
    def attempt(file: str) -> MatchRecord | dict[str, str]:
        try:
            return store.record(file)
        except Damaged as error:
            return {"name": file, "reason": str(error)}

    found = read_each(store.folder, attempt, store.files())
    return [r for r in found if isinstance(r, MatchRecord)], [
        r for r in found if isinstance(r, dict)
    ]


def _parse(file: Source) -> GameLog:
    return parse_log(file.content(MAX_LOG_BYTES))


def _store_logs(
    store: MatchStore, elsewhere: frozenset[str], files: Sequence[Source]
) -> list[MatchRecord | str]:
    found: list[MatchRecord | str] = []
    for file in files:
        try:
            log = _parse(file)
        except (InputError, PermissionError) as error:
            found.append(reason_for(error))
            continue
        record = MatchRecord.of(file.name, log)
        if record.digest not in elsewhere and not store.is_whole(record.digest):
            store.add(record.digest, record, log, replace=True)
        found.append(record)
    return found


def _settle(store: MatchStore, read: Read) -> tuple[list[MatchRecord], Skipped]:
    """Leave each play in the store once, at its longest and under a name of its own."""
    records, skipped = _readable(store)
    repeats = store.repeats(records)
    holders = {record.digest: repeats.get(record.file, record) for record in records}
    parsed = {file: record for file, record in read.items() if isinstance(record, MatchRecord)}
    chosen: dict[str, Source] = {}
    for file, record in sorted(parsed.items(), key=lambda item: not item[1].complete):
        if holders[record.digest].digest == record.digest:
            chosen.setdefault(record.digest, file)

    names = {record.digest: record.name for record in holders.values()}
    names |= _names(parsed, chosen, holders)
    matches = {f: replace(parsed[f], name=names[digest]) for digest, f in chosen.items()}
    outdated = [
        (file, match)
        for file, match in matches.items()
        if (stored := holders[match.digest]).file == match.digest
        and (stored.name != match.name or match.complete > stored.complete)
    ]
    map_shards(partial(_store_again, store), outdated, "Telling matches apart")
    for record in records:
        if record.file in repeats and record.file == record.digest:
            store.frames(record.file).delete()

    for (file, outcome), name in zip(read.items(), distinct_names(list(read)), strict=True):
        if isinstance(outcome, str):
            skipped.append({"name": name, "reason": outcome})
        elif file not in matches:
            holder = names[holders[outcome.digest].digest]
            skipped.append({"name": name, "reason": f"the same match as {holder}"})
    return [matches[file] for file in read if file in matches], skipped


def _names(
    parsed: dict[Source, MatchRecord], chosen: dict[str, Source], holders: dict[str, MatchRecord]
) -> dict[str, str]:
    """By digest. A match that was stored from a file of another name keeps that name."""
    own = {
        record.digest
        for file, record in parsed.items()
        if record.digest in chosen
        and holders[record.digest].file == record.digest
        and holders[record.digest].name in file.names()
    }
    taken = {record.name for record in holders.values() if record.digest not in own}
    digests = [digest for digest in chosen if digest in own]
    return dict(zip(digests, distinct_names([chosen[d] for d in digests], taken), strict=True))


def _store_again(store: MatchStore, job: tuple[Source, MatchRecord]) -> None:
    file, record = job
    store.add(record.digest, record, _parse(file), replace=True)
