"""Ranking by cosine and BM25 together."""

from contextlib import suppress
from itertools import compress

import numpy as np

from compose._types import Doubles, Flags, Floats, Offsets
from compose.evaluation._interface import BM25
from compose.exceptions import InputError
from compose.vectors._interface import SLACK, best, cosines_of, shortlist


class Hybrid:
    """Adds a text's cosine and BM25 score, each standardised over the texts that are not blank."""

    def __init__(self, texts: list[str], units: Floats) -> None:
        self.units, self.has_vector = units, np.asarray(units.any(axis=1))
        self.counted = self.has_vector | np.array([bool(text.strip()) for text in texts], bool)
        self.bm25, self.weights = BM25(), None
        with suppress(InputError):  # No text has a word.
            self.weights = self.bm25.fit_transform([*compress(texts, self.counted)]).T.tocsr()

    def nearest(
        self, text: str, vector: Floats, rough: Floats, count: int
    ) -> tuple[Offsets, Doubles]:
        """Return the best rows for a query, and their scores, given its `rough` cosines."""
        lexical = np.zeros(len(rough))
        if self.weights is not None:
            lexical[self.counted] = (self.bm25.encode_query([text]) @ self.weights).toarray()[0]
        usable: Flags = (lexical > 0) | (self.has_vector & vector.any())
        if not usable.any():
            return np.empty(0, np.int64), np.empty(0)
        mean, spread = _moments(rough[self.counted])
        lexical_mean, lexical_spread = _moments(lexical[self.counted])
        bonus = (lexical - lexical_mean) * (spread / lexical_spread)  # on the scale of the cosines
        rows = shortlist(rough + bonus, count, usable.__getitem__)
        cosines = cosines_of(vector, self.units, rows)
        return best(rows, (cosines - mean + bonus[rows]) / spread, count)


def _moments(scores: Floats | Doubles) -> tuple[float, float]:
    """Return the mean and the standard deviation, or 1 for one that is only rounding error."""
    spread = float(scores.std(dtype=float))
    return float(scores.mean(dtype=float)), spread if spread > SLACK / 100 else 1.0
