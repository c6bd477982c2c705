"""The outer product of neighbouring words."""

import numpy as np

from compose._jit import kernel
from compose._simd import heed_interrupt
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens


class TensorProduct(ClosedForm):
    """Compose two words as ``outer(u, v)``, flattened (Mitchell & Lapata, 2010).

    A text has the square of the table's dimensions: 90,000 columns for 300. So that every text has
    as many, a longer one is the sum over its pairs of neighbours, and one word is paired with
    itself. It needs no `fit`, and has only the parameters of `Composer`.

    Examples
    --------
    >>> from compose import TensorProduct, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[1, 2], [3, 5]])
    >>> TensorProduct(table).encode("hot tea")
    array([ 3.,  5.,  6., 10.], dtype=float32)
    """

    def _configure(self) -> int:
        return self.vectors_.dim**2

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        _add_pairs(*tokens.rows(self.vectors_), tokens.offsets, np.empty(self.vectors_.dim), out)


@kernel()
def _add_pairs(matrix: Floats, ids: Ids, offsets: Offsets, total: Doubles, out: Floats) -> None:
    dim = len(total)
    for text in range(len(out)):
        words = ids[offsets[text] : offsets[text + 1]]
        gap = int(len(words) > 1)
        for row in range(dim):
            for column in range(dim):
                total[column] = 0
            for at in range(gap, len(words)):
                heed_interrupt(row * (len(words) - gap) + at)
                factor, second = np.float64(matrix[words[at - gap], row]), matrix[words[at]]
                for column in range(dim):
                    total[column] += factor * second[column]
            part = out[text, row * dim :]
            for column in range(dim):
                part[column] = total[column]
