"""Progress and time left, on stderr."""

from __future__ import annotations

import sys
import time
from types import TracebackType

_TERMINAL_INTERVAL = 0.2
_LOG_INTERVAL = 15.0
_BAR_WIDTH = 24


def duration(seconds: float) -> str:
    minutes, whole_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole_seconds:02}" if hours else f"{minutes}:{whole_seconds:02}"


def say(message: str) -> None:
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + message, file=sys.stderr, flush=True)


class Progress:
    """A bar on a terminal; in a file or a job's log, a line now and then."""

    def __init__(self, title: str, total: int, done: int = 0, quiet: bool = False) -> None:
        self._title, self._total, self._done, self._done_before = title, total, done, done
        self._quiet, self._terminal = quiet, sys.stderr.isatty() and not quiet
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> Progress:
        self._show("started")
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        elapsed = duration(time.monotonic() - self._started)
        self._show(f"{'stopped after' if error else 'took'} {elapsed}")
        if self._terminal:
            print(file=sys.stderr)

    def advance(self, units: int = 1) -> None:
        self._done += units
        now = time.monotonic()
        interval = _TERMINAL_INTERVAL if self._terminal else _LOG_INTERVAL
        if now - self._shown >= interval and self._done_before < self._done < self._total:
            pace = (now - self._started) / (self._done - self._done_before)
            self._show(f"{duration(pace * (self._total - self._done))} left")

    def _show(self, note: str) -> None:
        self._shown = time.monotonic()
        count = f"{self._done:,}/{self._total:,}, {note}"
        if self._terminal:
            bar = "#" * (_BAR_WIDTH * self._done // max(self._total, 1))
            line = f"\r\x1b[K{self._title} [{bar:{_BAR_WIDTH}}] {count}"
            print(line, end="", file=sys.stderr, flush=True)
        elif not self._quiet:
            say(f"{self._title}: {count}")
