"""Locks that a forked child does not inherit. The thread that held one does not exist there."""

import functools
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")

at_fork: Callable[..., None] = getattr(os, "register_at_fork", lambda **_: None)  # not on Windows


class Lock:
    """A re-entrant lock for the life of the process, of which a child gets a new one."""

    def __init__(self) -> None:
        self._renew()
        at_fork(after_in_child=self._renew)

    def held(self) -> "threading.RLock":
        """Return what a ``with`` block takes."""
        return self._lock

    def _renew(self) -> None:
        self._lock = threading.RLock()


class cached_property(functools.cached_property[T]):
    """The standard one, without the lock that Python 3.11 shares among all instances."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
