"""Handing units of work to Ray Data or to Ray tasks.

A unit reads and writes storage by itself and returns only a summary, so bulk data never passes
through the driver, and a unit that Ray repeats does no harm.
"""

from __future__ import annotations

import contextlib
import pickle
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from harray.errors import HarrayError
from harray.runtime.cluster.nodes import NODE_ID_LABEL, planned_cpus, reserved_cpus
from harray.runtime.cluster.ray_log import cited_log
from harray.runtime.progress import Progress

Unit = TypeVar("Unit")
Summary = TypeVar("Summary")

_TASKS_A_CPU, _MOST_UNITS_A_TASK = 8, 6
_GROW_WHEN_BUSY = 0.6


@dataclass(frozen=True)
class Pool:
    """The actors of a stage. Each holds one CPU and works on `overlap` units at a time."""

    size: int
    limit: int
    overlap: int
    avoid_nodes: frozenset[str]


def _attempt(work: Callable[[Unit], Summary], unit: Unit, cpus: int = 1) -> Summary | Exception:
    try:
        # A worker that began with one CPU keeps its one BLAS thread unless it is told.
        with threadpool_limits(cpus) if cpus > 1 else contextlib.nullcontext():
            return work(unit)
    except (HarrayError, OSError) as error:
        return error  # returned, because Ray would wrap a raised error's one line in a traceback


def _unwrap(outcome: Summary | Exception) -> Summary:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _run_row(row: dict[str, bytes], work: Callable[[Any], Any]) -> dict[str, bytes]:
    index, unit = pickle.loads(row["unit"])
    return {"outcome": pickle.dumps((index, _attempt(work, unit)))}


class _Actor:
    def __init__(self, shared: list[Any]) -> None:
        """`shared` holds a reference to `make_work`, of which each node keeps one copy."""
        import ray

        self._work = ray.get(shared[0])()

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return _run_row(row, self._work)


@contextlib.contextmanager
def ray_failures() -> Iterator[None]:
    """Turn a failure inside Ray into one line, and keep its traceback in the log."""
    import logging

    import ray

    try:
        yield
    except ray.exceptions.RayError as error:
        logging.getLogger("ray").exception("work failed")
        cause = getattr(error, "cause", None) or error
        summary = f"{type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]}"
        raise HarrayError(f"work on Ray failed ({summary}); see {cited_log()}") from error


def _dataset(units: Sequence[Any], blocks: int) -> Any:
    import ray.data

    rows = [{"unit": pickle.dumps(pair)} for pair in enumerate(units)]
    dataset = ray.data.from_items(rows, override_num_blocks=min(blocks, len(rows)))
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.raise_original_map_exception = True
    context.execution_no_progress_timeout_s = 365 * 86400  # units watch their own progress
    return dataset


def _outcomes(dataset: Any) -> Generator[tuple[int, Any]]:
    with ray_failures():
        for batch in dataset.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for outcome in batch["outcome"].to_pylist():
                index, summary = pickle.loads(outcome)
                yield index, _unwrap(summary)


def _in_order(outcomes: Iterator[tuple[int, Any]], title: str, sizes: Sequence[int]) -> list[Any]:
    summaries: list[Any] = [None] * len(sizes)
    with Progress(title, sum(sizes)) as progress:
        for index, summary in outcomes:
            summaries[index] = summary
            progress.advance(sizes[index])
    return summaries


def map_shards(
    work: Callable[[Unit], Summary],
    units: Sequence[Unit],
    title: str,
    sizes: Sequence[int] | None = None,
) -> list[Summary]:
    """Run `work` on each unit as a Ray Data stage. `sizes` weigh the units for the progress."""
    if not units or reserved_cpus():
        return [work(unit) for unit in units]
    # Ray Data leaves a core idle for up to 0.1 s between two tasks, so spare units share a task.
    tasks = max(_TASKS_A_CPU * planned_cpus(), len(units) // _MOST_UNITS_A_TASK)
    stage = _dataset(units, tasks).map(_run_row, fn_kwargs={"work": work}, num_cpus=1)
    return _in_order(_outcomes(stage), title, sizes or [1] * len(units))


def stream_actors(
    make_work: Callable[[], Callable[[Unit], Summary]], units: Sequence[Unit], pool: Pool
) -> Generator[tuple[int, Summary]]:
    """Run the units on a Ray Data stage of actors, and yield each summary as it comes.

    A Ray Tune trial cannot count on more CPUs than it holds, so there threads do the work.
    """
    import ray.data

    if cpus := reserved_cpus():
        return _stream_threads(make_work, units, min(cpus, pool.limit))
    strategy = ray.data.ActorPoolStrategy(
        min_size=1,
        initial_size=pool.size,
        max_size=pool.limit,
        max_tasks_in_flight_per_actor=pool.overlap,
        max_concurrent_calls_per_actor=pool.overlap,
        enable_true_multi_threading=True,
    )
    avoided = ",".join(sorted(pool.avoid_nodes))
    dataset = _dataset(units, len(units))
    # By default a pool grows by one actor at a time, once its actors are 175% busy. These never
    # are, since they are given no queue.
    growth = dataset.context.autoscaling_config
    growth.actor_pool_util_upscaling_threshold = _GROW_WHEN_BUSY
    growth.actor_pool_max_upscaling_delta = None
    stage = dataset.map(
        _Actor,
        fn_constructor_args=[[ray.put(make_work)]],
        compute=strategy,
        num_cpus=1,
        label_selector={NODE_ID_LABEL: f"!in({avoided})"} if avoided else None,
    )
    return _outcomes(stage)


def _stream_threads(
    make_work: Callable[[], Callable[[Unit], Summary]], units: Sequence[Unit], threads: int
) -> Generator[tuple[int, Summary]]:
    own = threading.local()

    def run(unit: Unit) -> Summary:
        if not hasattr(own, "work"):
            own.work = make_work()
        return own.work(unit)

    pool = ThreadPoolExecutor(threads)
    try:
        indexes = {pool.submit(run, unit): index for index, unit in enumerate(units)}
        yield from ((indexes[done], done.result()) for done in as_completed(indexes))
    finally:
        pool.shutdown(cancel_futures=True)


def map_tasks(
    work: Callable[[Unit], Summary],
    units: Sequence[Unit],
    title: str,
    cpus: int = 1,
    gpus: float = 0,
) -> list[Summary]:
    """Run `work` on each unit as a Ray task, spread over the nodes."""
    import ray

    if not units:
        return []
    task = ray.remote(num_cpus=cpus, num_gpus=gpus, scheduling_strategy="SPREAD")(_attempt)
    shared_work = ray.put(work)
    indexes = {task.remote(shared_work, unit, cpus): index for index, unit in enumerate(units)}

    def outcomes() -> Iterator[tuple[int, Summary]]:
        with ray_failures():
            while indexes:
                (ready,), _ = ray.wait(list(indexes))
                yield indexes.pop(ready), _unwrap(ray.get(ready))

    try:
        return _in_order(outcomes(), title, [1] * len(units))
    finally:
        for reference in indexes:
            ray.cancel(reference)
