"""Methods that are weighted sums, as the code that they share needs to know them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from compose._core._corpus import Words
from compose._core._weighted_sum import weighted_sum
from compose._types import Doubles, Floats
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens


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

    def pool(self, table: WordVectors, tokens: Tokens, out: Floats | None = None) -> Floats:
        """Return one row for each text of a batch, in `out` if that is given."""
        out = np.empty((len(tokens), table.dim), np.float32) if out is None else out
        weights = None if self.weights is None else self.weights.take(tokens.ids, mode="clip")
        words = *tokens.rows(table), tokens.offsets
        weighted_sum(*words, out, average=self.average, weights=weights, directions=self.directions)
        return out

    def __call__(self, words: Words) -> Summands:
        """Take one text's vector apart."""
        factors = np.ones(len(words)) if self.weights is None else self.weights[words.ids]
        return Summands.of(words, factors, self.directions)


# A method whose weights depend on the text gives only the function that takes a vector apart.
Weighting: TypeAlias = RowWeights | Callable[[Words], Summands]
