"""The circular convolution of a text's word vectors."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from compose._jit import kernel
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens

Spectra = NDArray[np.complex128]
# A longer text is taken this many words at a time, which bounds the room for their spectra.
_SLICE = 1 << 13


class CircularConvolution(ClosedForm):
    """Compose two words as ``p[i] = sum(u[j] * v[i - j])``, indices wrapping round.

    Mitchell & Lapata (2010) use it as a tensor product that is folded back to the table's size. It
    commutes, so a text's direction does not depend on word order. A longer text is composed from
    left to right, and the result so far is given unit length before each further word. One word is
    its own vector. It needs no `fit`, and has only the parameters of `Composer`.

    Examples
    --------
    >>> from compose import CircularConvolution, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[0, 1, 0], [1, 2, 3]])
    >>> CircularConvolution(table).encode("hot tea")
    array([3., 1., 2.], dtype=float32)
    """

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        (matrix, ids), dim = tokens.rows(self.vectors_), self.vectors_.dim
        products, scales = np.zeros((len(out), dim // 2 + 1), np.complex128), np.ones(len(out))
        step = _SLICE if tokens.lengths.max() > _SLICE else len(ids) + 1
        for first in range(0, len(ids), step):
            distinct, local = np.unique(ids[first : first + step], return_inverse=True)
            spectra = fft.rfft(matrix[distinct].astype(np.float64))
            _multiply(
                spectra, local.astype(np.int32), tokens.offsets - first, dim, scales, products
            )
        with np.errstate(over="ignore"):
            out[:] = fft.irfft(products, dim)


@kernel()
def _multiply(
    spectra: Spectra, ids: Ids, offsets: Offsets, dim: int, scales: Doubles, out: Spectra
) -> None:
    """Multiply some words into their texts. A text may begin before them, or end after."""
    for text in range(len(out)):
        start, product, scale = offsets[text], out[text], scales[text]
        for at in range(max(start, 0), min(offsets[text + 1], len(ids))):
            spectrum, square = spectra[ids[at]], 0.0
            for k in range(len(product)):
                product[k] = spectrum[k] * (scale * product[k] if at > start else 1)
                # By Parseval's theorem. Most frequencies stand for their mirror image too.
                count = 1 if k == 0 or 2 * k == dim else 2
                square += count * (product[k].real ** 2 + product[k].imag ** 2)
            scale = math.sqrt(dim / square) if square and at > start else 1.0
        scales[text] = scale
