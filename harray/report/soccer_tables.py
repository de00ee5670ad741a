"""The tables of a soccer sweep, and of a campaign's results."""

from collections.abc import Sequence

from harray.report.table import Glossary, Table, bounds, note_lines, percent
from harray.results.matches import PairingResults
from harray.results.situations import SHIPPED, STARTING, ErrorRow, ProbabilityRow, Scores, SoccerRun

_TITLES = {
    2: "Table 2: SituationScore MAE in cycles, Models 1 to 4",
    3: "Table 3: position MAE in metres, last predicted situation",
    5: "Table 5: SituationScore MAE in cycles, with forward simulation",
    "score": "SituationScore MAE in cycles, on the left team's windows",
    "positions": "Position MAE in metres, four cycles ahead, on the same cycles",
}
_LOWER = "Lower is better."
_CONTEXT = (
    "± is the spread over seeds. In brackets: the paper's figure, for HELIOS2018 against agent2d; "
    "other teams give other errors."
)
_SIMULATION = (
    "Multiple-Predict is the simulation. Multiple-Future is given the true future, so it shows "
    "only what a perfect simulation could gain."
)
_MEANINGS = {
    "MAE": "The mean absolute error on the test matches.",
    "SituationScore": "50 less the cycles until the goal, for the 50 cycles before each goal.",
    "inputs": "The coordinates seen: 2 is the ball, 24 adds the left team, 46 is everyone. "
    "An image is everyone drawn on the pitch, for a convolutional network.",
    "situations": "Frames that a model sees, with the present one.",
}
_MODELS = {
    "Model 1": "Sees the present frame only.",
    "Model 2": "Sees the past, the present and the true future.",
    "Model 3": "Sees the past and the present.",
    "Model 4": "Sees the present and the true future.",
    "Single": "Sees the present frame only.",
    "Multiple-Past": "Sees the present and the frames before it.",
    "Multiple-Predict": "Sees the present and a future that the LSTM simulates. This is FOSSE.",
    "Multiple-Future": "Sees the present and the true future, which no live model has.",
    "LSTM": "The paper's simulator of the next positions.",
    "best": "harray's own evaluator, which sees a simulated future.",
    SHIPPED: "The model that comes with harray, on the same matches.",
    STARTING: "The model that this one went on from.",
    "without simulation": "The same evaluator, blind to the simulated future.",
    "simulator": "harray's own simulator of the next positions.",
    "always the median": "A yardstick that gives every cycle the same score.",
    "nothing moves": "A yardstick that leaves everything where it is.",
    "constant velocity": "A yardstick that repeats each last step.",
    "ball position only": "A yardstick: the share of goals that followed the ball being there.",
}
_SKILL = {
    "Brier skill": "0 is no better than one probability for every cycle, and 1 is perfect.",
    "AUROC": "How often a cycle before a goal is rated above one that is not.",
}
_NETWORK = ("layers", "width", "learning_rate")


def inputs_name(inputs: int | str) -> str:
    return inputs if isinstance(inputs, str) else f"{inputs} inputs"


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
        interval = f" [{bounds(row.interval)}]" if row.interval else ""
        return _with_spread(row.mae, row.spread) + interval + paper

    header = ["model", "situations", *varied, *map(inputs_name, columns)]
    cells = [[*line, *(shown(placed.get((line, inputs))) for inputs in columns)] for line in lines]
    compared = rows[0].table == 5 and any(row.paper_mae for row in rows)
    note = [f"{_LOWER} In square brackets: the 95% interval over matches."]
    note += [_CONTEXT] if compared else []
    note += [_SIMULATION] if rows[0].table == 5 else []
    return Table(title, header, cells, " ".join(note))


def _error_table(title: str, rows: Sequence[ErrorRow]) -> Table:
    digits = 3 if rows[0].table == "positions" else 2
    lines = [
        [row.model, _with_spread(row.mae, row.spread, digits), bounds(row.interval, f".{digits}f")]
        for row in rows
    ]
    return Table(title, ["model", "MAE", "95% over matches"], lines, _LOWER)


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
    return Table(title, header, lines, "Higher is better.")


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
    held_out = _scored_tables(run.held_out, " (held out)") if run.held_out else []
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


def glossary(run: SoccerRun) -> Glossary:
    shown = {row.model for row in run.results} | {row.model for row in run.probability}
    models = {name: meaning for name, meaning in _MODELS.items() if name in shown}
    return Glossary(_MEANINGS | (_SKILL if run.probability else {}) | models)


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
    return Table(
        "Each pairing", header, [line(row) for row in pairings], "In brackets: 95% intervals."
    )
