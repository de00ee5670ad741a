"""Finding .skeleton files in folders and zips, and reading one without unpacking the rest."""

from __future__ import annotations

import posixpath
import struct
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.storage import Location, Where, is_hidden, locations
from harray.skeleton.clip import Clip, usable
from harray.skeleton.ntu import MAX_FILE_BYTES, parse_ntu
from harray.skeleton.synthetic import is_synthetic

SUFFIX = ".skeleton"
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and of the extra field
_ENCRYPTED = 0x1
_READ_AHEAD = 6


class Member(NamedTuple):
    """Where a file lies in a zip, so that a worker need not read the zip's long directory."""

    offset: int
    packed_size: int
    method: int
    encrypted: bool


class Source(NamedTuple):
    name: str  # the file's name without its folders and suffix
    file: Location
    size: int
    stamp: int  # changes with the content: a time of change, or a zip member's checksum
    member: Member | None = None

    def text(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return self._unpacked(self.member) if self.member else self.file.read_once()

    def _unpacked(self, member: Member) -> bytes:
        if member.encrypted or member.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("encrypted, or packed by a rare method; unpack the zip first")
        try:
            with self.file.open() as file:
                skip = sum(_LOCAL_HEADER.unpack(file.read_at(_LOCAL_HEADER.size, member.offset)))
                size = min(member.packed_size, MAX_FILE_BYTES)
                text = file.read_at(size, member.offset + _LOCAL_HEADER.size + skip)
            if member.method == zipfile.ZIP_DEFLATED:
                text = isal_zlib.decompressobj(wbits=-15).decompress(text, self.size + 1)
        except (struct.error, isal_zlib.error):
            text = b"?"
        if len(text) != self.size or isal_zlib.crc32(text) != self.stamp:
            raise InputError(f"damaged inside {self.file.name}; download the zip again")
        return text


def read_clips(sources: Iterable[Source]) -> Iterator[tuple[Source, Clip | str, bool]]:
    """In order: each source, its usable rows or why it has none, and whether it is synthetic.

    A few files are fetched ahead, so that the parser never waits for a disk or a network.
    """
    with ThreadPoolExecutor(_READ_AHEAD) as pool:
        fetches = ((source, pool.submit(source.text)) for source in sources)
        ahead = deque(islice(fetches, 2 * _READ_AHEAD))
        while ahead:
            source, fetch = ahead.popleft()
            ahead.extend(islice(fetches, 1))
            try:
                parsed = parse_ntu(fetch.result())
                clip = usable(parsed.rows)
            except (InputError, PermissionError) as error:
                yield source, str(error), False
            else:
                yield source, clip, is_synthetic(parsed.body_ids)


def find_sources(places: Where | Iterable[Where]) -> list[Source]:
    """Every .skeleton file at any depth, in zips too. A file named outright may have any name."""
    found: list[Source] = []
    given = locations(places)
    for place in given:
        for file, info in place.walk():
            name = info.base_name
            if name.lower().endswith(".zip"):
                found += _members(file)
            elif name.lower().endswith(SUFFIX) or file == place:
                found.append(Source(_stem(name), file, info.size, info.mtime_ns or 0))
    if not found:
        raise InputError(f"no {SUFFIX} file is in {', '.join(map(str, given))}; check the path")
    return list(dict.fromkeys(found))


def _stem(name: str) -> str:
    return name[: -len(SUFFIX)] if name.lower().endswith(SUFFIX) else name


def _members(archive: Location) -> Iterator[Source]:
    try:
        with archive.open() as file, zipfile.ZipFile(file) as opened:
            entries = opened.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{archive} is not a whole zip; download it again") from error
    for entry in entries:
        path = entry.filename.replace("\\", "/")
        if path.lower().endswith(SUFFIX) and not is_hidden(path):
            encrypted = bool(entry.flag_bits & _ENCRYPTED)
            member = Member(
                entry.header_offset, entry.compress_size, entry.compress_type, encrypted
            )
            yield Source(
                _stem(posixpath.basename(path)), archive, entry.file_size, entry.CRC, member
            )
