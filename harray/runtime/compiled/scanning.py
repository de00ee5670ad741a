"""The byte scanning that both text formats share.

Every scanner takes the end of the readable range, and never reads at or past it.
"""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from harray.errors import InputError
from harray.runtime.compiled.kernels import kernel

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
NEWLINE, RETURN, SPACE, TAB = b"\n\r \t"
_MINUS, _PLUS, _POINT, _ZERO, _LETTER_E = b"-+.0e"
_LOWER_CASE = 0x20
_NAN = tuple(b"nan")
_INFINITY = tuple(b"infinity")
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(309)])
_MANTISSA_LIMIT = 10**17
_EACH_BYTE, _LOW_BITS = np.uint64(0x0101010101010101), np.uint64(0x7F7F7F7F7F7F7F7F)


def require_line_feeds(text: bytes) -> None:
    if b"\n" not in text and b"\r" in text.rstrip():
        raise InputError("its lines end in CR alone; save it with LF or CRLF line ends")


@kernel(inline="always")
def byte_at(text: np.ndarray, at: int) -> int:
    return text[np.uint64(at)]  # unsigned, so that no test for a negative index is compiled


@intrinsic
def _load_word(context: Any, text: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return types.uint64(text, types.int64), generate


@kernel(inline="always")
def word_at(text: np.ndarray, at: int) -> np.uint64:
    """Eight bytes as one little-endian number."""
    byte_at(text, at + 7)  # compiles to nothing, except that bounds checks then cover the load
    return _load_word(text, at)


@kernel(inline="always")
def marks(word: np.uint64, byte: int) -> np.uint64:
    """The top bit of each of the word's bytes that equals `byte`."""
    differences = word ^ (_EACH_BYTE * np.uint64(byte))
    return ~(((differences & _LOW_BITS) + _LOW_BITS) | differences | _LOW_BITS)


@kernel(inline="always")
def count_marks(marked: np.uint64) -> int:
    return int(np.int64(((marked >> np.uint64(7)) * _EACH_BYTE) >> np.uint64(56)))


@kernel(inline="always")
def first_mark(marked: np.uint64) -> int:
    return int(np.int64(trailing_zeros(marked))) >> 3


@kernel(inline="always")
def skip_blanks(text: np.ndarray, at: int, end: int) -> int:
    """Pass spaces, tabs and carriage returns."""
    while at < end:
        byte = byte_at(text, at)
        if byte != SPACE and byte != TAB and byte != RETURN:
            break
        at += 1
    return at


@kernel(inline="always")
def scan_count(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """A whole number of at most nine digits and the position after it; -1 if there is none."""
    start, value = at, 0
    while at < end and at - start < 10:
        digit = np.int64(byte_at(text, at)) - _ZERO
        if not 0 <= digit <= 9:
            break
        value = value * 10 + digit  # type: ignore[assignment]
        at += 1
    return (value if 0 < at - start < 10 else -1), at


@kernel(_nrt=False)
def _scan_named_number(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    length = 0
    while length < 3 and at + length < end and text[at + length] | _LOWER_CASE == _NAN[length]:
        length += 1
    if length == 3:
        return np.nan, at + 3
    length = 0
    while length < 8 and at + length < end and text[at + length] | _LOWER_CASE == _INFINITY[length]:
        length += 1
    return (np.inf, at + length) if length == 3 or length == 8 else (0.0, -1)


@kernel(_nrt=False)
def scan_number(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    """A number as Python's `float` spells it, and the position after it; -1 if there is none.

    Up to 15 digits give Python's very value, since a whole number is divided by an exact power
    of ten. Longer ones are right to far more than float32 holds.
    """
    sign = 1.0
    if at < end and (byte_at(text, at) == _MINUS or byte_at(text, at) == _PLUS):
        sign = -1.0 if byte_at(text, at) == _MINUS else 1.0
        at += 1
    start, point, mantissa, exponent = at, -1, np.int64(0), 0
    while at < end:
        digit = np.int64(byte_at(text, at)) - _ZERO
        if 0 <= digit <= 9:
            if mantissa < _MANTISSA_LIMIT:
                mantissa = mantissa * 10 + digit
            else:
                exponent += 1
        elif digit == _POINT - _ZERO and point < 0:
            point = at
        else:
            break
        at += 1
    if at == start:
        value, at = _scan_named_number(text, at, end)
        return sign * value, at
    if point >= 0:
        if at == start + 1:
            return 0.0, -1
        exponent -= at - point - 1
    if at < end and byte_at(text, at) | _LOWER_CASE == _LETTER_E:
        at += 1
        negative = at < end and byte_at(text, at) == _MINUS
        if negative or (at < end and byte_at(text, at) == _PLUS):
            at += 1
        power, at = scan_count(text, at, end)
        if power < 0:
            return 0.0, -1
        exponent += -power if negative else power
    if exponent <= 0:
        return sign * (mantissa / _POWERS_OF_TEN[min(-exponent, 308)]), at
    return sign * (mantissa * _POWERS_OF_TEN[min(exponent, 308)]), at
