"""Reading game logs into a folder of matches, as a Ray Data stage."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.runtime.nodes import require_shared, total_cpus
from harray.runtime.session import connect
from harray.runtime.shards import map_shards
from harray.runtime.storage import Location, Where, locations
from harray.soccer.gamelog import read_log
from harray.soccer.match_store import MatchRecord, MatchStore

_LOG_NAME = re.compile(r"(?i)(\.rcg|\.json)(\.gz)?$")
_OWN_JSON = re.compile(r"(^|/)(_harray|campaign|failures/[^/]*)\.json$")
_LOGS_A_SHARD = 16


def ingest(
    logs: Where | Iterable[Where], output: Where, *, address: str | None = None
) -> dict[str, Any]:
    """Store each readable log once. A folder is searched for .rcg and .json files, at any depth."""
    sources = locations(logs)
    files = list(dict.fromkeys(file for source in sources for file in _logs_in(source)))
    if not files:
        raise InputError(f"no .rcg or .rcg.gz file is in {', '.join(map(str, sources))}")
    store = MatchStore.create(output)
    # A campaign stores its matches under their names; all others are stored under their digests.
    played = frozenset(r.digest for r in store.records() if r.file != r.digest)
    with connect(address):
        require_shared(store.folder, files[0], files[-1])
        size = min(_LOGS_A_SHARD, -(-len(files) // (4 * total_cpus())))
        shards = [files[start : start + size] for start in range(0, len(files), size)]
        work = partial(_store_logs, store, played)
        summaries = map_shards(work, shards, "Reading logs", [len(shard) for shard in shards])
    matches: dict[str, dict[str, Any]] = {}
    skipped = []
    for file, found in zip(files, (f for summary in summaries for f in summary), strict=True):
        if isinstance(found, str):
            skipped.append({"name": _name(file), "reason": found})
        elif found.digest in matches:
            reason = f"the same match as {matches[found.digest]['name']}"
            skipped.append({"name": found.name, "reason": reason})
        else:
            keys = ("name", "left", "right", "complete", "problem")
            matches[found.digest] = {"score": [*found.score]} | {k: getattr(found, k) for k in keys}
    if not matches:
        raise InputError(f"no log could be read ({skipped[0]['name']}: {skipped[0]['reason']})")
    return {"matches": list(matches.values()), "skipped": skipped}


def _logs_in(source: Location) -> list[Location]:
    return [
        file
        for file, _ in source.walk()
        if file == source or (_LOG_NAME.search(file.name) and not _OWN_JSON.search(file.path))
    ]


def _name(file: Location) -> str:
    return _LOG_NAME.sub("", file.name) or file.name


def _store_logs(
    store: MatchStore, played: frozenset[str], files: Sequence[Location]
) -> list[MatchRecord | str]:
    """For each file, its record or the reason for skipping it."""
    found: list[MatchRecord | str] = []
    for file in files:
        try:
            log = read_log(file)
        except (InputError, PermissionError) as error:
            found.append(str(error).removeprefix(f"{file}: "))
            continue
        record = MatchRecord.of(_name(file), log)
        if record.digest not in played and not store.frames(record.digest).exists():
            store.add(record.digest, record, log)
        found.append(record)
    return found
