"""Build unknown words from their character n-grams, as fastText does."""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from compose._jit import kernel, kernels_due, locked, rehearsal
from compose._types import Flags, Floats, Ids
from compose.text._interface import Packed, pack
from compose.vectors._parts import Ngrams

END_OF_LINE = "</s>"  # fastText gives this word no n-grams, though gensim does
_FNV_START, _FNV_PRIME, _32_BITS = 2166136261, 16777619, 0xFFFFFFFF
_WORK_PER_WORD = 200  # as characters


class Built(NamedTuple):
    """Words that a table has no row for, and the vectors made for them."""

    words: list[str]
    matrix: Floats


def build(words: list[str], ngrams: Ngrams) -> tuple[Built, Ids]:
    """Return vectors for the distinct words, and each word's row, or -1 if it has no n-gram."""
    rows: dict[str, int] = {}
    ids = np.array([rows.setdefault(word, len(rows)) for word in words], np.int32)
    matrix = np.zeros((len(rows), ngrams.matrix.shape[1]), np.float32)
    made = average_with_ngrams(mark(rows), ngrams, matrix, n_given=0)
    return Built(list(rows), matrix), np.where(made[ids], ids, -1)


def mark(words: Iterable[str]) -> list[str]:
    """Return the strings that the words' n-grams are cut from."""
    return ["" if word == END_OF_LINE else f"<{word}>" for word in words]


def average_with_ngrams(marked: list[str], ngrams: Ngrams, out: Floats, n_given: int) -> Flags:
    """Add each word's n-grams to its row, a sum of `n_given` vectors, and take the mean.

    The words are as `mark` returns them. Return which have any n-gram.
    """
    made = np.empty(len(marked), bool)
    if kernels_due(work := _WORK_PER_WORD * len(marked), work):
        _average(pack(marked), ngrams._replace(matrix=locked(ngrams.matrix)), n_given, out, made)
        return made
    for at, word in enumerate(marked):
        rows = [code % len(ngrams.matrix) for code in _hashes(word, ngrams)]
        out[at] = sum(ngrams.matrix[rows], out[at]) / np.float32(max(n_given + len(rows), 1))
        made[at] = bool(rows)
    return made


def _hashes(word: str, ngrams: Ngrams) -> Iterator[int]:
    """Hash a word's n-grams as `_average` does, whose twin this is."""
    for start in range(len(word)):
        code = _FNV_START
        for size, char in enumerate(word[start : start + ngrams.longest], 1):
            for byte in array("b", char.encode("utf-8", "surrogatepass")):
                code = (code ^ byte) * _FNV_PRIME & _32_BITS
            if size >= ngrams.shortest and not (size == 1 and start in (0, len(word) - 1)):
                yield code


@rehearsal
def _rehearse() -> None:
    row = np.zeros((1, 1), np.float32)
    _average(pack([]), Ngrams(locked(row), 1, 1), 0, row[:0], np.empty(0, bool))


@kernel()
def _average(words: Packed, ngrams: Ngrams, n_given: int, out: Floats, made: Flags) -> None:
    data = words.data
    for word in range(len(out)):
        first, end, count = words.offsets[word], words.offsets[word + 1] - 1, 0
        for start in range(first, end):
            if data[start] & 0xC0 == 0x80:  # the middle of a character
                continue
            at, size, code = start, 0, _FNV_START
            while at < end and size < ngrams.longest:
                # fastText hashes bytes as signed numbers.
                code = (code ^ int(np.int8(data[at]))) * _FNV_PRIME & _32_BITS
                at += 1
                if data[at] & 0xC0 == 0x80:
                    continue
                size += 1
                is_bracket = size == 1 and (start == first or at == end)
                if size >= ngrams.shortest and not is_bracket:
                    row = ngrams.matrix[code % len(ngrams.matrix)]
                    for column in range(len(row)):
                        out[word, column] += row[column]
                    count += 1
        made[word] = count > 0
        for column in range(out.shape[1]):
            out[word, column] /= max(n_given + count, 1)
