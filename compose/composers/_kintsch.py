"""Kintsch's predication: a sum, and those neighbours of the predicate that suit its argument."""

from typing import Literal

import numpy as np

from compose._checks import check_choice, check_count, refuse
from compose._core import weighted_sum
from compose._types import Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens, cosines_with, nearest


class Kintsch(ClosedForm):
    """Add to two words those neighbours of the predicate that are nearest the argument.

    This is Kintsch's (2001) model as Mitchell & Lapata (2008) state it, with cosine as nearness.
    In a longer text, every two adjacent words add such neighbours to the sum of all. Each call
    searches the whole table once for every distinct predicate, so pass texts in batches. It needs
    no `fit`. The parameters that all methods share, from `vectors` to `verbose`, are described
    under `Composer`.

    Parameters
    ----------
    n_neighbors : int, default=20
        How many other words of the table, the nearest to the predicate, are candidates.
    n_added : int, default=1
        How many of them are added.
    predicate : {"first", "second"}, default="second"
        Which of two words is the predicate.

    Examples
    --------
    >>> from compose import Kintsch, WordVectors
    >>> words = {"horse": [9, 0, 0], "ran": [0, 5, 0], "galloped": [1, 4, 0], "flowed": [0, 4, 1]}
    >>> Kintsch(WordVectors(words, list(words.values())), n_neighbors=2).encode("horse ran")
    array([10.,  9.,  0.], dtype=float32)
    """

    n_neighbors: int = 20
    n_added: int = 1
    predicate: Literal["first", "second"] = "second"

    def _configure(self) -> int:
        check_count("n_neighbors", self.n_neighbors, 1)
        check_count("n_added", self.n_added, 1)
        check_choice("predicate", self.predicate, ("first", "second"))
        if self.n_added > self.n_neighbors:
            refuse("n_added", self.n_added, f"at most n_neighbors, {self.n_neighbors}")
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        weighted_sum(*tokens.rows(self.vectors_), tokens.offsets, out, average=False)
        is_second = np.ones(len(tokens.ids) + 1, bool)
        is_second[tokens.offsets] = False
        seconds = is_second.nonzero()[0]
        pair = (seconds - 1, seconds) if self.predicate == "first" else (seconds, seconds - 1)
        added, extra = self._neighbours(tokens, *pair), np.empty_like(out)
        offsets = np.searchsorted(seconds, tokens.offsets) * added.shape[1]
        weighted_sum(self.vectors_.matrix, added.ravel(), offsets, extra, average=False)
        with np.errstate(over="ignore", invalid="ignore"):
            out += extra

    def _neighbours(self, tokens: Tokens, predicates: Offsets, arguments: Offsets) -> Ids:
        """Return the rows to add for each pair of positions."""
        table, (matrix, ids) = self.vectors_.matrix, tokens.rows(self.vectors_)
        own, first, which = np.unique(tokens.ids[predicates], True, True)
        count = min(int(self.n_neighbors), len(table) - 1)
        found, _ = nearest(matrix[ids[predicates[first]]], table, count + 1)
        # Leave out the predicate itself, or the last if it is not among them.
        order = np.argsort(found == own[:, np.newaxis], axis=1, kind="stable")[:, :count]
        candidates = np.take_along_axis(found, order, axis=1)[which]
        cosines = cosines_with(matrix, ids[arguments], table, candidates)
        best = np.argsort(-cosines, axis=1, kind="stable")[:, : self.n_added]
        return np.take_along_axis(candidates, best, axis=1)
