"""A sweep's results.json, report and model. They cover every grid that the folder was asked for,
and whatever they cannot take over from the files before them is kept in `earlier/`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from harray.runtime.progress import say
from harray.runtime.revisions import identity_of
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import digest
from harray.runtime.storage.sealed import as_stored, read_sealed, write_sealed

Record = dict[str, Any]

RESULTS, REPORT, MODEL = "results.json", "report.html", "model.safetensors"


class SweepResults:
    def __init__(self, run: Run) -> None:
        self._run = run
        stored = read_sealed(run.folder / RESULTS) or {}
        self._earlier = stored if identity_of(stored) == run.identity else {}

    def grids_with(self, grid: Record) -> list[Record]:
        """The grids that the same code ran here before, and `grid`."""
        earlier = self._earlier.get("grids", [])
        return earlier if as_stored(grid) in earlier else [*earlier, as_stored(grid)]

    def write(
        self, record: Record, render: Callable[[Record], str], model: bytes | None = None
    ) -> dict[str, str]:
        """Finish the run. Returns the paths of the report and the model."""
        folder, record = self._run.folder, as_stored(record)
        record["seconds"] = self._all_seconds(record)
        if not (self._earlier and _holds_all_of(record, self._earlier)):
            self._keep_earlier_files()
        write_sealed(folder / RESULTS, record)
        (folder / REPORT).write_bytes(render(record).encode())
        written = {"report": str(folder / REPORT)}
        if model is not None:
            (folder / MODEL).write_bytes(model)
            written["model"] = str(folder / MODEL)
        self._run.work.folder.delete()
        return written

    def _all_seconds(self, record: Record) -> Mapping[str, float]:
        if self._earlier and _holds_all_of(self._earlier, record):
            return self._earlier["seconds"]
        total = Counter(self._earlier.get("seconds", {}))
        total.update(record["seconds"])
        return {stage: round(seconds, 2) for stage, seconds in total.items()}

    def _keep_earlier_files(self) -> None:
        files = [self._run.folder / name for name in (RESULTS, REPORT, MODEL)]
        contents = {file.name: file.read_bytes() for file in files if file.exists()}
        if contents:
            kept = self._run.folder / "earlier" / digest(next(iter(contents.values())))
            for name, content in contents.items():
                (kept / name).publish(content)
            say(f"the results that were here before are kept in {kept}")


def _holds_all_of(record: Record, other: Record) -> bool:
    for key in other.keys() - {"seconds", "grids"}:
        value, own = other[key], record.get(key)
        if isinstance(value, list) and isinstance(own, list):
            if not set(map(digest, value)) <= set(map(digest, own)):
                return False
        elif value != own:
            return False
    return True
