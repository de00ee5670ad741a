"""The tables and lines of `rate`, `live` and `evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

from harray.report.table import Table, bounds, printable
from harray.results.situations import GroupScores, MatchSummary, RatedMatch, SoccerEvaluation

_SIDES = ("left", "right")
_BEFORE_GOAL = (40, 20, 5)


def _rating(probability: float, score: float) -> str:
    return f"{probability:4.0%} score {score:4.1f}"


def scoreboard(teams: Sequence[str], score: Sequence[int]) -> str:
    return f"{teams[0]} {score[0]}:{score[1]} {teams[1]}"


def goals_table(record: RatedMatch) -> Table:
    rows, row_of = [], {cycle: row for row, cycle in enumerate(record.cycles)}
    for goal in record.goals:
        chances, scores = record.goal_probability[goal.side], record.situation_score[goal.side]
        earlier = [row_of.get(goal.cycle - wait) for wait in _BEFORE_GOAL]
        shown = ["-" if row is None else _rating(chances[row], scores[row]) for row in earlier]
        rows.append([str(goal.cycle), record.teams[_SIDES.index(goal.side)], *shown])
    header = ["goal at", "for", *(f"{wait} cycles before" for wait in _BEFORE_GOAL)]
    return Table("", header, rows, "The goal probability, and the SituationScore if a goal comes.")


def matches_table(matches: Sequence[MatchSummary]) -> Table:
    rows = [
        [
            match.name,
            scoreboard(match.teams, match.score),
            ":".join(f"{goals:.1f}" for goals in match.expected_goals),
            "; ".join(match.notes),
        ]
        for match in matches
    ]
    return Table("", ["match", "result", "expected goals", "notes"], rows)


def live_line(cycle: Any) -> str:
    """From one of `live`'s cycles."""
    rating = cycle.rating
    left, right = (_rating(rating.goal_probability[s], rating.situation_score[s]) for s in _SIDES)
    board = scoreboard(cycle.teams, cycle.score)
    return printable(f"{rating.cycle:5}  goal {left} | {board} | goal {right}")


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _groups_table(subject: str, groups: Mapping[str, GroupScores]) -> Table:
    rows = [
        [
            name,
            *(f"{group.matches:,}", f"{group.goals:,}", f"{group.expected_goals:,.1f}"),
            *(_figure(group.brier_skill, ".3f"), bounds(group.interval, ".3f")),
            *(_figure(group.ball_skill, ".3f"), _figure(group.mae, ".2f")),
        ]
        for name, group in groups.items()
    ]
    header = ["matches", "goals", "foreseen", "Brier skill", "95% over matches", "ball's", "MAE"]
    return Table("", [subject, *header], rows)


def evaluation_tables(record: SoccerEvaluation) -> list[Table]:
    by_team = [_groups_table("matches of", record.teams)] if len(record.pairings) > 1 else []
    return [_groups_table("pairing", record.pairings), *by_team]


def evaluation_finding(record: SoccerEvaluation) -> list[str]:
    skill, ball = (_figure(value, ".3f") for value in (record.brier_skill, record.ball_skill))
    return [
        f"Brier skill {skill}, against {ball} for the ball's position alone; higher is better.",
        f"The model foresaw {record.expected_goals:,.1f} goals, and {record.goals:,} were scored.",
        f"The time to a goal is off by {_figure(record.mae, '.1f')} cycles on average (MAE).",
    ]
