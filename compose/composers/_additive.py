"""The sum or mean of a text's word vectors."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from compose._checks import check_choice, check_flag
from compose._core import Corpus, Exported, Pass, RowWeights
from compose._types import Doubles, Floats
from compose.composers._closed_form import ClosedForm
from compose.vectors._interface import by_row, is_mapping


class Additive(ClosedForm):
    """Add up a text's word vectors (Mitchell & Lapata, 2008).

    It needs no `fit`, unless ``weights="idf"``. The parameters that all methods share, from
    `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    average : bool, default=True
        Divide by the number of known words, whatever their weights. Otherwise return the sum.
    weights : "idf" or mapping from str to float, optional
        A factor for each word. ``"idf"`` is ``ln((1 + N) / (1 + df)) + 1``, where df of the N
        fitted texts hold the word. A word missing from a mapping takes its lower-case form's
        weight, else 1.

    Examples
    --------
    >>> from compose import Additive, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[3, 0], [1, 2]])
    >>> Additive(table).transform(["Hot tea!", "tea"])
    array([[2., 1.],
           [1., 2.]], dtype=float32)
    """

    average: bool = True
    weights: Literal["idf"] | Mapping[str, float] | None = None

    def _configure(self) -> int:
        check_flag("average", self.average)
        self._weights: Floats | None = None
        if is_mapping(self.weights):
            listed = by_row(self.vectors_._vocabulary, self.weights, "weights")  # type: ignore[arg-type]
            self._weights = np.append(np.nan_to_num(listed, nan=1), 1).astype(np.float32)
        elif self.weights is not None:
            check_choice(
                "weights", self.weights, ["idf"], "a mapping from words to numbers or None"
            )
        return self.vectors_.dim

    def _passes(self) -> list[Pass]:
        return [Pass(self._summarise, self._solve)] if isinstance(self.weights, str) else []

    def _summarise(self, corpus: Corpus) -> Doubles:
        # The last entry is for words built from n-grams, which count as never seen.
        size = len(self.vectors_) + 1
        n_texts_with = np.zeros(size)
        for tokens in corpus.batches():
            # A text and a row in one number. For the few texts of a huge batch, 32 bits will do.
            kind = np.promote_types(np.int32, np.min_scalar_type(-size * len(tokens)))
            pairs = np.repeat(np.arange(len(tokens), dtype=kind) * size, tokens.lengths)
            pairs += np.minimum(tokens.ids, size - 1)
            pairs.sort()
            np.add.at(n_texts_with, pairs[pairs != np.r_[kind.type(-1), pairs[:-1]]] % size, 1.0)
        n_texts_with[-1] = 0
        return n_texts_with

    def _solve(self, total: Doubles) -> None:
        self._weights = (np.log((1 + self.n_texts_) / (1 + total)) + 1).astype(np.float32)

    def _export(self) -> dict[str, Any]:
        return {"word_weights": self._weights, "text_counts": self._total}

    def _import(self, state: Exported) -> int:
        size = len(self.vectors_) + 1
        is_weighted = self.weights is not None
        self._weights = state.array("word_weights", np.float32, size) if is_weighted else None
        if self._passes():
            self._total = state.array("text_counts", np.float64, size)
        return self.vectors_.dim

    def _weighting(self) -> RowWeights:
        return RowWeights(self._weights, self.average)
