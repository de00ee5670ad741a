"""The report of a soccer sweep or model."""

from __future__ import annotations

from typing import Any

from harray.report import charts, soccer_tables
from harray.report.html import Markup, note, page, provenance, section, table_section
from harray.runtime.revisions import identity_of

Row = dict[str, Any]


def soccer_page(record: Row) -> str:
    return page(
        f"Situation evaluation: {record['method']} method",
        identity_of(record),
        [note(line) for line in soccer_tables.notes(record)],
        [table_section(table) for table in soccer_tables.tables(record)],
        _by_distance(record),
        _calibration(record),
        [table_section(table) for table in soccer_tables.search_tables(record)],
        provenance(record),
    )


def _by_distance(record: Row) -> list[Markup]:
    """For each kind of model, the curve of its best input size."""
    rows = [row for row in record["results"] if row["table"] in (5, "score")]
    best = {row["model"]: row for row in sorted(rows, key=lambda row: -row["mae"])}
    series = {
        name + f" ({row['inputs']} inputs, {row['situations']} situations)" * (row["table"] == 5): [
            *enumerate(row["by_distance"], start=1)
        ]
        for name, row in reversed(best.items())
    }
    if not series:
        return []
    chart = charts.line_chart(series, "cycles until the goal", "MAE in cycles")
    return [section("Error by distance to the goal", chart)]


def _calibration(record: Row) -> list[Markup]:
    series = {
        row["model"]: [(band["predicted"], band["observed"]) for band in row["calibration"]]
        for row in record.get("probability", ())
    }
    if not series:
        return []
    chart = charts.line_chart(series, "goal probability given", "share followed by a goal", True)
    return [
        section("Calibration", note("On the dashed line, probabilities mean what they say."), chart)
    ]
