"""`harray soccer events`: one match's events, printed or written as a table."""

from harray.results.analysis import MatchEvents
from harray.results.records import Result
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.outputs import claim_files, require_table
from harray.runtime.storage.tables import file_bytes
from harray.soccer.analysis.events import events
from harray.soccer.logs.files import read_log


def list_events(
    log: Where, model: Where | None = None, table: Where | None = None, overwrite: bool = False
) -> Result[MatchEvents]:
    outputs = [] if table is None else [Location.of(table)]
    with claim_files(outputs, [Location.of(each) for each in (log, model) if each is not None]):
        for file in outputs:
            require_table(file, overwrite)
        match = read_log(log)
        found = events(match, model)
        for file in outputs:
            file.write_bytes(file_bytes(found, file))
    written = str(outputs[0]) if outputs else None
    return Result(MatchEvents(teams=list(match.teams), events=found.to_pylist(), written=written))
