"""JSON files that carry a checksum of themselves."""

import json
from typing import Any

from harray.runtime.storage.locations import Location, digest

_CHECKSUM = "checksum"


def as_stored(value: Any) -> Any:
    """`value` as it reads back from JSON, with lists for tuples."""
    return json.loads(json.dumps(value))


def write_sealed(file: Location, record: dict[str, Any]) -> None:
    sealed = record | {_CHECKSUM: digest(as_stored(record))}
    file.write_bytes(json.dumps(sealed, indent=1).encode() + b"\n")


def read_sealed(file: Location) -> dict[str, Any] | None:
    """None if the file is missing or damaged. One from 0.2.0 has no checksum, and is trusted."""
    if not file.exists():
        return None
    try:
        record = json.loads(file.read_bytes())
    except json.JSONDecodeError, UnicodeDecodeError:
        return None
    if not isinstance(record, dict):
        return None
    checksum = record.pop(_CHECKSUM, None)
    return record if checksum in (None, digest(record)) else None
