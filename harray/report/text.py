"""Each command's result as it is printed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from typing import Any

from harray.report import skeleton_tables, soccer_tables
from harray.report.table import Table, note_lines, percent, printable
from harray.results.base import Record, RunRecord, Skipped
from harray.results.general import Demo, Diagnosis
from harray.results.matches import PlayedMatches, Standings, StoredMatches
from harray.results.records import Result, from_json
from harray.results.situations import RatedMatch, SoccerRun
from harray.results.skeleton import (
    Predictions,
    SkeletonSweep,
    SkeletonTraining,
    StoredClips,
    WrittenClips,
)

_SIDES = ("left", "right")
_BEFORE_GOAL = (40, 20, 5)


def summary(result: Mapping[str, Any]) -> str:
    """What the command line prints for a function's result, or for a results.json."""
    return _text(result.record if isinstance(result, Result) else from_json(result))


@singledispatch
def _text(record: Record) -> str:
    raise TypeError(f"no text is defined for {type(record)}")


def _blocks(tables: Iterable[Table], lines: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [*(table.text() for table in tables), "\n".join(lines)]))


def _named(entries: Sequence[Skipped], verb: str = "Skipped") -> list[str]:
    return [printable(f"{verb} {entry}") for entry in entries]


def _files(record: RunRecord) -> list[str]:
    files = {"Model": record.model, "Report": record.report}
    return [printable(f"{title}: {path}") for title, path in files.items() if path]


@_text.register
def _written_clips(record: WrittenClips) -> str:
    return printable(f"{record.clips:,} synthetic clips are in {record.folder}")


@_text.register
def _stored_clips(record: StoredClips) -> str:
    kind = "synthetic clips" if record.synthetic else "clips"
    counts = f"{record.clips:,} {kind} stored, {record.new:,} of them new"
    left_out = f"; {record.excluded:,} excluded, {len(record.skipped):,} skipped"
    return "\n".join([*_named(record.skipped), counts + left_out])


@_text.register
def _skeleton_sweep(record: SkeletonSweep) -> str:
    lines = skeleton_tables.notes(record) + _files(record)
    return _blocks(skeleton_tables.sweep_tables(record), lines)


@_text.register
def _skeleton_training(record: SkeletonTraining) -> str:
    lines = [f"Trained on {record.train_clips:,} clips"]
    if record.test_clips:
        scored_on = f"{record.test_clips:,} {record.scored_on}"
        lines.append(f"Accuracy {percent(record.accuracy)}% on {scored_on}")
    return "\n".join(lines + skeleton_tables.notes(record) + _files(record))


@_text.register
def _predictions(record: Predictions) -> str:
    rows = [
        [found.name, *(f"{guess.label} ({guess.probability:.2f})" for guess in found.top)]
        for found in record.predictions
    ]
    table = Table("", ["clip", "label", *["or"] * (len(rows[0]) - 2)], rows)
    trained = ["The model was trained on synthetic clips."] if record.synthetic else []
    return _blocks([table], _named(record.skipped) + trained)


@_text.register
def _played(record: PlayedMatches) -> str:
    return (
        f"{record.played:,} matches stored, {record.new:,} of them new; "
        f"{record.failed:,} failed attempts set aside"
    )


@_text.register
def _stored_matches(record: StoredMatches) -> str:
    rows = [
        [match.name, match.left, match.right, "{}:{}".format(*match.score), match.problem or ""]
        for match in record.matches
    ]
    table = Table("", ["match", "left", "right", "score", "note"], rows)
    return _blocks([table] if rows else [], _named(record.skipped))


@_text.register
def _standings(record: Standings) -> str:
    tables = [soccer_tables.standings_table(record.pairings)] if record.pairings else []
    lines = [*_named(record.left_out, "Left out"), f"{record.matches:,} valid matches"]
    return _blocks(tables, lines)


@_text.register
def _soccer_run(record: SoccerRun) -> str:
    return _blocks(soccer_tables.tables(record), soccer_tables.notes(record) + _files(record))


def _rating(probability: float, score: float) -> str:
    return f"{probability:4.0%} score {score:4.1f}"


def _scoreboard(teams: Sequence[str], score: Sequence[int]) -> str:
    return f"{teams[0]} {score[0]}:{score[1]} {teams[1]}"


@_text.register
def _rated_match(record: RatedMatch) -> str:
    rows, row_of = [], {cycle: row for row, cycle in enumerate(record.cycles)}
    for goal in record.goals:
        chances, scores = record.goal_probability[goal.side], record.situation_score[goal.side]
        earlier = [row_of.get(goal.cycle - wait) for wait in _BEFORE_GOAL]
        shown = ["-" if row is None else _rating(chances[row], scores[row]) for row in earlier]
        rows.append([str(goal.cycle), record.teams[_SIDES.index(goal.side)], *shown])
    header = ["goal at", "for", *(f"{wait} cycles before" for wait in _BEFORE_GOAL)]
    note = "The goal probability, and the SituationScore if a goal comes."
    title = f"{_scoreboard(record.teams, record.score)}, {len(record.cycles):,} cycles rated"
    written = [f"Written: {file}" for file in record.written]
    hint = ["For every cycle, add -o TABLE.csv, --html FILE or --json."]
    lines = [title, *note_lines(record.notes), *(written or hint)]
    return _blocks([Table("", header, rows, note)] if rows else [], map(printable, lines))


def live_line(cycle: Any) -> str:
    """From one of `live`'s cycles."""
    rating = cycle.rating
    left, right = (_rating(rating.goal_probability[s], rating.situation_score[s]) for s in _SIDES)
    board = _scoreboard(cycle.teams, cycle.score)
    return printable(f"{rating.cycle:5}  goal {left} | {board} | goal {right}")


@_text.register
def _diagnosis(record: Diagnosis) -> str:
    rows = [[check.node, check.check, check.state, check.detail] for check in record.checks]
    return Table("", ["node", "check", "state", "detail"], rows).text()


@_text.register
def _demo(record: Demo) -> str:
    parts = {
        "Skeletons: the paper's method": record.skeleton_sweep,
        "Skeletons: a trained model": record.skeleton_model,
        "Soccer: the paper's method, briefly trained on a few real matches": record.soccer_sweep,
        "Soccer: one of them rated by the shipped model": record.soccer_rating,
    }
    return "\n\n".join(f"== {title} ==\n\n{_text(part)}" for title, part in parts.items())
