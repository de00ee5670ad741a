"""A run's folder, and the work that it keeps for resuming."""

import contextlib
import math
import platform
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from typing import Any

from harray import __version__
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.workers import Workers, workers_for
from harray.runtime.revisions import identity, revision
from harray.runtime.storage.folders import claim_folder, prepare_folder
from harray.runtime.storage.locations import Location
from harray.runtime.storage.scratch import discard_if_damaged

_LIBRARIES = ("ray", "numpy", "numba", "scipy", "liblinear-official", "torch", "pyarrow")


def versions() -> dict[str, str]:
    found = {"harray": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@dataclass(frozen=True)
class Shelf:
    """The files in a folder that belong to one set of inputs, settings and code."""

    folder: Location
    identity: str

    def __truediv__(self, name: str) -> Location:
        return self.folder / f"{self.identity}-{name}"

    def files(self) -> list[Location]:
        names = self.folder.names()
        return [self.folder / name for name in names if name.startswith(f"{self.identity}-")]


@dataclass
class Run:
    folder: Location
    settings: dict[str, Any]  # with a digest of the inputs
    code: str  # the module that computes its work
    timings: dict[str, float] = field(default_factory=dict)

    @cached_property
    def revision(self) -> str:
        return revision(self.code)

    @property
    def identity(self) -> str:
        return identity(self.settings, self.revision)

    @property
    def work(self) -> Shelf:
        """Bulky results between stages, deleted once the run is done."""
        return Shelf(self.folder / "_work", self.identity)

    @property
    def fitted(self) -> Shelf:
        """Small, costly results, which a wider grid in the same folder uses again."""
        return Shelf(self.folder / "fitted", self.identity)

    @property
    def trials(self) -> Shelf:
        return Shelf(self.folder / "trials", self.identity)

    @contextlib.contextmanager
    def claimed(
        self, kind: str, shelves: Sequence[str] = ("trials", "fitted", "_work")
    ) -> Iterator[Run]:
        with claim_folder(self.folder):
            prepare_folder(self.folder, kind, self.settings, shelves)
            yield self

    @contextlib.contextmanager
    def on_ray(self, address: str | None, *inputs: Location) -> Iterator[None]:
        with connect(address), self.on_workers(math.inf, address, *inputs):
            yield

    @contextlib.contextmanager
    def on_workers(
        self, seconds: float, address: str | None, *inputs: Location
    ) -> Iterator[Workers]:
        """As `workers_for`. It checks the nodes, and discards stored work that is damaged."""
        with workers_for(seconds, address, self.folder, *inputs, code=self.code) as workers:
            stored = self.fitted.files() + self.work.files()
            workers.map(discard_if_damaged, stored, "Checking stored work")
            yield workers

    @contextlib.contextmanager
    def timed(self, title: str) -> Iterator[None]:
        began, stage = time.monotonic(), title if title[1].isupper() else title.lower()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.monotonic() - began, 2)

    def provenance(self) -> dict[str, Any]:
        """The fields of a `RunRecord` that say how it was made."""
        return {
            "method": self.settings["method"],
            "settings": self.settings,
            "revision": self.revision,
            "versions": versions(),
            "seconds": dict(self.timings),
        }
