"""The report of a soccer sweep or model."""

from __future__ import annotations

from harray.report import soccer_tables
from harray.report.charts import Points, line_chart
from harray.report.pages import page
from harray.results.situations import SoccerRun
from harray.runtime.revisions import identity


def soccer_page(run: SoccerRun) -> str:
    bands = {
        row.model: [(band.predicted, band.observed) for band in row.calibration]
        for row in run.probability
    }
    return page(
        "soccer.html",
        f"Situation evaluation: {run.method} method",
        identity(run.settings, run.revision),
        soccer_tables.notes(run),
        record=run,
        tables=soccer_tables.tables(run),
        by_distance=line_chart(_by_distance(run), "cycles until the goal", "MAE in cycles"),
        calibration=line_chart(bands, "goal probability given", "share followed by a goal", True),
        searches=soccer_tables.search_tables(run),
    )


def _by_distance(run: SoccerRun) -> dict[str, Points]:
    """For each kind of model, the curve of its best input size."""
    series: dict[str, Points] = {}
    shown = set()
    for row in sorted(run.results, key=lambda row: row.mae):
        if row.table in (5, "score") and row.model not in shown:
            shown.add(row.model)
            size = f" ({row.inputs} inputs, {row.situations} situations)" if row.table == 5 else ""
            series[row.model + size] = list(enumerate(row.by_distance, start=1))
    return series
