"""Paragraph vectors, through gensim."""

import secrets
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import check_choice, check_count, check_seed, import_gensim
from compose._core import (
    Corpus,
    Exported,
    Pass,
    Words,
    compose_one,
    each_text,
    replacing,
)
from compose._types import Floats, Texts
from compose.composers._composer import Composer
from compose.composers._doc2vec import Doc2Vec, Documents
from compose.composers._whole_words import whole_words
from compose.exceptions import InputError
from compose.text._interface import Batch
from compose.vectors._interface import Tokens

_MODELS = {"both": ("dm", "dbow"), "dm": ("dm",), "dbow": ("dbow",)}


class ParagraphVectors(Composer):
    """Fit each text the vector that best predicts its words (Le & Mikolov, 2014).

    `fit` trains gensim's models from scratch, so the table only decides what counts as a word.
    `transform` freezes them and fits a new vector, seeded by the text, so that it repeats. Words
    that `fit` did not keep are skipped, and a text with no others counts as empty. It needs a
    large corpus to be of use, and on Python 3.14 and later the ``gensim`` extra. The parameters
    that all methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    variant : {"both", "dm", "dbow"}, default="both"
        DM predicts a word from the mean of the text's vector and its neighbours', and DBOW from the
        text's vector alone. ``"both"`` concatenates them, in that order.
    dim : int, default=400
        The length of each model's vector.
    window : int, default=8
        The most neighbours on each side, for DM.
    n_epochs : int, default=20
        Passes over the corpus in `fit`, and over a text in `transform`.
    min_count : int, default=1
        Rarer words are left out.
    random_state : int or None, default=0
        The seed for training. None draws one.

    Examples
    --------
    >>> from compose import ParagraphVectors
    >>> ParagraphVectors(dim=8).fit(["hot tea", "iced coffee"]).encode("iced tea").shape
    (16,)
    """

    variant: Literal["both", "dm", "dbow"] = "both"
    dim: int = 400
    window: int = 8
    n_epochs: int = 20
    min_count: int = 1
    random_state: int | None = 0

    def compose(self, words: Words) -> ArrayLike:
        """Infer one text's vector. See `Composer.compose`."""
        return compose_one(self, words)

    def fit_transform(self, X: Texts, y: Any = None) -> Floats:
        """Learn from texts and return their vectors. See `Composer.fit_transform`."""
        # Which words count is known only after the fit, so the texts are split twice.
        texts = list(X) if isinstance(X, Iterator) else X
        with replacing(self):
            return self.fit(texts, y).encode(texts)

    def _configure(self) -> int:
        check_choice("variant", self.variant, _MODELS)
        for name in ("dim", "window", "n_epochs", "min_count"):
            check_count(name, getattr(self, name), 1)
        check_seed(self.random_state)
        self._models: dict[str, Doc2Vec] = {}
        return int(self.dim) * len(_MODELS[self.variant])

    def _split(self, batch: Batch) -> Tokens:
        tokens = whole_words(super()._split(batch), self.vectors_)
        if not self._models:
            return tokens
        learnt = next(iter(self._models.values()))
        kept = np.flatnonzero([word in learnt for word in Words(self.vectors_, tokens).tokens])
        tokens.ids, tokens.offsets = tokens.ids[kept], np.searchsorted(kept, tokens.offsets)
        tokens.note_empty(batch)
        return tokens

    def _passes(self) -> list[Pass]:
        return [Pass(self._train)]

    def _train(self, corpus: Corpus) -> None:
        import_gensim()  # Without gensim, fail before the corpus is read.
        corpus.replay = True
        counts = Counter(token for words in corpus for token in words.tokens)
        if max(counts.values(), default=0) < self.min_count:
            raise InputError(
                f"No known word occurs min_count={self.min_count} times in the texts, so there is "
                "nothing to learn. Lower min_count, or check the table's language."
            )
        seed = secrets.randbits(31) if self.random_state is None else self.random_state
        options = {"epochs": self.n_epochs, "min_count": self.min_count, "seed": seed}
        self._models = {
            name: Doc2Vec.train(Documents(corpus), name == "dm", self.dim, self.window, **options)
            for name in _MODELS[self.variant]
        }

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        for row, words in zip(out, each_text(tokens, self.vectors_), strict=True):
            parts = (each.infer(words.tokens, self.n_epochs) for each in self._models.values())
            row[:] = np.hstack(list(parts)) if words else 0

    def _export(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        for name, model in self._models.items():  # The models have the same words.
            state |= {"words": model.words, "counts": model.counts}
            state |= {f"{name}_inputs": model.inputs, f"{name}_outputs": model.outputs}
        return state

    def _import(self, state: Exported) -> int:
        width = self._configure()
        words = state.words("words")
        counts, shape = state.array("counts", np.int64, len(words)), (len(words), self.dim)
        if not (len(counts) and counts.min() > 0):
            raise ValueError("counts must be above zero")
        for name in _MODELS[self.variant]:
            inputs = state.array("dm_inputs", np.float32, *shape) if name == "dm" else None
            outputs = state.array(f"{name}_outputs", np.float32, *shape)
            self._models[name] = Doc2Vec(words, counts, inputs, outputs, self.window)
        return width
