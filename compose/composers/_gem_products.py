"""Dot products between words in float64, for both of GEM's kernels."""

from compose._jit import routine
from compose._simd import LANES, add_up, load, prefetch_far, spread, store, widen
from compose._types import Doubles, Floats


@routine(inline=True)
def fetch_row(matrix: Floats, row: int, later: int, rows: Doubles, slot: int) -> None:
    """Copy a row to ``rows[slot]`` as float64, and start loading a `later` one from memory."""
    dim = matrix.shape[1]
    whole = dim - dim % LANES
    for column in range(0, whole, LANES):
        prefetch_far(matrix, later * dim + column)
        store(rows, (slot, column), widen(load(matrix, (row, column))))
    prefetch_far(matrix, later * dim + dim - 1)
    if whole:
        store(rows, (slot, dim - LANES), widen(load(matrix, (row, dim - LANES))))
    else:
        for column in range(dim):
            rows[slot, column] = matrix[row, column]


@routine(inline=True)
def pair_products(rows: Doubles, a: int, b: int) -> tuple[float, float, float, float]:
    """Multiply rows a and a + 1 with rows b and b + 1, which takes one load for each product."""
    p00 = p01 = p10 = p11 = spread(0.0)
    for column in range(0, rows.shape[1], LANES):
        a0, a1 = load(rows, (a, column)), load(rows, (a + 1, column))
        b0, b1 = load(rows, (b, column)), load(rows, (b + 1, column))
        p00 += a0 * b0
        p01 += a0 * b1
        p10 += a1 * b0
        p11 += a1 * b1
    return add_up(p00), add_up(p01), add_up(p10), add_up(p11)
