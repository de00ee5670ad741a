"""Files packed with gzip, xz or bzip2."""

import bz2
import lzma
from collections.abc import Callable
from functools import partial
from typing import Any

from isal import isal_zlib

from harray.errors import InputError

_PIECE_BYTES = 1 << 14
_XZ_MEMORY = 256 << 20  # `xz -9` needs 65 MiB
_UNPACKERS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": partial(isal_zlib.decompressobj, wbits=31),
    b"\xfd7zXZ\0": partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY),
    b"BZh": bz2.BZ2Decompressor,
}


def decompress(content: bytes, limit: int) -> bytes:
    """`content` itself unless it is packed. A stream that is cut short gives all that it holds."""
    mark = next((mark for mark in _UNPACKERS if content.startswith(mark)), None)
    if mark is None:
        return content
    parts: list[bytes] = []
    rest, room, stream = memoryview(content), limit + 1, _UNPACKERS[mark]()
    # Fed in pieces, since each of a file's many members would otherwise copy all that follows.
    while rest:
        piece, rest = rest[:_PIECE_BYTES], rest[_PIECE_BYTES:]
        while piece:
            if stream.eof:
                if not mark.startswith(piece[: len(mark)]):  # padding after the last member
                    return b"".join(parts)
                stream = _UNPACKERS[mark]()
            try:
                parts.append(stream.decompress(piece, room))
            except (isal_zlib.error, lzma.LZMAError, OSError) as error:
                raise InputError("its packed data is damaged; copy the file again") from error
            room -= len(parts[-1])
            if room <= 0:
                raise InputError(f"unpacks to more than the limit of {limit >> 20} MiB")
            piece = memoryview(stream.unused_data if stream.eof else b"")
    return b"".join(parts)
