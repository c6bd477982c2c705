"""The kernel that Additive, SIF and GEM share: a weighted sum, less some directions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compose._jit import bind, constant, kernel, routine
from compose._simd import LANES, add_up, aligned_zeros, load, padded, prefetch_far, spread, store
from compose._types import Doubles, Floats, Ids, Offsets

# float32 sums this many words at most before the subtotal moves to float64.
_RUN = 64
# Rows are fetched from memory this many words before they are needed.
_AHEAD = 32
# What is left after a removal is rounding noise below this share of the squared length.
_NOISE = 1e-12
_ONE = constant(1)

_NO_WEIGHTS = np.empty(0, np.float32)


def weighted_sum(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    out: Floats,
    *,
    average: bool,
    weights: Floats | None = None,
    directions: Floats | None = None,
    chosen: Ids | None = None,
) -> None:
    """Write each text's sum of ``weights[i] * matrix[ids[i]]`` to `out`.

    Then remove the orthonormal `directions`: all, or for each text those in its row of `chosen`.
    """
    _pool(*_arguments(matrix, ids, offsets, out, average, weights, directions, chosen))


def bind_weighted_sum(*arguments: Any) -> Callable[[], None]:
    """Return a call of `weighted_sum` on arrays whose content is yet to come."""
    return bind(_pool, *_arguments(*arguments))


def _arguments(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    out: Floats,
    average: bool,
    weights: Floats | None,
    directions: Floats | None,
    chosen: Ids | None = None,
) -> tuple[Any, ...]:
    """Give the kernel the same types every time, so that it is compiled once."""
    dim, count = out.shape[1], 0 if directions is None else len(directions)
    if chosen is None:  # One row serves all texts.
        chosen = np.arange(count, dtype=np.int32)[np.newaxis]
    # The directions, and after them room for one text's vector and its shares of them.
    removal = aligned_zeros(count + 2, padded(dim), dtype=np.float32)
    removal[:count, :dim] = directions if count else 0
    weights = _NO_WEIGHTS if weights is None else weights
    return matrix, ids, offsets, weights, bool(average), removal, chosen, np.empty(dim), out


@routine()
def _sum_run(
    matrix: Floats, ids: Ids, weights: Floats, start: int, end: int, divisor: int, out: Floats
) -> None:
    """Sum rows in registers, four `Lanes` at a time. The last of them overlap those before."""
    dim, last, one = len(out), len(ids) - 1, np.float32(1)
    if dim < LANES:
        for column in range(dim):
            total = np.float32(0)
            for at in range(start, end):
                total += (weights[at] if len(weights) else one) * matrix[ids[at], column]
            out[column] = total / np.float32(divisor)
        return
    for first in range(0, dim, 4 * LANES):
        h, i = min(first, dim - LANES), min(first + LANES, dim - LANES)
        j, k = min(first + 2 * LANES, dim - LANES), min(first + 3 * LANES, dim - LANES)
        a = b = c = d = spread(np.float32(0))
        for at in range(start, end):
            row, ahead = ids[np.uint64(at)], ids[np.uint64(min(at + _AHEAD, last))] * dim
            weight = spread(weights[np.uint64(at)] if len(weights) else one)
            prefetch_far(matrix, ahead + h)
            prefetch_far(matrix, ahead + i)
            prefetch_far(matrix, ahead + j)
            prefetch_far(matrix, ahead + k)
            a += weight * load(matrix, (row, h))
            b += weight * load(matrix, (row, i))
            c += weight * load(matrix, (row, j))
            d += weight * load(matrix, (row, k))
        divisors = spread(np.float32(divisor))
        store(out, (h,), a / divisors)
        store(out, (i,), b / divisors)
        store(out, (j,), c / divisors)
        store(out, (k,), d / divisors)


@routine(inline=True)
def _dot(rows: Floats, a: int, b: int) -> float:
    total = spread(np.float32(0))
    for column in range(0, rows.shape[1], LANES):
        total += load(rows, (a, column)) * load(rows, (b, column))
    return add_up(total)


@routine()
def _remove(removal: Floats, chosen: Ids) -> bool:
    """Remove the chosen directions from the vector in `removal`. Tell whether anything is left."""
    vector, shares, removed = len(removal) - 2, removal[-1], 0.0
    for step in range(len(chosen)):
        shares[step] = _dot(removal, vector, chosen[step])
        removed += np.float64(shares[step]) ** 2
    for column in range(0, removal.shape[1], LANES):
        left = load(removal, (vector, column))
        for step in range(len(chosen)):
            left -= spread(shares[step]) * load(removal, (chosen[step], column))
        store(removal, (vector, column), left)
    return not _dot(removal, vector, vector) < _NOISE * removed


@kernel()
def _pool(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    weights: Floats,
    average: bool,
    removal: Floats,
    chosen: Ids,
    total: Doubles,
    out: Floats,
) -> None:
    dim, ids = out.shape[1], ids[: offsets[-1]]
    for first in ids[:_AHEAD]:
        for column in range(0, dim, LANES):
            prefetch_far(matrix, first * dim + column)
    for text in range(len(out)):
        start, end, row = offsets[text], offsets[text + 1], out[text]
        vector = removal[-2, :dim] if chosen.size else row
        divisor = max(end - start, 1) if average else 1
        if end - start <= _RUN:
            _sum_run(matrix, ids, weights, start, end, divisor, vector)
        else:
            for column in range(dim):
                total[column] = 0
            for at in range(start, end, _RUN):
                _sum_run(matrix, ids, weights, at, min(at + _RUN, end), _ONE, vector)
                for column in range(dim):
                    total[column] += vector[column]
            for column in range(dim):
                vector[column] = total[column] / divisor
        if chosen.size:
            is_left = _remove(removal, chosen[min(text, len(chosen) - 1)])
            for column in range(dim):
                row[column] = vector[column] if is_left else 0
