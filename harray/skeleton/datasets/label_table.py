"""A table of labels, with the columns file and label, and perhaps group, split, start and end."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from harray.errors import InputError
from harray.runtime.inputs.sources import naming
from harray.runtime.inputs.spreadsheets import MAX_TABLE_BYTES, readings
from harray.runtime.storage.locations import Location
from harray.skeleton.clips.clip import MAX_FRAMES, Span
from harray.skeleton.datasets.labels import SIDES, Description

Row = dict[str, str]  # by column, with its "line"

_HEADINGS = {
    "file": ("file", "filename", "file name", "path", "clip", "video", "recording", "name"),
    "label": ("label", "class", "action"),
    "group": ("group", "subject", "performer"),
    "split": ("split",),
    "start": ("start", "start frame"),
    "end": ("end", "end frame"),
}
_MOST_LINES_ABOVE = 50
_GROUPING = "[ '\\u00a0\\u202f]"
# 1,200 and 1.200 might be seconds.
_WHOLE = re.compile(
    rf"\d+([.,]0{{1,2}})?|\d(\.\d+)?[eE]\+?\d+|\d{{1,3}}({_GROUPING}\d{{3}})+", re.ASCII
)


def read_labels(file: Location) -> dict[str, Description]:
    """By the file's name as the table gives it."""
    content = file.read_bytes(MAX_TABLE_BYTES)
    with naming(file):
        return parse_labels(content)


def parse_labels(content: bytes) -> dict[str, Description]:
    tables = [rows for cells in readings(content) if (rows := _rows(cells)) is not None]
    if not tables:
        raise InputError("no line has the headings file and label; add them")
    if len(tables) > 1:
        raise InputError("two of its sheets or delimiters give a table of labels; keep one")
    by_file = defaultdict(list)
    for row in tables[0]:
        by_file[row["file"].replace("\\", "/").rstrip("/")].append(row)
    if not by_file:
        raise InputError("it has headings, but no rows")
    has_spans = any(row.get("start") or row.get("end") for row in tables[0])
    return {name: _description(rows, has_spans) for name, rows in by_file.items()}


def _rows(cells: list[list[str]]) -> list[Row] | None:
    """None unless one of the first lines has the headings."""
    for line, headings in enumerate(cells[:_MOST_LINES_ABOVE]):
        if columns := _columns(headings):
            rows = (
                _row(row, at, columns, headings) for at, row in enumerate(cells, 1) if at > line + 1
            )
            return [row for row in rows if row]
    return None


def _columns(headings: Sequence[str]) -> dict[str, int]:
    plain = [" ".join(heading.lower().replace("_", " ").split()) for heading in headings]
    found = {
        key: [key] if key in plain else [word for word in words if word in plain]
        for key, words in _HEADINGS.items()
    }
    if not (found["file"] and found["label"]):
        return {}
    for key, words in found.items():
        if len(words) > 1 or (words and plain.count(words[0]) > 1):
            raise InputError(f"two of its columns could be the {key}; name just one {key!r}")
    if bool(found["start"]) != bool(found["end"]):
        raise InputError("it needs both the columns start and end, or neither")
    return {key: plain.index(words[0]) for key, words in found.items() if words}


def _row(cells: list[str], line: int, columns: dict[str, int], headings: list[str]) -> Row | None:
    is_remark = bool(cells) and cells[0].startswith(("#", "```")) and not any(cells[1:])
    if not any(cells) or cells == headings or is_remark:
        return None
    if any(cells[len(headings) :]):
        raise InputError(f"line {line} has more cells than headings; put quotes around its text")
    cells = cells + [""] * len(headings)
    row = {key: unicodedata.normalize("NFC", cells[column]) for key, column in columns.items()}
    if not row["file"]:
        raise InputError(f"line {line} names no file")
    if "\n" in row["file"] + row["label"]:
        raise InputError(f"line {line} runs on into the next; check its quotes")
    row |= {key: " ".join(row[key].split()) for key in ("label", "group") if key in row}
    if row.get("split") and row["split"].lower() not in SIDES:
        raise InputError(f"line {line}: the split is train or test, not {row['split']!r}")
    return row | {"split": SIDES.get(row.get("split", "").lower(), ""), "line": str(line)}


def _description(rows: Sequence[Row], has_spans: bool) -> Description:
    def agreed(key: str) -> str | None:
        given = {row[key]: row["line"] for row in rows if row.get(key)}
        if len(given) > 1:
            (first, line), (second, other), *_ = given.items()
            raise InputError(
                f"lines {line} and {other} give {rows[0]['file']} the {key}s {first!r} and "
                f"{second!r}; keep one"
            )
        return next(iter(given), None)

    if has_spans:
        return Description(None, agreed("group"), agreed("split"), _spans(rows))
    if (label := agreed("label")) is None:
        raise InputError(f"line {rows[0]['line']} gives {rows[0]['file']} no label")
    return Description(label, agreed("group"), agreed("split"))


def _spans(rows: Sequence[Row]) -> tuple[Span, ...]:
    """A row with only a file says that nothing happens in it."""
    lines = {}
    for row in (row for row in rows if row["label"] or row["start"] or row["end"]):
        if not row["label"]:
            raise InputError(f"line {row['line']} gives a span of {row['file']} no label")
        span = Span(_frame(row, "start"), _frame(row, "end"), row["label"])
        if span.end <= span.start:
            raise InputError(f"line {row['line']}: the span does not end after it starts")
        lines[span] = row["line"]
    for first, second in pairwise(sorted(lines)):
        if second.start < first.end:
            raise InputError(f"the spans of lines {lines[first]} and {lines[second]} overlap")
    return tuple(sorted(lines))


def _frame(row: Row, key: str) -> int:
    frame = (
        float(re.sub(_GROUPING, "", row[key]).replace(",", "."))
        if _WHOLE.fullmatch(row[key])
        else -1.0
    )
    if not (0 <= frame <= MAX_FRAMES and frame.is_integer()):
        raise InputError(
            f"line {row['line']}: the {key} is a frame's number, such as 1200, not {row[key]!r}"
        )
    return int(frame)
