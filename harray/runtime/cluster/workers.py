"""Work that is done on Ray, or in this process where it takes less time than starting Ray."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harray.runtime.cluster.nodes import require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.progress import Progress
from harray.runtime.storage.locations import Location

_SECONDS_TO_START_RAY = 6


@dataclass(frozen=True)
class Workers:
    on_ray: bool

    def map[Unit, Outcome](
        self, work: Callable[[Unit], Outcome], units: Sequence[Unit], title: str
    ) -> list[Outcome]:
        if self.on_ray:
            return map_in_shares(work, units, title)
        outcomes = []
        with Progress(title, len(units), quiet=len(units) < 2) as progress:
            for unit in units:
                outcomes.append(work(unit))
                progress.advance()
        return outcomes


@contextlib.contextmanager
def workers_for(
    seconds: float, address: str | None, output: Location | None, *inputs: Location, **checks: Any
) -> Iterator[Workers]:
    """For work of about that many seconds on one core. A Ray that is named or running is used."""
    is_running = (ray := sys.modules.get("ray")) and ray.is_initialized()
    is_named = address or os.environ.get("RAY_ADDRESS")
    is_worthwhile = seconds >= 2 * _SECONDS_TO_START_RAY and importlib.util.find_spec("ray")
    if not (is_running or is_named or is_worthwhile):
        yield Workers(on_ray=False)
        return
    with connect(address):
        require_cluster(output, *inputs, **checks)
        yield Workers(on_ray=True)
