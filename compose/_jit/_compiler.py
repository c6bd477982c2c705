"""Hand a function to numba. Importing this module imports numba, which takes half a second."""

import gc
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from compose._jit import _lanes, _scalars  # noqa: F401 - They teach numba the functions of `_simd`.
from compose._jit._cache import Cache
from compose._jit._folders import NotCompiledError


class _Compiling(event.Listener):
    """Watches our kernels compile.

    It tells a person at a terminal or in a notebook, once, why the first call takes so long. It
    also pauses the garbage collector, which would add a tenth to the wait. numba compiles under a
    lock, so one thread at a time is here.
    """

    is_due, depth, was_collecting = True, 0, False

    def on_start(self, started: Any) -> None:
        if not _is_ours(started):
            return
        if self.is_due and ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
            print("compose is compiling its kernels. Later runs skip this.", file=sys.stderr)
        if not self.depth:
            self.was_collecting = gc.isenabled()
            gc.disable()
        self.is_due, self.depth = False, self.depth + 1

    def on_end(self, ended: Any) -> None:
        if _is_ours(ended):
            self.depth -= 1
            if not self.depth and self.was_collecting:
                gc.enable()


def _is_ours(compiled: Any) -> bool:
    return str(compiled.data["dispatcher"].py_func.__module__).startswith("compose.")


event.register("numba:compile", _Compiling())  # type: ignore[no-untyped-call]
LOCK = global_compiler_lock._lock


def dispatcher(function: Callable[..., Any], options: dict[str, Any], digest: str) -> Any:
    """Return what compiles a function when it is called, unless the cache has it."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise NotCompiledError(
            "This needs a compiled kernel, but NUMBA_DISABLE_JIT is set. Unset it. Only Additive, "
            "SIF and USIF run without numba."
        )
    shared: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    with LOCK:  # The first one sets numba up, under locks that a fork knows nothing of.
        compiled: Any = numba.njit(**shared | options)(function)
    if "no_cpython_wrapper" not in options:
        compiled._cache = Cache(function, digest)
    return compiled
