"""A folder of matches as a Ray Dataset."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from harray.runtime.cluster.session import require_ray
from harray.runtime.storage.locations import Where
from harray.runtime.storage.tables import read_table
from harray.soccer.logs.frames_table import MOTION_COLUMNS, as_table
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore


def match_rows(records: Sequence[MatchRecord]) -> pa.Table:
    """A row for each match. `read_cycles` turns it into a row for each of their cycles."""
    return pa.table({"file": [r.file for r in records], "match": [r.name for r in records]})


def read_cycles(matches: pa.Table, store: MatchStore) -> pa.Table:
    """With the same columns for a match from any release."""
    rows = matches.to_pylist()
    return pa.concat_tables(as_table(row["match"], store.load(row["file"])) for row in rows)


def read_motion(matches: pa.Table, store: MatchStore) -> pa.Table:
    """The same with only the columns that models see, and the match's name."""
    tables = []
    for row in matches.to_pylist():
        table = read_table(store.frames(row["file"]), MOTION_COLUMNS)
        tables.append(table.append_column("match", pa.repeat(row["match"], len(table))))
    return pa.concat_tables(tables)


def read_dataset(matches: Where) -> Any:
    """A `ray.data.Dataset` with a row for each cycle of each match. Call it while Ray is running.

    It has the stored columns.
    """
    import ray.data

    store = MatchStore.open(matches)
    require_ray()
    rows = match_rows(store.records()).to_pylist()
    return ray.data.from_items(rows, override_num_blocks=max(1, len(rows))).map_batches(
        read_cycles, fn_args=[store], batch_size=1, batch_format="pyarrow"
    )
