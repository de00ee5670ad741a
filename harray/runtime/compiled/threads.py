"""Keeping small matrix products on one thread.

BLAS's other threads gain little on them, and spin while they wait, worst on a busy machine.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = threading.Lock(), contextlib.ExitStack(), 0


@cache
def _libraries() -> ThreadpoolController:
    # Only loaded libraries are found. Kernels use SciPy's BLAS, and all else NumPy's.
    import scipy.linalg  # noqa: F401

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


def map_on_blas_threads[Unit, Outcome](
    work: Callable[[Unit], Outcome], units: Sequence[Unit]
) -> Iterator[Outcome]:
    """In order, on as many threads as BLAS may use, each with products of its own."""
    allowed = (each["num_threads"] for each in _libraries().select(user_api="blas").info())
    threads = min(allowed, default=os.process_cpu_count() or 1)
    with one_thread(), ThreadPoolExecutor(threads) as pool:
        if threads == 1 or len(units) == 1:
            yield from map(work, units)
        else:
            yield from pool.map(work, units, buffersize=2 * threads)
