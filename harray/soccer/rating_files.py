"""What `rate` writes: the ratings as a table, and the match as a replay."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa
from pyarrow import csv

from harray.errors import InputError
from harray.report.replay_page import replay_page
from harray.runtime.runs import is_report
from harray.runtime.storage import Location, Where
from harray.runtime.tables import table_bytes
from harray.soccer.gamelog import SIDES, GameLog
from harray.soccer.models import Ratings


@dataclass(frozen=True)
class Outputs:
    table: Location | None
    html: Location | None

    @staticmethod
    def claim(table: Where | None, html: Where | None, overwrite: bool) -> Outputs:
        outputs = Outputs(
            *(None if where is None else Location.of(where) for where in (table, html))
        )
        if outputs.table and not outputs.table.name.lower().endswith((".csv", ".parquet")):
            raise InputError(f"{outputs.table} must end in .csv or .parquet")
        for file in filter(None, (outputs.table, outputs.html)):
            if file.is_folder():
                raise InputError(f"{file} is a folder; name a file")
            if not overwrite and not (file is outputs.html and is_report(file)):
                file.require_absent()
        return outputs

    def write(self, log: GameLog, ratings: Ratings) -> list[str]:
        if self.table:
            self.table.publish(_table(log, ratings, self.table.name.lower().endswith(".csv")))
        if self.html:
            goals = [goal._asdict() for goal in log.goals]
            page = replay_page(log.teams, goals, log.cycles, log.positions, *ratings)
            self.html.publish(page.encode())
        return [str(file) for file in (self.table, self.html) if file]


def _table(log: GameLog, ratings: Ratings, as_csv: bool) -> bytes:
    columns = {"cycle": log.cycles}
    for index, side in enumerate(SIDES):
        columns[f"{side}_goal_probability"] = ratings.probabilities[:, index].astype("float32")
        columns[f"{side}_situation_score"] = ratings.scores[:, index].astype("float32")
    if not as_csv:
        return table_bytes(pa.table(columns)).to_pybytes()
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()
