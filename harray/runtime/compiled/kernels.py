"""Compiling with Numba."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from harray.runtime.revisions import source_stamp

Function = TypeVar("Function", bound=Callable[..., Any])


def _spare_cache_folder() -> str:
    folder = os.path.join(tempfile.gettempdir(), f"harray-kernels-{os.getuid()}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    # Cached kernels are code: never load them from a folder that someone else can write to.
    private = found.st_uid == os.getuid() and stat.S_IMODE(found.st_mode) == 0o700
    return folder if private else tempfile.mkdtemp(prefix="harray-kernels-")


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on first use, and keep the machine code for later processes."""

    def compile_lazily(function: Function) -> Function:
        # Numba's cache is named after the function, and watches only the function's own file.
        # With this stamp in the name, a change to anything that the file imports counts too.
        function.__qualname__ += f"_{source_stamp(function.__module__)}"
        compiler = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        try:
            return cast(Function, compiler(function))
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            numba.config.CACHE_DIR = _spare_cache_folder()
            return cast(Function, compiler(function))

    return compile_lazily


# Fused and reordered arithmetic lets loops use SIMD; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
