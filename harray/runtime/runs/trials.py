"""A run's finished trials. Each is known by its settings, so any grid or search can reuse it."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from harray.errors import Damaged
from harray.runtime.cluster.nodes import this_node_id
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, digest, read_each
from harray.runtime.storage.sealed import as_stored, read_sealed, write_sealed

Config = dict[str, Any]  # a trial's settings, as Ray Tune sees them
Measures = dict[str, Any]
Trial = Callable[[Config], Measures]


def weights_file(run: Run, config: Config | str) -> Location:
    """Where a trial may keep its weights, by its config or that's digest. If they are lost, the
    trial is run again."""
    return run.fitted / (config if isinstance(config, str) else digest(config))


def _file(run: Run, config: Config) -> Location:
    return run.trials / f"{digest(config)}.json"


def _stored(run: Run, config: Config) -> Measures | None:
    row = read_sealed(_file(run, config))
    if row is None or (row.pop("has_weights", False) and not weights_file(run, config).exists()):
        return None
    return row


def run_once(run: Run, trial: Trial, config: Config) -> Measures:
    """The config joined with what the trial measured, now or before."""
    if (row := _stored(run, config)) is None:
        began = time.monotonic()
        row = as_stored(config | trial(config))
        row |= {"node": this_node_id(), "seconds": round(time.monotonic() - began, 2)}
        write_sealed(_file(run, config), row | {"has_weights": weights_file(run, config).exists()})
    return row


def missing(run: Run, configs: Sequence[Config]) -> list[Config]:
    rows = read_each(run.folder, lambda config: _stored(run, config), configs)
    return [config for config, row in zip(configs, rows, strict=True) if row is None]


def results(run: Run, configs: Sequence[Config]) -> list[Measures]:
    rows = read_each(run.folder, lambda config: _stored(run, config), configs)
    if None in rows:
        raise Damaged(run.trials.folder, "a trial was lost while this command ran")
    return [row for row in rows if row is not None]
