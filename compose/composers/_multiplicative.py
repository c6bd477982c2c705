"""The product of a text's word vectors."""

import math

import numpy as np

from compose._checks import check_flag, warn
from compose._core import Exported
from compose._jit import kernel, routine
from compose._simd import LANES, add_up, heed_interrupt, load, prefetch_far, spread, store, widen
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.exceptions import SignedTableWarning
from compose.vectors._interface import Tokens

_LOWEST_PEAK, _HIGHEST_PEAK = 1e-4, 1e15
# A plain float64 product will do if no run of its factors can exceed this many powers of two, and
# its peak is no further below 1: what underflowed on the way is then too small to show.
_SAFE_BITS = 400
_SAFE_PEAK = 2.0**-_SAFE_BITS
# A longer text would seldom pass that test.
_LONGEST_PLAIN = 64
# Rows are fetched from memory this many words before they are needed.
_AHEAD = 32
# The layout of a float64.
_FRACTION_BITS, _BIAS = 52, 1023
_EXPONENT_MASK = 0x7FF << _FRACTION_BITS
_ALL_BUT_SIGN = (1 << 63) - 1
_NO_EXPONENT = -(1 << 62)


class Multiplicative(ClosedForm):
    """Multiply a text's word vectors, dimension by dimension (Mitchell & Lapata, 2008).

    Multiplication intersects features, so it needs non-negative vectors such as co-occurrence
    counts, which `compose.building.count_space` makes. On GloVe or word2vec the result is near
    noise, and `fit` or the first call warns of that. One zero makes a dimension zero.

    The result is the exact product, except that a vector whose largest magnitude would leave
    [1e-4, 1e15] is scaled back to that bound, so that a long text keeps its direction. It needs no
    `fit`. The parameters that all methods share, from `vectors` to `verbose`, are described under
    `Composer`.

    Parameters
    ----------
    root : bool, default=False
        Return the geometric mean instead: the n-th root of the product's magnitude, with the
        product's sign. It stays within the table's range, so it is never scaled.

    Examples
    --------
    >>> from compose import Multiplicative, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[3, 0], [2, 5]])
    >>> Multiplicative(table).encode("hot tea")
    array([6., 0.], dtype=float32)
    """

    root: bool = False

    def _configure(self) -> int:
        check_flag("root", self.root)
        matrix = self.vectors_.matrix
        if any(matrix[at : at + 4096].min() < 0 for at in range(0, len(matrix), 4096)):
            warn(
                "This table has negative numbers, and on such a table a product of word vectors "
                "is near noise. Make a non-negative one with compose.building.count_space(texts) "
                "or `compose-vectors vectors count`.",
                SignedTableWarning,
            )
        return self.vectors_.dim

    def _import(self, state: Exported) -> int:
        check_flag("root", self.root)
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        matrix, ids = tokens.rows(self.vectors_)
        dim = self.vectors_.dim
        scratch = np.empty(dim), np.empty(dim, np.int64)
        _multiply(matrix, ids, tokens.offsets, bool(self.root), *scratch, out)


@routine()
def _product(matrix: Floats, ids: Ids, fractions: Doubles, exponents: Offsets) -> None:
    """Leave the product as ``fractions * 2 ** exponents``, which no length of text overflows."""
    fractions[:], exponents[:] = 1, 0
    for at in range(0, len(ids), 4):
        heed_interrupt(at)
        if at + 4 <= len(ids):
            a, b, c, d = (
                matrix[ids[at]],
                matrix[ids[at + 1]],
                matrix[ids[at + 2]],
                matrix[ids[at + 3]],
            )
            for j in range(len(fractions)):
                fractions[j] = fractions[j] * a[j] * b[j] * c[j] * d[j]
        else:
            for row in ids[at:]:
                for j in range(len(fractions)):
                    fractions[j] *= matrix[row, j]
        # Four float32 factors fit in a float64. Move their exponent out, bit by bit: a call to
        # frexp would not be vectorised.
        for j in range(len(fractions)):
            bits = np.float64(fractions[j]).view(np.int64)
            field = bits & _EXPONENT_MASK
            exponents[j] += (field >> _FRACTION_BITS) - _BIAS
            bits = bits - field + (_BIAS << _FRACTION_BITS) if field else bits
            fractions[j] = np.int64(bits).view(np.float64)


@routine()
def _plain_product(matrix: Floats, ids: Ids, start: int, end: int, out: Doubles) -> bool:
    """Multiply in registers, without minding exponents. Return whether that was safe."""
    dim, last = len(out), len(ids) - 1
    if dim < LANES:
        return False
    squares = 1.0
    for block in range(0, dim, 2 * LANES):
        # The last columns may overlap those before.
        left, right = min(block, dim - LANES), min(block + LANES, dim - LANES)
        of_left = of_right = spread(1.0)
        sizes = spread(np.float32(0))
        for at in range(start, end):
            row, later = ids[np.uint64(at)], ids[np.uint64(min(at + _AHEAD, last))]
            prefetch_far(matrix, later * dim + left)
            prefetch_far(matrix, later * dim + right)
            a, b = load(matrix, (row, left)), load(matrix, (row, right))
            of_left, of_right = of_left * widen(a), of_right * widen(b)
            sizes += a * a + b * b
        store(out, (left,), of_left)
        store(out, (right,), of_right)
        squares += add_up(sizes)
    return (end - start) * math.log2(squares) < 2 * _SAFE_BITS


@routine()
def _share_exponent(fractions: Doubles, exponents: Offsets) -> float:
    """Scale `fractions` to the largest exponent, and return its power of two, within reason."""
    top = _NO_EXPONENT
    for j in range(len(fractions)):
        top = max(top, exponents[j] if fractions[j] else _NO_EXPONENT)
    for j in range(len(fractions)):
        field = min(max(exponents[j] - top + _BIAS, 0), _BIAS)
        fractions[j] *= np.int64(field << _FRACTION_BITS).view(np.float64)
    return 2.0 ** min(max(top, -100), 100)


@routine()
def _write_bounded(values: Doubles, scale: float, out: Floats) -> float:
    """Write ``values * scale`` with its peak held within bounds, and return their own peak."""
    peak_bits = np.int64(0)
    for j in range(len(out)):
        peak_bits = max(peak_bits, np.float64(values[j]).view(np.int64) & _ALL_BUT_SIGN)
    peak = np.int64(peak_bits).view(np.float64)
    if peak:
        scale = min(max(scale, _LOWEST_PEAK / peak), _HIGHEST_PEAK / peak)
    for j in range(len(out)):
        out[j] = values[j] * scale
    return peak


@kernel()
def _multiply(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    root: bool,
    fractions: Doubles,
    exponents: Offsets,
    out: Floats,
) -> None:
    for text in range(len(out)):
        start, end, row = offsets[text], offsets[text + 1], out[text]
        is_plain = (
            not root
            and 0 < end - start <= _LONGEST_PLAIN
            and _plain_product(matrix, ids, start, end, fractions)
        )
        if is_plain and _write_bounded(fractions, 1.0, row) > _SAFE_PEAK:
            continue
        words = ids[start:end]
        _product(matrix, words, fractions, exponents)
        if not len(words):
            row[:] = 0
        elif root:
            for j in range(len(row)):
                power = (np.log2(abs(fractions[j])) + exponents[j]) / len(words)
                row[j] = math.copysign(np.exp2(power), fractions[j])
        else:
            _write_bounded(fractions, _share_exponent(fractions, exponents), row)
