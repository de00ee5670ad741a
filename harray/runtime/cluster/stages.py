"""Ray Data stages over Arrow tables.

A stage's last step stores its work and gives a short account of it, so bulk data never passes
through the driver, and a shard that Ray repeats does no harm.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from harray.runtime.cluster.nodes import planned_cpus
from harray.runtime.cluster.ray_log import ray_failures
from harray.runtime.environment import collect_garbage_seldom
from harray.runtime.progress import Progress

Step = Callable[[pa.Table], pa.Table]
Dataset = Any  # ray.data.Dataset, which is slow to import

_SHARD = "shard"
_TASKS_A_CPU, _MOST_SHARDS_A_TASK = 8, 6


def quiet(dataset: Dataset) -> Dataset:
    """For harray's own stages, which show their own progress and may wait long for a node."""
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.raise_original_map_exception = True
    context.execution_no_progress_timeout_s = 365 * 86400
    return dataset


def tables_of(dataset: Dataset) -> Iterator[pa.Table]:
    """Its blocks, as soon as each is done."""
    with ray_failures():
        yield from dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)


def run_stage(
    shards: Sequence[pa.Table],
    steps: Sequence[Step],
    title: str,
    sizes: Sequence[int] | None = None,
) -> list[pa.Table]:
    """Put each shard through `steps`, and return what the last gives for it: one row at least.

    The progress counts the shards' rows, or their `sizes`.
    """
    import ray.data

    if not shards:
        return []
    sizes = sizes or [len(shard) for shard in shards]
    numbered = [_numbered(shard, number) for number, shard in enumerate(shards)]
    # Ray Data leaves a core idle for up to 0.1 s between two tasks, so spare shards share a task.
    tasks = min(len(shards), max(_TASKS_A_CPU * planned_cpus(), len(shards) // _MOST_SHARDS_A_TASK))
    groups = np.array_split(np.arange(len(shards)), tasks)
    blocks = [pa.concat_tables(numbered[number] for number in group) for group in groups]
    accounts: dict[int, pa.Table] = {}
    with Progress(title, sum(sizes)) as progress:
        with ray_failures():
            stage = quiet(ray.data.from_arrow(blocks)).map_batches(
                _shard_by_shard,
                fn_args=[steps],
                batch_size=None,
                batch_format="pyarrow",
                num_cpus=1,
            )
        for block in tables_of(stage):
            for number, account in _by_shard(block):
                accounts[number] = account
                progress.advance(sizes[number])
    return [accounts[number] for number in range(len(shards))]


def _numbered(table: pa.Table, number: int) -> pa.Table:
    return table.append_column(_SHARD, pa.repeat(number, len(table)))


def _by_shard(block: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    numbers, starts, lengths = np.unique(block[_SHARD], return_index=True, return_counts=True)
    for number, start, length in zip(numbers.tolist(), starts, lengths, strict=True):
        yield number, block.slice(start, length).drop_columns(_SHARD)


def _shard_by_shard(block: pa.Table, steps: Sequence[Step]) -> pa.Table:
    """As one operator, since between two Ray Data would hold all of a task's shards at once."""
    collect_garbage_seldom()
    accounts = []
    for number, table in _by_shard(block):
        for step in steps:
            table = step(table)
        accounts.append(_numbered(table, number))
    return pa.concat_tables(accounts)
