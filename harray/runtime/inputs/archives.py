"""Zip and tar archives, whose members a worker reads without unpacking the rest."""

import lzma
import re
import secrets
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.storage.locations import Location

ZIP_NAME = re.compile(r"(?i)\.zip$")
TAR_NAME = re.compile(r"(?i)\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$")
MAX_TAR_MEMBER_BYTES = 16 << 30  # any member, since those that are not wanted are unpacked too

_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and of the extra field
_ENCRYPTED, _UNREADABLE = 0x1, -1
_PART_BYTES = 32 << 20


class Member(NamedTuple):
    """Where a file lies in a zip, so that a worker need not read the zip's long directory."""

    archive: Location
    size: int
    checksum: int
    offset: int
    packed_size: int
    method: int

    def content(self) -> bytes:
        if self.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("encrypted, or packed by a rare method; unpack the zip first")
        try:
            with self.archive.open() as file:
                skip = sum(_LOCAL_HEADER.unpack(file.read_at(_LOCAL_HEADER.size, self.offset)))
                size = min(self.packed_size, 2 * self.size + 1024)
                content = file.read_at(size, self.offset + _LOCAL_HEADER.size + skip)
            if self.method == zipfile.ZIP_DEFLATED:
                content = isal_zlib.decompressobj(wbits=-15).decompress(content, self.size + 1)
        except struct.error, isal_zlib.error:
            content = b"?"
        if len(content) != self.size or isal_zlib.crc32(content) != self.checksum:
            raise InputError(f"damaged inside {self.archive.name}; download the zip again")
        return content


def zip_members(archive: Location, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Member]]:
    try:
        with archive.open() as file, zipfile.ZipFile(file) as opened:
            entries = opened.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError("not a whole zip; download it again") from error
    for entry in entries:
        path = entry.filename.replace("\\", "/")
        if wanted(path):
            method = _UNREADABLE if entry.flag_bits & _ENCRYPTED else entry.compress_type
            place = entry.header_offset, entry.compress_size, method
            yield path, Member(archive, entry.file_size, entry.CRC, *place)


def tar_members(
    archive: Location, wanted: Callable[[str], bool], limit: int, scratch: Location
) -> Iterator[tuple[str, Member]]:
    """A packed tar can be read only from its start, so its members are copied once into parts in
    `scratch`, laid out as in a zip. One that is larger than `limit` is listed without content."""
    part, waiting = bytearray(), scratch / secrets.token_hex(8)
    try:
        for path, size, content in _tar_contents(archive, wanted, limit):
            packed = isal_zlib.compress(content, 1, wbits=-15)
            place = len(part), len(packed), zipfile.ZIP_DEFLATED
            yield path, Member(waiting, size, isal_zlib.crc32(content), *place)
            part += _LOCAL_HEADER.pack(0, 0) + packed
            if len(part) > _PART_BYTES:
                waiting.publish(bytes(part))
                part, waiting = bytearray(), scratch / secrets.token_hex(8)
    finally:  # the members before a cut are whole
        if part:
            waiting.publish(bytes(part))


def _tar_contents(
    archive: Location, wanted: Callable[[str], bool], limit: int
) -> Iterator[tuple[str, int, bytes]]:
    try:
        with archive.open() as file, tarfile.open(fileobj=file) as opened:
            for entry in opened:
                if entry.size > MAX_TAR_MEMBER_BYTES:
                    raise InputError(
                        f"it holds a file beyond the limit of {MAX_TAR_MEMBER_BYTES >> 30} GiB"
                    )
                if entry.isfile() and wanted(entry.name):
                    member = opened.extractfile(entry) if entry.size <= limit else None
                    yield entry.name, entry.size, member.read() if member else b""
            # The checksum of a packed tar stands at its very end.
            while opened.fileobj.read(1 << 20):
                pass
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError("not a whole tar archive; download it again") from error
