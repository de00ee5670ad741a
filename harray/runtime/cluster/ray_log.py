"""Sending Ray's own messages to a log file, by each of the three ways that they leave it."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

KEEP_MARK = "harray-failed"


def cited_log() -> str:
    """`log_path` for an error message. A private Ray then keeps its logs."""
    with contextlib.suppress(OSError):
        Path(log_path()).with_name(KEEP_MARK).touch()
    return log_path()


def log_path() -> str:
    """The file that receives Ray's own messages."""
    from ray._private import worker

    return os.path.join(worker._global_node.get_logs_dir_path(), f"harray-{os.getpid()}.log")


@contextlib.contextmanager
def chatter_to_file() -> Iterator[None]:
    from ray._private import worker

    def relay(event: dict[str, Any], **options: Any) -> None:
        logging.getLogger("ray").error("%s", "\n".join(event["lines"]))

    with (
        _loggers_to_file(),
        _native_to_file(),
        mock.patch.object(worker, "print_to_stdstream", relay),
    ):
        yield


@contextlib.contextmanager
def _loggers_to_file() -> Iterator[None]:
    # Ray's libraries give their loggers console handlers when they are first imported, which
    # may be later. A filter on each console would miss those, so the loggers' records are
    # diverted where they all pass.
    handler = logging.FileHandler(log_path(), delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    call_handlers = logging.Logger.callHandlers

    def divert(logger: logging.Logger, record: logging.LogRecord) -> None:
        if record.name.partition(".")[0] == "ray":
            handler.handle(record)
        else:
            call_handlers(logger, record)

    with contextlib.closing(handler), mock.patch.object(logging.Logger, "callHandlers", divert):
        yield


@contextlib.contextmanager
def _native_to_file() -> Iterator[None]:
    """Ray's C++ core writes straight to descriptor 2, so Python's stderr moves to a copy of it."""
    with contextlib.ExitStack() as stack:
        console = stack.enter_context(open(os.dup(2), "w", buffering=1, errors="backslashreplace"))
        if sys.stderr is sys.__stderr__:
            stack.enter_context(contextlib.redirect_stderr(console))
        stack.callback(os.dup2, console.fileno(), 2)
        with open(log_path(), "ab") as log:
            os.dup2(log.fileno(), 2)
        yield
