"""Read a corpus once, and give each of its words a number."""

import pickle
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from tqdm import tqdm

from compose._types import Ids, Offsets, Texts
from compose.building._pieces import splitter_for
from compose.text._interface import Batches, Packed, unpack
from compose.vectors._interface import Trace, fold, normal, plain_spelling


class Part(NamedTuple):
    """The words of consecutive texts. Text i has ``ids[offsets[i]:offsets[i + 1]]``."""

    ids: Ids
    offsets: Offsets


class Lexicon(dict[str, int]):
    """Maps words as typed to numbers, which it hands out on demand. Case variants share one.

    Attributes
    ----------
    names : list of str
        By number, the spelling under which a composer finds the word.
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self._by_key: dict[str, int] = {}

    def __missing__(self, typed: str) -> int:
        word = plain_spelling(typed) or typed
        number = self[typed] = self._by_key.setdefault(fold(word), len(self.names))
        if number == len(self.names):
            # A table's words are put in NFC, which joins a few accents to small letters only.
            lower = word.lower()
            self.names.append(lower if normal(lower) == lower else word)
        return number

    def find(self, word: str) -> int:
        """Return the number of a word in any case or normal form, or -1."""
        return self._by_key.get(fold(plain_spelling(normal(word)) or word), -1)


class Numbered:
    """A corpus, split as a default composer splits it. Its words' numbers wait in `spool`.

    Attributes
    ----------
    lexicon : Lexicon
    counts : ndarray
        How often each word occurs, by number.
    n_texts : int
    """

    def __init__(self, texts: Texts, spool: IO[bytes], verbose: bool) -> None:
        self.lexicon, self.n_texts = Lexicon(), 0
        self._spool, self._n_parts = spool, 0
        batches, splitter, counts = Batches(texts), splitter_for([" "], None), np.zeros(0, np.int64)
        with tqdm(desc="Reading", total=batches.n_texts, unit=" texts", disable=not verbose) as bar:
            for batch in batches:
                trace = splitter.trace(batch)
                ids = np.fromiter(map(self.lexicon.__getitem__, _spellings(trace)), np.int32)
                if len(counts) < len(self.lexicon.names):
                    counts = np.pad(counts, (0, len(self.lexicon.names)))
                np.add.at(counts, ids, 1)
                pickle.dump(Part(ids, trace.offsets), spool)
                self._n_parts, self.n_texts = self._n_parts + 1, self.n_texts + len(batch)
                bar.update(len(batch))
        self.counts = counts[: len(self.lexicon.names)]

    def parts(self, label: str, verbose: bool) -> Iterator[Part]:
        """Make one pass."""
        self._spool.seek(0)
        with tqdm(desc=label, total=self.n_texts, unit=" texts", disable=not verbose) as bar:
            for _ in range(self._n_parts):
                part = pickle.load(self._spool)
                yield part
                bar.update(len(part.offsets) - 1)


def _spellings(trace: Trace) -> list[str]:
    """Return all the words of a trace, without a Python step for each."""
    starts, ends = trace.spans.T
    sizes = ends - starts + 1
    offsets = np.r_[0, sizes.cumsum()]
    data = trace.data[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)]
    data[offsets[1:] - 1] = 0
    return unpack(Packed(data, offsets))
