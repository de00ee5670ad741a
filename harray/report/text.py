"""Each command's result as it is printed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from harray.report import skeleton_tables, soccer_tables
from harray.report.table import Table, percent, printable

Result = dict[str, Any]

_SIDES = ("left", "right")
_BEFORE_GOAL = (40, 20, 5)


def _blocks(tables: Iterable[Table], lines: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [*(table.text() for table in tables), "\n".join(lines)]))


def _named(entries: Sequence[dict[str, str]], verb: str = "Skipped") -> list[str]:
    return [printable(f"{verb} {entry['name']}: {entry['reason']}") for entry in entries]


def _files(result: Result) -> list[str]:
    return [f"{key.title()}: {result[key]}" for key in ("model", "report") if key in result]


def clips(result: Result) -> str:
    kind = "synthetic clips" if result["synthetic"] else "clips"
    counts = f"{result['clips']:,} {kind} stored, {result['new']:,} of them new"
    left_out = f"; {result['excluded']:,} excluded, {len(result['skipped']):,} skipped"
    return "\n".join([*_named(result["skipped"]), counts + left_out])


def skeleton_sweep(result: Result) -> str:
    found = skeleton_tables.tables(result, result["results"])
    return _blocks(found, skeleton_tables.notes(result) + _files(result))


def skeleton_model(result: Result) -> str:
    scored = (
        f"Accuracy {percent(result['accuracy'])}% on {result['test_clips']:,} {result['scored_on']}"
    )
    lines = [f"Trained on {result['train_clips']:,} clips", *[scored] * bool(result["test_clips"])]
    return "\n".join(lines + skeleton_tables.notes(result) + _files(result))


def predictions(result: Result) -> str:
    rows = [
        [found["name"], *(f"{top['label']} ({top['probability']:.2f})" for top in found["top"])]
        for found in result["predictions"]
    ]
    table = Table("", ["clip", "label", *["or"] * (len(rows[0]) - 2)], rows)
    trained = ["The model was trained on synthetic clips."] * result["synthetic"]
    return _blocks([table], _named(result["skipped"]) + trained)


def logs(result: Result) -> str:
    rows = [
        [m["name"], m["left"], m["right"], "{}:{}".format(*m["score"]), m["problem"] or ""]
        for m in result["matches"]
    ]
    return _blocks(
        [Table("", ["match", "left", "right", "score", "note"], rows)], _named(result["skipped"])
    )


def standings(result: Result) -> str:
    found = [soccer_tables.standings_table(result["pairings"])] * bool(result["pairings"])
    return _blocks(
        found, [*_named(result["left_out"], "Left out"), f"{result['matches']:,} valid matches"]
    )


def soccer_run(result: Result) -> str:
    return _blocks(soccer_tables.tables(result), soccer_tables.notes(result) + _files(result))


def _rating(probability: float, score: float) -> str:
    return f"{probability:4.0%} score {score:4.1f}"


def ratings(result: Result) -> str:
    rows, row_of = [], {cycle: row for row, cycle in enumerate(result["cycles"])}
    for goal in result["goals"]:
        both = [result[key][goal["side"]] for key in ("goal_probability", "situation_score")]
        earlier = [row_of.get(goal["cycle"] - wait) for wait in _BEFORE_GOAL]
        shown = ["-" if row is None else _rating(both[0][row], both[1][row]) for row in earlier]
        rows.append([str(goal["cycle"]), result["teams"][_SIDES.index(goal["side"])], *shown])
    header = ["goal at", "for", *(f"{wait} cycles before" for wait in _BEFORE_GOAL)]
    note = "The goal probability, and the SituationScore if a goal comes."
    title = "{0} {2}:{3} {1}".format(*result["teams"], *result["score"])
    written = [f"Written: {file}" for file in result["written"]]
    return _blocks(
        [Table("", header, rows, note)] * bool(rows),
        [printable(f"{title}, {len(result['cycles']):,} cycles rated")]
        + [f"Note: {note}." for note in result["notes"]]
        + (written or ["For every cycle, add -o TABLE.csv, --html FILE or --json."]),
    )


def live_line(cycle: Result) -> str:
    left, right = (
        _rating(cycle["goal_probability"][s], cycle["situation_score"][s]) for s in _SIDES
    )
    standing = "{0} {2}:{3} {1}".format(*cycle["teams"], *cycle["score"])
    return printable(f"{cycle['cycle']:5}  goal {left} | {standing} | goal {right}")


def checks(result: Result) -> str:
    rows = [[row["node"], row["check"], row["state"], row["detail"]] for row in result["checks"]]
    return Table("", ["node", "check", "state", "detail"], rows).text()


def summary(result: Result) -> str:
    """What the command line prints for the result of `sweep`, `train` or `stats`."""
    if "pairings" in result:
        return standings(result)
    if "windows" in result:
        return soccer_run(result)
    return skeleton_sweep(result) if "results" in result else skeleton_model(result)
