"""Environment variables that hold for one block."""

import contextlib
import gc
import os
from collections.abc import Iterator, Mapping


@contextlib.contextmanager
def variables(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def collect_garbage_seldom() -> None:
    """For harray's own processes. Imports, compiling and lists of files make many objects and next
    to no garbage, and Python's default would spend a tenth of that time looking for some."""
    gc.set_threshold(100_000)
