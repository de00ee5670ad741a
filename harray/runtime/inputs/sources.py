"""Finding input files in folders and archives, and naming them so that no two are confused."""

import contextlib
import os
import posixpath
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harray.errors import InputError
from harray.results.base import Skipped
from harray.runtime.inputs.archives import TAR_NAME, ZIP_NAME, Member, tar_members, zip_members
from harray.runtime.inputs.compression import decompress
from harray.runtime.storage.locations import Info, Location, Where, locations

PACKED = r"(\.(gz|xz|bz2))?$"
_FIRST_READ = 32 << 10
_OTHER_PACKING = re.compile(r"(?i)\.(7z|rar|zst|tzst|lz4|lzma)$")


class Source(NamedTuple):
    path: str  # as the user would write it; for a member, the archive's path and then its own
    name: str  # without folders and suffixes
    file: Location
    size: int
    stamp: int  # changes with the content: a time of change, or a member's checksum
    member: Member | None = None

    def stored_bytes(self, limit: int) -> bytes:
        if self.size > limit:
            raise InputError(f"larger than the limit of {limit >> 20} MiB")
        return self.member.content() if self.member else self.file.read_once()

    def content(self, limit: int) -> bytes:
        return decompress(self.stored_bytes(limit), limit)

    def names(self) -> Iterator[str]:
        """What it could be called, shortest first."""
        *folders, file = self.path.split("/")
        for start in range(len(folders), -1, -1):
            yield from ("/".join([*folders[start:], last]) for last in (self.name, file))


@dataclass(frozen=True)
class FileKind:
    suffix: re.Pattern[str]
    limit: int  # in bytes, unpacked
    ignored: re.Pattern[str] | None = None  # paths that only look like it
    numerous: tuple[str, ...] = ()  # suffixes of which a folder may hold thousands


@dataclass(frozen=True)
class SmallFiles:
    """Of one local folder. Listing each as a `Source` would take longer than reading it."""

    folder: Location
    names: list[str]

    def source(self, name: str, kind: FileKind) -> Source:
        info = (self.folder / name).info() or Info(False, 0, 0)
        return _source(
            kind, str(self.folder / name), self.folder / name, info.size, info.modified_ns
        )

    def contents(self, limit: int) -> Iterator[bytes]:
        folder = os.open(self.folder.path, os.O_RDONLY)
        try:
            for name in self.names:
                file = os.open(name, os.O_RDONLY, dir_fd=folder)
                content = os.read(file, _FIRST_READ)
                os.close(file)
                yield (
                    content
                    if len(content) < _FIRST_READ
                    else (self.folder / name).read_bytes(limit)
                )
        finally:
            os.close(folder)


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # places that could not be searched
    numerous: list[SmallFiles] = field(default_factory=list)  # these are not among the sources

    def skip(self, path: object, reason: str) -> None:
        self.skipped.append(Skipped(readable(str(path)), reason))

    def require_any(
        self, what: str, places: Where | Iterable[Where], kept: Collection[object] | None = None
    ) -> None:
        """Of the sources, or of what was `kept` of them."""
        if not (self.sources if kept is None else kept):
            listed = ", ".join(map(str, locations(places)))
            cause = f" ({self.skipped[0]})" if self.skipped else ""
            raise InputError(f"no {what} is in {listed}{cause}; check the path")


def readable(text: str) -> str:
    """A file's name need not be UTF-8, but JSON and Parquet must be."""
    return os.fsencode(text).decode(errors="backslashreplace")


def reason_for(error: InputError | OSError) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else readable(str(error))


@contextlib.contextmanager
def find_sources(
    places: Where | Iterable[Where], kind: FileKind, scratch: Location | None = None
) -> Iterator[Found]:
    """Every file of `kind` at any depth, in archives too. One named outright may have any name.

    Members of tar archives lie in `scratch` during the block; by default, on this machine alone.
    """
    with contextlib.ExitStack() as stack:
        if scratch is None:
            scratch = Location(stack.enter_context(tempfile.TemporaryDirectory(prefix="harray-")))
        else:
            stack.callback(scratch.delete)
        search = _Search(kind, scratch)
        for place in dict.fromkeys(locations(places)):
            search.look_in(place)
        search.found.sources = list({s.path: s for s in search.found.sources}.values())
        search.found.numerous = list({str(n.folder): n for n in search.found.numerous}.values())
        yield search.found


def read_single(where: Where, kind: FileKind, what: str) -> bytes:
    """The content of a file, or of an archive's only file of `kind`."""
    location = Location.of(where)
    if not is_archive(location.name):
        content = location.read_bytes(kind.limit)
        with naming(location):
            return decompress(content, kind.limit)
    with find_sources(location, kind) as found:
        found.require_any(what, location)
        with naming(location):
            if len(found.sources) > 1:
                raise InputError(
                    f"it holds {len(found.sources)} {what}s; unpack one, or use ingest"
                )
            return found.sources[0].content(kind.limit)


