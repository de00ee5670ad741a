"""Arrays that one stage of a run leaves for the next, and that a resumed run finds again."""

from harray.errors import Damaged
from harray.runtime.storage.locations import Location
from harray.runtime.storage.model_file import Arrays, pack, unpack


def write_arrays(file: Location, arrays: Arrays) -> None:
    file.write_bytes(pack(arrays, file.name), durable=False)


def read_arrays(file: Location) -> Arrays:
    found = unpack(file.read_bytes())
    if found is None or found[1] != file.name:
        raise Damaged(file, "it fails its checksum")
    return found[0]


def discard_if_damaged(file: Location) -> None:
    try:
        read_arrays(file)
    except Damaged:
        file.delete()
