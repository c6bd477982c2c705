"""Ranking by cosine and BM25 together."""

from contextlib import suppress
from itertools import compress

import numpy as np

from compose._types import Doubles, Flags, Floats, Offsets
from compose.evaluation._interface import BM25
from compose.exceptions import InputError
from compose.vectors._interface import best, cosines_of, shortlist

_WEIGHT = 1.5  # docs/results/search.md says what chose it.


class Hybrid:
    """Adds to a text's cosine its BM25 score, as a share of the most that the query could score.

    Standard scores would blow up a weak match, as of "a" alone, whenever there is no better one.
    """

    def __init__(self, texts: list[str], units: Floats) -> None:
        self.units, self.has_vector = units, np.asarray(units.any(axis=1))
        self.counted = np.array([bool(text.strip()) for text in texts], bool)
        self.bm25, self.weights = BM25(), None
        with suppress(InputError):  # No text has a word.
            self.weights = self.bm25.fit_transform([*compress(texts, self.counted)]).T.tocsr()

    def nearest(
        self, text: str, vector: Floats, rough: Floats, count: int
    ) -> tuple[Offsets, Doubles]:
        """Return the best rows for a query, and their scores, given its `rough` cosines."""
        shares = np.zeros(len(rough))
        if self.weights is not None and (terms := self.bm25.encode_query([text])).nnz:
            n_unseen = len(self.bm25.vectorizer_.build_analyzer()(text)) - terms.sum()
            idf_of_unseen = np.log((self.weights.shape[1] + 1) / 0.5)
            most = terms.data @ self.bm25.idf_[terms.indices] + n_unseen * idf_of_unseen
            shares[self.counted] = (terms.data * (_WEIGHT / most)) @ self.weights[terms.indices]
        usable: Flags = (shares > 0) | (self.has_vector & vector.any())
        rows = shortlist(rough + shares, count, usable.__getitem__)
        return best(rows, cosines_of(vector, self.units, rows) + shares[rows], count)
