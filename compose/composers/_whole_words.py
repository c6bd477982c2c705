"""Put word pieces together again, for the methods in which a word's position matters."""

from dataclasses import replace

import numpy as np

from compose._core import weighted_sum
from compose.vectors import WordVectors
from compose.vectors._interface import Built, Tokens


def whole_words(tokens: Tokens, table: WordVectors) -> Tokens:
    """Replace each word of several pieces by a built word, whose vector is their sum."""
    if not (table._parts.pieces or table._parts.tokenizer):
        return tokens
    is_start = np.append(~table._continues[tokens.ids], True)
    is_start[tokens.offsets] = True
    starts = is_start.nonzero()[0]
    ids, numbers = tokens.ids[starts[:-1]], dict[tuple[int, ...], int]()
    for word in (np.diff(starts) > 1).nonzero()[0].tolist():
        pieces = tuple(tokens.ids[starts[word] : starts[word + 1]].tolist())
        ids[word] = len(table) + numbers.setdefault(pieces, len(numbers))
    if not numbers:
        return tokens
    sums, bounds = (
        np.empty((len(numbers), table.dim), np.float32),
        np.cumsum([0, *map(len, numbers)]),
    )
    weighted_sum(
        table.matrix, np.concatenate(list(numbers), dtype=np.int32), bounds, sums, average=False
    )
    words = table.words
    spelt = [words[first] + "".join(words[row][2:] for row in rest) for first, *rest in numbers]
    offsets = np.searchsorted(starts, tokens.offsets)
    return replace(tokens, ids=ids, offsets=offsets, built=Built(words=spelt, matrix=sums))
