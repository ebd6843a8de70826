"""The Numba decorator for every compiled loop in the package."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import is_jitted


def compile_loop[Loop: Callable[..., Any]](function: Loop) -> Loop:
    """JIT-compile `function` on first call, with an on-disk cache and without the GIL.

    Division uses NumPy's error model, which avoids a check for zero. Each new combination of
    argument types triggers a compilation, so callers pass only contiguous float64 and int64.
    """
    # Numba keys its cache by function name and detects changes only in the function's own file. A
    # checksum in the name also invalidates the cache of every module that imports the function.
    global_values = function.__globals__.values()
    callees = [value.py_func.__qualname__ for value in global_values if is_jitted(value)]
    source = Path(inspect.getfile(function)).read_bytes()
    function.__qualname__ += f"_{zlib.crc32(source + ' '.join(callees).encode()):08x}"
    jit_options: dict[str, Any] = {"no_cfunc_wrapper": True}  # No C code calls these loops.
    dispatcher = numba.njit(nogil=True, error_model="numpy", **jit_options)(function)
    with suppress(RuntimeError):  # No writable cache directory: compile in each process.
        dispatcher.enable_caching()
    return cast(Loop, dispatcher)
