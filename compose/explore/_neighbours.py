"""The texts nearest to a query, and the words nearest to a vector."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import check_count, refuse
from compose._core import several, state_of
from compose._types import Doubles, Flags, Floats, Offsets, Texts
from compose.composers import Composer
from compose.exceptions import InputError
from compose.explore._encoded import as_matrix, check_same_width, encode
from compose.explore._rows import Rows, as_table, cell
from compose.vectors import WordVectors
from compose.vectors._interface import nearest

_ROWS = 1 << 15  # copied at a time, to leave the empty ones out


class NearText(NamedTuple):
    """A text that was found for a query."""

    query: str
    position: int
    similarity: float
    text: str


class NearTexts(Rows[NearText]):
    """Prints a table for each query."""

    def _as_text(self, rows: list[NearText]) -> str:
        header = ("similarity", "position", "text")
        return "\n\n".join(
            f"Nearest to: {cell(query)}\n"
            + as_table(header, ((each.similarity, each.position, each.text) for each in found))
            for query, found in groupby(rows, lambda row: row.query)
        )


class NearWord(NamedTuple):
    """A word that was found for a vector."""

    query: int
    similarity: float
    word: str


def nearest_texts(
    composer: Any,
    queries: str | Texts,
    texts: Texts,
    n: int = 5,
    *,
    vectors: ArrayLike | None = None,
) -> list[NearText]:
    """Find the texts that are nearest to each query, exactly, by cosine.

    A text that is blank or has a zero vector is never found, and such a query finds nothing.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is used as it is, and not fitted.
    queries : str, or iterable of str or of token lists
        One query or several.
    texts : iterable of str or of token lists
        The texts to search.
    n : int, default=5
        How many to find for each query.
    vectors : array-like of shape (n_texts, width), optional
        ``composer.encode(texts)``, to save encoding them again.

    Returns
    -------
    list of named tuples
        With ``query``, ``position`` in `texts`, ``similarity`` and ``text``. Query by query, the
        nearest comes first, and the earlier among equals.

    Examples
    --------
    >>> from compose import Additive, WordVectors
    >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
    >>> nearest_texts(Additive(table), "hot tea", ["iced tea", "tea", "hot"], n=2)
    Nearest to: hot tea
    similarity  position  text
    ----------  --------  ----
    0.8000             1  tea
    0.6000             2  hot
    """
    check_count("n", n, 1)
    asked = encode(composer, several(queries))
    among = encode(composer, texts, vectors)
    check_same_width(asked, among)
    return NearTexts(
        NearText(asked.texts[query], position, cosine, among.texts[position])
        for query, position, cosine in neighbours(asked.vectors, among.vectors, n, among.filled)
        if asked.filled[query]
    )


def nearest_words(table: WordVectors | Composer, vectors: ArrayLike, n: int = 10) -> list[NearWord]:
    """Find the words that are nearest to any vector, such as a component that SIF removes.

    A component's sign is arbitrary, so read ``-vectors`` too. A zero vector finds nothing.

    Parameters
    ----------
    table : WordVectors or Composer
        The table to search, or a composer that uses it.
    vectors : array-like of shape (dim,) or (n_vectors, dim)
        One vector or several.
    n : int, default=10
        How many words to find for each.

    Returns
    -------
    list of named tuples
        With ``query``, the row of `vectors`, ``similarity`` and ``word``. The nearest come first.

    Examples
    --------
    >>> from compose import WordVectors
    >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
    >>> [found.word for found in nearest_words(table, [-2, 1], n=2)]
    ['iced', 'tea']
    """
    check_count("n", n, 1)
    if isinstance(table, Composer):
        table = state_of(table).table
    if not isinstance(table, WordVectors):
        refuse("table", table, "WordVectors or a composer")
    queries, matrix, words = as_matrix("vectors", vectors), table.matrix, table.words
    if queries.shape[1] != table.dim:
        raise InputError(
            f"The table's words have {table.dim} dimensions, but vectors has {queries.shape[1]}. "
            "Only a vector in the words' own space can be read as words."
        )
    found = neighbours(queries, matrix, n)
    return Rows(NearWord(query, cosine, words[row]) for query, row, cosine in found)


def neighbours(
    queries: Floats, matrix: Floats, n: int, filled: Flags | None = None
) -> Iterator[tuple[int, int, float]]:
    """Yield query, row and cosine for the `n` nearest rows of each query that is not zero.

    Only `filled` rows are found: by default, those that are not zero.
    """
    asked = np.flatnonzero(queries.any(axis=1))
    candidates = np.flatnonzero(matrix.any(axis=1) if filled is None else filled)
    queries = queries[asked]
    found = [(np.empty((len(asked), 0), np.intp), np.empty((len(asked), 0)))]
    for start in range(0, len(candidates), _ROWS):
        block = candidates[start : start + _ROWS]
        places, scores = nearest(queries, matrix[block], n)
        found.append((block[places], scores))
        if len(found) * _ROWS > 2 * n:  # Merging costs n, so it waits for as many new rows.
            found = [_merged(found, n)]
    rows, cosines = _merged(found, n)
    for query, its_rows, its_cosines in zip(asked.tolist(), rows, cosines.clip(-1, 1), strict=True):
        for row, cosine in zip(its_rows.tolist(), its_cosines.tolist(), strict=True):
            yield query, row, cosine


def _merged(found: list[tuple[Offsets, Doubles]], n: int) -> tuple[Offsets, Doubles]:
    """Keep each query's `n` best rows and cosines, the earlier among equals."""
    rows, cosines = map(np.hstack, zip(*found, strict=True))
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :n]
    return np.take_along_axis(rows, best, 1), np.take_along_axis(cosines, best, 1)
