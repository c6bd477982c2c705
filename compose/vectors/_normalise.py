"""Give rows unit length: a kernel, and its twin."""

import numpy as np

from compose._jit import kernel, kernels_in_use, rehearsal
from compose._simd import LANES, add_up, load, plain_dot, spread, store, widen
from compose._types import Doubles, Floats

_BLOCK = 256  # rows


def normalise(rows: Floats) -> None:
    """Give each row unit length, in place. Zero rows stay zero."""
    if kernels_in_use():
        _normalise(rows, np.empty(LANES))
        return
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK].astype(np.float64)
        lengths = np.sqrt(plain_dot(block, block))[:, np.newaxis]
        with np.errstate(all="ignore"):
            rows[start : start + _BLOCK] = block * np.where(lengths != 0, 1 / lengths, 0)


@rehearsal
def _rehearse() -> None:
    _normalise(np.zeros((1, 1), np.float32), np.empty(LANES))


@kernel(exact=True)
def _normalise(rows: Floats, squares: Doubles) -> None:
    dim = rows.shape[1]
    whole = dim - dim % LANES
    for row in range(len(rows)):
        total = spread(0.0)
        for column in range(0, whole, LANES):
            entries = widen(load(rows, (row, column)))
            total += entries * entries
        store(squares, (0,), total)
        for column in range(whole, dim):
            squares[column - whole] += np.float64(rows[row, column]) ** 2
        square = add_up(load(squares, (0,)))
        scale = 1 / np.sqrt(square) if square else 0.0
        for column in range(dim):
            rows[row, column] *= scale
