"""A sweep's results.json, report and model. They cover every grid that the folder was asked for,
and whatever they cannot take over from the files before them is kept in `earlier/`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from harray.results.base import RunRecord
from harray.results.records import as_json
from harray.runtime.revisions import identity
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import digest
from harray.runtime.storage.results import REPORT, RESULTS, keep_earlier
from harray.runtime.storage.sealed import as_stored, read_sealed, write_sealed

Document = dict[str, Any]

MODEL, PREDICTIONS = "model.safetensors", "predictions.csv"


class SweepResults:
    def __init__(self, run: Run) -> None:
        self._run = run
        stored = read_sealed(run.folder / RESULTS) or {}
        same_work = identity(stored.get("settings"), stored.get("revision")) == run.identity
        self._earlier = stored if same_work else {}

    def grids_with(self, grid: Document) -> list[Document]:
        """The grids that the same code ran here before, and `grid`."""
        earlier = self._earlier.get("grids", [])
        return earlier if as_stored(grid) in earlier else [*earlier, as_stored(grid)]

    def write[Sweep: RunRecord](
        self,
        record: Sweep,
        grids: Sequence[Document],
        render: Callable[[Sweep], str],
        model: bytes | None = None,
        table: bytes | None = None,
    ) -> Sweep:
        """Finish the run. Returns the record with the paths of its files."""
        folder = self._run.folder
        record = replace(record, seconds=self._all_seconds(as_stored(as_json(record))))
        document = as_stored(as_json(record)) | {"grids": grids}
        if not (self._earlier and _holds_all_of(document, self._earlier)):
            keep_earlier(folder, RESULTS, REPORT, MODEL, PREDICTIONS)
        write_sealed(folder / RESULTS, document)
        (folder / REPORT).write_bytes(render(record).encode())
        paths: dict[str, Any] = {"report": str(folder / REPORT)}
        for key, name, content in (("model", MODEL, model), ("table", PREDICTIONS, table)):
            if content is not None:
                (folder / name).write_bytes(content)
                paths[key] = str(folder / name)
        self._run.work.folder.delete()
        return replace(record, **paths)

    def _all_seconds(self, document: Document) -> dict[str, float]:
        if self._earlier and _holds_all_of(self._earlier, document):
            return dict(self._earlier["seconds"])
        total = Counter(self._earlier.get("seconds", {}))
        total.update(document["seconds"])
        return {stage: round(seconds, 2) for stage, seconds in total.items()}


def _holds_all_of(record: Document, other: Document) -> bool:
    for key in other.keys() - {"seconds", "grids"}:
        value, own = other[key], record.get(key)
        if isinstance(value, list) and isinstance(own, list):
            if not set(map(digest, value)) <= set(map(digest, own)):
                return False
        elif value != own:
            return False
    return True
