"""A private folder for Ray's own messages, which is kept only if they explain a failure."""

import contextlib
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from harray.errors import HarrayError

_LOGGERS = ("ray", "ray.data", "ray.train", "ray.tune")
# A socket's path has at most 103 bytes on macOS, and Ray's names below this folder take up to 72.
_LONGEST_FOLDER = 31


@dataclass
class _Folder:
    path: str
    cited: bool = False


_open: list[_Folder] = []


@contextlib.contextmanager
def log_folder() -> Iterator[str]:
    """The folder, made by the outermost of these blocks. Only this user can read it."""
    if _open:
        yield _open[0].path
        return
    path = tempfile.mkdtemp(prefix="harray-", dir=os.environ.get("RAY_TMPDIR"))
    if len(os.fsencode(path)) > _LONGEST_FOLDER:
        os.rmdir(path)
        path = tempfile.mkdtemp(prefix="harray-", dir="/tmp")
    _open.append(folder := _Folder(path))
    try:
        yield path
    except Exception as error:
        folder.cited |= not isinstance(error, HarrayError | OSError)
        raise
    finally:
        _open.clear()
        if not folder.cited:
            shutil.rmtree(path, ignore_errors=True)


def log_path() -> str:
    return os.path.join(_open[0].path, "harray.log")


def cited_log() -> str:
    """`log_path` for an error message. The folder is then kept."""
    _open[0].cited = True
    return log_path()


@contextlib.contextmanager
def loggers_to_file() -> Iterator[None]:
    """Ray's libraries give their loggers console handlers as they are imported, so each use of
    one enters this block after its import."""
    handler = logging.FileHandler(log_path(), delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    before = [
        (logger, logger.handlers, logger.propagate) for logger in map(logging.getLogger, _LOGGERS)
    ]
    for logger, _, _ in before:
        logger.handlers, logger.propagate = [handler], False
    try:
        yield
    finally:
        for logger, handlers, propagate in before:
            if logger.handlers == [handler]:  # else an import has set it up meanwhile
                logger.handlers, logger.propagate = handlers, propagate
        handler.close()


@contextlib.contextmanager
def native_output_to_file() -> Iterator[None]:
    """Ray's C++ core writes straight to descriptor 2, so Python's stderr moves to a copy of it."""
    with contextlib.ExitStack() as stack:
        console = stack.enter_context(open(os.dup(2), "w", buffering=1, errors="backslashreplace"))
        if sys.stderr is sys.__stderr__:
            stack.enter_context(contextlib.redirect_stderr(console))
        stack.callback(os.dup2, console.fileno(), 2)
        with open(log_path(), "ab") as log:
            os.dup2(log.fileno(), 2)
        yield


@contextlib.contextmanager
def ray_failures() -> Iterator[None]:
    """Raise a worker's own error as it is. Any other becomes one line that cites the log."""
    import ray

    with loggers_to_file():
        try:
            yield
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            if isinstance(cause, HarrayError | OSError):
                vars(cause).pop("__notes__", None)  # Ray Data adds advice on its own settings
                raise cause from None
            logging.getLogger("ray").exception("work failed")
            summary = f"{type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]}"
            raise HarrayError(f"work on Ray failed ({summary}); see {cited_log()}") from error
