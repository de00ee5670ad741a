"""A run's folder: its settings, the work that it keeps for resuming, and its record."""

from __future__ import annotations

import contextlib
import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from harray import __version__
from harray.errors import InputError
from harray.runtime.folders import claim_folder
from harray.runtime.model_file import load_model
from harray.runtime.storage import Location, Where, digest

RESULTS, REPORT = "results.json", "report.html"
GENERATOR = '<meta name="generator" content="harray">'
_LIBRARIES = ("ray", "numpy", "numba", "scipy", "liblinear-official", "torch", "pyarrow")


def versions() -> dict[str, str]:
    found = {"harray": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@dataclass
class Run:
    folder: Location
    settings: dict[str, Any]
    timings: dict[str, float] = field(default_factory=dict)

    @staticmethod
    def claim(where: Where, kind: str, settings: dict[str, Any]) -> Run:
        folder = Location.of(where)
        claim_folder(folder, kind, settings, ["trials", "fitted", "_work"])
        return Run(folder, settings)

    @property
    def work(self) -> Location:
        """Bulky results between stages, deleted once the run is done."""
        return self.folder / "_work"

    @property
    def fitted(self) -> Location:
        """Small, costly results, which a wider grid in the same folder uses again."""
        return self.folder / "fitted"

    @contextlib.contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.monotonic() - began, 2)

    def record(self, result: dict[str, Any]) -> dict[str, Any]:
        return {
            **result,
            "settings": self.settings,
            "versions": versions(),
            "seconds": self.timings,
        }

    def finish(self, record: dict[str, Any], report: str) -> dict[str, Any]:
        (self.folder / RESULTS).write_json(record)
        (self.folder / REPORT).write_bytes(report.encode())
        self.work.delete()
        return {**record, "report": str(self.folder / REPORT)}


@dataclass(frozen=True)
class ModelOutput:
    """Where `train` puts a model: the file, its report beside it, and a hidden run meanwhile."""

    file: Location
    kind: str
    settings: dict[str, Any]

    @property
    def report(self) -> Location:
        return self.file.sibling(f"{self.file.name}.html")

    def earlier_result(self, overwrite: bool) -> dict[str, Any] | None:
        """The result of the model that is there, if this very command made it."""
        if self.file.is_folder():
            raise InputError(f"{self.file} is a folder; give -o the name of a file")
        if overwrite:
            return None
        with contextlib.suppress(InputError):
            record = load_model(self.file, self.kind)[0].get("record", {})
            if digest(record.get("settings")) == digest(self.settings):
                return self._result(record) if self.report.exists() else None
        self.file.require_absent()
        if not is_report(self.report):
            self.report.require_absent()
        return None

    @contextlib.contextmanager
    def run(self) -> Iterator[Run]:
        """It stays after a failure that the same command can recover from."""
        folder = self.file.sibling(f".{self.file.name}.{digest(self.settings)}")
        try:
            yield Run.claim(folder, "an unfinished model", self.settings)
        except InputError:
            folder.delete()
            raise
        folder.delete()

    def finish(self, record: dict[str, Any], report: str) -> dict[str, Any]:
        self.report.publish(report.encode())
        return self._result(record)

    def _result(self, record: dict[str, Any]) -> dict[str, Any]:
        return {**record, "model": str(self.file), "report": str(self.report)}


def is_report(file: Location) -> bool:
    """Whether harray wrote this page, which it can then write again at no loss."""
    if not file.exists() or file.is_folder():
        return False
    with file.open() as opened:
        return GENERATOR.encode() in opened.read(1024)