@contextlib.contextmanager
def naming(file: Location) -> Iterator[None]:
    """Put the file's name before a complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def is_archive(name: str) -> bool:
    return bool(ZIP_NAME.search(name) or TAR_NAME.search(name))


def _is_hidden(relative_path: str) -> bool:
    """Whether a path lies among what editors, archivers and unfinished writes leave behind."""
    parts = relative_path.split("/")
    return any(part == "__MACOSX" or (part[:1] == "." and part.strip(".")) for part in parts)


class _Search:
    def __init__(self, kind: FileKind, scratch: Location) -> None:
        self._kind, self._scratch = kind, scratch
        self.found = Found()

    def look_in(self, place: Location) -> None:
        info = place.info()
        if info is None:
            raise InputError(f"{place} does not exist; check the path")
        if not info.is_folder:
            return self._take(place, info)
        if place.is_local:
            return self._walk(place, set())
        for path, entry in sorted(place.remote_listing(recursive=True).items()):
            if not entry.is_folder and self._matters(path, str(place)):
                self._take(place / path, entry)

    def _walk(self, folder: Location, walked: set[str]) -> None:
        if (real := folder.resolved().path) in walked:  # a link leads back to it
            return
        walked.add(real)
        try:
            listing = list(os.scandir(folder.path))
        except OSError as error:
            return self.found.skip(folder, reason_for(error))
        numerous, entries, suffixes = [], [], self._kind.numerous
        for entry in listing:
            if entry.name.endswith(suffixes) and entry.name[0] != "." and entry.is_file():
                numerous.append(entry.name)
            else:
                entries.append(entry)
        if numerous:
            self.found.numerous.append(SmallFiles(folder, numerous))
        for entry in sorted(entries, key=lambda entry: entry.name):
            try:
                if entry.is_dir() and not _is_hidden(entry.name):
                    self._walk(folder / entry.name, walked)
                elif self._matters(entry.name, folder.path):
                    status = entry.stat()
                    self._take(folder / entry.name, Info(False, status.st_size, status.st_mtime_ns))
            except (PermissionError, FileNotFoundError) as error:
                self.found.skip(entry.path, reason_for(error))

    def _matters(self, path: str, within: str) -> bool:
        ignored = self._kind.ignored and self._kind.ignored.search(f"{within}/{path}")
        if ignored or _is_hidden(path):
            return False
        if _OTHER_PACKING.search(path):
            self.found.skip(f"{within}/{path}", "harray does not read this packing; unpack it")
            return False
        return bool(self._kind.suffix.search(path)) or is_archive(path)

    def _take(self, file: Location, info: Info) -> None:
        if not is_archive(file.name):
            return self._add(str(file), file, info.size, info.modified_ns)

        def wanted(path: str) -> bool:
            matters = self._matters(path, str(file))
            if matters and is_archive(path):
                self.found.skip(f"{file}/{path}", "an archive inside another; unpack the outer one")
                return False
            return matters

        if ZIP_NAME.search(file.name):
            members = zip_members(file, wanted)
        else:
            members = tar_members(file, wanted, self._kind.limit, self._scratch)
        try:
            for path, member in members:
                inside = f"{file}/{posixpath.normpath(path).lstrip('/')}"
                self._add(inside, member.archive, member.size, member.checksum, member)
        except InputError as error:
            self.found.skip(file, reason_for(error))

    def _add(
        self, path: str, file: Location, size: int, stamp: int, member: Member | None = None
    ) -> None:
        self.found.sources.append(
            _source(self._kind, path, file, size, stamp)._replace(member=member)
        )


def _source(kind: FileKind, path: str, file: Location, size: int, stamp: int) -> Source:
    path = readable(path)
    name = kind.suffix.sub("", posixpath.basename(path)) or posixpath.basename(path)
    return Source(path, name, file, size, stamp)


def distinct_names(sources: Sequence[Source], taken: Collection[str] = ()) -> list[str]:
    """Each source's name, with as many of its folders as tell it from the others and `taken`."""
    namesakes = defaultdict(list)
    for index, source in enumerate(sources):
        namesakes[source.name].append(index)
    names = [source.path for source in sources]
    for indexes in namesakes.values():
        for choice in zip(*(sources[index].names() for index in indexes), strict=False):
            if len(set(choice)) == len(choice) and not any(name in taken for name in choice):
                for index, name in zip(indexes, choice, strict=True):
                    names[index] = name
                break
    return names
