"""Put word pieces together again, for the methods in which a word's position matters."""

from dataclasses import replace

import numpy as np

from compose._core import weighted_sum
from compose.vectors import WordVectors
from compose.vectors._interface import Built, Tokens


def whole_words(tokens: Tokens, table: WordVectors) -> Tokens:
    """Replace each word of several pieces by a built word, whose vector is their sum."""
    if not table._has_pieces or table._vocabulary.is_marked:
        return tokens
    is_start = np.append(~table._continues[tokens.ids], True)
    is_start[tokens.offsets] = True
    # The first and last pieces of the words that have several, and how many they lose up to each.
    firsts, lasts = (is_start[:-1] != is_start[1:]).nonzero()[0].reshape(-1, 2).T
    if not len(firsts):
        return tokens
    n_lost = np.append(0, np.cumsum(lasts - firsts))
    ids, numbers, given = tokens.ids[is_start[:-1]], dict[tuple[int, ...], int](), tokens.ids.data
    spans = zip(firsts.data, lasts.data, strict=True)
    built = (numbers.setdefault(tuple(given[a : b + 1]), len(numbers)) for a, b in spans)
    ids[firsts - n_lost[:-1]] = len(table) + np.fromiter(built, np.int32)
    sums, bounds = (
        np.empty((len(numbers), table.dim), np.float32),
        np.cumsum([0, *map(len, numbers)]),
    )
    weighted_sum(
        table.matrix, np.concatenate(list(numbers), dtype=np.int32), bounds, sums, average=False
    )
    words = table.words
    spelt = [words[first] + "".join(words[row][2:] for row in rest) for first, *rest in numbers]
    offsets = tokens.offsets - n_lost[np.searchsorted(firsts, tokens.offsets)]
    return replace(tokens, ids=ids, offsets=offsets, built=Built(words=spelt, matrix=sums))
