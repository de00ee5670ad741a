"""Paths and URIs behind one interface, with writes that appear whole or not at all."""

import contextlib
import hashlib
import json
import os
import posixpath
import re
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs as arrow_fs

from harray.errors import InputError

DRAFT_SUFFIX = ".draft"
_REMOTE_THREADS, _SMALL_BYTES = 16, 64 << 10


@lru_cache(maxsize=256)
def _open_root(root: str) -> tuple[arrow_fs.FileSystem, str]:
    if "://" not in root:
        return arrow_fs.LocalFileSystem(), root
    try:
        return arrow_fs.FileSystem.from_uri(root)
    except pa.ArrowException as error:
        raise InputError(f"{_without_secrets(root)} is not a usable URI; check it") from error


def _without_secrets(uri: str) -> str:
    parts = urlsplit(uri)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _tidy_uri(uri: str) -> str:
    """Without doubled or final slashes, which a path may have and S3 refuses."""
    scheme, _, rest = uri.partition("://")
    path, mark, query = rest.partition("?")
    return f"{scheme}://{re.sub('/+', '/', path).rstrip('/')}{mark}{query}"


class Info(NamedTuple):
    is_folder: bool
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Location:
    """A file or folder, local or remote. It holds only text, so it travels to workers."""

    root: str
    relative: str = ""

    @staticmethod
    def of(where: Where) -> Location:
        if isinstance(where, Location):
            return where
        text = os.fspath(where)
        if not text:
            raise InputError("an empty path was given; name a file or folder")
        if text.startswith("file://"):
            text = unquote(urlsplit(text).path)
        if "://" in text:
            return Location(_tidy_uri(text))
        # Absolute, because workers and trials have working directories of their own.
        return Location(os.path.abspath(os.path.expanduser(text)))

    def __truediv__(self, name: str) -> Location:
        return Location(self.root, posixpath.join(self.relative, name))

    @property
    def parent(self) -> Location:
        if self.relative:
            return Location(self.root, posixpath.dirname(self.relative))
        base, mark, query = (self.root, "", "") if self.is_local else self.root.partition("?")
        is_bucket = not self.is_local and base.count("/") == 2
        return self if is_bucket else Location(posixpath.dirname(base) + mark + query)

    def sibling(self, name: str) -> Location:
        return self.parent / name

    def resolved(self) -> Location:
        """With symbolic links followed."""
        return Location(os.path.realpath(self.path)) if self.is_local else self

    def __str__(self) -> str:
        return self._below(self.root if self.is_local else _without_secrets(self.root))

    def _below(self, base: str) -> str:
        return posixpath.join(base, self.relative) if self.relative else base

    @property
    def is_local(self) -> bool:
        return "://" not in self.root

    @property
    def holds_keys(self) -> bool:
        return not self.is_local and "@" in urlsplit(self.root).netloc

    @property
    def filesystem(self) -> arrow_fs.FileSystem:
        return _open_root(self.root)[0]

    @property
    def path(self) -> str:
        return self._below(_open_root(self.root)[1])

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def info(self) -> Info | None:
        """None if nothing is there."""
        if not self.is_local:
            return _remote_info(self.filesystem.get_file_info(self.path))
        return _local_info(self.path) or _local_info_afresh(self.path)

    def exists(self) -> bool:
        return self.info() is not None

    def is_folder(self) -> bool:
        return (found := self.info()) is not None and found.is_folder

    def make_folder(self) -> None:
        if self.is_local:  # object stores have no folders to make
            os.makedirs(self.path, exist_ok=True)

    def remote_listing(self, recursive: bool) -> dict[str, Info]:
        """What lies below this URI, by relative path."""
        selector = arrow_fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        prefix = len(self.path.rstrip("/")) + 1
        entries = self.filesystem.get_file_info(selector)
        return {entry.path[prefix:]: info for entry in entries if (info := _remote_info(entry))}

    def names(self, suffix: str = "", *, hidden: bool = False) -> list[str]:
        """The folder's visible entries that end in `suffix`, or else its hidden ones, sorted."""
        if not self.is_local:
            names = list(self.remote_listing(recursive=False))
        else:
            names = os.listdir(self.path) if self.is_folder() else []
        return sorted(n for n in names if n.endswith(suffix) and n.startswith(".") == hidden)

    def open(self) -> pa.NativeFile:
        with contextlib.suppress(OSError):
            return self._open()
        if not self.exists():
            raise InputError(f"{self} does not exist; check the path")
        if self.is_folder():
            raise InputError(f"{self} is a folder; name a file")
        if self.is_local:
            open(self.path, "rb").close()  # Python's error names the file and the cause
        return self._open()

    def _open(self) -> pa.NativeFile:
        if self.is_local:
            return pa.OSFile(os.fsencode(self.path))  # as bytes, since a name need not be UTF-8
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self, limit: int | None = None) -> bytes:
        with self.open() as file:
            if limit is not None and file.size() > limit:
                raise InputError(f"{self} is larger than the limit of {limit >> 20} MiB")
            return file.read()

    def read_once(self) -> bytes:
        """For one of many files. Caching them all can take longer than reading them, and pushes
        out what the next stage needs."""
        content = self.read_bytes()
        if self.is_local and len(content) > _SMALL_BYTES and hasattr(os, "posix_fadvise"):
            with contextlib.suppress(OSError), open(self.path, "rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return content

    def write_bytes(
        self, content: bytes | pa.Buffer, *, replace: bool = True, durable: bool = True
    ) -> None:
        """Store `content` whole. With `replace=False`, a file that is already there stays.
        With `durable=False`, for what is quickly made again, the disk is not waited for.

        The folder must exist. A node that lacks a shared mount then fails, where it would
        otherwise write to a disk of its own that nobody reads.
        """
        if not self.is_local:
            if replace or not self.exists():
                self._upload(content)
            return
        draft = os.path.join(os.path.dirname(self.path), f".{secrets.token_hex(8)}{DRAFT_SUFFIX}")
        try:
            with open(draft, "xb") as file:
                file.write(content)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            if replace or not _link_once(draft, self.path):
                os.replace(draft, self.path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.path) from error
        finally:
            with contextlib.suppress(OSError):
                os.unlink(draft)

    def _upload(self, content: bytes | pa.Buffer) -> None:
        def upload() -> None:
            with self.filesystem.open_output_stream(self.path, compression=None) as stream:
                stream.write(content)

        # Arrow commits whatever a stream holds when it is closed, by Ctrl-C too. Only the main
        # thread is ever interrupted, so another one writes.
        with ThreadPoolExecutor(1) as writer:
            writer.submit(upload).result()

    def publish(self, content: bytes) -> None:
        """Store a file that the user named, making its folder first."""
        self.parent.make_folder()
        self.write_bytes(content)

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.is_local and self.is_folder():
                shutil.rmtree(self.path)
            elif self.is_local:
                os.unlink(self.path)
            elif self.is_folder():
                self.filesystem.delete_dir(self.path)
            else:
                self.filesystem.delete_file(self.path)


Where = str | os.PathLike[str] | Location
PLACES = (str, os.PathLike, Location)  # the same, for `isinstance`


def _local_info(path: str) -> Info | None:
    try:
        found = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    return Info(stat.S_ISDIR(found.st_mode), found.st_size, found.st_mtime_ns)


def _local_info_afresh(path: str) -> Info | None:
    """An NFS client remembers for up to a minute that a name was missing. Opening the folder
    makes it ask the server again (nfs(5), "Directory entry caching")."""
    folder = os.path.dirname(path)
    if folder == path or not (_local_info(folder) or _local_info_afresh(folder)):
        return None
    with contextlib.suppress(OSError):
        os.close(os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
    return _local_info(path)


def _remote_info(found: arrow_fs.FileInfo) -> Info | None:
    if found.type == arrow_fs.FileType.NotFound:
        return None
    return Info(not found.is_file, found.size or 0, found.mtime_ns or 0)


def _link_once(draft: str, path: str) -> bool:
    """Give `draft` its name unless that is taken. False if the disk has no hard links."""
    try:
        os.link(draft, path)
    except OSError:
        return os.path.exists(path)
    return True


def read_each[Item, Result](
    folder: Location, read: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """For many small reads in `folder`, each of which would wait its turn on a network."""
    if folder.is_local:
        return [read(item) for item in items]
    with ThreadPoolExecutor(_REMOTE_THREADS) as pool:
        return list(pool.map(read, items))


def locations(sources: Where | Iterable[Where]) -> list[Location]:
    several = [sources] if isinstance(sources, PLACES) else sources
    return [Location.of(source) for source in several]


def digest(value: Any) -> str:
    """A short, stable name for bytes or for a JSON value."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]
