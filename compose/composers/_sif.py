"""Smooth inverse frequency weighting."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from compose._checks import check_choice, check_positive
from compose._core import Exported, Pass, RowWeights, top_directions
from compose._types import Doubles, Floats, PathLike
from compose.composers import _by_frequency
from compose.composers._closed_form import ClosedForm
from compose.vectors._interface import Probabilities, Tokens

_MEAN_LENGTH = 11  # of the sentences that common="table" imagines


class SIF(ClosedForm):
    """Weight words by ``a / (a + p(word))``, then remove common directions (Arora et al., 2017).

    The sum is divided by the number of known words, not by the sum of the weights. The directions
    are singular vectors of the fitted texts' averages, which are not centred. The parameters that
    all methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    a : float, default=1e-3
        The probability at which a word counts half.
    n_components : int, default=1
        How many directions to remove: 0 or more, and fewer than the table has dimensions.
    frequencies : {"auto", "corpus", "zipf", "wordfreq:LANG"}, mapping or path, default="auto"
        Where p comes from: the fitted texts, Zipf's law by row, the wordfreq package, a mapping
        from words to counts, or a file of ``word count`` lines. ``"auto"`` takes the table's real
        counts; else Zipf's law if the rows are in frequency order; else the fitted texts. A word
        that is not listed takes its lower-case form's count, else weight 1.
    common : {"corpus", "table"}, default="corpus"
        Where the directions come from. ``"table"`` derives them from the table and the
        frequencies, so that no `fit` is needed.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, dim)
        The directions, each with its largest entry positive. There are fewer if the texts span
        fewer.
    singular_values_ : ndarray of shape (n_components,)
        Their singular values.
    frequency_source_ : str
        ``"table"``, ``"zipf"``, ``"corpus"``, ``"mapping"``, ``"file"`` or ``"wordfreq:LANG"``.

    Examples
    --------
    >>> from compose import SIF, WordVectors
    >>> table = WordVectors(["the", "tea"], [[4, 0], [0, 4]], counts=[3, 1])
    >>> SIF(table, a=0.25, n_components=0).encode("the tea")
    array([0.5, 1. ], dtype=float32)
    """

    a: float = 1e-3
    n_components: int = 1
    frequencies: PathLike | Mapping[str, float] = "auto"
    common: Literal["corpus", "table"] = "corpus"

    def _configure(self) -> int:
        check_positive("a", self.a)
        check_choice("common", self.common, ("corpus", "table"))
        return _by_frequency.configure(self)

    def _passes(self) -> list[Pass]:
        directions = _by_frequency.directions(self, 'set common="table"')
        return _by_frequency.counting(self) + (directions if self.common != "table" else [])

    def _weighting(self) -> RowWeights:
        return RowWeights(self._weights, directions=self.components_)

    def _export(self) -> dict[str, Any]:
        return _by_frequency.export(self)

    def _import(self, state: Exported) -> int:
        return _by_frequency.restore(self, state)

    def _use_frequencies(self, known: Probabilities) -> None:
        weights = self.a / (self.a + known.by_row)
        self._weights = np.append(weights, 1).astype(np.float32)
        if self.common == "table" and self.n_components:
            moment = _implied_moment(self.vectors_.matrix, weights, known.by_row)
            self.components_, self.singular_values_ = top_directions(moment, self.n_components)

    def _averages(self, tokens: Tokens) -> Floats:
        return RowWeights(self._weights).sums(self.vectors_, tokens)


def _implied_moment(matrix: Floats, weights: Doubles, shares: Doubles) -> Doubles:
    """Return the expected ``outer(s, s)`` for the average s of words drawn independently."""
    mean, square = np.zeros(matrix.shape[1]), np.zeros((matrix.shape[1],) * 2)
    used, total = shares.nonzero()[0], shares.sum()
    for start in range(0, len(used), 4096):
        rows = used[start : start + 4096]
        roots = np.sqrt(shares[rows] / total)
        scaled = matrix[rows] * (roots * weights[rows])[:, np.newaxis]
        mean += roots @ scaled
        square += scaled.T @ scaled
    return (1 - 1 / _MEAN_LENGTH) * np.outer(mean, mean) + square / _MEAN_LENGTH
