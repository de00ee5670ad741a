"""Plain Ray tasks, for work that is no stream of rows."""

import contextlib
import operator
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from threadpoolctl import threadpool_limits

from harray.runtime.cluster.nodes import planned_cpus, reserved_cpus
from harray.runtime.cluster.ray_log import ray_failures
from harray.runtime.environment import collect_garbage_seldom
from harray.runtime.progress import Progress

_MOST_SHARES, _TASKS_FOR_A_CPU = 256, 2


def _run[Unit, Outcome](work: Callable[[Unit], Outcome], unit: Unit, cpus: int) -> Outcome:
    collect_garbage_seldom()
    # A worker that began with one CPU keeps its one BLAS thread unless it is told.
    with threadpool_limits(cpus) if cpus > 1 else contextlib.nullcontext():
        return work(unit)


def map_tasks[Unit, Outcome](
    work: Callable[[Unit], Outcome],
    units: Sequence[Unit],
    title: str,
    cpus: int = 1,
    gpus: float = 0,
) -> list[Outcome]:
    """Run `work` on each unit as a task, spread over the nodes. Outcomes keep the units' order."""
    import ray

    if not units or reserved_cpus():
        return [work(unit) for unit in units]
    task = ray.remote(num_cpus=cpus, num_gpus=gpus, scheduling_strategy="SPREAD")(_run)
    shared_work = ray.put(work)
    waiting = deque(enumerate(units))
    pending: dict[Any, int] = {}
    outcomes: list[Any] = [None] * len(units)
    with Progress(title, len(units)) as progress, ray_failures():
        while waiting or pending:
            # Few are left to run after a failure. Cancelling them is no way out: Ray 2.58 aborts
            # the driver if a task is cancelled just as it ends.
            room = _TASKS_FOR_A_CPU * planned_cpus() - len(pending) if waiting else 0
            for _ in range(min(room, len(waiting))):
                index, unit = waiting.popleft()
                pending[task.remote(shared_work, unit, cpus)] = index
            (ready,), _ = ray.wait(list(pending))
            outcomes[pending.pop(ready)] = ray.get(ready)
            progress.advance()
    return outcomes


def in_background[Outcome](work: Callable[[], Outcome]) -> Callable[[], Outcome]:
    """Start `work` beside other tasks, with no CPU of its own. Gives a function to wait for it."""
    import ray

    reference = ray.remote(num_cpus=0)(_run).remote(operator.call, work, 0)

    def outcome() -> Outcome:
        with ray_failures():
            return cast(Outcome, ray.get(reference))

    return outcome


def map_in_shares[Unit, Outcome](
    work: Callable[[Unit], Outcome], units: Sequence[Unit], title: str
) -> list[Outcome]:
    """As `map_tasks`, for units that are too many and too quick to get a task each."""
    size = max(1, -(-len(units) // _MOST_SHARES))
    shares = [units[start : start + size] for start in range(0, len(units), size)]
    return [each for share in map_tasks(partial(_each, work), shares, title) for each in share]


def _each[Unit, Outcome](work: Callable[[Unit], Outcome], units: Sequence[Unit]) -> list[Outcome]:
    return [work(unit) for unit in units]
