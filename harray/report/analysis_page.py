"""The report of a match analysis."""

from collections.abc import Sequence

from harray.report import analysis_tables
from harray.report.charts import LineChart, PitchMap, Range, RangeChart, Series
from harray.report.clips import Clip
from harray.report.pages import page
from harray.report.table import Glossary
from harray.results.analysis import Analysis, TeamAnalysis

_GLOSSARY = Glossary(
    {
        "value": "What a player adds to the team's chance to score less its chance to concede, "
        "over the cycles in which no teammate could reach the ball sooner. Higher is better. "
        "Playing as the model expects gives about zero.",
        "attacking, defending": "The parts of that value from when this team, or the other, could "
        "reach the ball first.",
        "expected goals": "The model's goal probabilities, summed over the match.",
        "possession": "The share of open play in which the team had touched the ball last.",
        "balls lost": "Passes and dribbles that an opponent touched next.",
    }
)


def _values(team: TeamAnalysis) -> RangeChart:
    values = {f"number {player.player}": player.figures["value"] for player in team.players}
    rows = [Range(name, value.mean or 0, value.low, value.high) for name, value in values.items()]
    return RangeChart(
        "What each player adds or costs", "goals a match", rows, "Each bar is a 95% interval."
    )


def _stamina(team: TeamAnalysis) -> list[LineChart]:
    series = [Series(team.team, team.stamina, 0), Series("opponents", team.opponents_stamina, 1)]
    return (
        [LineChart("Stamina", "cycle", "the field players' mean", series)] if team.stamina else []
    )


def analysis_page(subject: str, record: Analysis, clips: Sequence[Clip]) -> str:
    """`clips` are those of the costliest moments, and then of the missed chances."""
    team = record.analysis
    direction = f"{team.team} attacks to the right."
    return page(
        "analysis.html",
        f"Analysis: {team.team}",
        subject,
        analysis_tables.finding(record),
        analysis_tables.notes(record),
        team=team,
        clips=[clip.packed() for clip in clips],
        before=[
            *([analysis_tables.changes_table(record.changes)] if record.changes else []),
            analysis_tables.figures_table(team),
            _values(team),
            analysis_tables.players_table(team),
        ],
        after=[
            PitchMap("Where the ball is lost", team.lost_at, f"Times a match. {direction}"),
            PitchMap(
                "Where conceded goals are kicked from",
                team.conceded_from,
                f"Goals a match. {direction}",
            ),
            *_stamina(team),
            *analysis_tables.opponents_tables(team),
            _GLOSSARY,
        ],
    )
