"""Progress and time left, on stderr."""

from __future__ import annotations

import sys
import time
from types import TracebackType
from typing import Any

_LOG_INTERVAL = 15.0


def duration(seconds: float) -> str:
    minutes, whole_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole_seconds:02}" if hours else f"{minutes}:{whole_seconds:02}"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(24),
        progress.TextColumn("{task.fields[state]}", markup=False),
        console=Console(file=sys.stderr),
        refresh_per_second=4,
        redirect_stdout=False,
    )


class Progress:
    """A bar on a terminal; in a file or a job's log, a line now and then."""

    def __init__(self, title: str, total: int, done: int = 0, quiet: bool = False) -> None:
        self._title, self._total, self._done, self._done_before = title, total, done, done
        self._quiet, self._bar = quiet, _new_bar() if sys.stderr.isatty() and not quiet else None
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> Progress:
        if self._bar:
            self._task = self._bar.add_task(self._title, state="")
            self._bar.start()
        self._show("started")
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        elapsed = duration(time.monotonic() - self._started)
        self._show(f"{'stopped after' if error else 'took'} {elapsed}")
        if self._bar:
            self._bar.stop()

    def __getstate__(self) -> dict[str, Any]:
        """Ray Tune pickles its callbacks, and a bar holds a lock."""
        return vars(self) | {"_bar": None}

    def advance(self, units: int = 1) -> None:
        self.reach(self._done + units, self._total)

    def reach(self, done: int, total: int) -> None:
        """The total may grow, as a search finds more to try."""
        self._done, self._total, now = done, max(total, self._total), time.monotonic()
        is_due = self._bar is not None or now - self._shown >= _LOG_INTERVAL
        if is_due and self._done_before < self._done < self._total:
            pace = (now - self._started) / (self._done - self._done_before)
            self._show(f"{duration(pace * (self._total - self._done))} left")

    def _show(self, note: str) -> None:
        self._shown, state = time.monotonic(), f"{self._done:,}/{self._total:,}, {note}"
        if self._bar:
            self._bar.update(self._task, completed=self._done, total=self._total, state=state)
        elif not self._quiet:
            say(f"{self._title}: {state}")
