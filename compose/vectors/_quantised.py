"""Rows in one byte a number, as folders store them and as the sums read them fastest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._simd import aligned_zeros
from compose._types import Floats

_BLOCK = 256  # rows


class Quantised(NamedTuple):
    """A matrix whose row i is ``steps[i] * scales[i]``. These products need no rounding."""

    steps: NDArray[np.int8]
    scales: Floats


def quantise(matrix: Floats) -> Floats:
    """Round each row to 255 evenly spaced values."""
    steps, scales = _in_bytes(matrix)
    rounded: Floats = steps * scales[:, np.newaxis]
    return rounded


def as_quantised(matrix: Floats) -> Quantised | None:
    """Return a matrix in bytes, if `quantise` would leave it as it is."""
    whole = Quantised(
        aligned_zeros(*matrix.shape, dtype=np.int8), np.empty(len(matrix), np.float32)
    )
    for start in range(0, len(matrix), _BLOCK):
        rows = slice(start, start + _BLOCK)
        whole.steps[rows], whole.scales[rows] = steps, scales = _in_bytes(matrix[rows])
        if not np.array_equal(steps * scales[:, np.newaxis], matrix[rows]):
            return None
    return whole


def _in_bytes(matrix: Floats) -> Quantised:
    # With 16 bits in a scale, its products with a byte are exact, and so is finding it again.
    fractions, exponents = np.frexp(np.abs(matrix).max(axis=1, keepdims=True) / np.float32(127))
    scales = np.ldexp(np.round(np.ldexp(fractions, 16)), exponents - 16)
    steps = np.round(matrix / np.where(scales > 0, scales, 1)).clip(-127, 127)
    return Quantised(steps.astype(np.int8), scales[:, 0])
