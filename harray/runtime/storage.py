"""Paths and URIs behind one interface, with writes that appear whole or not at all."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import posixpath
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs as arrow_fs

from harray.errors import InputError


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
        # Absolute, because workers and trials have working directories of their own.
        return Location(text if "://" in text else os.path.abspath(os.path.expanduser(text)))

    def __truediv__(self, name: str) -> Location:
        return Location(self.root, posixpath.join(self.relative, name))

    def sibling(self, name: str) -> Location:
        if self.relative:
            return Location(self.root, posixpath.join(posixpath.dirname(self.relative), name))
        base, mark, query = (self.root, "", "") if self.is_local else self.root.partition("?")
        return Location(posixpath.dirname(base.rstrip("/")) + mark + query, name)

    def __str__(self) -> str:
        return self._below(self.root if self.is_local else _without_secrets(self.root))

    def _below(self, base: str) -> str:
        return posixpath.join(base, self.relative) if self.relative else base

    @property
    def is_local(self) -> bool:
        return "://" not in self.root

    @property
    def filesystem(self) -> arrow_fs.FileSystem:
        return _open_root(self.root)[0]

    @property
    def path(self) -> str:
        return self._below(_open_root(self.root)[1])

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def info(self) -> arrow_fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return self.info().type != arrow_fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.info().type == arrow_fs.FileType.Directory

    def require_absent(self) -> None:
        if self.exists():
            raise InputError(f"{self} already exists; choose another name, or pass --overwrite")

    def make_folder(self) -> None:
        if self.is_local:  # object stores have no folders to make
            os.makedirs(self.path, exist_ok=True)

    def _list(self, recursive: bool) -> list[arrow_fs.FileInfo]:
        selector = arrow_fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        return self.filesystem.get_file_info(selector)

    def names(self, suffix: str = "") -> list[str]:
        """The folder's visible entries that end in `suffix`, sorted."""
        names = (entry.base_name for entry in self._list(recursive=False))
        return sorted(name for name in names if name.endswith(suffix) and name[0] != ".")

    def walk(self) -> list[tuple[Location, arrow_fs.FileInfo]]:
        """This file, or every visible file at any depth below this folder, sorted by path."""
        info = self.info()
        if info.type == arrow_fs.FileType.NotFound:
            raise InputError(f"{self} does not exist; check the path")
        if info.type == arrow_fs.FileType.File:
            return [(self, info)]
        prefix = len(self.path.rstrip("/")) + 1
        files = {e.path[prefix:]: e for e in self._list(recursive=True) if e.is_file}
        return [(self / name, files[name]) for name in sorted(files) if not is_hidden(name)]

    def open(self) -> pa.NativeFile:
        try:
            return self.filesystem.open_input_file(self.path)
        except OSError as error:
            if not self.exists():
                raise InputError(f"{self} does not exist; check the path") from error
            if self.is_folder():
                raise InputError(f"{self} is a folder; name a file") from error
            raise

    def read_bytes(self, limit: int | None = None) -> bytes:
        with self.open() as file:
            if limit is not None and file.size() > limit:
                raise InputError(f"{self} is larger than the limit of {limit >> 20} MiB")
            return file.read()

    def read_once(self) -> bytes:
        """For one of many files. Caching them all can take longer than reading them, and pushes
        out what the next stage needs."""
        content = self.read_bytes()
        if self.is_local and hasattr(os, "posix_fadvise"):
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
                with self.filesystem.open_output_stream(self.path, compression=None) as stream:
                    stream.write(content)
            return
        draft = os.path.join(os.path.dirname(self.path), f".{secrets.token_hex(8)}.draft")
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

    def publish(self, content: bytes) -> None:
        """Store a file that the user named, making its folder first."""
        if self.is_local:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
        self.write_bytes(content)

    def read_json(self) -> Any:
        try:
            return json.loads(self.read_bytes())
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{self} is damaged ({error}); restore or delete it") from error

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=1).encode() + b"\n")

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.is_folder():
                self.filesystem.delete_dir(self.path)
            else:
                self.filesystem.delete_file(self.path)


Where = str | os.PathLike[str] | Location


def _link_once(draft: str, path: str) -> bool:
    """Give `draft` its name unless that is taken. False if the disk has no hard links."""
    try:
        os.link(draft, path)
    except OSError:
        return os.path.exists(path)
    return True


def is_hidden(relative_path: str) -> bool:
    """Whether a path lies among what editors, archivers and unfinished writes leave behind."""
    parts = relative_path.split("/")
    return any(part == "__MACOSX" or (part[:1] == "." and part.strip(".")) for part in parts)


def locations(sources: Where | Iterable[Where]) -> list[Location]:
    several = [sources] if isinstance(sources, str | os.PathLike | Location) else sources
    return [Location.of(source) for source in several]


def digest(value: Any) -> str:
    """A short, stable name for bytes or for a JSON value."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]
