"""The finding and the tables of a match analysis."""

from collections.abc import Sequence

from harray.report.table import Table, note_lines
from harray.results.analysis import Analysis, Change, Estimate, TeamAnalysis

_SHARES = ("possession", "pass_completion")
_BY_OPPONENT = ("goals", "expected_goals", "shots", "possession", "pass_completion")
_OF_PLAYERS = (
    "attacking_value",
    "defending_value",
    "passes",
    "pass_completion",
    "balls_lost",
    "shots",
    "goals",
    "lowest_stamina",
)
_CHANGES_SHOWN, _OPPONENTS_SHOWN, _SKIPPED_SHOWN = 15, 40, 5
_CLEAR_AMONG_MANY = 1.6  # among three dozen figures, one leaves zero out of its interval by chance
_INTERVALS = "In brackets: 95% intervals over matches."


def _words(name: str) -> str:
    return name.replace("_", " ") + (", %" if name in _SHARES else "")


def _number(name: str, value: float | None, signed: bool = False) -> str:
    if value is None:
        return "-"
    sign = "+" if signed or name.endswith("value") else ""
    if not sign:  # an interval may reach past what can be
        value = min(max(value, 0), 1) if name in _SHARES else max(value, 0)
    digits = 2 if name.endswith(("value", "goals")) else 0 if name.endswith("stamina") else 1
    return f"{100 * value if name in _SHARES else value:{sign}.{digits}f}"


def _shown(name: str, found: Estimate, signed: bool = False) -> str:
    mean, low, high = (
        _number(name, value, signed) for value in (found.mean, found.low, found.high)
    )
    return mean if found.low is None else f"{mean} ({low} to {high})"


def _subject(change: Change) -> str:
    if isinstance(change.owner, int):
        return f"number {change.owner}'s value"
    return ("opponents' " if change.owner == "against" else "") + _words(change.figure)


def _clearest(change: Change) -> str:
    if change.difference.clarity < _CLEAR_AMONG_MANY:
        return "No figure differs clearly between the new version and the old."
    amount = _shown(change.figure, change.difference, signed=True)
    return f"The new version differs most clearly in {_subject(change)}: {amount} a match."


def finding(record: Analysis) -> str:
    if record.changes:
        return _clearest(record.changes[0])
    team = record.analysis
    goals, expected = (
        f"{team.figures[name].own.mean:.1f}:{team.figures[name].opponents.mean:.1f}"
        for name in ("goals", "expected_goals")
    )
    results = (
        f"{team.team} won {team.wins}, drew {team.draws} and lost {team.losses}, at {goals} in "
        f"goals and {expected} in expected goals a match"
    )
    # Busy players' values swing widely, so the surest loss says more than the largest.
    values = {player.player: player.figures["value"] for player in team.players}
    losses = [(v.clarity, number, -v.mean) for number, v in values.items() if v.mean and v.mean < 0]
    clarity, number, loss = max(losses, default=(0, 0, 0))
    if clarity <= 1:
        return f"{results}."
    return f"{results}; the clearest weak spot is number {number}, at {loss:.2f} goals a match."


def notes(record: Analysis) -> list[str]:
    lines = [f"Skipped {entry}" for entry in record.skipped[:_SKIPPED_SHOWN]]
    if more := len(record.skipped) - len(lines):
        lines.append(f"{more:,} more were skipped; results.json lists them.")
    if len(record.teams) > 2:
        lines.append(
            f"The tables hold {record.matches:,} matches of {len(record.teams)} teams. "
            "--team chooses the report's."
        )
    return lines + note_lines(record.notes)


def changes_table(changes: Sequence[Change]) -> Table:
    rows = [
        [
            _subject(change),
            *(_number(change.figure, value) for value in (change.new, change.old)),
            _shown(change.figure, change.difference, signed=True),
        ]
        for change in changes[:_CHANGES_SHOWN]
    ]
    note = (
        f"The clearest of {len(changes)} figures, for each match. One or two leave zero out of "
        "their 95% interval by chance."
    )
    return Table(
        "What differs between the versions", ["figure", "new", "old", "new less old"], rows, note
    )


def figures_table(team: TeamAnalysis) -> Table:
    rows = [
        [_words(n), _shown(n, figure.own), _shown(n, figure.opponents)]
        for n, figure in team.figures.items()
    ]
    return Table("In a match", ["figure", team.team, "opponents"], rows, _INTERVALS)


def _opponents(team: TeamAnalysis) -> list[str]:
    return sorted(team.opponents, key=lambda name: -team.opponents[name])[:_OPPONENTS_SHOWN]


def opponents_tables(team: TeamAnalysis) -> list[Table]:
    """None for a single opponent."""
    shown = _opponents(team)
    if len(shown) < 2:
        return []
    rows = [
        [
            opponent,
            str(team.opponents[opponent]),
            _shown("goals", team.by_opponent[opponent]["goals"].opponents),
            *(_shown(name, team.by_opponent[opponent][name].own) for name in _BY_OPPONENT),
        ]
        for opponent in shown
    ]
    values = [[player.value_by_opponent[opponent] for opponent in shown] for player in team.players]
    cut = f" The {len(shown)} most frequent are shown." if len(shown) < len(team.opponents) else ""
    return [
        Table(
            "By opponent",
            ["opponent", "matches", "conceded", *map(_words, _BY_OPPONENT)],
            rows,
            _INTERVALS + cut,
        ),
        Table(
            "Players' values by opponent",
            ["number", *shown],
            [
                [str(p.player), *(_shown("value", v) for v in own)]
                for p, own in zip(team.players, values, strict=True)
            ],
            _INTERVALS + cut,
        ),
    ]


def players_table(team: TeamAnalysis) -> Table:
    rows = [
        [
            str(player.player),
            _shown("value", player.figures["value"]),
            *(_number(name, player.figures[name].mean) for name in _OF_PLAYERS),
        ]
        for player in team.players
    ]
    header = ["number", "value", *(_words(name).removesuffix(" value") for name in _OF_PLAYERS)]
    return Table("Players", header, rows, f"For each match; values are in goals. {_INTERVALS}")
