"""Mitchell and Lapata's weighted sum of two words, alone and combined with their product."""

import numpy as np

from compose._checks import check_finite
from compose._jit import kernel
from compose._simd import heed_interrupt
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens

_HIGHEST_PEAK = 1e15


class WeightedAdditive(ClosedForm):
    """Compose two words u and v as ``alpha * u + beta * v`` (Mitchell & Lapata, 2008).

    A longer text is composed from left to right, with the result so far as u, which is scaled back
    if its largest magnitude exceeds 1e15. So under the defaults a sentence is little more than its
    last word. One word is its own vector. It needs no `fit`. The parameters that all methods share,
    from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    alpha, beta : float, default=0.05 and 0.95
        The defaults are the paper's, for a noun and then its verb.

    Examples
    --------
    >>> from compose import WeightedAdditive, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[4, 0], [0, 8]])
    >>> WeightedAdditive(table, alpha=0.75, beta=0.25).encode("hot tea")
    array([3., 2.], dtype=float32)
    """

    alpha: float = 0.05
    beta: float = 0.95

    def _configure(self) -> int:
        check_finite("alpha", self.alpha)
        check_finite("beta", self.beta)
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        _pool(self.vectors_, tokens, (self.alpha, self.beta, 0), out)


class Combined(ClosedForm):
    """Compose two words as ``alpha * u + beta * v + gamma * u * v`` (Mitchell & Lapata, 2008).

    Other lengths are treated as by `WeightedAdditive`, so this is no method for sentences. The
    product is meant for non-negative vectors. It needs no `fit`. The parameters that all methods
    share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    alpha, beta, gamma : float, default=0, 0.95 and 0.05
        The defaults are the paper's, for a noun and then its verb.

    Examples
    --------
    >>> from compose import Combined, WordVectors
    >>> table = WordVectors(["tea", "boils"], [[20, 0], [1, 2]])
    >>> Combined(table).encode("tea boils")
    array([1.95, 1.9 ], dtype=float32)
    """

    alpha: float = 0
    beta: float = 0.95
    gamma: float = 0.05

    def _configure(self) -> int:
        for name in ("alpha", "beta", "gamma"):
            check_finite(name, getattr(self, name))
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        _pool(self.vectors_, tokens, (self.alpha, self.beta, self.gamma), out)


def _pool(table: WordVectors, tokens: Tokens, factors: tuple[float, ...], out: Floats) -> None:
    tokens, (alpha, beta, gamma) = whole_words(tokens, table), map(float, factors)
    _combine(*tokens.rows(table), tokens.offsets, alpha, beta, gamma, np.empty(table.dim), out)


@kernel()
def _combine(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    alpha: float,
    beta: float,
    gamma: float,
    u: Doubles,
    out: Floats,
) -> None:
    for text in range(len(out)):
        start, end = offsets[text], offsets[text + 1]
        for column in range(len(u)):
            u[column] = matrix[ids[start], column] if start < end else 0
        for at in range(start + 1, end):
            heed_interrupt(at - start)
            row, is_large = ids[at], False
            for column in range(len(u)):
                v = np.float64(matrix[row, column])
                u[column] = alpha * u[column] + beta * v + gamma * u[column] * v
                is_large |= abs(u[column]) > _HIGHEST_PEAK
            if is_large:
                peak = 0.0
                for entry in u:
                    peak = max(peak, abs(entry))
                for column in range(len(u)):
                    u[column] *= _HIGHEST_PEAK / peak
        for column in range(len(u)):
            out[text, column] = u[column]
