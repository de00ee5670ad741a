"""The findings and tables of a league, a comparison and a tuning."""

from collections.abc import Mapping

from harray.report.table import Table, bounds, note_lines
from harray.results.trials import (
    Candidate,
    Difference,
    League,
    Tuning,
    Value,
    Verdict,
    VersionFigures,
)

_CANDIDATES_SHOWN = 20


def with_interval(difference: Difference, form: str = "+.2f") -> str:
    if difference.low is None or difference.high is None:
        return f"{difference.estimate:{form}} (no interval yet)"
    return f"{difference.estimate:{form}} ({bounds([difference.low, difference.high], form)})"


def league_finding(league: League) -> str:
    first, second = league.standings[:2]
    lead = f"{first.team} leads with {first.points} points from {first.matches} matches"
    strongest, *others = sorted(league.standings, key=lambda row: -(row.strength or 0))
    highs = [row.interval[1] for row in others if row.interval]
    if strongest.interval and strongest.interval[0] > max(highs, default=0):
        return f"{lead}, and {strongest.team} is clearly the strongest."
    return f"{lead}, ahead of {second.team}, but the matches do not yet show who is strongest."


def league_tables(league: League) -> list[Table]:
    rows = [
        [
            row.team,
            str(row.matches),
            f"{row.wins}-{row.draws}-{row.losses}",
            f"{row.goals_for}:{row.goals_against}",
            str(row.points),
            "-"
            if row.strength is None
            else f"{row.strength:+.2f} ({bounds(row.interval, '+.2f')})",
        ]
        for row in league.standings
    ]
    header = ["team", "matches", "won-drawn-lost", "goals", "points", "strength"]
    note = "Strength is goals a match against a team of the league's mean, with its 95% interval."
    return [Table("Standings", header, rows, note), _cross_table(league)]


def _cross_table(league: League) -> Table:
    teams, cells, heat = [row.team for row in league.standings], {}, {}
    for row in (row for row in league.pairings if row.matches):
        scored, conceded = row.goals_for / row.matches, row.goals_against / row.matches
        cells[row.team, row.opponent] = (
            f"{scored:.1f}:{conceded:.1f} ({row.wins}-{row.draws}-{row.losses})"
        )
        cells[row.opponent, row.team] = (
            f"{conceded:.1f}:{scored:.1f} ({row.losses}-{row.draws}-{row.wins})"
        )
        heat[row.team, row.opponent], heat[row.opponent, row.team] = (
            scored - conceded,
            conceded - scored,
        )
    return Table(
        "Cross table",
        ["team", *teams],
        [[team, *(cells.get((team, other), "-") for other in teams)] for team in teams],
        "The row's team against the column's: goals a match, and won-drawn-lost.",
        [[None, *(heat.get((team, other)) for other in teams)] for team in teams],
    )


def verdict_finding(record: Verdict, new: str = "The new version", old: str = "the old") -> str:
    figures = f"{with_interval(record.difference)} goals a match after {record.matches:,} matches"
    return {
        "better": f"{new} is better than {old}: {figures}.",
        "worse": f"{new} is worse than {old}: {figures}.",
        "same": f"{new} is the same as {old}, within {record.margin:g} goals: {figures}.",
        "undecided": f"Undecided: {figures}, and about {record.matches_needed:,} more are needed.",
    }[record.verdict]


def verdict_notes(record: Verdict) -> list[str]:
    lines = [f"In expected goals: {with_interval(record.expected_difference)} a match."]
    difference = record.difference
    if record.verdict in ("better", "worse"):
        lines.append("A test that stops early overstates a difference, so trust the interval.")
    elif record.verdict == "undecided" and difference.low is not None:
        lines.append("To go on, repeat the command with more matches allowed.")
    for role, version in record.versions.items():
        causes = ", ".join(f"{cause} {count}" for cause, count in version.failures.items())
        failed = f"; attempts that did not count: {causes}" if causes else ""
        lines.append(f"The {role} version is {version.folder}, stored as {version.label}{failed}.")
    return lines + note_lines(record.notes)


def verdict_tables(record: Verdict) -> list[Table]:
    def figures(version: VersionFigures) -> list[str]:
        return [
            f"{version.wins}-{version.draws}-{version.losses}",
            f"{version.goals_for:.2f}:{version.goals_against:.2f}",
            f"{version.expected_for:.2f}:{version.expected_against:.2f}",
        ]

    differences = [
        [
            row.opponent,
            str(row.new.matches),
            *map(with_interval, (row.difference, row.expected_difference)),
        ]
        for row in record.opponents
    ]
    results = [
        [row.opponent, role, *figures(version)]
        for row in record.opponents
        for role, version in (("new", row.new), ("old", row.old))
    ]
    note = "New less old, a match. These 95% intervals make no allowance for stopping early."
    return [
        Table("By opponent", ["opponent", "pairs", "goals", "expected goals"], differences, note),
        Table(
            "Results",
            ["opponent", "version", "won-drawn-lost", "goals a match", "expected goals"],
            results,
        ),
    ]


def tuning_finding(record: Tuning) -> str:
    if record.confirmation is None:
        return f"No candidate did better than the original settings in {record.matches:,} matches."
    return verdict_finding(record.confirmation, "The tuned team", "the original")


def tuning_notes(record: Tuning) -> list[str]:
    lines = [f"The tuned team is in {record.team}."]
    if record.confirmation:
        lines.append("The verdict comes from fresh matches, which the search did not see.")
    return lines + note_lines(record.notes)


def _shown(value: Value | None) -> str:
    return (
        "not given"
        if value is None
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
    )


def best_table(record: Tuning) -> Table:
    rows = [
        [name, _shown(record.original[name]), _shown(value)] for name, value in record.best.items()
    ]
    return Table("Settings", ["setting", "original", "best"], rows)


def candidates_table(record: Tuning) -> Table:
    def outcome(each: Candidate) -> str:
        if each.goal_difference is None:
            return "cannot play" if each.unplayable else "-"
        return f"{each.goal_difference:+.2f}"

    def values(own: Mapping[str, Value]) -> list[str]:
        return [_shown(own[name]) for name in record.best]

    rows = [
        [
            f"{each.rating:+.2f}",
            str(each.matches),
            outcome(each),
            *values(each.values),
        ]
        for each in record.candidates[:_CANDIDATES_SHOWN]
    ]
    note = (
        f"The best {len(rows)} of {len(record.candidates)}. A rating blends goals and expected "
        "goals above the search's mean, and draws on the matches of similar settings too."
    )
    header = ["rating", "matches", "goal difference", *record.best]
    return Table("Candidates", header, rows, note, marked={(0, 0)})
