"""Count the contexts around words and phrases."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from compose._types import Doubles, Ids, Offsets
from compose.building._numbered import Part

_PAIRS_AT_ONCE = 1 << 22


class Spans(NamedTuple):
    """Occurrences of `length` consecutive words, and the row that each counts for."""

    rows: Ids
    starts: Offsets
    length: int


Finder = Callable[[Part], Iterable[Spans]]


def find_words(rows: Ids, part: Part) -> Iterator[Spans]:
    """Yield the words that have a row. `rows` has it, or -1, for each number."""
    found = rows[part.ids]
    starts = np.flatnonzero(found >= 0)
    yield Spans(found[starts], starts, 1)


def count_windows(
    parts: Iterable[Part], find: Finder, columns: Ids, window: int, shape: tuple[int, int]
) -> tuple[Any, Doubles]:
    """Return a sparse matrix of how often each row has each context, and how often it occurs.

    `columns` has a column, or -1, for each word's number.
    """
    total, counts = sparse.csr_array(shape), np.zeros(shape[0])
    waiting: list[Ids] = []
    n_waiting = 0
    for part in parts:
        contexts = columns[part.ids]
        for spans in find(part):
            np.add.at(counts, spans.rows, 1.0)
            for pairs in _pairs(spans, contexts, part.offsets, window):
                waiting.append(pairs)
                n_waiting += pairs.shape[1]
                if n_waiting >= _PAIRS_AT_ONCE:
                    total, waiting, n_waiting = _add(total, waiting), [], 0
    return _add(total, waiting), counts


def _pairs(spans: Spans, contexts: Ids, offsets: Offsets, window: int) -> Iterator[Ids]:
    """Yield rows above their contexts' columns, for each side and distance."""
    texts = np.searchsorted(offsets, spans.starts, "right") - 1
    first, last = spans.starts, spans.starts + spans.length - 1
    sides = (-1, first, first - offsets[texts]), (1, last, offsets[texts + 1] - 1 - last)
    for step, edges, room in sides:
        for distance in range(1, min(window, room.max(initial=0)) + 1):
            inside = np.flatnonzero(room >= distance)
            columns = contexts[edges[inside] + step * distance]
            kept = np.flatnonzero(columns >= 0)
            yield np.stack([spans.rows[inside[kept]], columns[kept]])


def _add(total: Any, waiting: list[Ids]) -> Any:
    if not waiting:
        return total
    rows, columns = np.hstack(waiting)
    return total + sparse.csr_array((np.ones(len(rows)), (rows, columns)), total.shape)
