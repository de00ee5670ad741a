"""Input files as the rows of a table, for a Ray Data stage to parse."""

import os
from collections.abc import Sequence

import pyarrow as pa

from harray.runtime.inputs.archives import Member
from harray.runtime.inputs.sources import Source
from harray.runtime.storage.locations import Location

_IN_ARCHIVE = ("offset", "packed_size", "method")
_SCHEMA = pa.schema(
    [
        ("path", pa.string()),
        ("name", pa.string()),
        ("folder", pa.binary()),  # with `file`, what is opened; neither need be UTF-8
        ("file", pa.binary()),
        *((column, pa.int64()) for column in ("size", "stamp", *_IN_ARCHIVE)),
    ]
)


def source_table(sources: Sequence[Source]) -> pa.Table:
    columns = {
        **{key: [getattr(s, key) for s in sources] for key in ("path", "name", "size", "stamp")},
        "folder": [os.fsencode(source.file.root) for source in sources],
        "file": [os.fsencode(source.file.relative) for source in sources],
        **{key: [getattr(s.member, key, None) for s in sources] for key in _IN_ARCHIVE},
    }
    return pa.Table.from_pydict(columns, _SCHEMA)


def sources_in(table: pa.Table) -> list[Source]:
    sources = []
    for row in table.select(_SCHEMA.names).to_pylist():
        file = Location(os.fsdecode(row["folder"]), os.fsdecode(row["file"]))
        content = file, row["size"], row["stamp"]
        packed = row["offset"] is not None
        member = Member(*content, *(row[key] for key in _IN_ARCHIVE)) if packed else None
        sources.append(Source(row["path"], row["name"], *content, member))
    return sources
