"""Methods that are weighted sums, as the code that they share needs to know them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from compose._core._corpus import Words
from compose._core._weighted_sum import bind_weighted_sum, weighted_sum
from compose._jit import kernels_in_use
from compose._types import Doubles, Floats, Ids, Offsets
from compose.vectors import WordVectors
from compose.vectors._interface import Quantised, Tokens


class Summands(NamedTuple):
    """One text as a weighted sum, by known token. Its vector points along the sum of `vectors`."""

    weights: Doubles
    vectors: Doubles
    terms: Mapping[str, Doubles] = {}

    @classmethod
    def of(cls, words: Words, weights: Any, removed: Floats | None, **terms: Doubles) -> Self:
        """Weight some words, and remove directions from each, as from their sum."""
        weights = np.asarray(weights, np.float64)
        vectors = words.vectors * weights[:, np.newaxis]
        if removed is not None:
            vectors -= vectors @ removed.T @ removed
        return cls(weights, vectors, terms)


class RowWeights(NamedTuple):
    """A weighted sum, less some directions, in which a word's weight is the same in every text."""

    weights: Floats | None  # by row; the last entry is for words built from n-grams
    average: bool = True
    directions: Floats | None = None

    def pool(self, table: WordVectors, tokens: Tokens, out: Floats) -> bool:
        """Fill one row for each text of a batch. Return True only if they are finite."""
        matrix: Floats | Quantised
        (matrix, ids), options = tokens.rows(table), self._asdict()
        if tokens.built is None:
            matrix, options["by_row"] = table._compact if kernels_in_use() else matrix, True
        elif self.weights is not None:
            options["weights"] = self.weights.take(tokens.ids, mode="clip")
        return weighted_sum(matrix, ids, tokens.offsets, out, **options)

    def sums(self, table: WordVectors, tokens: Tokens) -> Floats:
        """Return the same rows in a new matrix."""
        self.pool(table, tokens, out := np.empty((len(tokens), table.dim), np.float32))
        return out

    def bind(
        self, table: WordVectors, ids: Ids, offsets: Offsets, out: Floats
    ) -> Callable[[], bool]:
        """Return a call of `pool` on one text, whose words are yet to be written to the arrays."""
        return bind_weighted_sum(table._compact, ids, offsets, out, by_row=True, **self._asdict())

    def __call__(self, words: Words) -> Summands:
        """Take one text's vector apart."""
        factors = np.ones(len(words)) if self.weights is None else self.weights[words.ids]
        return Summands.of(words, factors, self.directions)


# A method whose weights depend on the text gives only the function that takes a vector apart. That
# can have a `bind` too, for the short cut.
Weighting: TypeAlias = RowWeights | Callable[[Words], Summands]
