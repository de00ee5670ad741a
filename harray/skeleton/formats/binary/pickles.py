"""Pickles of plain containers and NumPy arrays. Nothing that a pickle names is ever called.

NumPy's own constructors would let a file make arrays of raw pointers, so stand-ins take their
place, and only arrays of numbers are built from what they were given.
"""

import io
import math
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.kernels import kernel
from harray.runtime.compiled.scanning import NEWLINE, scan_count

_NUMBERS = re.compile(r"f[248]|[iu][1248]|b1")
_STOP, _PUT, _LONG_PUT, _GLOBAL, _INSTANCE = b".prci"
_UNKNOWN = -99
# Each opcode's bytes of argument. Negative values stand for a line, or for a length that follows.
_ARGUMENTS = np.full(256, _UNKNOWN)
for _opcode in pickletools.opcodes:
    _ARGUMENTS[ord(_opcode.code)] = _opcode.arg.n if _opcode.arg else 0
_LENGTH_BYTES = np.array([0, 0, 1, 4, 4, 8])  # by pickletools' TAKEN_FROM_ARGUMENT constants


class _Recorded:
    """What a pickle passed to one of NumPy's constructors, and the state that it then gave."""

    __slots__ = ("arguments", "maker", "state")

    def __init__(self, maker: str, arguments: tuple[Any, ...]) -> None:
        self.maker, self.arguments = maker, arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        makers = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")
        if module.partition(".")[0] == "numpy" and name in makers:
            return lambda *arguments: _Recorded(name, arguments)
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 writes bytes
            return lambda text, encoding: str.encode(text, "latin-1")
        if module in ("builtins", "__builtin__") and name in ("bytes", "set", "frozenset"):
            return lambda items=(): b"" if name == "bytes" else list(items)
        if (module, name) == ("collections", "OrderedDict"):
            return lambda items=(): dict(items)
        raise InputError(
            f"the pickle holds {module}.{name}, which could run code; save only dicts, lists, "
            "text, numbers and NumPy arrays"
        )


def load_data(content: bytes) -> Any:
    """Its arrays and NumPy scalars are still to be given to `unpickled`."""
    try:
        if not _is_whole(np.frombuffer(content, np.uint8), _ARGUMENTS):
            raise pickle.UnpicklingError
        return _DataOnly(io.BytesIO(content), encoding="latin-1").load()
    except InputError:
        raise
    except Exception as error:  # as pickle's manual says, damage can raise nearly anything
        raise InputError("not a whole pickle; copy it again") from error


def unpickled(value: Any) -> Any:
    """A recorded array or scalar as NumPy's own. Anything else stays as it is."""
    if not isinstance(value, _Recorded):
        return value
    try:
        if value.maker == "scalar":
            (kind, content), shape, order = value.arguments, (), "C"
            if kind.arguments[0].startswith("U"):
                return content.decode("utf-32-le").rstrip("\0")
        elif value.maker == "_frombuffer":
            content, kind, shape, order = value.arguments[:4]
        else:
            _, shape, kind, by_columns, content = value.state
            order = "F" if by_columns else "C"
        code, byte_order = kind.arguments[0], kind.state[1]
        if not _NUMBERS.fullmatch(code) or byte_order not in ("<", ">", "|", "="):
            raise TypeError(code)
        content = content.encode("latin-1") if isinstance(content, str) else content
        numbers = np.frombuffer(content, byte_order + code)
        if max(shape, default=0) > len(content) + 256 or len(numbers) != math.prod(shape):
            raise ValueError(shape)
        return numbers.reshape(shape, order="F" if order == "F" else "C")[()]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError("the pickle holds an array that is not one of numbers") from error


@kernel()
def _is_whole(content: np.ndarray, arguments: np.ndarray) -> bool:
    """Whether it ends, and no length or memo index in it asks for more memory than its size."""
    at, end, opcodes = 0, len(content), 0
    while at < end and content[at] != _STOP:
        opcode, size = content[at], arguments[content[at]]
        at, opcodes = at + 1, opcodes + 1
        if size == _UNKNOWN:
            return False
        if size == -1:
            if opcode == _PUT and not 0 <= scan_count(content, at, end)[0] <= opcodes:
                return False
            for _ in range(2 if opcode == _GLOBAL or opcode == _INSTANCE else 1):
                while at < end and content[at] != NEWLINE:
                    at += 1
                at += 1
            continue
        given = _LENGTH_BYTES[-size] if size < 0 else size
        if at + given > end:
            return False
        value = 0
        for place in range(at + given - 1, at - 1, -1):
            value = min(value * 256 + content[place], end + 1)
        if opcode == _LONG_PUT and value > opcodes:
            return False
        at += given + (value if size < 0 else 0)
    return at < end
