"""A match's replay: the pitch, its goals and chances, and both teams' curves."""

from typing import NamedTuple

from harray.report.charts import LineChart, Series
from harray.report.clips import Clip
from harray.report.pages import page
from harray.report.table import note_lines
from harray.results.situations import RatedMatch, ScoredGoal

_SIDES = ("left", "right")
_TEAM_COLOURS = (1, 0)  # as the pitch has them
_LEAD_IN = 40  # cycles


class Highlight(NamedTuple):
    cycle: int
    start: int
    side: str
    text: str
    is_goal: bool


def scorer_of(goal: ScoredGoal) -> str:
    if goal.player is None:
        return "scorer unknown"
    return f"{'own goal by ' if goal.own_goal else ''}number {goal.player}"


def _highlights(rated: RatedMatch) -> list[Highlight]:
    teams = dict(zip(_SIDES, rated.teams, strict=True))
    texts = [
        (g.cycle, g.side, f"Goal for {teams[g.side]}, {scorer_of(g)}", True) for g in rated.goals
    ]
    texts += [
        (c.cycle, c.side, f"Chance for {teams[c.side]}, {c.probability:.0%}", False)
        for c in rated.chances
    ]
    return [Highlight(cycle, max(cycle - _LEAD_IN, 0), *rest) for cycle, *rest in sorted(texts)]  # type: ignore[arg-type]


def _finding(rated: RatedMatch) -> str:
    (left, right), (own, other) = rated.teams, rated.score
    if own == other:
        return f"{left} and {right} {'drew' if rated.complete else 'are level at'} {own}:{other}."
    winner, loser = (left, right) if own > other else (right, left)
    verb = "beat" if rated.complete else "leads"
    return f"{winner} {verb} {loser} {max(own, other)}:{min(own, other)}."


def replay_page(subject: str, rated: RatedMatch, clip: Clip) -> str:
    # The page's script draws the curves, and numbers the cycles below them.
    empty = [
        Series(team, [], colour) for team, colour in zip(rated.teams, _TEAM_COLOURS, strict=True)
    ]
    chance = "chance to score within 50 cycles"
    charts = {
        "whole": LineChart(
            "Goal probability, whole match",
            "cycle",
            chance,
            empty,
            "Dashed lines mark the goals. A click goes to that cycle.",
            reach=[1],
        ),
        "near": LineChart("Goal probability, nearby cycles", "cycle", chance, empty, reach=[1]),
        "soon": LineChart(
            "SituationScore, nearby cycles",
            "cycle",
            "50 less the cycles to a goal, if one comes",
            empty,
            "It is drawn only where a goal is at least 2% likely.",
            reach=[50],
        ),
    }
    return page(
        "replay.html",
        " v ".join(rated.teams),
        subject,
        _finding(rated),
        note_lines(rated.notes),
        clips=[clip.packed()],
        highlights=_highlights(rated),
        charts=charts,
    )
