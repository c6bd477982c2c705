"""A list of words that kernels can search."""

import re
from collections.abc import Sequence

import numpy as np

from compose._forks import cached_property
from compose._jit import kernels_due, locked
from compose._types import Ids
from compose.text._interface import PADDING, Packed, decode, pack, string_at, unpack
from compose.vectors import _index, _matching, _unicode
from compose.vectors._plain import PlainIndex


class Vocabulary:
    """Words, and indexes over them that are built when first needed and never stored."""

    def __init__(self, words: Packed, pieces: str | None = None) -> None:
        self._is_bert = pieces == "bert"
        self.words = Packed(locked(np.asarray(words.data)), locked(np.asarray(words.offsets)))

    def __len__(self) -> int:
        return len(self.words.offsets) - 1

    @property
    def alphabet(self) -> _index.Alphabet:
        """How characters are classed and folded, in these words and in text that is to match."""
        return _unicode.bert_alphabet() if self._is_bert else _unicode.alphabet()

    @cached_property
    def longest(self) -> int:
        """The length of the longest key, in bytes."""
        return int(np.diff(self.index.key_offsets).max()) - 1

    @cached_property
    def index(self) -> _index.Index:
        """The hash index. It is at most half full."""
        spellings = in_nfc(self.words)
        n_words = len(self)
        n_slots = 1 << (2 * n_words).bit_length()
        index = _index.Index(
            slots=np.full(n_slots, -1, np.int32),
            filter=np.zeros(2 * n_slots, np.uint8),
            signatures=np.empty(n_words, np.int64),
            variants=np.empty(n_words, np.int32),
            is_lower=np.empty(n_words, bool),
            keys=np.empty(_index.room_for(spellings), np.uint8),
            key_offsets=np.empty(n_words + 1, np.int64),
            spellings=spellings.data,
            spelling_offsets=spellings.offsets,
        )
        _index.fill_index(index, self.alphabet, self._is_bert)
        return index._replace(keys=index.keys[: index.key_offsets[-1] + len(PADDING)])

    def preload(self, work: int) -> None:
        """Read a small index in order, if `work` would otherwise wait for it line by line."""
        if len(self) <= min(_index.SMALL_INDEX, work // 8):
            for array in self.index[:-2]:  # Spellings are seldom needed.
                array[:: 64 // array.itemsize].max()

    @cached_property
    def plain(self) -> PlainIndex:
        """The index that serves until the kernels are in use."""
        return PlainIndex(unpack(self.words), _unicode.folded_forms(self._is_bert))

    @cached_property
    def is_lower(self) -> bool:
        """Whether no word has a capital."""
        text = decode(self.words.data)
        return text == text.lower()

    @cached_property
    def is_marked(self) -> bool:
        """Whether these are SentencePiece's keys, in which a word's start has a mark."""
        start = re.compile(f"\0{_matching.WORD_START}[^\0]".encode())
        return 50 * len(start.findall(b"\0" + self.words.data.tobytes())) > len(self)

    def is_compiled(self, work: int, whole_call: int = 0) -> bool:
        """Tell whether kernels are to do some `work` here, which may need an index built first."""
        if not kernels_due(work + len(self) * ("plain" not in vars(self)), whole_call):
            return False
        vars(self).pop("plain", None)
        return True

    def find(self, words: Packed, case: int) -> Ids:
        """Return each word's row under one of `_index`'s rules for case, or -1."""
        if self.is_compiled(len(words.data)):
            return self.find_compiled(words, case)
        return np.array(
            [self.plain.find(_unicode.normal(word), case) for word in unpack(words)], np.int32
        )

    def find_compiled(self, words: Packed, case: int) -> Ids:
        """Do the same in a kernel."""
        words = in_nfc(words)
        rows = np.empty(len(words.offsets) - 1, np.int32)
        key = np.empty(_index.room_for(words), np.uint8)
        _index.find(words, case, self.alphabet, self.index, key, rows)
        return rows


def in_nfc(packed: Packed, strings: Sequence[str] | None = None) -> Packed:
    """Normalise packed strings. Passing the `strings` themselves saves unpacking them."""
    if packed.data.max(initial=0) < _index.FIRST_UNSTABLE:
        return packed
    flags = np.empty(len(packed.offsets) - 1, bool)
    _index.flag_unnormalised(packed, _unicode.composition_classes(), flags)
    places = flags.nonzero()[0].tolist()
    typed = [string_at(packed, at) if strings is None else strings[at] for at in places]
    if (changed := list(map(_unicode.normal, typed))) == typed:
        return packed
    normal = unpack(packed) if strings is None else list(strings)
    for at, string in zip(places, changed, strict=True):
        normal[at] = string
    return pack(normal)
