"""The function that Ray Tune runs for each trial, on a worker."""

import json
import math
import tempfile
import traceback
from pathlib import Path
from typing import Any

from harray.errors import InputError
from harray.options import plain
from harray.runtime.environment import collect_garbage_seldom
from harray.runtime.runs.run import Run
from harray.runtime.runs.trials import Config, Trial, run_once, weights_file

ROUND = "round"
_STATE = "state.json"


def for_tune(config: Config) -> Config:
    """Tune would take a list, such as a K for each class, for several settings. It gets text."""
    return {name: json.dumps(v) if isinstance(v, list) else v for name, v in config.items()}


def from_tune(config: Config) -> Config:
    lists = {
        name: json.loads(v) for name, v in config.items() if isinstance(v, str) and v[:1] == "["
    }
    return plain(config | lists)


def in_round(config: Config, number: int) -> Config:
    return config | {ROUND: number}


def trainable(config: Config, trial: Trial, run: Run, metric: str, rounds: int | None) -> Any:
    """A trial with `rounds` reports after each, so that a scheduler can stop it."""
    from ray import tune

    collect_garbage_seldom()
    config = from_tune(config)
    try:
        if rounds is None:
            return _metrics(run_once(run, trial, config), config)
        for number in range(_rounds_done() + 1, rounds + 1):
            step = in_round(config, number)
            metrics = _metrics(run_once(run, trial, step), config)
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, _STATE).write_text(json.dumps(step))
                if (weights := weights_file(run, step)).exists():
                    Path(folder, "weights.safetensors").write_bytes(weights.read_bytes())
                tune.report(metrics, checkpoint=tune.Checkpoint.from_directory(folder))
    except Exception as error:  # reported, since Tune would only try the same again
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        refusal = str(error) if isinstance(error, InputError) else ""
        failure = {"failure": cause, "refusal": refusal, "traceback": traceback.format_exc()}
        return {metric: math.nan, **failure}


def _rounds_done() -> int:
    """By a trial that a scheduler paused, or whose worker was lost."""
    from ray import tune

    checkpoint = tune.get_checkpoint()
    if checkpoint is None:
        return 0
    with checkpoint.as_directory() as folder:
        return int(json.loads(Path(folder, _STATE).read_text())[ROUND])


def _metrics(row: dict[str, Any], config: Config) -> dict[str, float]:
    measured = {name: value for name, value in row.items() if name not in config}
    return {name: value for name, value in measured.items() if isinstance(value, int | float)}
