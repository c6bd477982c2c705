"""The discrete cosine transform along a text."""

import numpy as np

from compose._checks import check_count
from compose._core import weighted_sum
from compose._types import Floats, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens

# Weights are worked out for this many words at a time, to bound the memory of a long text.
_SLICE = 1 << 17


class DCT(ClosedForm):
    """Concatenate the lowest frequencies of a text's word vectors (Almarwani et al., 2019).

    This is the orthonormal DCT-II along the words. The first coefficient is sqrt(n) times the
    mean, and the others depend on word order. A text with fewer words than coefficients is padded
    with zero vectors. It needs no `fit`. The parameters that all methods share, from `vectors` to
    `verbose`, are described under `Composer`.

    Parameters
    ----------
    n_coefficients : int, default=2
        How many to keep. Each gives as many columns as the table has dimensions.

    Examples
    --------
    >>> from compose import DCT, WordVectors
    >>> table = WordVectors(["dog", "bites", "man"], [[3], [0], [1]])
    >>> DCT(table).transform(["dog bites man", "man bites dog"]).round(2)
    array([[ 2.31,  1.41],
           [ 2.31, -1.41]], dtype=float32)
    """

    n_coefficients: int = 2

    def _configure(self) -> int:
        check_count("n_coefficients", self.n_coefficients, 1)
        return int(self.n_coefficients) * self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        words = *tokens.rows(self.vectors_), tokens.offsets
        part = np.empty((len(tokens), self.vectors_.dim), np.float32)
        weights = np.empty(len(tokens.ids), np.float32)
        for k, columns in enumerate(np.hsplit(out, self.n_coefficients)):
            for first in range(0, len(weights), _SLICE):
                self._write_weights(k, tokens.offsets - first, weights[first : first + _SLICE])
            weighted_sum(*words, part, average=False, weights=weights)
            columns[:] = part

    def _write_weights(self, k: int, offsets: Offsets, out: Floats) -> None:
        """Weight some words for coefficient k. A text may begin before them, or end after."""
        counts = np.diff(offsets.clip(0, len(out)))
        sizes = np.maximum(np.diff(offsets), self.n_coefficients)
        places = np.arange(len(out)) - (offsets[:-1] - 0.5).repeat(counts)
        waves = np.cos((k * np.pi / sizes).repeat(counts) * places) if k else np.sqrt(0.5)
        out[:] = np.sqrt(2 / sizes).repeat(counts) * waves
