"""When a process of this user on this machine last compiled a kernel, for progress to tell."""

import contextlib
import os
import stat
import tempfile

_MARK = "compiling"


def _folder() -> str:
    return os.path.join(tempfile.gettempdir(), f"harray-kernels-{os.getuid()}")


def private_folder() -> str:
    folder = _folder()
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    # Cached kernels are code: never load them from a folder that someone else can write to.
    private = found.st_uid == os.getuid() and stat.S_IMODE(found.st_mode) == 0o700
    return folder if private else tempfile.mkdtemp(prefix="harray-kernels-")


def mark_compilation() -> None:
    with contextlib.suppress(OSError), open(os.path.join(private_folder(), _MARK), "w"):
        pass


def last_compilation() -> int:
    """A number that changes with each."""
    try:
        return os.stat(os.path.join(_folder(), _MARK)).st_mtime_ns
    except OSError:
        return 0
