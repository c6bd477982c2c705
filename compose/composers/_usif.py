"""Unsupervised smooth inverse frequency weighting."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from compose._checks import check_choice, check_positive
from compose._core import Exported, Pass, RowWeights, weighted_sum
from compose._jit import kernel, kernels_in_use, locked, rehearsal
from compose._simd import heed_interrupt
from compose._types import Doubles, Floats, Ids, Offsets, PathLike
from compose.composers import _by_frequency
from compose.composers._closed_form import ClosedForm
from compose.vectors._interface import Probabilities, Tokens


class USIF(ClosedForm):
    """Weight words by ``a / (p(word) + a / 2)``, with no setting to tune (Ethayarajh, 2018).

    `a` follows from the frequencies. Each common direction is then removed in part, by its share
    of the squared singular values. The parameters that all methods share, from `vectors` to
    `verbose`, are described under `Composer`.

    Parameters
    ----------
    n_components : int, default=5
        How many directions there are: 0 or more, and fewer than the table has dimensions.
    frequencies : {"auto", "corpus", "zipf", "wordfreq:LANG"}, mapping or path, default="auto"
        As for `SIF`. All words of a list count towards `a`, those that the table lacks too.
    mean_length : float, default=11
        The number of words in a typical text.
    variant : {"paper", "code"}, default="paper"
        The author's ``"code"`` first divides each dimension by its L2 norm over the text's words,
        and gives a word without a count the smallest p instead of 0.

    Attributes
    ----------
    a_ : float
        Infinite if no word is common enough to estimate it from. Then every weight is 2.
    components_, singular_values_, frequency_source_
        As for `SIF`.

    Examples
    --------
    >>> from compose import USIF, WordVectors
    >>> table = WordVectors(["the", "tea"], [[7, 0], [0, 3]], counts=[3, 1])
    >>> usif = USIF(table, mean_length=1, n_components=0).fit([])
    >>> usif.a_, usif.encode("the tea").round(2)
    (1.0, array([2.8, 2. ], dtype=float32))
    """

    n_components: int = 5
    frequencies: PathLike | Mapping[str, float] = "auto"
    mean_length: float = 11
    variant: Literal["paper", "code"] = "paper"

    def _configure(self) -> int:
        check_positive("mean_length", self.mean_length)
        check_choice("variant", self.variant, ("paper", "code"))
        return _by_frequency.configure(self)

    def _passes(self) -> list[Pass]:
        return _by_frequency.counting(self) + _by_frequency.directions(self, "set n_components=0")

    def _use_frequencies(self, known: Probabilities) -> None:
        size = len(known.listed)
        threshold = 1 - (1 - 1 / size) ** self.mean_length
        common = float(np.mean(known.listed > threshold))
        self.a_ = (1 - common) / (common * size / 2) if 0 < common < 1 else math.inf
        shares = np.append(known.by_row, 0)
        if self.variant == "code":
            shares[shares == 0] = known.listed.min()
        self._weights = (1 / (shares / self.a_ + 0.5)).astype(np.float32)

    def _export(self) -> dict[str, Any]:
        return _by_frequency.export(self) | {"a": getattr(self, "a_", None)}

    def _import(self, state: Exported) -> int:
        self.a_ = state.number("a")
        return _by_frequency.restore(self, state)

    def _weighting(self) -> RowWeights | None:
        is_sum = self.variant == "paper"
        return RowWeights(self._weights, directions=self._shortened()) if is_sum else None

    def _shortened(self) -> Floats:
        # Removing a direction of length sqrt(l) removes the share l of the projection on it.
        lengths = self.singular_values_ / np.linalg.norm(self.singular_values_)
        return np.asarray(self.components_ * lengths[:, np.newaxis])

    def _averages(self, tokens: Tokens) -> Floats:
        averages = RowWeights(self._weights).sums(self.vectors_, tokens)
        if self.variant == "code":
            divide = _divide_by_norms if kernels_in_use() else _plain_divide_by_norms
            divide(
                *tokens.rows(self.vectors_), tokens.offsets, np.empty(self.vectors_.dim), averages
            )
        return averages

    def _pool(self, tokens: Tokens, out: Floats) -> bool | None:
        if self.variant == "paper":
            return super()._pool(tokens, out)
        averages, texts = self._averages(tokens), np.arange(len(tokens) + 1)
        each_alone = averages, texts[:-1].astype(np.int32), texts
        return weighted_sum(*each_alone, out, average=False, directions=self._shortened())


def _plain_divide_by_norms(
    matrix: Floats, ids: Ids, offsets: Offsets, squares: Doubles, out: Floats
) -> None:
    for vector, rows in zip(out, np.split(ids, offsets[1:-1]), strict=True):
        squares[:] = sum(np.square(matrix[row], dtype=np.float64) for row in rows)
        vector /= np.sqrt(np.where(squares, squares, 1))


@rehearsal
def _rehearse() -> None:
    rows, no_texts = np.empty((0, 1), np.float32), (np.empty(0, np.int32), np.zeros(1, np.int64))
    _divide_by_norms(locked(rows), *no_texts, np.empty(1), rows)


@kernel()
def _divide_by_norms(
    matrix: Floats, ids: Ids, offsets: Offsets, squares: Doubles, out: Floats
) -> None:
    for text in range(len(out)):
        for column in range(len(squares)):
            squares[column] = 0
        for at, row in enumerate(ids[offsets[text] : offsets[text + 1]]):
            heed_interrupt(at)
            for column in range(len(squares)):
                squares[column] += np.float64(matrix[row, column]) ** 2
        for column in range(len(squares)):
            out[text, column] /= math.sqrt(squares[column]) if squares[column] else 1.0
