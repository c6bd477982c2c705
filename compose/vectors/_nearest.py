"""Exact search for the rows of a matrix that are nearest by cosine, in bounded memory."""

import math

import numpy as np

from compose._jit import kernel, locked
from compose._types import Doubles, Floats, Ids
from compose.vectors._normalise import normalise

_QUERIES, _ROWS = 1024, 8192  # in one block
# BLAS rounds differently for each shape of block, so it only makes a shortlist, this much longer.
_SPARE = 8


def nearest(queries: Floats, matrix: Floats, count: int) -> tuple[Ids, Doubles]:
    """Return each query's `count` nearest rows and their cosines, the earlier among equals."""
    count = min(count, len(matrix))
    size = min(count + _SPARE, len(matrix))
    shortlist = np.zeros((len(queries), size), np.int32)
    scores, units = np.full(shortlist.shape, -np.inf, np.float32), unit_rows(queries)
    for start in range(0, len(matrix) if len(queries) and size else 0, _ROWS):
        rows = unit_rows(matrix[start : start + _ROWS])
        for at in range(0, len(queries), _QUERIES):
            block = slice(at, at + _QUERIES)
            _keep_best(units[block] @ rows.T, start, scores[block], shortlist[block])
    shortlist.sort(axis=1)
    cosines = cosines_with(queries, np.arange(len(queries), dtype=np.int32), matrix, shortlist)
    order = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(shortlist, order, axis=1), np.take_along_axis(cosines, order, axis=1)


def cosines_with(queries: Floats, which: Ids, matrix: Floats, rows: Ids) -> Doubles:
    """Return the cosine of each ``queries[which[i]]`` with each of ``matrix[rows[i]]``."""
    out = np.empty(rows.shape)
    _cosines(_locked(queries), which, _locked(matrix), np.ascontiguousarray(rows), out)
    return out


def unit_rows(matrix: Floats) -> Floats:
    """Return a copy whose rows have unit length, or stay zero."""
    units = np.array(matrix, np.float32, order="C")
    normalise(units)
    return units


def _locked(matrix: Floats) -> Floats:
    return locked(np.ascontiguousarray(matrix, np.float32))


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


@kernel(reorder=True)
def _cosines(queries: Floats, which: Ids, matrix: Floats, rows: Ids, out: Doubles) -> None:
    for at in range(len(out)):
        query = queries[which[at]]
        for place in range(out.shape[1]):
            row, first, second, both = matrix[rows[at, place]], 0.0, 0.0, 0.0
            for column in range(len(row)):
                first += np.float64(query[column]) ** 2
                second += np.float64(row[column]) ** 2
                both += np.float64(query[column]) * row[column]
            out[at, place] = both / math.sqrt(first * second) if both else 0.0
