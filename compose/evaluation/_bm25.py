"""BM25, the lexical baseline of retrieval."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from compose._checks import check_not_negative, refuse
from compose.evaluation._task import Matrix
from compose.exceptions import InputError
from compose.text._interface import nfc


class BM25(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Term weights whose dot product with a query's term counts is Lucene's BM25 score.

    A term is a run of letters or digits with their marks, in lower case. Terms that `fit` did not
    see are ignored, also in a text's length.

    Parameters
    ----------
    k1 : float, default=1.5
        The higher it is, the more a term's repetitions count.
    b : float, default=0.75
        From 0 to 1, how far a long document's counts are discounted.
    """

    similarity_fn_name = "dot"

    def __init__(self, k1: float = 1.5, b: float = 0.75) -> None:
        self.k1, self.b = k1, b

    def fit(self, X: Sequence[str], y: Any = None) -> Self:
        """Learn the terms, their inverse document frequencies and the mean length."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Sequence[str], y: Any = None) -> Matrix:
        """Learn from texts and return their weights, splitting them once."""
        check_not_negative("k1", self.k1)
        check_not_negative("b", self.b)
        if self.b > 1:
            refuse("b", self.b, "a number from 0 to 1")
        vectorizer = CountVectorizer(preprocessor=_fold, token_pattern=_term(), dtype=np.float64)
        if not any(map(vectorizer.build_analyzer(), X)):
            raise InputError("BM25 found no word to learn from. Check the texts.")
        counts = vectorizer.fit_transform(X)
        self.vectorizer_, self.mean_length_ = vectorizer, counts.sum() / len(X)
        self.idf_ = np.log((len(X) + 1) / (np.bincount(counts.indices) + 0.5))
        return self._weights(counts)

    def transform(self, X: Sequence[str]) -> Matrix:
        """Return the sparse term weights of texts as documents."""
        return self._weights(self.encode_query(X))

    def encode_query(self, X: Sequence[str]) -> Matrix:
        """Return the sparse term counts of texts as queries."""
        check_is_fitted(self)
        return self.vectorizer_.transform(X)

    def _weights(self, counts: Matrix) -> Matrix:
        """Turn counts into weights, in place."""
        lengths = np.asarray(counts.sum(axis=1)).ravel() / self.mean_length_
        damping = self.k1 * (1 - self.b + self.b * lengths).repeat(np.diff(counts.indptr))
        counts.data *= self.idf_[counts.indices] / (counts.data + damping)
        return counts


@cache
def _term() -> str:
    """Return the pattern of a term. Python's word characters lack marks, such as Hindi's vowels."""
    marks = "".join(c for c in map(chr, range(0xFE00)) if unicodedata.category(c)[0] == "M")
    return rf"\w[\w{marks}]*"


def _fold(text: str) -> str:
    return nfc(text).lower()
