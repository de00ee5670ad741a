"""Poses in CSV and its like, with a row for each frame or for each person in it."""

import re

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.scanning import BYTE_ORDER_MARK
from harray.runtime.inputs.spreadsheets import as_text
from harray.skeleton.clips.clip import MAX_FRAMES
from harray.skeleton.formats.arrays import as_numbers
from harray.skeleton.formats.flat_rows import fits_a_layout, unflattened
from harray.skeleton.formats.poses import Keypoints, sound_ids
from harray.skeleton.formats.text.columns import Columns
from harray.skeleton.formats.text.numbers import count_lines, scan_table
from harray.skeleton.formats.text.table_head import (
    FEWEST_NUMBERS,
    NO_TABLE,
    Head,
    split_line,
    table_head,
)
from harray.skeleton.layouts.layout import Layout

MAX_CELLS = 500_000_000

_QUOTED_DECIMAL = re.compile(rb'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"')
_DECIMAL_POINT = re.compile(rb"\d\.\d+[^\d.:/-]")
_NOT_THOUSANDS = re.compile(rb"\d,(\d{1,2}(?!\d)|\d{4})|(?<!\d)0,\d")


def table_keypoints(content: bytes, wanted: Layout | None) -> Keypoints:
    content = content.removeprefix(BYTE_ORDER_MARK)
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    head = table_head(content)
    cells, words = _cells(content, head)
    columns = head.columns if head.columns.joints else _unnamed(cells, words, head, wanted)
    places = np.array(columns.joints)
    used = places[places >= 0]
    for column in used[words[used] >= 0][:1]:
        line, cell = content.count(b"\n", 0, words[column]) + 1, content[words[column] :][:40]
        text = cell.splitlines()[0].split(head.delimiter.encode())[0].decode(errors="replace")
        raise InputError(f"line {line}: {text!r} in column {column + 1} is not a number")
    if columns.clip is not None:
        _require_one_clip(content, head, columns.clip)
    cells, frames = _with_frames(cells, columns, used)
    ids = None if columns.person is None else sound_ids(frames, cells[:, columns.person])
    if (np.diff(frames) <= 0).any():
        order = _in_order_without_copies(frames, cells[:, used])
        frames, cells, ids = frames[order], cells[order], None if ids is None else ids[order]
    count = int(frames[-1]) + 1
    if places.shape[:2] == (1, 1):
        found = unflattened(as_numbers(cells[:, used]), wanted)
        frames, own = frames[found.frames], len(found.frames) == len(frames)
        return found._replace(
            frames=frames, frame_count=count, ids=ids if own else None, ids_are_slots=False
        )
    values = as_numbers(cells).take(places.ravel(), axis=1).reshape(-1, *places.shape[1:])
    values[:, places[0] < 0] = 1  # a confidence that only other joints have
    if len(places) > 1:
        frames = frames.repeat(len(places))
        ids = sound_ids(frames, np.arange(len(frames)) % len(places))
    return Keypoints(frames, values, count, ids, columns.names, None, columns.third)


