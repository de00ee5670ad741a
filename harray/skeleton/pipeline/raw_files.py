"""What `train` and `sweep` are given: a data set, or files of poses that must first become one."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from harray.errors import InputError
from harray.runtime.cluster.session import one_connection
from harray.runtime.storage.claims import claim
from harray.runtime.storage.folders import MANIFEST
from harray.runtime.storage.locations import PLACES, Location, Where, locations
from harray.runtime.storage.outputs import require_no_input
from harray.runtime.storage.sealed import read_sealed
from harray.skeleton.pipeline.ingest import ingest
from harray.skeleton.pipeline.synth import KIND as SYNTHETIC_CLIPS

_NAMED = 3


class DataSet(NamedTuple):
    folder: Location
    notes: tuple[str, ...]


@contextlib.contextmanager
def data_set(
    data: Where | Iterable[Where], output: Where, address: str | None, **reading: Any
) -> Iterator[DataSet]:
    """`reading` has `ingest`'s options.

    Files go into a hidden data set beside `output`, where every node can read it. It is made anew
    each time, since files may have changed or gone.
    """
    places = locations(data)
    if len(places) == 1 and _is_harrays_folder(places[0]):
        if given := [name for name, value in reading.items() if value is not None]:
            raise InputError(f"{places[0]} is a data set already; give --{given[0]} to `ingest`")
        yield DataSet(places[0], ())
        return
    target = Location.of(output).resolved()
    named_files = [Location.of(file) for file in reading.values() if isinstance(file, PLACES)]
    require_no_input(Location.of(output), places + named_files)
    folder = target.sibling(f".{target.name}.clips")
    with claim(target.sibling(f".{target.name}.reading"), target.parent), one_connection():
        folder.delete()
        try:
            skipped = ingest(places, folder, address=address, **reading).record.skipped
            named = "; ".join(map(str, skipped[:_NAMED]))
            note = f"{len(skipped):,} of the files were skipped ({named})"
            yield DataSet(folder, (note,) if skipped else ())
        finally:
            folder.delete()


def _is_harrays_folder(place: Location) -> bool:
    """If it is no sound data set, opening it says why. `synth`'s folder holds files of poses."""
    if not (place.is_folder() and (place / MANIFEST).exists()):
        return False
    return (read_sealed(place / MANIFEST) or {}).get("kind") != SYNTHETIC_CLIPS
