"""One command at a time works on an output, on a disk or on S3.

S3 has no locks. Each contender stores a claim file and then lists the others', so two can never
both find themselves alone. A holder renews its file every few seconds. A claim lapses at once if
its process is gone from this machine, and else once it has not been renewed for `LAPSE_SECONDS`.
"""

import _thread
import contextlib
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from harray.errors import HarrayError, InputError
from harray.runtime.progress import say
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.sealed import read_sealed, write_sealed

LAPSE_SECONDS, _RENEW_SECONDS, _POLL_SECONDS = 30.0, 3.0, 0.2


@contextlib.contextmanager
def claim(output: Location, folder: Location) -> Iterator[None]:
    """Hold `output` for the block, or refuse. The claim files lie in `folder`."""
    about = "folder" if folder == output else digest(os.fsencode(output.name))
    with _made_meanwhile(folder), _Claim(output, folder, f".{about}.claim") as held:
        held.outlast_rivals()
        yield


@contextlib.contextmanager
def _made_meanwhile(folder: Location) -> Iterator[None]:
    """A command that is refused, or stores nothing, leaves no empty folder behind."""
    paths = [Path(folder.path), *Path(folder.path).parents] if folder.is_local else []
    new = [path for path in paths if not path.exists()]
    folder.make_folder()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for path in new:
                path.rmdir()


def _process_table() -> str:
    """Names the processes that this one can see. Containers on one machine each have their own."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink(
            "/proc/self/ns/pid"
        )
    except OSError:
        return socket.gethostname()


def _started(pid: int) -> float | None:
    """Seconds from boot to the process's start, which no change of the clock alters."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time() - psutil.boot_time()
    return None


class _Claim:
    def __init__(self, output: Location, folder: Location, suffix: str) -> None:
        self._output, self._folder, self._suffix = output, folder, suffix
        self._file = folder / f".{secrets.token_hex(8)}{suffix}"
        self._holder = {
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "started": _started(os.getpid()),
            "processes": digest(_process_table()),
            "holds": False,
            "renewals": 0,
        }
        self._lost, self._over = False, threading.Event()
        self._writing = threading.Lock()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._in_main_thread = threading.current_thread() is threading.main_thread()

    def __enter__(self) -> _Claim:
        self._write()
        self._renewer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._renewer.join()
        with contextlib.suppress(OSError):  # a claim that stays lapses by itself
            self._file.delete()
        if self._lost:
            raise HarrayError(
                f"{self._output} was removed or taken by another command meanwhile; "
                "repeat this one once that has ended"
            )

    def _write(self, **changes: Any) -> None:
        with self._writing:
            self._holder |= changes
            write_sealed(self._file, self._holder)

    def _renew(self) -> None:
        renewals = 0
        while not self._over.wait(_RENEW_SECONDS):
            with contextlib.suppress(OSError):
                if not self._file.exists():  # this process was paused, and its claim lapsed
                    self._lost = True
                    if self._in_main_thread:
                        _thread.interrupt_main()
                    return
                renewals += 1
                self._write(renewals=renewals)

    def outlast_rivals(self) -> None:
        """Return once no other claim is left, or refuse."""
        first_seen: dict[str, dict[str, Any]] = {}
        while rivals := self._rivals():
            for name, rival in rivals.items():
                near = rival["processes"] == self._holder["processes"]
                if not near and name not in first_seen:
                    say(f"waiting to see whether {rival['host']} still uses {self._output}")
                alive = near or first_seen.setdefault(name, rival) != rival
                # Of two that start together, the one with the later name gives way.
                if alive and (rival["holds"] or name < self._file.name):
                    raise InputError(
                        f"{self._output} is in use by another command (process {rival['pid']} "
                        f"on {rival['host']}); wait for it to end, or choose another output"
                    )
            time.sleep(_POLL_SECONDS)
        self._write(holds=True)

    def _rivals(self) -> dict[str, dict[str, Any]]:
        """The other claims, less those that have lapsed, which are deleted."""
        found = {}
        for name in set(self._folder.names(self._suffix, hidden=True)) - {self._file.name}:
            file = self._folder / name
            with contextlib.suppress(InputError, FileNotFoundError):  # it was just given up
                rival = read_sealed(file)
                if rival is None or self._has_lapsed(file, rival):
                    file.delete()
                else:
                    found[name] = rival
        return found

    def _has_lapsed(self, file: Location, rival: dict[str, Any]) -> bool:
        if rival["processes"] == self._holder["processes"]:
            started = _started(rival["pid"])
            return started is None or abs(started - rival["started"]) > 2
        # Both times are the storage's own, so the machines' clocks need not agree.
        own, other = self._file.info(), file.info()
        return not (own and other) or own.modified_ns - other.modified_ns > LAPSE_SECONDS * 1e9
