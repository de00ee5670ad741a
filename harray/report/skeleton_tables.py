"""The tables of a skeleton sweep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harray.report.table import Table, percent

Row = dict[str, Any]

SYNTHETIC = "The clips are synthetic: these figures say nothing about real actions."


def _k(row: Row) -> str:
    return str(row["k"]) if isinstance(row["k"], int) else ",".join(map(str, row["k"]))


def grid_table(title: str, rows: Sequence[Row]) -> Table:
    """K down, and protocol and L across, as in the paper's Table 1."""
    several_c = len({row["c"] for row in rows}) > 1
    cells = {
        (_k(row) + f", C={row['c']:g}" * several_c, f"{row['protocol']} L={row['levels']}"): row
        for row in rows
    }
    lines, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))

    def shown(row: Row | None) -> str:
        if row is None:  # several grids may leave gaps
            return "-"
        paper = row.get("paper_accuracy")
        return percent(row["accuracy"]) + (f" ({percent(paper)})" if paper else "")

    compared = any(row.get("paper_accuracy") for row in rows)
    return Table(
        title,
        ["K", *columns],
        [[line, *(shown(cells.get((line, column))) for column in columns)] for line in lines],
        "In brackets: the paper's figure, on the whole of NTU60." * compared,
        [[None, *(cells.get((line, c), {}).get("accuracy") for c in columns)] for line in lines],
    )


def tables(record: Row, results: Sequence[Row]) -> list[Table]:
    if "validation" not in record:
        title = "Accuracy" if "scored_on" in record else "Table 1: accuracy"
        return [grid_table(f"{title} in %", results)]
    held_out = record.get("held_out", "subjects")
    chosen = [
        [row["protocol"], _k(row), str(row["levels"]), f"{row['c']:g}", percent(row["accuracy"])]
        for row in results
    ]
    return [
        grid_table(f"Accuracy in % on {held_out} held out of training", record["validation"]),
        Table("The chosen settings, scored once", ["protocol", "K", "L", "C", "test %"], chosen),
    ]


def notes(record: Row) -> list[str]:
    return [SYNTHETIC] * record["synthetic"] + [
        f"Note: {note}." for note in record.get("notes", ())
    ]
