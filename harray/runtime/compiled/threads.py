"""Keeping small matrix products on one thread.

BLAS's other threads gain little on them, and spin while they wait, worst on a busy machine.
"""

import contextlib
import threading
from collections.abc import Iterator
from functools import cache

import numpy  # noqa: F401  (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = threading.Lock(), contextlib.ExitStack(), 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last thread to leave lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
