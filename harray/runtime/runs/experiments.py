"""Grids and searches as Ray Tune experiments, kept in the run's `tune` folder."""

import contextlib
import copy
import importlib
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.nodes import live_cpus
from harray.runtime.cluster.ray_log import cited_log, log_path, loggers_to_file
from harray.runtime.environment import variables
from harray.runtime.progress import Progress
from harray.runtime.runs import trials
from harray.runtime.runs.run import Run
from harray.runtime.runs.scheduling import for_a_growing_cluster
from harray.runtime.runs.search import Search
from harray.runtime.runs.trainable import ROUND, for_tune, from_tune, in_round, trainable
from harray.runtime.runs.trials import Config, Measures, Trial
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.sealed import read_sealed, write_sealed

_FINISHED = "harray.json"  # lists the trials of an experiment that ran to its end
_RETRIES = 3  # for lost nodes and workers
_TUNE_SETTINGS = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # else Ctrl-C ends the grid as if it were done
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


@dataclass(frozen=True)
class Experiment:
    run: Run
    title: str
    trial: Trial
    metric: str
    mode: Literal["min", "max"]
    subfolder: str = ""  # a run's main experiment lies in `tune` itself
    gpus: float = 0
    cpus: float = 1
    parallel: int | None = None  # the most trials at a time

    def grid(
        self,
        configs: Sequence[Config],
        prepare: Callable[[list[Config]], None] = lambda configs: None,
        rounds: int | None = None,
    ) -> list[Measures]:
        """Each config's results, in order. `prepare` is first given those that are still to run.

        Finished trials only report again, so that the experiment shows the whole grid.
        """
        from ray import tune
        from ray.tune.search import BasicVariantGenerator

        last = [in_round(config, rounds) if rounds else config for config in configs]
        if todo := trials.missing(self.run, last):
            prepare(todo)
        if todo or not self.has_shown(configs):
            points = [for_tune(config) for config in configs]
            space = {k: tune.choice([*dict.fromkeys(p[k] for p in points)]) for k in points[0]}
            searcher = BasicVariantGenerator(points_to_evaluate=points)
            self._fit(Search(space, searcher, None, len(points)), rounds, len(configs) - len(todo))
        return trials.results(self.run, last)

    def search(self, search: Search, rounds: int | None) -> list[tuple[Config, int]]:
        """The configs that were tried, each with the number of rounds that it was given."""
        return self._fit(search, rounds)

    def has_shown(self, configs: Sequence[Config]) -> bool:
        """Whether the stored experiment is finished, and holds these trials."""
        finished = read_sealed(self._folder / _FINISHED) or {}
        held = set(finished["trials"] if finished.get("run") == self.run.identity else ())
        return all(digest(config) in held for config in configs)

    @property
    def _folder(self) -> Location:
        # Tune pickles its file system, which would leave the keys of such a URI in the run.
        home = self.run.work.folder if self.run.folder.holds_keys else self.run.folder
        return home / "tune" / self.subfolder if self.subfolder else home / "tune"

    def _clear(self) -> None:
        (self._folder / _FINISHED).delete()
        for name in self._folder.names():
            if not (self._folder / name / _FINISHED).exists():  # else it is another experiment
                (self._folder / name).delete()

    def _fit(self, search: Search, rounds: int | None, done: int = 0) -> list[tuple[Config, int]]:
        from ray import tune

        _import_tensorboard_writer()
        self._clear()
        with (
            self.run.timed(self.title) if done < search.num_samples else contextlib.nullcontext(),
            Progress(self.title, search.num_samples, done) as progress,
            variables(_TUNE_SETTINGS | _waiting_trials(search)),
            loggers_to_file(),
            open(log_path(), "a") as log,
            contextlib.redirect_stdout(log),  # Tune prints at any verbosity
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", module=r"ray\.")
            ended: list[Any] = []

            class Watcher(tune.Callback):
                def on_trial_complete(self, trial: Any, trials: list[Any], **info: Any) -> None:
                    ended.append(trial)
                    print(trial.last_result.get("traceback", ""))
                    progress.reach(max(done, len(ended)), len(trials))

                def on_trial_error(self, trial: Any, **info: Any) -> None:
                    ended.append(trial)

            self._tuner(search, rounds, Watcher()).fit()
        self._require_success(ended)
        tried = [(from_tune(trial.config), trial.last_result.get(ROUND, 0)) for trial in ended]
        listed = [digest(config) for config, _ in tried]
        write_sealed(self._folder / _FINISHED, {"run": self.run.identity, "trials": listed})
        return sorted(tried, key=lambda pair: digest(pair[0]))  # whichever finished first

    def _tuner(self, search: Search, rounds: int | None, watcher: Any) -> Any:
        from ray import tune
        from ray.tune.search import BasicVariantGenerator

        # Both keep state, and a sweep may search several times.
        searcher, scheduler = copy.deepcopy((search.searcher, search.scheduler))
        has_metric = any(getattr(part, "metric", None) for part in (searcher, scheduler))
        function = tune.with_parameters(
            trainable, trial=self.trial, run=self.run, metric=self.metric, rounds=rounds
        )
        return tune.Tuner(
            tune.with_resources(function, {"CPU": self.cpus, "GPU": self.gpus}),
            param_space=dict(search.space),
            tune_config=tune.TuneConfig(
                metric=None if has_metric else self.metric,
                mode=None if has_metric else self.mode,
                search_alg=searcher
                or BasicVariantGenerator(random_state=self.run.settings["seed"]),
                scheduler=for_a_growing_cluster(scheduler),
                num_samples=search.num_samples,
                max_concurrent_trials=self.parallel,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=self._folder.name,
                storage_path=self._folder.parent.path,
                storage_filesystem=self._folder.filesystem,
                verbose=0,
                callbacks=[watcher],
                failure_config=tune.FailureConfig(max_failures=_RETRIES),
                checkpoint_config=tune.CheckpointConfig(num_to_keep=1),
            ),
        )

    def _require_success(self, ended: Sequence[Any]) -> None:
        """`Tuner.fit` does not raise when trials fail."""
        failed = [t for t in ended if t.status == "ERROR" or t.last_result.get("failure")]
        if not failed:
            return
        config, outcome = from_tune(failed[0].config), failed[0].last_result
        if outcome.get("refusal"):
            raise InputError(outcome["refusal"])
        cause = outcome.get("failure", "its worker was lost each time")
        raise HarrayError(
            f"{len(failed)} of {len(ended)} trials failed ({config}: {cause}); see {cited_log()}"
        )


def _waiting_trials(search: Search) -> dict[str, str]:
    """For a searcher that learns, Tune starts one actor at a time, which fills a large cluster
    slowly. A few more do little harm to what it learns."""
    from ray.tune.search import Searcher

    if not isinstance(search.searcher, Searcher):
        return {}
    return {"TUNE_MAX_PENDING_TRIALS_PG": str(1 + live_cpus() // 8)}


def _import_tensorboard_writer() -> None:
    """Before Tune does. For one type annotation it would import torch: 0.7 s and 200 MB."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("tensorboardX")
        finally:
            del sys.modules["torch"]
