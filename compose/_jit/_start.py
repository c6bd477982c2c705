"""Choose between the shared kernels and their plain twins, which give the same bits.

The kernels that split text and add up rows are taken into use together. Until then the twins
serve, so that a small job waits neither for the compiler nor for numba's import. Work is counted
in characters of text, of which the twins take about three million a second.
"""

import logging
from collections.abc import Callable
from contextlib import suppress

from compose._forks import Lock
from compose._jit._folders import NotCompiledError, folder_in_use, may_compile
from compose._jit._kernel import is_compiling

# Cached kernels are loaded after this much work, in calls of any size.
_REPAYS_LOADING = 1 << 19
# Missing ones are compiled for this much, which repays the wait within a few runs. A smaller call
# than `_LARGE` does not count towards it, so that small requests never stall a server.
_REPAYS_COMPILING, _LARGE = 1 << 24, 1 << 18

_rehearsals: list[Callable[[], None]] = []  # those that are still to be run
_work = {"since_loading": 0, "large": 0, "small": 0}
_lock = Lock()


def rehearsal(function: Callable[[], None]) -> Callable[[], None]:
    """Register a function that calls kernels with twins, on every type that they will be given."""
    _rehearsals.append(function)
    return function


def kernels_in_use() -> bool:
    """Tell whether the kernels are ready."""
    return not _rehearsals


def kernels_due(work: int, whole_call: int = 0) -> bool:
    """Tell the same, after getting them ready if some `work`, or the call that it is from, pays."""
    if kernels_in_use():
        return True
    is_large = whole_call >= _LARGE
    with suppress(NotCompiledError):
        if is_large and _work["large"] + whole_call >= _REPAYS_COMPILING:
            use_kernels()
        elif _work["since_loading"] + max(work, whole_call) >= _REPAYS_LOADING:
            _work["since_loading"] = 0
            _use_cached()
    _work["since_loading"] += work
    _work["large" if is_large else "small"] += work
    if _rehearsals and not is_large and _work["small"] - work < _REPAYS_COMPILING <= _work["small"]:
        logging.getLogger("compose").warning(
            "compose has had many small calls, which never wait for its compiler and so run in "
            "plain NumPy. Call compose.warm_up() once to make them many times faster."
        )
    return kernels_in_use()


def use_kernels() -> None:
    """Load the kernels, or else compile them."""
    with _lock.held():
        while _rehearsals:
            _rehearsals[0]()
            del _rehearsals[0]


def _use_cached() -> None:
    """Load the kernels if all are cached, without waiting for a thread that is compiling them."""
    if folder_in_use() and not is_compiling() and _lock.held().acquire(blocking=False):
        token = may_compile.set(False)
        try:
            use_kernels()
        finally:
            may_compile.reset(token)
            _lock.held().release()
