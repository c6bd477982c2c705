"""One word stretched in the direction of another."""

import math
from typing import Literal

import numpy as np

from compose._checks import check_choice, check_positive
from compose._jit import kernel
from compose._simd import heed_interrupt
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens


class Dilation(ClosedForm):
    """Stretch v along u: ``(u @ u) * v + (stretch - 1) * (u @ v) * u`` (Mitchell & Lapata, 2010).

    A longer text is composed from left to right, and the result so far is given unit length before
    each further word, which changes no direction. One word is its own vector. It needs no `fit`.
    The parameters that all methods share, from `vectors` to `verbose`, are described under
    `Composer`.

    Parameters
    ----------
    stretch : float, default=2
        The paper's lambda: the factor for the part of v that is parallel to u.
    along : {"first", "second"}, default="first"
        Which of two words is u.

    Examples
    --------
    >>> from compose import Dilation, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[1, 0], [2, 5]])
    >>> Dilation(table, stretch=3).encode("hot tea")
    array([6., 5.], dtype=float32)
    """

    stretch: float = 2
    along: Literal["first", "second"] = "first"

    def _configure(self) -> int:
        check_positive("stretch", self.stretch)
        check_choice("along", self.along, ("first", "second"))
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        matrix, ids = tokens.rows(self.vectors_)
        settings = float(self.stretch), self.along == "first"
        _dilate(matrix, ids, tokens.offsets, *settings, np.empty(out.shape[1]), out)


@kernel(reorder=True)
def _dilate(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    stretch: float,
    along_first: bool,
    so_far: Doubles,
    out: Floats,
) -> None:
    for text in range(len(out)):
        start, end = offsets[text], offsets[text + 1]
        for column in range(len(so_far)):
            so_far[column] = matrix[ids[start], column] if start < end else 0
        for at in range(start + 1, end):
            heed_interrupt(at - start)
            word, first, second, both = matrix[ids[at]], 0.0, 0.0, 0.0
            for column in range(len(so_far)):
                first += so_far[column] ** 2
                second += np.float64(word[column]) ** 2
                both += so_far[column] * word[column]
            scale = 1 / math.sqrt(first) if first and at > start + 1 else 1.0
            parallel = (stretch - 1) * scale * both
            kept = scale * (parallel if along_first else second)
            added = scale**2 * first if along_first else parallel
            for column in range(len(so_far)):
                so_far[column] = kept * so_far[column] + added * word[column]
        for column in range(len(so_far)):
            out[text, column] = so_far[column]
