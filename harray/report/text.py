"""Each command's result as it is printed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from typing import Any

from harray.report import (
    analysis_tables,
    rating_tables,
    skeleton_tables,
    soccer_findings,
    soccer_tables,
    trial_tables,
)
from harray.report.table import Table, note_lines, printable
from harray.results.analysis import Analysis, MatchEvents, WrittenTracking
from harray.results.base import Record, RunRecord, Skipped
from harray.results.general import Demo, Diagnosis
from harray.results.matches import PlayedMatches, Standings, StoredMatches
from harray.results.records import Result, from_json
from harray.results.situations import (
    RatedMatch,
    RatedMatches,
    SoccerEvaluation,
    SoccerRun,
    WrittenHeader,
)
from harray.results.skeleton import (
    Detections,
    Predictions,
    SkeletonEvaluation,
    SkeletonSweep,
    SkeletonTraining,
    StoredClips,
    WrittenClips,
)
from harray.results.trials import League, Tuning, Verdict

_SIDES = ("left", "right")
_CLASSES_LISTED = 8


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
    files = {"Model": record.model, "Report": record.report, "Table": record.table}
    return [printable(f"{title}: {path}") for title, path in files.items() if path]


@_text.register
def _written_clips(record: WrittenClips) -> str:
    return printable(f"{record.clips:,} synthetic clips are in {record.folder}")


@_text.register
def _stored_clips(record: StoredClips) -> str:
    kind = "synthetic clips" if record.synthetic else "clips"
    counts = f"{record.clips:,} {kind} stored, {record.new:,} of them new"
    left_out = f"; {record.excluded:,} excluded, {len(record.skipped):,} skipped"
    left_out += f", {record.relabelled:,} relabelled" if record.relabelled else ""
    sizes = [f"{label} {count:,}" for label, count in record.classes.items()]
    listed = ", ".join(sizes[:_CLASSES_LISTED]) + (" and more" if sizes[_CLASSES_LISTED:] else "")
    classes = printable(f"In {record.layout}, with {len(sizes):,} classes: {listed}")
    return "\n".join([*_named(record.skipped), counts + left_out, classes])


@_text.register
def _skeleton_sweep(record: SkeletonSweep) -> str:
    lines = [*map(printable, skeleton_tables.notes(record)), *_files(record)]
    return _blocks(skeleton_tables.sweep_tables(record), lines)


@_text.register
def _skeleton_score(record: SkeletonEvaluation) -> str:
    lines, seeds = [], None
    if isinstance(record, SkeletonTraining):
        lines, seeds = [f"Trained on {record.train_clips:,} clips"], record.seeds
    if record.test_clips:
        figure = skeleton_tables.with_spread(record.accuracy, seeds)
        score = f"{skeleton_tables.measure(record)} {figure}%"
        over = f", over {len(seeds.accuracies)} seeds" if seeds else ""
        lines.append(f"{score} on {record.test_clips:,} {record.scored_on}{over}")
        lines += [skeleton_tables.detections(record.detection)] if record.detection else []
    return "\n".join([*lines, *map(printable, skeleton_tables.notes(record)), *_files(record)])


def _remarks(record: Predictions | Detections, written: Iterable[str | None]) -> list[str]:
    trained = ["The model was trained on synthetic clips."] if record.synthetic else []
    files = [f"Written: {file}" for file in written if file]
    return [*_named(record.skipped), *trained, *map(printable, note_lines(record.notes) + files)]


@_text.register
def _predictions(record: Predictions) -> str:
    rows = []
    for found in record.predictions:
        guesses = [f"{guess.label} ({guess.probability:.2f})" for guess in found.top]
        # Probabilities among classes of which none applies would only mislead.
        rows.append([found.name, *(guesses if found.known else ["none of these"])])
    header = ["clip", "label", *["or"] * (max(map(len, rows)) - 2)]
    return _blocks([Table("", header, rows)], _remarks(record, [record.table]))


@_text.register
def _detections(record: Detections) -> str:
    rows = [
        [
            each.name,
            *map(str, (each.person, each.start, each.end, each.label)),
            f"{each.probability:.2f}",
        ]
        for each in record.segments
    ]
    table = Table("", ["recording", "person", "start", "end", "label", "probability"], rows)
    total = f"Actions found: {len(rows):,}. Recordings: {record.recordings:,}."
    return _blocks([table] if rows else [], [total, *_remarks(record, record.written)])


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
    lines = [soccer_findings.finding(record), *soccer_tables.notes(record), *_files(record)]
    return _blocks(soccer_tables.tables(record), lines)


def _trial(tables: Iterable[Table], finding: str, notes: list[str], report: str | None) -> str:
    written = [f"Report: {report}"] if report else []
    return _blocks(tables, map(printable, [finding, *notes, *written]))


@_text.register
def _league(record: League) -> str:
    finding, notes = trial_tables.league_finding(record), note_lines(record.notes)
    return _trial(trial_tables.league_tables(record), finding, notes, record.report)


@_text.register
def _verdict(record: Verdict) -> str:
    finding, notes = trial_tables.verdict_finding(record), trial_tables.verdict_notes(record)
    return _trial(trial_tables.verdict_tables(record), finding, notes, record.report)


@_text.register
def _tuning(record: Tuning) -> str:
    finding, notes = trial_tables.tuning_finding(record), trial_tables.tuning_notes(record)
    return _trial([trial_tables.best_table(record)], finding, notes, record.report)


@_text.register
def _analysis(record: Analysis) -> str:
    tables = [analysis_tables.changes_table(record.changes)] if record.changes else []
    tables += [
        each(record.analysis)
        for each in (analysis_tables.figures_table, analysis_tables.players_table)
    ]
    notes = [*analysis_tables.notes(record), f"Tables: {', '.join(record.tables.values())}"]
    return _trial(tables, analysis_tables.finding(record), notes, record.report)


@_text.register
def _match_events(record: MatchEvents) -> str:
    tried = Counter((event["type"], event["side"]) for event in record.events)
    done = Counter((event["type"], event["side"]) for event in record.events if event["success"])
    rows = [
        [kind, *(f"{tried[kind, side]} ({done[kind, side]})" for side in _SIDES)]
        for kind in sorted({str(kind) for kind, _ in tried})
    ]
    table = Table("", ["event", *record.teams], rows, "In brackets: those that succeeded.")
    hint = "For every event and its value, add -o TABLE.csv or --json."
    return _blocks([table], [printable(f"Written: {record.written}") if record.written else hint])


@_text.register
def _written_tracking(record: WrittenTracking) -> str:
    return printable(f"{record.frames:,} frames are in {record.raw_data}, with {record.meta_data}")


def _ratings_written(files: Sequence[str], options: str) -> list[str]:
    return [printable(f"Written: {file}") for file in files] or [f"For every cycle, add {options}."]


@_text.register
def _rated_match(record: RatedMatch) -> str:
    board = rating_tables.scoreboard(record.teams, record.score)
    lines = map(
        printable, [f"{board}, {len(record.cycles):,} cycles rated", *note_lines(record.notes)]
    )
    written = _ratings_written(record.written, "-o TABLE.csv, --html FILE or --json")
    return _blocks([rating_tables.goals_table(record)] if record.goals else [], [*lines, *written])


@_text.register
def _rated_matches(record: RatedMatches) -> str:
    lines = [*_named(record.skipped), *_ratings_written(record.written, "-o TABLE.parquet")]
    return _blocks([rating_tables.matches_table(record.matches)], lines)


@_text.register
def _soccer_evaluation(record: SoccerEvaluation) -> str:
    lines = [*_named(record.skipped), *rating_tables.evaluation_finding(record)]
    return _blocks(rating_tables.evaluation_tables(record), lines)


@_text.register
def _written_header(record: WrittenHeader) -> str:
    return printable(f"Written: {record.header}. Include it, and call harray_rate.")


@_text.register
def _diagnosis(record: Diagnosis) -> str:
    rows = [[check.node, check.check, check.state, check.detail] for check in record.checks]
    return Table("", ["node", "check", "state", "detail"], rows).text()


@_text.register
def _demo(record: Demo) -> str:
    parts = {
        "Skeletons: the paper's method": record.skeleton_sweep,
        "Skeletons: a trained model": record.skeleton_model,
        "Skeletons: four actions to find in a synthetic recording": record.skeleton_detections,
        "Soccer: the paper's method, briefly trained on a few real matches": record.soccer_sweep,
        "Soccer: one of them rated by the shipped model": record.soccer_rating,
        "Soccer: that match analysed": record.soccer_analysis,
    }
    return "\n\n".join(f"== {title} ==\n\n{_text(part)}" for title, part in parts.items())
