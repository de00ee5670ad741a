"""Poses in CSV and its like, with a row for each frame or for each person in it."""

from __future__ import annotations

import csv
import io
import re
from typing import NamedTuple

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.scanning import BYTE_ORDER_MARK
from harray.runtime.inputs.spreadsheets import as_text
from harray.skeleton.clip import MAX_FRAMES
from harray.skeleton.formats.arrays import as_numbers
from harray.skeleton.formats.columns import Columns, deeplabcut_columns, named_columns
from harray.skeleton.formats.flat_rows import unflattened
from harray.skeleton.formats.numbers import count_lines, scan_table
from harray.skeleton.formats.poses import Keypoints, sound_ids
from harray.skeleton.layouts.layout import Layout

_MOST_LINES_ABOVE, _MOST_COLUMNS, _FEWEST_NUMBERS = 50, 20_000, 4
_DEEPLABCUT = ("scorer", "individuals", "bodyparts", "coords")
_NUMBER = re.compile(r"[-+]?([\d.,]*\d[.,]?([eE][-+]?\d+)?|nan|NaN|inf)?")
_QUOTED_DECIMAL = re.compile(rb'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"')
_DECIMAL_POINT = re.compile(rb"\d\.\d+[^\d.:/-]")
_NO_TABLE = "not a table of poses: it needs headings like x0,y0 or nose_x,nose_y, or only numbers"


class _Head(NamedTuple):
    delimiter: str
    headings: list[str]  # as many as there are columns; empty ones if the table has none
    columns: Columns
    start: int  # of the first row


def table_keypoints(content: bytes, wanted: Layout | None) -> Keypoints:
    content = content.removeprefix(BYTE_ORDER_MARK)
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    head = _head(content)
    cells, words = _cells(content, head)
    columns = head.columns if head.columns.joints else _unnamed(cells, words, head, wanted)
    used = [*np.ravel(columns.joints)] if columns.joints else []
    for column in (column for column in used if words[column] >= 0):
        line, cell = content.count(b"\n", 0, words[column]) + 1, content[words[column] :][:40]
        text = cell.splitlines()[0].split(head.delimiter.encode())[0].decode(errors="replace")
        raise InputError(f"line {line}: {text!r} in column {column + 1} is not a number")
    if columns.clip is not None:
        _require_one_clip(content, head, columns.clip)
    frames = _frames(cells, columns)
    ids = None if columns.person is None else sound_ids(frames, cells[:, columns.person])
    if (np.diff(frames) <= 0).any():
        order = _in_order_without_copies(frames, cells[:, used])
        frames, cells, ids = frames[order], cells[order], None if ids is None else ids[order]
    count, places = int(frames[-1]) + 1, np.array(columns.joints)
    if places.shape[:2] == (1, 1):
        found = unflattened(as_numbers(cells[:, used]), wanted)
        frames, own = frames[found.frames], len(found.frames) == len(frames)
        return found._replace(
            frames=frames, frame_count=count, ids=ids if own else None, ids_are_slots=False
        )
    values = as_numbers(cells).take(places.ravel(), axis=1).reshape(-1, *places.shape[1:])
    if len(places) > 1:
        frames = frames.repeat(len(places))
        ids = sound_ids(frames, np.arange(len(frames)) % len(places))
    return Keypoints(frames, values, count, ids, columns.names, None, columns.third)


