"""Where `train` puts a model: the file, its report beside it, and a hidden run meanwhile."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from harray.errors import InputError
from harray.runtime.revisions import identity
from harray.runtime.runs.run import Run
from harray.runtime.runs.sweep_results import PREDICTIONS
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays, load_model, model_bytes
from harray.runtime.storage.outputs import (
    REPORT,
    TABLE,
    Made,
    claim_files,
    model_kind,
    recognise,
    require_replaceable,
)


class Trained(NamedTuple):
    description: dict[str, Any]  # its "record" is the command's result
    arrays: Arrays
    report: str  # a page whose subject is the run's identity
    table: bytes | None = None  # of its test cases


@dataclass(frozen=True)
class ModelOutput:
    file: Location
    kind: str
    settings: dict[str, Any]
    code: str  # the module that trains it
    has_table: bool = False

    @property
    def report(self) -> Location:
        return self.file.sibling(f"{self.file.name}.html")

    @property
    def _beside(self) -> dict[str, Location]:
        table = {"table": self.file.sibling(f"{self.file.name}.{PREDICTIONS}")}
        return {"report": self.report} | (table if self.has_table else {})

    def produce(self, train: Callable[[Run], Trained], overwrite: bool) -> dict[str, Any]:
        """Train and store the model, unless this very command and code have done so."""
        folder = self.file.sibling(f".{self.file.name}.{digest(self.settings)}")
        run = Run(folder, self.settings, self.code)
        with claim_files([self.file, *self._beside.values()]):
            record = None if overwrite else self._finished(run)
            if record is None:
                self._require_replaceable(run, overwrite)
                record = self._train(run, train)
            folder.delete()
        return record | {key: str(f) for key, f in ({"model": self.file} | self._beside).items()}

    def _stored(self) -> dict[str, Any] | None:
        with contextlib.suppress(InputError):
            return load_model(self.file, self.kind)[0]
        return None

    def _is_from(self, run: Run, stored: dict[str, Any]) -> bool:
        record = stored.get("record", {})
        return identity(record.get("settings"), record.get("revision")) == run.identity

    def _finished(self, run: Run) -> dict[str, Any] | None:
        stored = self._stored()
        if stored is None or not self._is_from(run, stored):
            return None
        whole = all(
            f.exists() and stored.get(k) == digest(f.read_bytes()) for k, f in self._beside.items()
        )
        return stored["record"] if whole else None

    def _require_replaceable(self, run: Run, overwrite: bool) -> None:
        stored = self._stored()
        page = recognise(self.report) if self.report.exists() else None
        # If one of the two files is from this run, the other is too, and is missing or damaged.
        own = self._is_from(run, stored) if stored else page == Made(REPORT, run.identity)
        settings = stored and stored.get("record", {}).get("settings")
        if not (own or overwrite) and digest(settings) == digest(self.settings):
            raise InputError(
                f"{self.file} was trained by another version of harray; pass --overwrite to "
                "train it again, or choose another name"
            )
        require_replaceable(self.file, Made(model_kind(self.kind)), overwrite or own)
        require_replaceable(self.report, Made(REPORT), overwrite or own or page is not None)
        if self.has_table:
            require_replaceable(
                self._beside["table"], Made(TABLE), overwrite or own or page is not None
            )

    def _train(self, run: Run, train: Callable[[Run], Trained]) -> dict[str, Any]:
        resumed = run.folder.exists()
        try:
            with run.claimed("an unfinished model"):
                description, arrays, page, table = train(run)
        except InputError, ModuleNotFoundError:  # the light install has no Ray
            if not resumed and not run.fitted.files():  # nothing was finished
                run.folder.delete()
            raise
        contents = {"report": page.encode(), "table": table or b""}
        description = description | {key: digest(contents[key]) for key in self._beside}
        self.file.write_bytes(model_bytes(self.kind, description, arrays))
        for key, file in self._beside.items():
            file.write_bytes(contents[key])
        return description["record"]
