"""`rate`: one match in full, or many as one table and a line each."""

from collections.abc import Iterable
from typing import Any

from harray.errors import InputError
from harray.options import either
from harray.results.records import Result
from harray.runtime.inputs.sources import find_sources, is_archive
from harray.runtime.storage.locations import Location, Where, locations
from harray.soccer.logs.gamelog import LOG_FILES, GameLog
from harray.soccer.rating.files import rate_match


def rate(
    log: Where | GameLog | Iterable[Where],
    model: Where | None = None,
    *,
    table: Where | None = None,
    html: Where | None = None,
    overwrite: bool = False,
    output: Where | None = None,
    address: str | None = None,
) -> Result[Any]:
    """Both teams' ratings for every cycle of a game log, or of a stored match's Parquet file.

    `table`, or `output` as on the command line, names a .csv or .parquet file to write them to,
    and `html` a replay. For a list, a folder or an archive of several matches, the result has a
    summary of each, and the table has all their cycles.
    """
    table = either(table=table, output=output)
    if isinstance(log, GameLog):
        return rate_match(log, model, table, html, overwrite)
    places = locations(log)
    if not isinstance(log, list | tuple) and len(places) == 1 and _is_one_match(places[0]):
        return rate_match(places[0], model, table, html, overwrite)
    if html is not None:
        raise InputError("a replay shows one match; name its log, or its file in frames/")
    from harray.soccer.pipeline.rate_many import rate_many  # slow to import

    return rate_many(places, model, table, overwrite, address)


def _is_one_match(place: Location) -> bool:
    if not is_archive(place.name):
        return not place.is_folder()
    with find_sources(place, LOG_FILES) as found:
        return len(found.sources) < 2
