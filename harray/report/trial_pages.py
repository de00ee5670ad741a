"""The reports of a league, a comparison and a tuning."""

import posixpath

from harray.report import soccer_tables, trial_tables
from harray.report.charts import LineChart, Range, RangeChart, Series
from harray.report.pages import page
from harray.report.table import note_lines
from harray.results.trials import League, Tuning, Verdict

_BEYOND_THE_AXIS = 1e6


def league_page(subject: str, league: League) -> str:
    table, cross_table = trial_tables.league_tables(league)
    ranges = [
        Range(row.team, row.strength, *row.interval)
        for row in league.standings
        if row.strength is not None and row.interval
    ]
    strengths = RangeChart(
        "Strengths",
        "goals a match against a team of the league's mean",
        sorted(ranges, key=lambda row: -row.estimate),
        "Each bar is a 95% interval.",
    )
    return page(
        "sections.html",
        f"League: {len(league.standings)} teams",
        subject,
        trial_tables.league_finding(league),
        note_lines(league.notes),
        sections=[table, strengths, cross_table, soccer_tables.standings_table(league.pairings)],
    )


def _course(record: Verdict) -> LineChart:
    counts = [matches for matches, _ in record.course]
    band = [
        (
            matches,
            -_BEYOND_THE_AXIS if d.low is None else d.low,
            _BEYOND_THE_AXIS if d.high is None else d.high,
        )
        for matches, d in record.course
    ]
    margins = [(0, record.margin), (counts[-1], record.margin)]
    last = [edge for edge in (record.difference.low, record.difference.high) if edge is not None]
    return LineChart(
        "How the evidence grew",
        "matches",
        "new less old, in goals a match",
        [
            Series("estimate", [(matches, d.estimate) for matches, d in record.course], 0, True),
            Series("margin", margins, None),
            Series("", [(x, -y) for x, y in margins], None),
        ],
        "The band is the 95% interval. The test stops once it lies above zero, below zero, or "
        "within the margin.",
        band,
        [1.5 * edge for edge in (*last, record.margin, -record.margin)],
    )


def verdict_page(subject: str, record: Verdict) -> str:
    return page(
        "sections.html",
        f"Comparison: {record.verdict}",
        subject,
        trial_tables.verdict_finding(record),
        trial_tables.verdict_notes(record),
        sections=[_course(record), *trial_tables.verdict_tables(record)],
    )


def tuning_page(subject: str, record: Tuning) -> str:
    confirmation = record.confirmation
    confirmed = (
        [_course(confirmation), *trial_tables.verdict_tables(confirmation)] if confirmation else []
    )
    return page(
        "sections.html",
        f"Tuning: {posixpath.basename(record.team)}",
        subject,
        trial_tables.tuning_finding(record),
        trial_tables.tuning_notes(record),
        sections=[
            trial_tables.best_table(record),
            trial_tables.candidates_table(record),
            *confirmed,
        ],
    )
