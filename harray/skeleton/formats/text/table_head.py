"""Where a table of poses begins, and what stands above it."""

import csv
import io
import re
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.inputs.spreadsheets import as_text
from harray.skeleton.formats.text.columns import Columns, deeplabcut_columns, named_columns

FEWEST_NUMBERS = 4
NO_TABLE = "not a table of poses: it needs headings like x0,y0 or nose_x,nose_y, or only numbers"

_MOST_LINES_ABOVE, _MOST_COLUMNS = 50, 20_000
_DEEPLABCUT = ("scorer", "individuals", "bodyparts", "coords")
_NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,]*([eE][-+]?\d+)?|nan|NaN|inf)?")
_DIGIT = re.compile(rb"\d")


class Head(NamedTuple):
    delimiter: str
    headings: list[str]  # as many as there are columns; empty ones if the table has none
    columns: Columns
    start: int  # of the first row


def table_head(content: bytes) -> Head:
    """Titles, comments and empty lines may stand above the headings, and units below them."""
    lines, deeplabcut, above = io.BytesIO(content), {}, list[str]()
    for _ in range(_MOST_LINES_ABOVE):
        start, line = lines.tell(), lines.readline(64 * _MOST_COLUMNS)
        delimiter, cells = split_line(as_text(line).strip("\r\n").lstrip("# "))
        if len(cells) > _MOST_COLUMNS:
            raise InputError(f"beyond the limit of {_MOST_COLUMNS:,} columns")
        if title := next((cell.lower() for cell in cells if cell.lower() in _DEEPLABCUT), None):
            deeplabcut[title] = cells
            if title == "coords" and "bodyparts" in deeplabcut:
                return Head(delimiter, cells, deeplabcut_columns(deeplabcut), lines.tell())
        elif len(cells) >= FEWEST_NUMBERS and _are_numbers(cells):
            headings = above if len(above) == len(cells) else [""] * len(cells)
            return Head(delimiter, headings, named_columns(tuple(headings)), start)
        elif len(cells) >= FEWEST_NUMBERS and (columns := named_columns(tuple(cells))).joints:
            start, below = lines.tell(), lines.readline(64 * _MOST_COLUMNS)
            has_units = not _DIGIT.search(below) and below.strip(b",;|\t\r\n nNaA")
            return Head(delimiter, cells, columns, lines.tell() if has_units else start)
        elif any(cells[1:]):
            above = cells
    raise InputError(NO_TABLE if content.strip() else "the file is empty")


def _are_numbers(cells: list[str]) -> bool:
    """A row may have text at either end. pandas heads its columns with their numbers."""
    counted, later = [str(number) for number in range(len(cells))], cells[len(cells) // 2 : -1]
    if cells in (counted, ["", *counted[:-1]]) or not all(map(_NUMBER.fullmatch, later)):
        return False
    return any(later) or bool(_NUMBER.fullmatch(cells[0]) and cells[0])


def split_line(line: str) -> tuple[str, list[str]]:
    # A comma may be a decimal mark, so the others go first.
    enough = FEWEST_NUMBERS - 1
    delimiter = next((mark for mark in "\t;|," if line.count(mark) >= enough), " ")
    if delimiter == " ":
        return delimiter, line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter)) if '"' in line else None
    except csv.Error as error:
        raise InputError(NO_TABLE) from error
    return delimiter, [cell.strip() for cell in cells or line.split(delimiter)]
