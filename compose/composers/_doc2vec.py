"""One of gensim's paragraph-vector models, reduced to arrays, with inference that repeats."""

import zlib
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from compose._checks import import_gensim
from compose._forks import cached_property
from compose._types import Floats, Offsets

_LONGEST = 10_000  # gensim ignores the words of a document after these.


@dataclass
class Documents:
    """Token lists as gensim reads them, any number of times. A long one comes in parts."""

    texts: Iterable[Any]

    def __iter__(self) -> Iterator[Any]:
        tagged = import_gensim().models.doc2vec.TaggedDocument
        for tag, words in enumerate(filter(None, self.texts)):
            yield from (tagged(part, [tag]) for part in _parts(words.tokens))


@dataclass(eq=False)
class Doc2Vec:
    """All that inference needs. gensim's own object is made from it, and never stored."""

    words: list[str]
    counts: Offsets
    inputs: Floats | None  # the word vectors of DM; DBOW has none
    outputs: Floats
    window: int

    @classmethod
    def train(
        cls, documents: Documents, is_dm: bool, size: int, window: int, **options: int
    ) -> "Doc2Vec":
        """Train on one thread, since several would give another result each time."""
        model = _model(is_dm, size, window, **options)
        model.build_vocab(documents)
        if words := list(model.wv.index_to_key):
            model.train(documents, total_examples=model.corpus_count, epochs=model.epochs)
        counts = np.array([model.wv.get_vecattr(word, "count") for word in words], np.int64)
        return cls(words, counts, model.wv.vectors if is_dm else None, model.syn1neg, window)

    def __contains__(self, word: str) -> bool:
        return word in self._gensim.wv.key_to_index

    def infer(self, tokens: list[str], n_epochs: int) -> Floats:
        """Fit a vector to a text, with randomness that is drawn from the text alone."""
        model, size = copy(self._gensim), self.outputs.shape[1]
        seed = zlib.crc32(" ".join(tokens).encode("utf-8", "surrogatepass"))
        model.random = np.random.RandomState(seed)
        vector: Floats = ((model.random.random((1, size)) - 0.5) / size).astype(np.float32)
        inner = import_gensim().models.doc2vec_inner
        step = inner.train_document_dm if model.dm else inner.train_document_dbow
        frozen = {"learn_words": False, "learn_hidden": False, "doctag_vectors": vector}
        frozen |= {"doctags_lockf": np.ones(1, np.float32)}
        # gensim frees the room that it makes for itself too early, and other threads reuse it.
        frozen |= {name: np.zeros(size, np.float32) for name in ("work", "neu1")[: 1 + model.dm]}
        for rate in np.linspace(model.alpha, model.min_alpha, n_epochs).tolist():
            for part in _parts(tokens):
                step(model, part, [0], rate, **frozen)
        return vector.ravel()

    @cached_property
    def _gensim(self) -> Any:
        model = _model(self.inputs is not None, self.outputs.shape[1], self.window, sorted_vocab=0)
        model.build_vocab_from_freq(dict(zip(self.words, self.counts.tolist(), strict=True)))
        model.syn1neg = np.array(self.outputs)
        if self.inputs is not None:
            model.wv.vectors = np.array(self.inputs)
        return model


def _model(is_dm: bool, size: int, window: int, **options: int) -> Any:
    settings = {"dm_mean": 1, "negative": 5, "sample": 0, "workers": 1, "min_count": 1}
    return import_gensim().models.Doc2Vec(
        dm=int(is_dm), vector_size=size, window=min(window, _LONGEST), **settings | options
    )


def _parts(tokens: list[str]) -> list[list[str]]:
    return [tokens[at : at + _LONGEST] for at in range(0, len(tokens), _LONGEST)]
