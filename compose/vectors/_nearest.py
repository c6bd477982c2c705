"""Exact search for the rows of a matrix that are nearest by cosine, in bounded memory.

BLAS rounds differently for each shape of block, so its rough cosines only make a shortlist.
"""

from collections.abc import Callable, Iterator

import numpy as np

from compose._jit import kernel, kernels_in_use, locked, rehearsal
from compose._threads import Threads, one_blas_thread
from compose._types import Doubles, Flags, Floats, Ids, Offsets
from compose.exceptions import InputError
from compose.vectors._normalise import normalise

SLACK = 1e-4  # more than twice the error of a rough cosine
_COSINES = 1 << 25  # rough ones, held at a time
_ROWS = 8192  # in one product
_SHORTEST, _LONGEST = 1e-15, 1e15  # Float32 holds the squares of lengths between these.
_PAIRS = 256  # whose exact cosines are found at a time


def nearest(
    queries: Floats, matrix: Floats, count: int, usable: Callable[[Offsets], Flags] | None = None
) -> Iterator[tuple[Offsets, Doubles]]:
    """Yield each query's `count` nearest rows and their cosines, the earlier among equals.

    `usable` tells which of some rows may be found. It is asked only about the nearest.
    """
    for query, rough in zip(queries, rough_cosines(queries, matrix), strict=True):
        rows = shortlist(rough, count, usable)
        yield best(rows, cosines_of(query, matrix, rows), count)


def rough_cosines(queries: Floats, matrix: Floats, has_unit_rows: bool = False) -> Iterator[Floats]:
    """Yield each query's cosines with all rows."""
    units, step = unit_rows(queries), _COSINES // max(len(matrix), 1) + 1
    for block in (units[at : at + step] for at in range(0, len(units), step)):
        yield from block @ matrix.T if has_unit_rows else _divided_products(block, matrix)


def _divided_products(units: Floats, matrix: Floats) -> Floats:
    """Divide products by the rows' lengths. One query reads each row once, on BLAS's threads."""
    out = np.empty((len(units), len(matrix)), np.float32)
    squares = np.empty(len(matrix), np.float32)
    blocks = [slice(at, at + _ROWS) for at in range(0, len(matrix), _ROWS)]

    def scan(block: slice) -> None:
        _scan(units[0], locked(np.ascontiguousarray(matrix[block])), out[0, block], squares[block])

    with np.errstate(all="ignore"):
        if len(units) == 1 and kernels_in_use():
            with Threads(one_blas_thread.n_allowed() if len(blocks) > 1 else 1) as threads:
                list(threads.map(scan, blocks))
        else:
            for block in blocks:
                np.matmul(units, matrix[block].T, out=out[:, block])
                np.einsum("ij,ij->i", matrix[block], matrix[block], out=squares[block])
        lengths = np.sqrt(squares)
        out /= lengths
    extreme = np.flatnonzero(~((lengths > _SHORTEST) & (lengths < _LONGEST)))
    for some in (extreme[at : at + _ROWS] for at in range(0, len(extreme), _ROWS)):
        if not np.isfinite(rows := matrix[some]).all():
            raise InputError("The vectors hold NaN or an infinity. Replace such rows with zeros.")
        out[:, some] = units @ unit_rows(rows).T if rows.any() else 0
    return out


@rehearsal
def _rehearse() -> None:
    one = np.zeros(1, np.float32)
    _scan(one, locked(np.zeros((1, 1), np.float32)), one, one)


@kernel(reorder=True)
def _scan(query: Floats, rows: Floats, products: Floats, squares: Floats) -> None:
    for row in range(len(rows)):
        product = square = np.float32(0)
        for column in range(len(query)):
            product += rows[row, column] * query[column]
            square += rows[row, column] * rows[row, column]
        products[row], squares[row] = product, square


def shortlist(
    rough: Floats | Doubles, count: int, usable: Callable[[Offsets], Flags] | None
) -> Offsets:
    """Return, in order, all the usable rows that may be among the `count` best."""
    size = count
    while size < len(rough):
        # At least `size` rows reach this floor, which is quicker to find than the exact one.
        tops = np.maximum.reduceat(rough, np.arange(0, len(rough), len(rough) // (64 * size) + 1))
        floor = np.partition(tops, -size)[-size]
        rows = np.flatnonzero(rough >= floor - SLACK)
        rows = rows[usable(rows)] if usable else rows
        if np.count_nonzero(rough[rows] >= floor) >= count:
            return rows
        size *= 4
    rows = np.arange(len(rough))
    return rows[usable(rows)] if usable else rows


def best(rows: Offsets, scores: Doubles, count: int) -> tuple[Offsets, Doubles]:
    """Keep the `count` rows that score highest, and their scores."""
    order = np.argsort(-scores, kind="stable")[:count]
    return rows[order], scores[order]


def cosines_of(query: Floats, matrix: Floats, rows: Offsets) -> Doubles:
    """Return the cosine of one vector with each of ``matrix[rows]``."""
    which = np.zeros(len(rows), np.int32)
    return cosines_with(query[np.newaxis], which, matrix, rows[:, np.newaxis])[:, 0].clip(-1, 1)


def cosines_with(
    queries: Floats, which: Ids | Offsets, matrix: Floats, rows: Ids | Offsets
) -> Doubles:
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
