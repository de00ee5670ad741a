"""A Ray Data stage of actors that grows with the cluster, for rows that take minutes each."""

import dataclasses
import inspect
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from harray.runtime.cluster.nodes import NODE_ID_LABEL, reserved_cpus
from harray.runtime.cluster.stages import quiet, tables_of

Row = dict[str, Any]
Work = Callable[[Row], Row]

_GROW_WHEN_BUSY = 0.6


@dataclasses.dataclass(frozen=True)
class Pool:
    """Each actor holds `cpus` and works on `overlap` rows at a time."""

    size: int
    limit: int
    overlap: int
    avoid_nodes: frozenset[str]
    cpus: float = 1


class _Actor:
    def __init__(self, shared: list[Any]) -> None:
        """`shared` holds a reference to `make_work`, of which each node keeps one copy."""
        import ray

        self._work: Work = ray.get(shared[0])()

    def __call__(self, row: Row) -> Row:
        return self._work(row)


def stream_actors(make_work: Callable[[], Work], rows: Sequence[Row], pool: Pool) -> Generator[Row]:
    """Yield what the work gives for each row, as it comes.

    A Ray Tune trial cannot count on more CPUs than it holds, so there threads do the work.
    """
    import ray.data

    if cpus := reserved_cpus():
        yield from _stream_threads(make_work, rows, min(max(1, int(cpus / pool.cpus)), pool.limit))
        return
    dataset = quiet(ray.data.from_items(list(rows), override_num_blocks=len(rows)))
    # By default a pool grows by one actor at a time, once its actors are 175% busy. These never
    # are, since they are given no queue.
    dataset.context.autoscaling_config = dataclasses.replace(
        dataset.context.autoscaling_config,
        actor_pool_util_upscaling_threshold=_GROW_WHEN_BUSY,
        actor_pool_max_upscaling_delta=None,
    )
    # Ray 2.58 takes the overlap as an option of the stage, which 2.61 deprecates for the pool's.
    in_pool = {"max_concurrent_calls_per_actor": pool.overlap}
    in_stage: dict[str, int] = {}
    if not in_pool.keys() <= inspect.signature(ray.data.ActorPoolStrategy).parameters.keys():
        in_pool, in_stage = {}, {"max_concurrency": pool.overlap}
    strategy = ray.data.ActorPoolStrategy(
        min_size=1,
        initial_size=pool.size,
        max_size=pool.limit,
        max_tasks_in_flight_per_actor=pool.overlap,
        enable_true_multi_threading=True,
        **in_pool,
    )
    avoided = ",".join(sorted(pool.avoid_nodes))
    stage = dataset.map(
        _Actor,
        fn_constructor_args=[[ray.put(make_work)]],
        compute=strategy,
        num_cpus=pool.cpus,
        label_selector={NODE_ID_LABEL: f"!in({avoided})"} if avoided else None,
        **in_stage,
    )
    for table in tables_of(stage):
        yield from table.to_pylist()


def _stream_threads(
    make_work: Callable[[], Work], rows: Sequence[Row], threads: int
) -> Generator[Row]:
    own = threading.local()

    def run(row: Row) -> Row:
        if not hasattr(own, "work"):
            own.work = make_work()
        return own.work(row)

    pool = ThreadPoolExecutor(threads)
    try:
        yield from (done.result() for done in as_completed([pool.submit(run, r) for r in rows]))
    finally:
        pool.shutdown(cancel_futures=True)
