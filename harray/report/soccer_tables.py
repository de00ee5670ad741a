"""The tables of a soccer sweep, and of a campaign's results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harray.report.table import Table, bounds, percent

Row = dict[str, Any]

_TITLES = {
    2: "Table 2: SituationScore MAE in cycles, Models 1 to 4",
    3: "Table 3: position MAE in metres, last predicted situation",
    5: "Table 5: SituationScore MAE in cycles, with forward simulation",
    "score": "SituationScore MAE in cycles, on the left team's windows",
    "positions": "Position MAE in metres, four cycles ahead, on the same cycles",
}
_CONTEXT = (
    "± is the spread over seeds. In brackets: the paper's figure, for HELIOS2018 against agent2d; "
    "other teams give other errors."
)
_NETWORK = ("layers", "width", "learning_rate")


def _with_spread(row: Row, key: str, digits: int = 2) -> str:
    return f"{row[key]:.{digits}f}" + (
        f" ±{row['spread']:.{digits}f}" if row["spread"] is not None else ""
    )


def _paper_table(title: str, rows: Sequence[Row], note: str) -> Table:
    varied = [key for key in _NETWORK if len({row.get(key) for row in rows}) > 1]
    cells = {
        (
            (row["model"], str(row["situations"]), *(f"{row[k]:g}" for k in varied)),
            row["inputs"],
        ): row
        for row in rows
    }
    lines, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))

    def shown(row: Row | None) -> str:
        if row is None:  # several grids may leave gaps
            return "-"
        return _with_spread(row, "mae") + (
            f" ({row['paper_mae']:.2f})" if row.get("paper_mae") else ""
        )

    header = ["model", "situations", *varied, *(f"{inputs} inputs" for inputs in columns)]
    return Table(
        title,
        header,
        [[*line, *(shown(cells.get((line, c))) for c in columns)] for line in lines],
        note,
    )


def _scored_tables(scored: Row, suffix: str) -> list[Table]:
    found = []
    for table, title in _TITLES.items():
        rows = [row for row in scored["results"] if row["table"] == table]
        if rows and isinstance(table, int):
            compared = table == 5 and any(row.get("paper_mae") for row in rows)
            found.append(_paper_table(title + suffix, rows, _CONTEXT * compared))
        elif rows:
            digits = 3 if table == "positions" else 2
            lines = [
                [r["model"], _with_spread(r, "mae", digits), bounds(r["interval"], f".{digits}f")]
                for r in rows
            ]
            found.append(Table(title + suffix, ["model", "MAE", "95% over matches"], lines))
    if chances := scored.get("probability"):
        header = ["model", "Brier skill", "95% over matches", "AUROC", "average precision"]
        lines = [
            [r["model"], _with_spread(r, "brier_skill", 3), bounds(r["interval"], ".3f")]
            + [f"{r[key]:.3f}" for key in ("auroc", "average_precision")]
            for r in chances
        ]
        found.append(Table(f"Goal probability, every cycle and both teams{suffix}", header, lines))
    return found


def tables(record: Row) -> list[Table]:
    held_out = (
        _scored_tables(record["held_out"], " (held-out pairing)") if record["held_out"] else []
    )
    return _scored_tables(record, "") + held_out


def search_tables(record: Row) -> list[Table]:
    found = []
    for network in record.get("chosen", ()):
        rows = [row for row in record["search"] if row["network"] == network]
        keys = [key for key in rows[0] if key != "network"]
        lines = [[f"{row[key]:.4g}" for key in keys] for row in rows]
        found.append(Table(f"Search for the {network}", [k.replace("_", " ") for k in keys], lines))
    return found


def notes(record: Row) -> list[str]:
    matches, windows = record["matches"], record["windows"]
    parts = ", ".join(
        f"{part} {matches[part]} ({windows[part]})" for part in matches if matches[part]
    )
    dropped = f"{windows['dropped']} windows crossed a kick-off and were dropped"
    return [
        f"Matches (and windows): {parts}; {dropped}.",
        *(f"Note: {n}." for n in record["notes"]),
    ]


def standings_table(pairings: Sequence[Row]) -> Table:
    def line(row: Row) -> list[str]:
        difference = "-" if row["goal_difference"] is None else f"{row['goal_difference']:+.2f}"
        wins = [100 * edge for edge in row["win_rate_interval"] or ()]
        return [
            f"{row['team']} v {row['opponent']}",
            str(row["matches"]),
            f"{row['wins']}-{row['draws']}-{row['losses']}",
            f"{row['goals_for']}:{row['goals_against']}",
            f"{percent(row['win_rate'])} ({bounds(wins, '.1f')})",
            f"{difference} ({bounds(row['goal_difference_interval'], '+.2f')})",
            ", ".join(f"{cause} {count}" for cause, count in row["failures"].items()) or "none",
        ]

    header = ["pairing", "matches", "W-D-L", "goals", "win %", "goal difference", "failures"]
    return Table("", header, [line(row) for row in pairings], "In brackets: 95% intervals.")
