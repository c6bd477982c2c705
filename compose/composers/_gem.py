"""Geometric embedding: weights from Gram-Schmidt novelty."""

from typing import Any, Literal

from compose._checks import check_count, check_positive, refuse
from compose._core import (
    Corpus,
    Exported,
    Moment,
    Pass,
    export_directions,
    import_directions,
    import_moment,
    second_moment,
    top_directions,
    warn_if_few,
)
from compose._types import Doubles
from compose.composers._closed_form import ClosedForm
from compose.composers._gem_coarse import coarse_vectors
from compose.composers._gem_weights import WordWeights
from compose.vectors._interface import Tokens

# The paper's settings, which it chose for 300 dimensions.
_WINDOW, _N_COMPONENTS, _N_REMOVED = 7, 45, 17
_PAPER_DIM, _SMALLEST_DIM = 300, 50


class GEM(ClosedForm):
    """Weight each word by what it adds to its neighbours' span (Yang, Zhu & Chen, 2019).

    A word's weight is the sum of its novelty, significance and uniqueness. From the weighted sum,
    the corpus directions that matter most to the text are removed. As in the paper, uniqueness
    depends on the table's scale, and shrinks as the fitted corpus grows. The parameters that all
    methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    window : int or "auto", default="auto"
        How many words on each side are a word's context. ``"auto"`` is 7, and at most a quarter of
        the table's dimensions.
    n_components : int or "auto", default="auto"
        How many corpus directions to learn. ``"auto"`` is 45, or below 50 dimensions
        ``45 * dim / 300``.
    n_removed : int or "auto", default="auto"
        How many of them to remove from each text. ``"auto"`` is 17, or below 50 dimensions
        ``17 * dim / 300``, and at most `n_components`.
    power : float, default=3
        The power of the singular values in the coarse vectors from which directions are learnt.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, dim)
        The directions, each with its largest entry positive. There are fewer if the texts span
        fewer.
    singular_values_ : ndarray of shape (n_components,)
        Their singular values.
    window_, n_components_, n_removed_ : int
        What each parameter became, rounded and at least 1.

    Examples
    --------
    >>> import numpy as np
    >>> from compose import GEM, WordVectors
    >>> table = WordVectors(list("abcdef"), np.random.default_rng(0).normal(size=(6, 10)))
    >>> gem = GEM(table).fit([f"{x} {y}" for x in "abc" for y in "cdef"])
    >>> gem.window_, gem.components_.shape, gem.encode("a d f").shape
    (2, (2, 10), (10,))
    """

    window: int | Literal["auto"] = "auto"
    n_components: int | Literal["auto"] = "auto"
    n_removed: int | Literal["auto"] = "auto"
    power: float = 3

    def _configure(self) -> int:
        dim = self.vectors_.dim
        scale = 1 if dim >= _SMALLEST_DIM else dim / _PAPER_DIM
        check_positive("power", self.power)
        self.window_ = _setting("window", self.window, min(_WINDOW, dim // 4))
        self.n_components_ = _setting("n_components", self.n_components, _N_COMPONENTS * scale)
        removable = min(_N_REMOVED * scale, self.n_components_)
        self.n_removed_ = _setting("n_removed", self.n_removed, removable)
        if self.n_components_ > dim:
            refuse("n_components", self.n_components_, f"at most the table's {dim} dimensions")
        if self.n_removed_ >= dim:
            refuse("n_removed", self.n_removed_, f"less than the table's {dim} dimensions")
        if self.n_removed_ > self.n_components_:
            refuse("n_removed", self.n_removed_, f"at most n_components, {self.n_components_}")
        return dim

    def _passes(self) -> list[Pass]:
        return [Pass(self._summarise, self._solve)]

    def _summarise(self, corpus: Corpus) -> Moment:
        return second_moment(corpus, self.vectors_.dim, self._coarse_vectors)

    def _coarse_vectors(self, tokens: Tokens) -> Doubles:
        return coarse_vectors(*tokens.rows(self.vectors_), tokens.offsets, float(self.power))

    def _solve(self, total: Moment) -> None:
        self.components_, self.singular_values_ = top_directions(total.matrix, self.n_components_)
        warn_if_few("GEM", total.n_texts, self.n_removed_, 'use SIF with common="table"')

    def _export(self) -> dict[str, Any]:
        return {
            "window": self.window_,
            "n_components": self.n_components_,
            "n_removed": self.n_removed_,
            **export_directions(self),
        }

    def _import(self, state: Exported) -> int:
        dim = self.vectors_.dim
        self.window_ = state.integer("window", 1)
        self.n_components_ = state.integer("n_components", 1, dim)
        self.n_removed_ = state.integer("n_removed", 1, self.n_components_)
        self.components_, self.singular_values_ = import_directions(state, dim)
        self._total = import_moment(state, dim)
        return dim

    def _weighting(self) -> WordWeights:
        learnt = self.components_, self.singular_values_
        return WordWeights(*learnt, self.window_, self.n_removed_)


def _setting(name: str, value: int | str, automatic: float) -> int:
    if isinstance(value, str) and value == "auto":
        return max(1, round(automatic))
    check_count(name, value, 1, "'auto'")
    return int(value)
