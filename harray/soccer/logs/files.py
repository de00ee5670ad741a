"""Reading one match from whatever file holds it."""

from harray.runtime.inputs.sources import naming, read_single
from harray.runtime.storage.locations import Location, Where
from harray.soccer.logs.gamelog import LOG_FILES, GameLog, parse_log

_PARQUET = b"PAR1"


def read_log(path: Where) -> GameLog:
    """Read a ULG4, ULG5, ULG6 or JSON game log, plain or packed, or a stored match's Parquet."""
    location = Location.of(path)
    content = read_single(location, LOG_FILES, "game log")
    if content.startswith(_PARQUET):
        from harray.soccer.logs.store import read_frames  # Parquet is slow to import

        return read_frames(location)
    with naming(location):
        return parse_log(content)
