"""A method's steps, kept in a run. On Ray, features are a Ray Data stage and the rest are tasks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from harray.runtime.cluster.nodes import widest_node
from harray.runtime.cluster.stages import run_stage
from harray.runtime.cluster.tasks import map_tasks
from harray.runtime.cluster.workers import Workers
from harray.runtime.runs.run import Run, Shelf
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays
from harray.runtime.storage.scratch import read_arrays, write_arrays
from harray.skeleton.datasets.shards import clips_in
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.learning.workspace import ClipBatch, Extract, Prepare, Workspace
from harray.skeleton.pipeline.dataset import read_rows, shard_rows


class RunWorkspace(Workspace):
    """In this process, for a job that is done before Ray would have started."""

    def __init__(self, store: ClipStore, run: Run) -> None:
        super().__init__(store.clips)
        self._folder, self._shards, self._run = store.folder, store.shards, run

    def run[Unit, Outcome](
        self, work: Callable[[Unit], Outcome], units: Sequence[Unit], title: str, wide: bool = False
    ) -> list[Outcome]:
        with self._run.timed(title):
            return Workers(on_ray=False).map(work, units, title)

    def kept(self, name: str) -> Arrays:
        file = self._run.fitted / name
        return read_arrays(file) if file.exists() else {}

    def keep(self, name: str, arrays: Arrays) -> None:
        write_arrays(self._run.fitted / name, arrays)


class RayWorkspace(RunWorkspace):
    def extract(self, extract: Extract, wanted: Mapping[str, np.ndarray], title: str) -> None:
        stored, anywhere = set(self._run.work.files()), np.any([*wanted.values()], axis=0)
        todo = []
        for shard in self._shards:
            rows = shard.rows(anywhere)
            if not stored.issuperset(_files(self._run.work, wanted, shard.indexes[rows]).values()):
                todo.append(shard_rows(shard, rows))
        store = partial(_store, self.prepare, extract, wanted, self._run.work)
        steps = partial(read_rows, self._folder), store
        with self._run.timed(title):
            run_stage(todo, steps, title)

    def features(self, name: str, wanted: np.ndarray) -> Iterator[Arrays]:
        for shard in self._shards:
            indexes = shard.indexes[shard.rows(wanted)]
            yield from map(read_arrays, _files(self._run.work, {name: wanted}, indexes).values())

    def run[Unit, Outcome](
        self, work: Callable[[Unit], Outcome], units: Sequence[Unit], title: str, wide: bool = False
    ) -> list[Outcome]:
        with self._run.timed(title):
            return map_tasks(work, units, title, widest_node() if wide else 1)


def _files(
    work: Shelf, wanted: Mapping[str, np.ndarray], indexes: np.ndarray
) -> dict[str, Location]:
    """For each feature that is wanted of some of these clips, the file that holds it."""
    own = {name: indexes[mask[indexes]] for name, mask in wanted.items()}
    return {n: work / f"{n}-{digest(some.tobytes())}" for n, some in own.items() if len(some)}


def _store(
    prepare: Prepare,
    extract: Extract,
    wanted: Mapping[str, np.ndarray],
    work: Shelf,
    clips: pa.Table,
) -> pa.Table:
    batch = ClipBatch(clips["index"].to_numpy(), prepare(clips_in(clips)))
    files = _files(work, wanted, batch.indexes)
    for name, arrays in extract(batch, [n for n in files if not files[n].exists()]).items():
        write_arrays(files[name], arrays)
    return pa.table({"clips": [len(clips)]})
