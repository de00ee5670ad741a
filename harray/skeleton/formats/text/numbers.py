"""Compiled scanners for the numbers in tables, in lines of text and in JSON arrays."""

import numpy as np

from harray.runtime.compiled.kernels import kernel
from harray.runtime.compiled.scanning import NEWLINE, RETURN, SPACE, TAB, byte_at, scan_number

_QUOTE, _COMMA, _OPEN, _CLOSE = b'",[]'
_MINUS, _POINT, _ZERO = b"-.0"
_MOST_DIGITS = 15
_POWERS_OF_TEN = 10.0 ** np.arange(_MOST_DIGITS + 2)
_NULL = tuple(b"null")


@kernel(inline="always")
def _pass_padding(text: np.ndarray, at: int, end: int, delimiter: int) -> int:
    while at < end:
        byte = byte_at(text, at)
        if byte != SPACE and byte != RETURN and (byte != TAB or delimiter == TAB):
            break
        at += 1
    return at


@kernel(_nrt=False)
def _pass_text(text: np.ndarray, at: int, end: int, delimiter: int) -> int:
    quoted = False
    while at < end and (quoted or (text[at] != delimiter and text[at] != NEWLINE)):
        quoted ^= text[at] == _QUOTE
        at += 1
    return at


@kernel(inline="always")
def _plain_number(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    """One like -12.345 and the position after it, which is before `end`; else -1."""
    if at + _MOST_DIGITS + 3 > end:
        return 0.0, -1
    is_negative = byte_at(text, at) == _MINUS
    at += is_negative
    start, point, mantissa = at, -1, 0
    while at - start <= _MOST_DIGITS:
        digit = np.uint8(byte_at(text, at) - _ZERO)
        if digit <= 9:
            mantissa = mantissa * 10 + int(digit)
        elif byte_at(text, at) == _POINT and point < 0 and at > start:
            point = at + 1
        else:
            break
        at += 1
    value = mantissa / _POWERS_OF_TEN[np.uint64(at - point if point >= 0 else 0)]
    return -value if is_negative else value, at if at > start else -1


def scan_table(
    text: np.ndarray, at: int, delimiter: int, cells: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """Fill `cells` with the rows from `at` on, and return where each row that is not blank starts
    and how many cells it has. An empty cell is NaN. So is one with text, and the place of each
    column's first such cell is put in `words`. With a space as delimiter, several count as one."""
    rows = np.zeros((len(cells), 2), np.int64)
    return rows[: _scan_table(text, at, delimiter, cells, words, rows)]


@kernel(_nrt=False)
def _scan_table(
    text: np.ndarray,
    at: int,
    delimiter: int,
    cells: np.ndarray,
    words: np.ndarray,
    rows: np.ndarray,
) -> int:
    end, row, width = len(text), 0, cells.shape[1]
    while at < end and row < len(cells):
        rows[row, 0], column, filled = at, 0, False
        while True:
            value, after = _plain_number(text, at, end)
            if after > at and byte_at(text, after) == delimiter and column < width:  # most cells
                cells[row, column] = value
                at, column, filled = after + 1, column + 1, True
                rows[row, 1] = column
                continue
            start = at = _pass_padding(text, at, end, delimiter)
            value, quoted = np.nan, at < end and byte_at(text, at) == _QUOTE
            if at == end or byte_at(text, at) == NEWLINE:
                if delimiter == SPACE:
                    break
            elif byte_at(text, at) != delimiter:
                value, at = scan_number(text, at + quoted, end)
                if at >= 0 and quoted:
                    at = at + 1 if at < end and byte_at(text, at) == _QUOTE else -1
                after = at
                at = at if at < 0 else _pass_padding(text, at, end, delimiter)
                if delimiter == SPACE and after < at < end and byte_at(text, at) != NEWLINE:
                    at -= 1
                elif at < 0 or not (at == end or text[at] == delimiter or text[at] == NEWLINE):
                    value, at = np.nan, _pass_text(text, start, end, delimiter)
                    if column < width and words[column] < 0 and not _is_missing(text, start, at):
                        words[column] = start
                filled = True
            if column < width:
                cells[row, column] = value
            column += 1
            if column <= width or not np.isnan(value):  # empty cells may trail
                rows[row, 1] = column
            if at == end or byte_at(text, at) == NEWLINE:
                break
            at += 1
        at += 1
        for rest in range(column, width):
            cells[row, rest] = np.nan
        row += filled or column > 1
    return row


@kernel(_nrt=False)
def _is_missing(text: np.ndarray, at: int, end: int) -> bool:
    """Whether a cell is NA, N/A, #N/A, None, null or a dash."""
    letters = 0
    for place in range(at, end):
        letter = text[place] | 0x20
        if ord("0") <= text[place] <= ord("9") or text[place] > 127 or letters >> 32:
            return False
        if ord("a") <= letter <= ord("z"):
            letters = letters << 8 | letter
    return letters == 0 or letters == 0x6E61 or letters == 0x6E6F6E65 or letters == 0x6E756C6C


def scan_arrays(text: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The numbers of JSON arrays that follow each other, with NaN for null. `counts` is filled
    with how many each has; its last becomes -1 if one holds anything else."""
    numbers = np.empty(len(text) // 2 + 1, np.float32)
    return numbers[: _scan_arrays(text, counts, numbers)]


@kernel(_nrt=False)
def _scan_arrays(text: np.ndarray, counts: np.ndarray, numbers: np.ndarray) -> int:
    at = depth = found = array = 0
    end = len(text)
    while at < end and array < len(counts):
        byte = byte_at(text, at)
        if byte <= SPACE or byte == _COMMA:
            at += 1
        elif byte == _OPEN or byte == _CLOSE:
            depth += 1 if byte == _OPEN else -1
            at, array = at + 1, array + (depth == 0)
        else:
            value, at = (np.nan, at + 4) if byte == _NULL[0] else scan_number(text, at, end)
            if at < 0 or depth == 0 or found == len(numbers):
                counts[-1] = -1
                break
            numbers[found] = value
            found += 1
            counts[array] += 1
    return found


@kernel()
def count_lines(text: np.ndarray) -> int:
    lines = 1
    for at in range(len(text)):  # several times as fast as `bytes.count`
        lines += byte_at(text, at) == NEWLINE
    return lines
