"""Kintsch's predication: a sum, and those neighbours of the predicate that suit its argument."""

from typing import Literal

import numpy as np

from compose._checks import check_choice, check_count, refuse
from compose._core import weighted_sum
from compose._types import Floats, Ids
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens, cosines_with, nearest

# Words are taken this many at a time, to bound the memory of a long text.
_SLICE = 1 << 13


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
        (matrix, ids), extra = tokens.rows(self.vectors_), np.empty_like(out)
        weighted_sum(matrix, ids, tokens.offsets, out, average=False)
        is_second = np.ones(len(ids) + 1, bool)
        is_second[tokens.offsets] = False
        pair = ids[is_second[1:]], ids[is_second[:-1]]
        predicates, arguments = pair if self.predicate == "first" else pair[::-1]
        own, distinct = np.empty(len(matrix), np.int32), np.unique(predicates)
        own[ids] = tokens.ids
        neighbours = self._neighbours(matrix, distinct, own[distinct])
        added = np.empty((len(predicates), min(self.n_added, neighbours.shape[1])), np.int32)
        for at in _slices(len(added)):
            candidates = neighbours[np.searchsorted(distinct, predicates[at])]
            cosines = cosines_with(matrix, arguments[at], self.vectors_.matrix, candidates)
            best = np.argsort(-cosines, axis=1, kind="stable")[:, : self.n_added]
            added[at] = np.take_along_axis(candidates, best, axis=1)
        offsets = np.append(0, np.maximum(tokens.lengths - 1, 0).cumsum()) * added.shape[1]
        weighted_sum(self.vectors_.matrix, added.ravel(), offsets, extra, average=False)
        with np.errstate(over="ignore", invalid="ignore"):
            out += extra

    def _neighbours(self, matrix: Floats, rows: Ids, own: Ids) -> Ids:
        """Return the table's rows that are nearest to ``matrix[rows]``, other than their `own`."""
        table = self.vectors_.matrix
        count = min(int(self.n_neighbors), len(table) - 1)
        neighbours = np.empty((len(rows), count), np.int32)
        for at, (found, _) in enumerate(nearest(matrix[rows], table, count + 1)):
            neighbours[at] = found[found != own[at]][:count]
        return neighbours


def _slices(length: int) -> list[slice]:
    return [slice(first, first + _SLICE) for first in range(0, length, _SLICE)]
