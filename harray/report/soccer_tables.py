"""The tables of a soccer sweep, and of a campaign's results."""

from __future__ import annotations

from collections.abc import Sequence

from harray.report.table import Table, bounds, note_lines, percent
from harray.results.matches import PairingResults
from harray.results.situations import ErrorRow, ProbabilityRow, Scores, SoccerRun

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


def _with_spread(mean: float, spread: float | None, digits: int = 2) -> str:
    return f"{mean:.{digits}f}" + ("" if spread is None else f" ±{spread:.{digits}f}")


def _paper_table(title: str, rows: Sequence[ErrorRow]) -> Table:
    varied = [key for key in _NETWORK if len({getattr(row, key) for row in rows}) > 1]
    placed = {}
    for row in rows:
        line = row.model, str(row.situations), *(f"{getattr(row, key):g}" for key in varied)
        placed[line, row.inputs] = row
    lines, columns = (list(dict.fromkeys(names)) for names in zip(*placed, strict=True))

    def shown(row: ErrorRow | None) -> str:
        if row is None:  # several grids may leave gaps
            return "-"
        paper = f" ({row.paper_mae:.2f})" if row.paper_mae else ""
        return _with_spread(row.mae, row.spread) + paper

    header = ["model", "situations", *varied, *(f"{inputs} inputs" for inputs in columns)]
    cells = [[*line, *(shown(placed.get((line, inputs))) for inputs in columns)] for line in lines]
    compared = rows[0].table == 5 and any(row.paper_mae for row in rows)
    return Table(title, header, cells, _CONTEXT if compared else "")


def _error_table(title: str, rows: Sequence[ErrorRow]) -> Table:
    digits = 3 if rows[0].table == "positions" else 2
    lines = [
        [row.model, _with_spread(row.mae, row.spread, digits), bounds(row.interval, f".{digits}f")]
        for row in rows
    ]
    return Table(title, ["model", "MAE", "95% over matches"], lines)


def _probability_table(title: str, rows: Sequence[ProbabilityRow]) -> Table:
    lines = [
        [
            row.model,
            _with_spread(row.brier_skill, row.spread, 3),
            bounds(row.interval, ".3f"),
            f"{row.auroc:.3f}",
            f"{row.average_precision:.3f}",
        ]
        for row in rows
    ]
    header = ["model", "Brier skill", "95% over matches", "AUROC", "average precision"]
    return Table(title, header, lines)


def _scored_tables(scores: Scores, suffix: str) -> list[Table]:
    found = []
    for table, title in _TITLES.items():
        if rows := [row for row in scores.results if row.table == table]:
            lay_out = _paper_table if isinstance(table, int) else _error_table
            found.append(lay_out(title + suffix, rows))
    if scores.probability:
        title = f"Goal probability, every cycle and both teams{suffix}"
        found.append(_probability_table(title, scores.probability))
    return found


def tables(run: SoccerRun) -> list[Table]:
    held_out = _scored_tables(run.held_out, " (held-out pairing)") if run.held_out else []
    return _scored_tables(Scores(run.results, run.probability), "") + held_out


def search_tables(run: SoccerRun) -> list[Table]:
    found = []
    for network in run.chosen:
        if rows := [row for row in run.search if row["network"] == network]:
            keys = [key for key in rows[0] if key != "network"]
            lines = [[f"{row[key]:.4g}" for key in keys] for row in rows]
            header = [key.replace("_", " ") for key in keys]
            found.append(Table(f"Search for the {network}", header, lines))
    return found


def notes(run: SoccerRun) -> list[str]:
    parts = (
        f"{part} {count} ({run.windows[part]})" for part, count in run.matches.items() if count
    )
    dropped = f"{run.windows['dropped']} windows crossed a kick-off and were dropped"
    return [f"Matches (and windows): {', '.join(parts)}; {dropped}.", *note_lines(run.notes)]


def standings_table(pairings: Sequence[PairingResults]) -> Table:
    def line(row: PairingResults) -> list[str]:
        difference = "-" if row.goal_difference is None else f"{row.goal_difference:+.2f}"
        wins = [100 * edge for edge in row.win_rate_interval or ()]
        return [
            f"{row.team} v {row.opponent}",
            str(row.matches),
            f"{row.wins}-{row.draws}-{row.losses}",
            f"{row.goals_for}:{row.goals_against}",
            f"{percent(row.win_rate)} ({bounds(wins, '.1f')})",
            f"{difference} ({bounds(row.goal_difference_interval, '+.2f')})",
            ", ".join(f"{cause} {count}" for cause, count in row.failures.items()) or "none",
        ]

    header = ["pairing", "matches", "W-D-L", "goals", "win %", "goal difference", "failures"]
    return Table("", header, [line(row) for row in pairings], "In brackets: 95% intervals.")
