"""Run code as a process does before its kernels are in use."""

from contextlib import contextmanager
from unittest.mock import patch

from compose._jit import NotCompiledError, _kernel, _start


def refuse(*_):
    raise NotCompiledError


@contextmanager
def without_kernels():
    with (
        patch.object(_start, "_rehearsals", [refuse]),
        patch.object(_kernel._Compiled, "__call__", refuse),
    ):
        yield
