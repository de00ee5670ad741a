"""Reading game logs into a folder of matches, as a Ray Data stage."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from harray.errors import Damaged, InputError
from harray.results.base import Skipped
from harray.results.matches import StoredMatch, StoredMatches
from harray.results.records import Result
from harray.runtime.cluster.nodes import planned_cpus, require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.stages import run_stage
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.inputs.source_table import source_table, sources_in
from harray.runtime.inputs.sources import Source, distinct_names, find_sources, reason_for
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where, read_each
from harray.soccer.logs.gamelog import LOG_FILES, MAX_LOG_BYTES, GameLog, parse_log
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore


class Parsed(NamedTuple):
    """What the stage tells of a file."""

    digest: str
    complete: bool
    problem: str | None  # why it is skipped; the other two then mean nothing


_ACCOUNT = pa.schema({"digest": pa.string(), "complete": pa.bool_(), "problem": pa.string()})
_LOGS_A_SHARD = 16


def ingest(
    logs: Where | Iterable[Where], output: Where, *, address: str | None = None
) -> Result[StoredMatches]:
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
            rows = source_table(files)
            shards = [rows.slice(start, size) for start in range(0, len(files), size)]
            accounts = run_stage(shards, [partial(_store_logs, store, elsewhere)], "Reading logs")
            parsed = (Parsed(**row) for row in pa.concat_tables(accounts).to_pylist())
            read = dict(zip(files, parsed, strict=True))
            matches, skipped = _settle(store, read)
    skipped = found.skipped + skipped
    if all(outcome.problem for outcome in read.values()):
        raise InputError(f"no log could be read ({skipped[0]})")
    listed = [
        StoredMatch(m.name, m.left, m.right, [*m.score], m.complete, m.problem) for m in matches
    ]
    return Result(StoredMatches(matches=listed, skipped=skipped))


def _readable(store: MatchStore) -> tuple[list[MatchRecord], list[Skipped]]:
    def attempt(file: str) -> MatchRecord | Skipped:
        try:
            return store.record(file)
        except Damaged as error:
            return Skipped(file, str(error))

    found = read_each(store.folder, attempt, store.files())
    records = [each for each in found if isinstance(each, MatchRecord)]
    return records, [each for each in found if isinstance(each, Skipped)]


def _parse(file: Source) -> GameLog:
    return parse_log(file.content(MAX_LOG_BYTES))


def _store_logs(store: MatchStore, elsewhere: frozenset[str], files: pa.Table) -> pa.Table:
    found = []
    for file in sources_in(files):
        try:
            log = _parse(file)
        except (InputError, PermissionError) as error:
            found.append(Parsed("", False, reason_for(error)))
            continue
        record = MatchRecord.of(file.name, log)
        if record.digest not in elsewhere:
            if store.is_whole(record.digest):
                store.upgrade(record.digest, log)
            else:
                store.add(record.digest, record, log, replace=True)
        found.append(Parsed(record.digest, record.complete, None))
    return pa.Table.from_pylist([each._asdict() for each in found], _ACCOUNT)


def _settle(
    store: MatchStore, read: dict[Source, Parsed]
) -> tuple[list[MatchRecord], list[Skipped]]:
    """Leave each play in the store once, at its longest and under a name of its own."""
    records, skipped = _readable(store)
    repeats = store.repeats(records)
    holders = {record.digest: repeats.get(record.file, record) for record in records}
    parsed = {file: outcome for file, outcome in read.items() if not outcome.problem}
    chosen: dict[str, Source] = {}
    for file, outcome in sorted(parsed.items(), key=lambda item: not item[1].complete):
        if holders[outcome.digest].digest == outcome.digest:
            chosen.setdefault(outcome.digest, file)

    names = {record.digest: record.name for record in holders.values()}
    names |= _names(parsed, chosen, holders)
    outdated = [
        (file, names[digest])
        for digest, file in chosen.items()
        if (stored := holders[digest]).file == digest
        and (stored.name != names[digest] or parsed[file].complete > stored.complete)
    ]
    for record in map_in_shares(partial(_store_again, store), outdated, "Telling matches apart"):
        holders[record.digest] = record
    for record in records:
        if record.file in repeats and record.file == record.digest:
            store.frames(record.file).delete()

    matches = []
    for (file, outcome), name in zip(read.items(), distinct_names(list(read)), strict=True):
        if outcome.problem:
            skipped.append(Skipped(name, outcome.problem))
        elif chosen.get(outcome.digest) == file:
            matches.append(holders[outcome.digest])
        else:
            holder = names[holders[outcome.digest].digest]
            skipped.append(Skipped(name, f"the same match as {holder}"))
    return matches, skipped


def _names(
    parsed: dict[Source, Parsed], chosen: dict[str, Source], holders: dict[str, MatchRecord]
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


def _store_again(store: MatchStore, job: tuple[Source, str]) -> MatchRecord:
    log = _parse(job[0])
    record = MatchRecord.of(job[1], log)
    store.add(record.digest, record, log, replace=True)
    return record
