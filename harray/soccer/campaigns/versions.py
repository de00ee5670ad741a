"""Which two versions a folder of matches compared last."""

from harray.runtime.storage.locations import Location
from harray.runtime.storage.sealed import read_sealed, write_sealed

ROLES = ("new", "old")
_FILE = "versions.json"


def read_versions(folder: Location) -> dict[str, str]:
    """Their labels by role; nothing for any other folder."""
    return read_sealed(folder / _FILE) or {}


def write_versions(folder: Location, labels: dict[str, str]) -> None:
    write_sealed(folder / _FILE, labels)
