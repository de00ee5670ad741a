"""Progress and time left, on stderr."""

import sys
import threading
import time
from types import TracebackType
from typing import Any

from harray.runtime.compilations import last_compilation

_LOG_INTERVAL, _WATCH_INTERVAL = 15.0, 0.5
_COMPILING = "compiling kernels, which is needed only once"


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
        self._title, self._total, self._done = title, total, done
        self._quiet, self._bar = quiet, _new_bar() if sys.stderr.isatty() and not quiet else None
        self._started = self._shown = time.monotonic()
        self._timed_from = self._started, done  # what the pace is measured from
        self._compilation, self._told = last_compilation(), False
        self._ended, self._watcher = (
            threading.Event(),
            threading.Thread(target=self._watch, daemon=True),
        )

    def __enter__(self) -> Progress:
        if self._bar:
            self._task = self._bar.add_task(self._title, state="")
            self._bar.start()
        self._show("started")
        self._watcher.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._ended.set()
        self._watcher.join()
        elapsed = duration(time.monotonic() - self._started)
        self._show(f"{'stopped after' if error else 'took'} {elapsed}")
        if self._bar:
            self._bar.stop()

    def __getstate__(self) -> dict[str, Any]:
        """Ray Tune pickles its callbacks, and these hold locks."""
        return vars(self) | dict.fromkeys(["_bar", "_ended", "_watcher"])

    def advance(self, units: int = 1) -> None:
        self.reach(self._done + units, self._total)

    def reach(self, done: int, total: int) -> None:
        """The total may grow, as a search finds more to try."""
        self._done, self._total, now = done, max(total, self._total), time.monotonic()
        is_due = self._bar is not None or now - self._shown >= _LOG_INTERVAL
        if not is_due or self._has_compiled():
            return
        since, done_then = self._timed_from
        if done_then < self._done < self._total:
            pace = (now - since) / (self._done - done_then)
            self._show(f"{duration(pace * (self._total - self._done))} left")

    def _watch(self) -> None:
        while not self._ended.wait(_WATCH_INTERVAL):
            self._has_compiled()

    def _has_compiled(self) -> bool:
        """Since the last look. That time says nothing of the pace, and is left out of it."""
        if (latest := last_compilation()) == self._compilation:
            return False
        self._compilation, self._timed_from = latest, (time.monotonic(), self._done)
        if self._bar or not self._told:
            self._show(_COMPILING)
        self._told = True
        return True

    def _show(self, note: str) -> None:
        self._shown, state = time.monotonic(), f"{self._done:,}/{self._total:,}, {note}"
        if self._bar:
            self._bar.update(self._task, completed=self._done, total=self._total, state=state)
        elif not self._quiet:
            say(f"{self._title}: {state}")
