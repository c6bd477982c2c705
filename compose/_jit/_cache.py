"""Keep compiled kernels between runs, in numba's files.

numba's own cache ignores a folder that it cannot write to, fails on a full disk or a damaged file,
and notices an edit only to the file that a kernel stands in.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from compose._jit._folders import NotCompiledError, folders, may_compile, unsaved


class Cache(NullCache):
    """The compiled forms of one kernel. Whatever cannot be read is compiled again."""

    def __init__(self, function: Callable[..., Any], digest: str) -> None:
        self._name, self._digest = f"{function.__module__}.{function.__name__}", digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for _, file in self._files(signature, context.codegen()):
            with suppress(Exception):  # A missing or damaged file can raise anything.
                checksum, code = file.load(None)
                if checksum == hashlib.sha256(code).digest():
                    return CompileResult._rebuild(context, *pickle.loads(code))  # type: ignore[no-untyped-call]
        if not may_compile.get():
            raise NotCompiledError
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        code = dumps(compiled._reduce())  # type: ignore[no-untyped-call]
        for folder, file in self._files(signature, compiled.codegen):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                file.flush()
                file.save(None, (hashlib.sha256(code).digest(), code))
                return
        unsaved.append(self._name)

    def _files(self, signature: Any, codegen: Any) -> Iterator[tuple[Path, Any]]:
        """Name a file after all that its code depends on, so that no two processes disagree."""
        tools = sys.implementation.cache_tag, numba.__version__, numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        key = repr((signature, codegen.magic_tuple(), tools, self._digest))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        for folder in folders():
            yield folder, IndexDataCacheFile(str(folder), name, None)  # type: ignore[no-untyped-call]
