"""Compiling with Numba."""

import contextlib
import fcntl
import os
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from harray.runtime.compilations import mark_compilation, private_folder
from harray.runtime.revisions import source_stamp

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Compile a function on first use, and keep the machine code for later processes."""

    def compile_lazily(function: Function) -> Function:
        # Numba's cache is named after the function, and watches only the function's own file.
        # With this stamp in the name, a change to anything that the file imports counts too.
        function.__qualname__ += f"_{source_stamp(function.__module__)}"
        compiler = numba.njit(**_OPTIONS, **options)
        try:
            dispatcher = compiler(function)
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            numba.config.CACHE_DIR = private_folder()
            dispatcher = compiler(function)
        if not numba.config.DISABLE_JIT:
            dispatcher.compile = _once_a_machine(dispatcher, function.__qualname__)
        return cast(Function, dispatcher)

    return compile_lazily


def _once_a_machine(dispatcher: Any, name: str) -> Callable[[Any], Any]:
    """Workers that meet a new kernel together take turns, so all but the first find it cached."""
    compile_or_load = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        folder = dispatcher.stats.cache_path
        if dispatcher.overloads or _is_cached(folder, name):
            return compile_or_load(signature)
        # Numba's own lock comes first, or two threads could each hold one and wait for the other.
        with global_compiler_lock, contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # without locks, each compiles for itself
                turn = stack.enter_context(open(os.path.join(folder, f"{name}.lock"), "w"))
                fcntl.flock(turn, fcntl.LOCK_EX)
            mark_compilation()
            stack.callback(mark_compilation)
            return compile_or_load(signature)

    return in_turn


def _is_cached(folder: str, name: str) -> bool:
    with contextlib.suppress(OSError):
        return any(f".{name}-" in file and file.endswith(".nbc") for file in os.listdir(folder))
    return False


# Fused and reordered arithmetic lets loops use SIMD; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
