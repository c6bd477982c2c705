"""Compile kernels with numba.

numba notices an edit only to the file that a cached kernel stands in. So a kernel calls no
compiled function, and reads no constant, from another file, unless that file says so at its top.
"""

import gc
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock as _lock

from compose._forks import at_fork

F = TypeVar("F", bound=Callable[..., Any])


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
# A child forked in the middle of a compilation could never compile, so a fork waits for its end.
at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def constant(value: int) -> int:
    """Wrap a kernel's constant. For each plain int, numba would compile its callees anew."""
    return cast(int, np.int64(value))


def kernel(*, reorder: bool = False) -> Callable[[F], F]:
    """Return a decorator that compiles a function on its first call, to run without the GIL.

    A kernel makes no arrays: its caller hands it all the room that it needs. So it can do without
    reference counting, which would cost two atomic operations for each array sliced or handed on.

    Parameters
    ----------
    reorder : bool
        Let the compiler regroup sums, as it must to vectorise a dot product. The grouping is
        fixed at compile time, so results still repeat bit for bit.
    """
    options: dict[str, Any] = _options(reorder) | {"nogil": True}

    def decorate(function: F) -> F:
        try:
            return cast(F, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No cache folder is writable.
            return cast(F, numba.njit(**options)(function))

    return decorate


def routine(*, inline: bool = False, reorder: bool = False) -> Callable[[F], F]:
    """Return a decorator for a function that only kernels call, which is quicker to compile.

    With `inline`, it is merged into its callers. `reorder` is as for `kernel`.
    """
    options: dict[str, Any] = _options(reorder) | {
        "forceinline": inline,
        "no_cpython_wrapper": True,
    }
    return cast(Callable[[F], F], numba.njit(**options))


def bind(compiled: Any, *arguments: object) -> Callable[[], Any]:
    """Fix a kernel's arguments. Telling their types takes longer than a short text's whole job."""
    return partial(compiled.compile(tuple(map(numba.typeof, arguments))), *arguments)


def _options(reorder: bool) -> dict[str, Any]:
    return {
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc"} if reorder else {"contract"},
        "no_cfunc_wrapper": True,
        "_nrt": False,
    }
