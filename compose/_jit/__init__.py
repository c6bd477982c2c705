"""Compile kernels with numba, and decide when that is worth the wait."""

from compose._jit._folders import NotCompiledError, folder_in_use, folders, unsaved
from compose._jit._kernel import bind, constant, kernel, locked, routine
from compose._jit._start import kernels_due, kernels_in_use, rehearsal, use_kernels
