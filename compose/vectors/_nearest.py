"""Exact search for the rows of a matrix that are nearest by cosine, in bounded memory."""

import numpy as np

from compose._jit import kernel, kernels_due, rehearsal
from compose._types import Doubles, Floats, Ids
from compose.vectors._normalise import normalise

_QUERIES, _ROWS = 1024, 8192  # in one block
# BLAS rounds differently for each shape of block, so it only makes a shortlist, this much longer.
_SPARE = 8
_LONGEST_INSERTED = 1024  # Inserting into a list costs its length, so a longer one is sorted.
_PAIRS_PER_CHARACTER = 4  # of a query and a row, as work is counted
_PAIRS = 256  # whose cosines are found at a time


def nearest(queries: Floats, matrix: Floats, count: int) -> tuple[Ids, Doubles]:
    """Return each query's `count` nearest rows and their cosines, the earlier among equals."""
    count = min(count, len(matrix))
    size = min(count + _SPARE, len(matrix))
    shortlist = np.zeros((len(queries), size), np.int32)
    scores, units = np.full(shortlist.shape, -np.inf, np.float32), unit_rows(queries)
    work = len(queries) * len(matrix) // _PAIRS_PER_CHARACTER
    inserts = size <= _LONGEST_INSERTED and kernels_due(work, work)
    keep_best, step = _keep_best if inserts else _plain_keep_best, max(_ROWS, size)
    for start in range(0, len(matrix) if len(queries) and size else 0, step):
        rows = unit_rows(matrix[start : start + step])
        for at in range(0, len(queries), _QUERIES):
            block = slice(at, at + _QUERIES)
            keep_best(units[block] @ rows.T, start, scores[block], shortlist[block])
    shortlist.sort(axis=1)
    cosines = cosines_with(queries, np.arange(len(queries), dtype=np.int32), matrix, shortlist)
    order = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(shortlist, order, axis=1), np.take_along_axis(cosines, order, axis=1)


def cosines_with(queries: Floats, which: Ids, matrix: Floats, rows: Ids) -> Doubles:
    """Return the cosine of each ``queries[which[i]]`` with each of ``matrix[rows[i]]``."""
    out, step = np.zeros(rows.shape), _PAIRS // max(rows.shape[1], 1) + 1
    for block in (slice(at, at + step) for at in range(0, len(rows), step)):
        left, right = queries[which[block]].astype(float), matrix[rows[block]].astype(float)
        both, first = np.einsum("id,ijd->ij", left, right), np.einsum("id,id->i", left, left)
        lengths = np.sqrt(first[:, np.newaxis] * np.einsum("ijd,ijd->ij", right, right))
        np.divide(both, lengths, out=out[block], where=both != 0)
    return out


def unit_rows(matrix: Floats) -> Floats:
    """Return a copy whose rows have unit length, or stay zero."""
    units = np.array(matrix, np.float32, order="C")
    normalise(units)
    return units


def _plain_keep_best(block: Floats, start: int, scores: Floats, rows: Ids) -> None:
    """Do what `_keep_best` does, by sorting."""
    every, new = np.hstack([scores, block]), start + np.indices(block.shape)[1]
    best = np.argsort(-every, axis=1, kind="stable")[:, : scores.shape[1]]
    scores[:] = np.take_along_axis(every, best, axis=1)
    rows[:] = np.take_along_axis(np.hstack([rows, new]), best, axis=1)


@rehearsal
def _rehearse() -> None:
    none = np.empty((0, 1), np.float32)
    _keep_best(none, 0, none, none.astype(np.int32))


@kernel()
def _keep_best(block: Floats, start: int, scores: Floats, rows: Ids) -> None:
    """Insert a block's scores into each query's descending list. Few pass the first test."""
    last = scores.shape[1] - 1
    for query in range(len(block)):
        best, kept = scores[query], rows[query]
        for row, score in enumerate(block[query]):
            if score > best[last]:
                at = last
                while at and best[at - 1] < score:
                    best[at], kept[at] = best[at - 1], kept[at - 1]
                    at -= 1
                best[at], kept[at] = score, start + row
