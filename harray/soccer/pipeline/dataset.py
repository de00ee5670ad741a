"""A folder of matches as a Ray Dataset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from harray.runtime.cluster.session import require_ray
from harray.runtime.storage.locations import Where
from harray.runtime.storage.tables import read_table
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.pitch import SIDES


def match_rows(records: Sequence[MatchRecord]) -> pa.Table:
    """A row for each match. `read_cycles` turns it into a row for each of their cycles."""
    columns = {"file": "file", "match": "name", "left": "left", "right": "right"}
    return pa.table({c: [getattr(r, field) for r in records] for c, field in columns.items()})


def read_cycles(matches: pa.Table, store: MatchStore) -> pa.Table:
    tables = []
    for row in matches.to_pylist():
        table = read_table(store.frames(row["file"]))
        table = table.drop_columns(
            [name for name in ("match", *SIDES) if name in table.column_names]
        )
        for place, column in enumerate(("match", "left", "right")):
            table = table.add_column(place, column, pa.repeat(row[column], len(table)))
        tables.append(table)
    return pa.concat_tables(tables)


def read_dataset(matches: Where) -> Any:
    """A `ray.data.Dataset` with a row for each cycle of each match. Call it while Ray is running.

    It has the stored columns, and the teams' names in `left` and `right`.
    """
    import ray.data

    store = MatchStore.open(matches)
    require_ray()
    rows = match_rows(store.records()).to_pylist()
    return ray.data.from_items(rows, override_num_blocks=max(1, len(rows))).map_batches(
        read_cycles, fn_args=[store], batch_size=1, batch_format="pyarrow"
    )
