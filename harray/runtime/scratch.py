"""Arrays that one stage of a run leaves for the next, and that a resumed run finds again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import safetensors

from harray.errors import InputError
from harray.runtime.model_file import Arrays, pack, unpack
from harray.runtime.storage import Location


def write_arrays(file: Location, arrays: Arrays) -> None:
    file.write_bytes(pack(arrays), durable=False)


def read_arrays(file: Location) -> Arrays:
    try:
        return unpack(file.read_bytes())
    except safetensors.SafetensorError as error:
        file.delete()
        raise InputError(f"{file} was damaged and is now deleted; repeat the command") from error


def keep_arrays(
    file: Location, names: Iterable[str], compute: Callable[[Sequence[str]], Arrays]
) -> Arrays:
    """The arrays in `file`, after `compute` has supplied those of `names` that it lacked."""
    arrays = read_arrays(file) if file.exists() else {}
    if missing := [name for name in names if name not in arrays]:
        arrays |= compute(missing)
        write_arrays(file, arrays)
    return arrays
