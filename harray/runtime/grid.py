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

from harray.errors import HarrayError
from harray.runtime.chatter import log_path
from harray.runtime.nodes import this_node_id
from harray.runtime.progress import Progress
from harray.runtime.runs import Run
from harray.runtime.storage import Location, digest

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


def _file(run: Run, cell: Cell) -> Location:
    return run.folder / "trials" / f"{digest(cell)}.json"


def missing_cells(run: Run, cells: Sequence[Cell]) -> list[Cell]:
    stored = set((run.folder / "trials").names(".json"))
    return [cell for cell in cells if _file(run, cell).name not in stored]


def run_grid(
    trial: Trial, cells: Sequence[Cell], run: Run, title: str, gpus: float = 0
) -> list[dict[str, Any]]:
    """Each cell joined with its trial's result, in order. A trial that fails raises here."""
    if missing := missing_cells(run, cells):
        with run.timed(title), Progress(title, len(cells), len(cells) - len(missing)) as progress:
            failures = _tune(trial, missing, run, progress, gpus)
        if failed := missing_cells(run, cells):
            cause = failures[0] if failures else f"{failed[0]}: its worker was lost each time"
            raise HarrayError(
                f"{len(failed)} of {len(cells)} trials failed ({cause}); see {log_path()}"
            )
    return [_file(run, cell).read_json() for cell in cells]


def _run_trial(config: dict[str, str], trial: Trial, run: Run) -> dict[str, str]:
    cell, began = json.loads(config["cell"]), time.monotonic()
    try:
        result = trial(cell) | {"node": this_node_id()}
        _file(run, cell).write_json(cell | result | {"seconds": round(time.monotonic() - began, 2)})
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

    storage = run.work / "tune"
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