def _head(content: bytes) -> _Head:
    """Titles, comments and empty lines may stand above the headings."""
    lines, deeplabcut, above = io.BytesIO(content), {}, list[str]()
    for _ in range(_MOST_LINES_ABOVE):
        start, line = lines.tell(), lines.readline(64 * _MOST_COLUMNS)
        if not line:
            break
        delimiter, cells = _split(as_text(line).strip("\r\n").lstrip("# "))
        if len(cells) > _MOST_COLUMNS:
            raise InputError(f"beyond the limit of {_MOST_COLUMNS:,} columns")
        if cells and cells[0].lower() in _DEEPLABCUT:
            deeplabcut[cells[0].lower()] = cells
            if cells[0].lower() == "coords" and "bodyparts" in deeplabcut:
                return _Head(delimiter, cells, deeplabcut_columns(deeplabcut), lines.tell())
        elif len(cells) >= _FEWEST_NUMBERS and any(cells):
            counted = [str(number) for number in range(len(cells))]
            is_pandas = cells == counted or cells == ["", *counted[:-1]]
            if not is_pandas and all(map(_NUMBER.fullmatch, cells[len(cells) // 2 : -1])):
                if any(cells[len(cells) // 2 : -1]) or len(above) in (0, len(cells)):
                    headings = above if len(above) == len(cells) else [""] * len(cells)
                    return _Head(delimiter, headings, named_columns(tuple(headings)), start)
            elif (columns := named_columns(tuple(cells))).joints:
                return _Head(delimiter, cells, columns, lines.tell())
            above = cells
    raise InputError(_NO_TABLE if content.strip() else "the file is empty")


def _split(line: str) -> tuple[str, list[str]]:
    # A comma may be a decimal mark, so the others go first.
    enough = _FEWEST_NUMBERS - 1
    delimiter = next((mark for mark in "\t;|," if line.count(mark) >= enough), " ")
    if delimiter == " ":
        return delimiter, line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter)) if '"' in line else None
    except csv.Error as error:
        raise InputError(_NO_TABLE) from error
    return delimiter, [cell.strip() for cell in cells or line.split(delimiter)]


def _cells(content: bytes, head: _Head) -> tuple[np.ndarray, np.ndarray]:
    """The table's numbers, and where each column first has text."""
    text, width = content, len(head.headings)
    if head.delimiter == "," and content.find(b'"', head.start) >= 0:
        text = _QUOTED_DECIMAL.sub(rb'"\1.\2"', content)
    room = min(count_lines(np.frombuffer(text, np.uint8)), 2 * len(text) // width + 2)
    cells = np.empty((room, width))

    def scan(text: bytes) -> tuple[np.ndarray, np.ndarray]:
        words = np.full(width, -1)
        view = np.frombuffer(text, np.uint8)
        return scan_table(view, head.start, ord(head.delimiter), cells, words), words

    rows, words = scan(text)
    # Decimal commas. Beside decimal points they may mark thousands, and stay an error.
    has_commas = head.delimiter != "," and (words >= 0).any() and b"," in text[head.start :]
    if has_commas and ((words >= 0).mean() > 0.5 or not _DECIMAL_POINT.search(text, head.start)):
        rows, words = scan(text.replace(b",", b"."))
    if not len(rows):
        raise InputError("it has headings, but no rows")
    needed = max(np.max(head.columns.joints) + 1 if head.columns.joints else width - 1, 1)
    is_empty = (rows[:, 1] <= 2) & (rows[:, 1] < needed)  # a frame's number, and nobody in it
    for start, found in rows[((rows[:, 1] < needed) & ~is_empty) | (rows[:, 1] > width)][:1]:
        line = content.count(b"\n", 0, start) + 1
        raise InputError(f"line {line} has {found} cells, and the others have {width}")
    if len(rows) == room and text[rows[-1, 0] :].strip().count(b"\n"):
        raise InputError("most of its lines have too few cells")
    return cells[: len(rows)], words


def _unnamed(cells: np.ndarray, words: np.ndarray, head: _Head, wanted: Layout | None) -> Columns:
    """All columns of numbers, less a first one that counts the frames, as one long joint."""
    given = head.columns
    others = (given.frame, given.time, given.person, given.clip)
    numbers = [c for c in range(cells.shape[1]) if c not in others]
    for end in (0, -1):  # a label, or what a delimiter at the line's end leaves
        if numbers and np.isnan(cells[:, numbers[end]]).all() and (words[numbers[end]] >= 0 or end):
            numbers.pop(end)
    if len(numbers) < _FEWEST_NUMBERS:
        raise InputError(_NO_TABLE)
    first = cells[:, numbers[0]]
    fits = wanted and len(numbers) % wanted.joints == 0
    if len(first) > 2 and not fits and (np.diff(first) >= 0).all() and first[0] < first[-1]:
        is_whole = (first == np.floor(first)).all() and np.median(np.diff(first)) <= 10
        if is_whole or (np.diff(first) > 0).all():
            kind = "frame" if is_whole else "time"
            return given._replace(joints=[[numbers[1:]]], third=None, **{kind: numbers[0]})  # type: ignore[arg-type]
    return given._replace(joints=[[numbers]], third=None)


def _require_one_clip(content: bytes, head: _Head, column: int) -> None:
    rows = content[head.start :].strip().splitlines()
    ends = [_split(as_text(row))[1][column : column + 1] for row in (*rows[:2], rows[-1])]
    if ends[0] == ends[1] != ends[-1] != [""]:  # a column of image files differs in every row
        raise InputError(
            f"its column {head.headings[column]!r} names several clips; save each in its own file"
        )


def _frames(cells: np.ndarray, columns: Columns) -> np.ndarray:
    """Each row's frame, counted from the first."""
    for column in (columns.frame, columns.time):
        if column is None or not np.isfinite(given := cells[:, column]).all():
            continue
        if np.abs(given).max() > 1e30:
            break
        if column == columns.time or (given != np.floor(given)).any():
            times, places = np.unique(given, return_inverse=True)
            gaps = np.diff(times)
            steps = np.rint(gaps / np.median(gaps)).clip(1, MAX_FRAMES) if len(gaps) else gaps
            given = np.concatenate([[0], np.cumsum(steps)])[places]
        if given.max() - given.min() >= MAX_FRAMES:
            raise InputError(f"beyond the limit of {MAX_FRAMES:,} frames")
        return (given - given.min()).astype(np.int64)
    return np.arange(len(cells))


def _in_order_without_copies(frames: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.argsort(frames, kind="stable")
    before, after = values[order[:-1]], values[order[1:]]
    same = ((before == after) | (np.isnan(before) & np.isnan(after))).all(axis=1)
    return order[np.concatenate([[True], ~same | (np.diff(frames[order]) > 0)])]