def _cells(content: bytes, head: Head) -> tuple[np.ndarray, np.ndarray]:
    """The table's numbers, and where each column first has text."""
    width, delimiter = len(head.headings), ord(head.delimiter)
    room = min(count_lines(np.frombuffer(content, np.uint8)), 2 * len(content) // width + 2)
    if room * width > MAX_CELLS:
        raise InputError(f"beyond the limit of {MAX_CELLS:,} cells")
    cells = np.empty((room, width))

    def scan(text: bytes) -> tuple[np.ndarray, np.ndarray]:
        words = np.full(width, -1)
        return scan_table(np.frombuffer(text, np.uint8), head.start, delimiter, cells, words), words

    rows, words = scan(content)
    if (words >= 0).any() and (pointed := _with_decimal_points(content, head, words)):
        rows, words = scan(pointed)
    if not len(rows):
        raise InputError("it has headings, but no rows")
    needed = max(np.max(head.columns.joints) + 1 if head.columns.joints else width - 1, 1)
    is_empty = (rows[:, 1] <= 2) & (rows[:, 1] < needed)  # a frame's number, and nobody in it
    for start, found in rows[((rows[:, 1] < needed) & ~is_empty) | (rows[:, 1] > width)][:1]:
        line = content.count(b"\n", 0, start) + 1
        raise InputError(f"line {line} has {found} cells, and the others have {width}")
    if len(rows) == room and content[rows[-1, 0] :].strip().count(b"\n"):
        raise InputError("most of its lines have too few cells")
    # An empty row within the table is a frame with nobody in it.
    is_row = rows[:, 1] >= needed
    is_row[np.isfinite(cells[: len(rows), 0])] = True
    cells = cells[: len(rows)] if is_row.all() else cells[: len(rows)][is_row]
    end = len(cells)
    while end > 1 and np.isnan(cells[end - 1]).all():
        end -= 1
    if not end:
        raise InputError("it has headings, but no rows")
    return cells[:end], words


def _with_decimal_points(content: bytes, head: Head, words: np.ndarray) -> bytes | None:
    """None unless its numbers have decimal commas. A comma that may mark thousands is no such."""
    body = content[head.start :]
    if head.delimiter == ",":
        pointed, commas = (
            _QUOTED_DECIMAL.sub(rb'"\1.\2"', body),
            b" ".join(re.findall(rb'"[-\d,]+"', body)),
        )
    else:
        pointed, commas = body.replace(b",", b"."), body
    is_usual = (words >= 0).mean() > 0.9
    if pointed != body and (
        is_usual or (_NOT_THOUSANDS.search(commas) and not _DECIMAL_POINT.search(body))
    ):
        return content[: head.start] + pointed
    return None


def _unnamed(cells: np.ndarray, words: np.ndarray, head: Head, wanted: Layout | None) -> Columns:
    """All columns of numbers, less a first one that counts the frames, as one long joint."""
    given = head.columns
    others = (given.frame, given.time, given.person, given.clip)
    numbers = [c for c in range(cells.shape[1]) if c not in others]
    for end in (0, -1):  # a label, or what a delimiter at the line's end leaves
        if numbers and np.isnan(cells[:, numbers[end]]).all() and (words[numbers[end]] >= 0 or end):
            numbers.pop(end)
    if len(numbers) < FEWEST_NUMBERS:
        raise InputError(NO_TABLE)
    first = cells[:, numbers[0]]
    steps = np.diff(first[np.isfinite(first)])
    if len(steps) > 1 and (steps >= 0).all() and steps.any():
        if (steps == np.floor(steps)).all() and first[0] in (0, 1) and np.median(steps) <= 10:
            return given._replace(joints=[[numbers[1:]]], frame=numbers[0])
        if steps.all() and not fits_a_layout(len(numbers), wanted):
            return given._replace(joints=[[numbers[1:]]], time=numbers[0])
    return given._replace(joints=[[numbers]])


def _require_one_clip(content: bytes, head: Head, column: int) -> None:
    rows = content[head.start :].strip().splitlines()
    ends = [split_line(as_text(row))[1][column : column + 1] for row in (*rows[:2], rows[-1])]
    if ends[0] == ends[1] != ends[-1] != [""]:  # a column of image files differs in every row
        raise InputError(
            f"its column {head.headings[column]!r} names several clips; save each in its own file"
        )


def _with_frames(
    cells: np.ndarray, columns: Columns, used: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows, less empty ones without a number; and each one's frame, counted from the first."""
    for column in (columns.frame, columns.time):
        if column is None or not (is_given := np.abs(cells[:, column]) < 1e30).any():
            continue  # it may hold names of images, or dates
        if not is_given.all():
            if np.isfinite(cells[~is_given][:, used]).any():
                raise InputError(f"row {is_given.argmin() + 1} has no frame or time; give it one")
            cells = cells[is_given]
        given = cells[:, column]
        if column == columns.time or (given != np.floor(given)).any():
            times, places = np.unique(given, return_inverse=True)
            gaps = np.diff(times)
            steps = np.rint(gaps / np.median(gaps)).clip(1, MAX_FRAMES) if len(gaps) else gaps
            given = np.concatenate([[0], np.cumsum(steps)])[places]
        if given.max() - given.min() >= MAX_FRAMES:
            raise InputError(f"beyond the limit of {MAX_FRAMES:,} frames")
        return cells, (given - given.min()).astype(np.int64)
    return cells, np.arange(len(cells))


def _in_order_without_copies(frames: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.argsort(frames, kind="stable")
    before, after = values[order[:-1]], values[order[1:]]
    same = ((before == after) | (np.isnan(before) & np.isnan(after))).all(axis=1)
    return order[np.concatenate([[True], ~same | (np.diff(frames[order]) > 0)])]
