"""Run batches on threads, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from compose._forks import Lock, cached_property

T = TypeVar("T")
R = TypeVar("R")


class Threads:
    """A pool of `n_jobs` threads, counted as scikit-learn counts them, for one ``with`` block."""

    def __init__(self, n_jobs: int | None) -> None:
        self.count = 1 if n_jobs == 1 else effective_n_jobs(n_jobs)
        self._pool = ThreadPoolExecutor(self.count, "compose") if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield each item's result in order, reading only a few items ahead.

        An item that `is_huge` is done on this thread, since Ctrl-C cannot stop another.
        """
        if self._pool is None:
            yield from map(function, items)
            return
        running: deque[Future[R]] = deque()
        for item in items:
            if getattr(item, "is_huge", False):
                running.append(Future())
                running[-1].set_result(function(item))
            else:
                running.append(self._pool.submit(function, item))
            if len(running) > 2 * self.count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _OneBlasThread:
    """A ``with`` block in which BLAS has one thread.

    Its threads would come on top of `n_jobs`, and on busy cores they make small products many times
    slower. The limit is the whole process's, so it is lifted when the last of several blocks ends.
    """

    def __init__(self) -> None:
        self._lock, self._depth = Lock(), 0

    @cached_property
    def _controller(self) -> Any:
        import scipy.linalg  # noqa: F401 - SciPy's own BLAS, which numba calls, must be loaded.

        return ThreadpoolController()

    def n_allowed(self) -> int:
        """Return how many threads BLAS may use just now."""
        libraries = self._controller.select(user_api="blas").lib_controllers
        return min((each.num_threads or 1 for each in libraries), default=1)

    def __enter__(self) -> None:
        with self._lock.held():
            if not self._depth:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._depth += 1

    def __exit__(self, *error: object) -> None:
        with self._lock.held():
            self._depth -= 1
            if not self._depth:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
