"""Running a grid through Ray Tune, with each finished trial kept in the run's folder."""

from __future__ import annotations

import contextlib
import json
import os
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

from harray.errors import Damaged, HarrayError
from harray.runtime.cluster.nodes import this_node_id
from harray.runtime.cluster.ray_log import cited_log, log_path
from harray.runtime.progress import Progress
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, digest, read_each
from harray.runtime.storage.sealed import read_sealed, write_sealed

Cell = dict[str, Any]
Trial = Callable[[Cell], dict[str, Any]]

MAX_CELLS = 10_000
_RETRIES = 3  # for lost nodes and workers
_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # else Ctrl-C ends the grid as if it were done
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


def fitted_file(run: Run, cell: Cell) -> Location:
    """Where a trial may keep its weights. If they are lost, the trial is run again."""
    return run.fitted / digest(cell)


def _file(run: Run, cell: Cell) -> Location:
    return run.trials / f"{digest(cell)}.json"


def _stored_rows(run: Run, cells: Sequence[Cell]) -> list[dict[str, Any] | None]:
    def read(cell: Cell) -> dict[str, Any] | None:
        row = read_sealed(_file(run, cell))
        if row is None or (row.pop("has_weights", False) and not fitted_file(run, cell).exists()):
            return None
        return row

    return read_each(run.folder, read, cells)


def missing_cells(run: Run, cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell, row in zip(cells, _stored_rows(run, cells), strict=True) if row is None]


def run_grid(
    trial: Trial, cells: Sequence[Cell], run: Run, title: str, gpus: float = 0
) -> list[dict[str, Any]]:
    """Each cell joined with its trial's result, in order. A trial that fails raises here."""
    if missing := missing_cells(run, cells):
        with run.timed(title), Progress(title, len(cells), len(cells) - len(missing)) as progress:
            failures = _tune(trial, missing, run, progress, gpus)
        if failed := missing_cells(run, missing):
            cause = failures[0] if failures else f"{failed[0]}: its worker was lost each time"
            raise HarrayError(
                f"{len(failed)} of {len(cells)} trials failed ({cause}); see {cited_log()}"
            )
    rows = [row for row in _stored_rows(run, cells) if row is not None]
    if len(rows) < len(cells):
        raise Damaged(run.trials.folder, "a trial was lost while this command ran")
    return rows


def _run_trial(config: dict[str, str], trial: Trial, run: Run) -> dict[str, str]:
    cell, began = json.loads(config["cell"]), time.monotonic()
    try:
        row = cell | trial(cell)
        row |= {"node": this_node_id(), "seconds": round(time.monotonic() - began, 2)}
        write_sealed(_file(run, cell), row | {"has_weights": fitted_file(run, cell).exists()})
    except Exception as error:  # reported, since Tune would only try the same again
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        return {"failure": cause, "traceback": traceback.format_exc()}
    return {"failure": ""}


def _tune(
    trial: Trial, cells: Sequence[Cell], run: Run, progress: Progress, gpus: float
) -> list[str]:
    from ray import tune

    failures = []

    class Watcher(tune.Callback):
        def on_trial_complete(self, trial: Any, **info: Any) -> None:
            if cause := trial.last_result.get("failure"):
                print(trial.last_result["traceback"])
                failures.append(f"{trial.config['cell']}: {cause}")
            else:
                progress.advance()

    storage = run.work.folder / "tune"
    trainable = tune.with_parameters(_run_trial, trial=trial, run=run)
    with (
        mock.patch.dict(os.environ, _TUNE_SETTINGS),
        open(log_path(), "a") as log,
        contextlib.redirect_stdout(log),  # Tune prints at any verbosity
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", module=r"ray\.")
        tune.Tuner(
            tune.with_resources(trainable, {"CPU": 1, "GPU": gpus}),
            # As text, since Tune would take a list inside a cell apart.
            param_space={"cell": tune.grid_search([json.dumps(cell) for cell in cells])},
            tune_config=tune.TuneConfig(
                reuse_actors=True, trial_dirname_creator=lambda trial: trial.trial_id
            ),
            run_config=tune.RunConfig(
                name=f"grid-{time.time_ns()}",
                storage_path=storage.path,
                storage_filesystem=storage.filesystem,
                verbose=0,
                callbacks=[Watcher()],
                failure_config=tune.FailureConfig(max_failures=_RETRIES),
            ),
        ).fit()
    return failures
