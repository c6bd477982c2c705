"""Split text and look its words up in plain Python: the twin of `_scan`, with the same results."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise, product

import numpy as np

from compose._forks import cached_property
from compose._types import Bytes, Flags, Ids, Offsets
from compose.text._interface import pack
from compose.vectors._index import (
    AUTO,
    DROPPED,
    EMOJI,
    EXACT,
    FLAG,
    HIDDEN,
    JOINER,
    LETTER,
    LISTED,
    LONGEST_PHRASE,
    LOWER,
    MARK,
    SPACE,
    SYMBOL,
    UNKNOWN,
    UNSPACED,
)
from compose.vectors._matching import MOST_JOINED, OTHER, PLAIN, WORD_START, Rules
from compose.vectors._unicode import normal, respellings

Span = tuple[int, int]

# These match the kinds of a text's characters.
_MARKS, _INVISIBLE = bytes([MARK, HIDDEN]), bytes([JOINER, HIDDEN])
_WORD = b"[%c%c][%c%s]*" % (LETTER, MARK, LETTER, _MARKS)
_RARE = re.compile(b"[%c-%c%c]" % (UNSPACED, JOINER, HIDDEN))
_UNITS = {
    SPACE: re.compile(b".+"),
    SYMBOL: re.compile(b"[^%c]+" % SPACE),
    LETTER: re.compile(b"%s|%c[%s]*|%c{2}|%s" % (_WORD, UNSPACED, _MARKS, FLAG, _RARE.pattern)),
}


class PlainIndex:
    """A vocabulary's rows by spelling, and by key: the spelling with case folded."""

    def __init__(self, words: list[str], forms: dict[int, str]) -> None:
        self._forms = forms
        self._spellings = spellings = list(map(normal, words))
        # A key leads to its first row in lower case, or else its first. The rest go by spelling.
        self._by_key, self._others = dict[str, int](), dict[str, int]()
        for row, word in enumerate(spellings):
            key = self.fold(word)
            if (first := self._by_key.setdefault(word if key == word else key, row)) == row:
                continue
            if self._is_lower(row) and not self._is_lower(first):
                self._by_key[key], self._others[spellings[first]] = row, first
            else:
                self._others.setdefault(word, row)

    def fold(self, word: str) -> str:
        """Return a word's key."""
        return word.lower() if word.isascii() and word.isalnum() else word.translate(self._forms)

    def find(self, word: str, case: int) -> int:
        """Return the row of a word in NFC, or `UNKNOWN`."""
        row = self._by_key.get(self.fold(word), UNKNOWN)
        if row < 0 or case == LOWER or self._spellings[row] == word:
            return row
        is_allowed = case == AUTO or (case == LISTED and self._is_lower(row))
        return self._others.get(word, row if is_allowed else UNKNOWN)

    def first(self, spellings: list[str], case: int) -> int:
        """Return the row of the first spelling that has one."""
        for word in spellings:
            if (row := self.find(word, case)) >= 0:
                break
        return row

    def pieces(self, word: str, later: str) -> list[int]:
        """Split a word by longest match. Return no rows if no piece fits at some point."""
        key, at, rows = self.fold(word), 0, list[int]()
        while at < len(key):
            for end in range(min(len(key), at + self._longest), at, -1):
                if (row := self._by_key.get(later * (at > 0) + key[at:end])) is not None:
                    break
            else:
                return []
            rows.append(row)
            at = end
        return rows

    def starts_a_key(self, phrase: str) -> bool:
        """Tell whether longest match may find more after a phrase."""
        key = self.fold(phrase)
        at = bisect_left(self._keys, key)
        return at < len(self._keys) and self._keys[at].startswith(key)

    def _is_lower(self, row: int) -> bool:
        return self._spellings[row] == self._spellings[row].lower()

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._by_key))

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._by_key)


