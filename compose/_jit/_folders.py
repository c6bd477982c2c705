"""Where compiled kernels are kept, which can be told without importing numba."""

import os
from contextvars import ContextVar
from pathlib import Path

from compose._cache import cache_folder
from compose.exceptions import ComposeError

may_compile = ContextVar("may_compile", default=True)


class NotCompiledError(ComposeError, RuntimeError):
    """A kernel is needed, and compiling is not allowed."""


def folders() -> list[Path]:
    """Return the cache's folders. All are read, and the first that allows it is written to."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "compose"]
    return [Path(__file__).parent / "__pycache__", cache_folder("kernels")]


def any_cached() -> bool:
    """Tell whether the cache holds any kernel, for whatever processor."""
    return any(os.path.isdir(each) and any(each.glob("*.nbc")) for each in folders())  # noqa: PTH112
