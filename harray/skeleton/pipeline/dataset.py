"""A data set's clips as a Ray Dataset."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from harray.runtime.cluster.session import require_ray
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.clips.clip import to_array
from harray.skeleton.datasets.shards import DESCRIPTION, clips_in, read_shard
from harray.skeleton.datasets.store import REPEATED, ClipStore, Shard


def shard_rows(shard: Shard, rows: np.ndarray) -> pa.Table:
    """Says where some clips are stored. `read_rows` turns it into those clips."""
    name = pa.repeat(pa.scalar(os.fsencode(shard.file.name)), len(rows))
    return pa.table({"file": name, "row": rows, "index": shard.indexes[rows]})


def read_rows(folder: Location, places: pa.Table) -> pa.Table:
    """The stored columns of the clips at `places`, which lie in one shard, with their `index`."""
    table = read_shard(folder / os.fsdecode(places["file"][0].as_py()))
    if len(places) < len(table):
        table = table.take(places["row"])
    return table.append_column("index", places["index"])


def read_dataset(data: Where) -> Any:
    """A `ray.data.Dataset` with a row for each clip of a data set. Call it while Ray is running.

    Its columns are `name`, `label`, `group`, `split`, `layout`, `spans`, `frame_count`,
    `synthetic` and `joints`, an array of (frames, bodies, joints, 3) with NaN for what is not seen.
    """
    import ray.data

    store = ClipStore.open(data)
    require_ray()
    names = [os.fsencode(shard.file.name) for shard in store.shards]
    rows = [np.flatnonzero(shard.indexes != REPEATED).tolist() for shard in store.shards]
    files = [{"file": name, "rows": own} for name, own in zip(names, rows, strict=True) if own]
    return ray.data.from_items(files, override_num_blocks=len(files)).map_batches(
        _read_clips, fn_args=[store.folder], batch_size=1, batch_format="pyarrow"
    )


def _read_clips(files: pa.Table, folder: Location) -> dict[str, Sequence[Any]]:
    (file,) = files.to_pylist()
    table = read_shard(folder / os.fsdecode(file["file"])).take(file["rows"])
    columns = {name: table[name].to_pylist() for name in (*DESCRIPTION, "synthetic")}
    return columns | {"joints": [to_array(clip) for clip in clips_in(table)]}