def split(
    strings: list[str],
    bounds: Offsets,
    whole: Flags,
    rules: Rules,
    kinds: Bytes,
    index: PlainIndex,
    stop: PlainIndex,
    keep_all: bool,
) -> tuple[Ids, Offsets, Offsets, Bytes]:
    """Do what `_scan.split` does to strings in NFC. Return what it finds, and their bytes."""
    joined, starts = "\0".join(strings), [0, *accumulate(len(each) + 1 for each in strings)]
    classes = kinds[np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")].tobytes()

    @cache
    def ids_of(word: str, marked: bool, row: int | None) -> list[int]:
        if not index.fold(word):
            return []
        spellings = _spellings(word, rules.case, marked)
        row = index.first(spellings, rules.case) if row is None else row
        rows = [DROPPED if stop.first(_spellings(word, LISTED), LISTED) >= 0 else row]
        if rows == [UNKNOWN] and rules.longest_piece and marked == rules.marked:
            splits = (index.pieces(each, "" if marked else "##") for each in spellings[PLAIN::-1])
            rows = next(filter(None, splits), rows)
        return rows if keep_all or rows[0] >= 0 else []

    ids, spans, offsets = list[int](), list[Span](), [0]
    for is_token, (first, last) in zip(whole.tolist(), pairwise(bounds.tolist()), strict=True):
        floor = SPACE if is_token else rules.floor
        for start, after in pairwise(starts[first : last + 1]):
            units = [unit.span() for unit in _UNITS[floor].finditer(classes, start, after - 1)]
            if floor == LETTER and (rules.across or _RARE.search(classes, start, after - 1)):
                words = _longest_matches(joined, classes, units, rules, index)
            else:
                words = ((span, None) for span in units)
            for span, row in words:
                marked = rules.marked and floor == LETTER and classes[span[0]] >= LETTER
                ids += (rows := ids_of(joined[span[0] : span[1]], marked, row))
                spans += [span] * len(rows)
        offsets.append(len(ids))
    data = pack(strings if keep_all else []).data
    in_bytes = (data & 0xC0 != 0x80).nonzero()[0][np.array(spans * keep_all, np.int64)]
    return np.array(ids, np.int32), np.array(offsets), in_bytes.reshape(-1, 2), data


def _spellings(word: str, case: int, marked: bool = False) -> list[str]:
    """Return what a word is looked up as, in order."""
    is_plain, word = word.isascii() and "I" not in word, WORD_START + word if marked else word
    last = PLAIN if case == EXACT else OTHER
    return [word] if is_plain else [word.translate(forms) for forms in respellings()[: last + 1]]


def _follows_a_gap(text: str, at: int, kinds: bytes) -> bool:
    return at == 0 or (text[at - 1].isascii() and kinds[at - 1] < LETTER)


def _longest_matches(
    text: str, kinds: bytes, units: list[Span], rules: Rules, index: PlainIndex
) -> Iterator[tuple[Span, int | None]]:
    """Yield the span and row of the most units that have a row, else of one unit, and so on."""
    first = 0
    while first < len(units):
        start, best, best_row = units[first][0], first, UNKNOWN
        kind = kinds[start]
        marks = [rules.marked and kind >= LETTER]
        if kind in _INVISIBLE:
            marks = []
        elif rules.marked and kind < LETTER and _follows_a_gap(text, start, kinds):
            marks = [True, False]
        for marked, is_joined in product(marks, range(1 + rules.across)):
            if best_row >= 0 and not is_joined:  # The marked spelling has a row.
                break
            for last in range(first, len(units)):
                phrase = typed = text[start : (end := units[last][1])]
                if is_joined:
                    phrase = re.sub(r"\s+", "_", typed).replace("’", "'")
                spellings = _spellings(phrase, rules.case, marked)
                row = index.first(spellings, rules.case)
                if row >= 0 and (last > best or best_row < 0):
                    best, best_row = last, row
                if last + 1 == len(units) or not (rules.across or units[last + 1][0] == end):
                    break
                is_seam = kinds[units[last][0]] in _INVISIBLE or kinds[end] in _INVISIBLE
                is_long = len(typed.encode("utf-8", "surrogatepass")) >= LONGEST_PHRASE
                if is_long or (is_seam and last + 1 - first >= MOST_JOINED):
                    break
                if not any(map(index.starts_a_key, spellings)):
                    break
        if best_row >= 0 or kind not in (EMOJI, FLAG, *_INVISIBLE):
            yield (start, units[best][1]), best_row
        first = best + 1
