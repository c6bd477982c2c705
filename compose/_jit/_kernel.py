"""Declare kernels, without importing numba until one is called."""

import hashlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, update_wrapper
from importlib.resources import files
from typing import Any, TypeVar, cast

import numpy as np

from compose._forks import at_fork, cached_property

A = TypeVar("A", bound=np.ndarray)
F = TypeVar("F", bound=Callable[..., Any])

# A child forked while numba is being imported, or is compiling, could never compile. So a fork
# waits for the locks of both.
_locks: list[Any] = [threading.RLock()]
at_fork(
    before=lambda: [lock.acquire() for lock in _locks],
    after_in_parent=lambda: [lock.release() for lock in _locks],
    after_in_child=lambda: [lock.release() for lock in _locks],
)


class _Compiled:
    """A function that numba compiles on its first call, or with the first kernel that calls it."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self.digest = _digest(function.__module__)  # now, since an upgrade may replace the files

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        made = _import_compiler().dispatcher(self._function, self._options, self.digest)
        return vars(self).setdefault("dispatcher", made)  # Another thread may have been first.

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_


def constant(value: int) -> int:
    """Wrap a kernel's constant. For each plain int, numba would compile its callees anew."""
    return cast(int, np.int64(value))


def locked(array: A) -> A:
    """Return a read-only view. numba compiles anew for each mix of locked and writable arrays."""
    view = array.view()
    view.setflags(write=False)
    return view


def kernel(*, reorder: bool = False, exact: bool = False, gil: bool = False) -> Callable[[F], F]:
    """Return a decorator that compiles a function on its first call, to run without the GIL.

    A kernel makes no arrays: its caller hands it all the room that it needs. So it can do without
    reference counting, which would cost two atomic operations for each array sliced or handed on.

    Parameters
    ----------
    reorder : bool
        Let the compiler regroup sums, as it must to vectorise a dot product. The grouping is
        fixed at compile time, so results still repeat bit for bit.
    exact : bool
        Round every product before it is added, as NumPy does.
    gil : bool
        Keep the GIL after all, to read Python's objects.
    """
    return _decorator(reorder, exact, nogil=not gil)


def routine(
    *, inline: bool = False, reorder: bool = False, exact: bool = False
) -> Callable[[F], F]:
    """Return a decorator for a function that only kernels call, which is quicker to compile.

    With `inline`, it is merged into its callers. The rest is as for `kernel`.
    """
    return _decorator(reorder, exact, forceinline=inline, no_cpython_wrapper=True)


def bind(compiled: Any, *arguments: object) -> Callable[[], Any]:
    """Fix a kernel's arguments. Telling their types takes longer than a short text's whole job."""
    dispatcher = compiled.dispatcher
    types = tuple(map(dispatcher.typeof_pyval, arguments))
    if types not in dispatcher.overloads:  # `compile` would wait for any thread that is compiling.
        dispatcher.compile(types)
    return partial(dispatcher.overloads[types].entry_point, *arguments)


def _decorator(reorder: bool, exact: bool, **options: Any) -> Callable[[F], F]:
    fastmath = not exact and ({"contract", "reassoc"} if reorder else {"contract"})
    return cast(Callable[[F], F], partial(_Compiled, options=options | {"fastmath": fastmath}))


def is_compiling() -> bool:
    """Tell whether another thread is importing numba, or compiling with it."""
    for lock in _locks:
        if not lock.acquire(blocking=False):
            return True
        lock.release()
    return False


@cache
def _import_compiler() -> Any:
    """Import numba on another thread, since Ctrl-C would leave it half imported for good."""

    def run() -> Any:
        with _locks[0]:
            from compose._jit import _compiler

            _locks[1:] = [_compiler.LOCK]
        return _compiler

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


@cache
def _digest(name: str) -> str:
    """Digest a module's source, that of the routines it imports, and what generates their code."""
    module: Any = sys.modules[name]
    digest = hashlib.sha256(module.__loader__.get_data(module.__file__))
    for each in vars(module).values():
        digest.update(each.digest.encode() if isinstance(each, _Compiled) else b"")
    for path in ("_simd", "_jit/_compiler", "_jit/_kernel", "_jit/_lanes", "_jit/_scalars"):
        digest.update(files("compose").joinpath(f"{path}.py").read_bytes())
    return digest.hexdigest()
