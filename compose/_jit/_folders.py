"""Where compiled kernels are kept, which can be told without importing numba."""

import os
from contextvars import ContextVar
from glob import glob
from pathlib import Path

from compose._cache import cache_folder
from compose.exceptions import ComposeError

may_compile = ContextVar("may_compile", default=True)
unsaved: list[str] = []  # the kernels that this process compiled, and no folder took


class NotCompiledError(ComposeError, RuntimeError):
    """A kernel is needed, and compiling is not allowed."""


def folders() -> list[Path]:
    """Return the cache's folders. All are read, and the first that allows it is written to."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "compose"]
    return [Path(__file__).parent / "__pycache__", cache_folder("kernels")]


def folder_in_use() -> Path | None:
    """Return the first folder that holds any kernel, for whatever processor."""
    return next((each for each in folders() if glob("*.nbc", root_dir=each)), None)  # noqa: PTH207
