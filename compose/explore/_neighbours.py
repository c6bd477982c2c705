"""The texts nearest to a query, and the words nearest to a vector."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import check_count, refuse
from compose._core import several, state_of
from compose._types import Flags, Floats, Offsets, Texts
from compose.composers import Composer
from compose.exceptions import InputError
from compose.explore._encoded import (
    Encoded,
    as_matrix,
    check_all_finite,
    check_same_width,
    encode,
    read,
    vectors_of,
)
from compose.explore._rows import Rows, as_table, cell
from compose.vectors import WordVectors
from compose.vectors._interface import nearest


class NearText(NamedTuple):
    """A text that was found for a query."""

    query: str
    position: int
    similarity: float
    text: str


class NearTexts(Rows[Any]):
    """Prints a table for each query."""

    _label = "position"

    def _as_text(self, rows: list[Any]) -> str:
        header = ("similarity", self._label, "text")
        return "\n\n".join(
            f"Nearest to: {cell(query)}\n" + as_table(header, map(attrgetter(*header), found))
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
    # Reading every text would take longer than the search, so of a list or a pandas Series, only
    # the nearest are read.
    is_series = hasattr(texts, "iloc") and hasattr(type(texts), "array")
    is_lazy = vectors is not None and (type(texts) is list or is_series)
    given: Any = getattr(texts, "array", texts) if is_lazy else read(texts)
    matrix = vectors_of(composer, given, vectors)
    check_same_width(asked.vectors, matrix)

    def take(rows: Any) -> Encoded:
        try:
            return encode(composer, [given[row] for row in rows], matrix[rows])
        except InputError:
            read(given)  # This gives a bad text's own position.
            raise

    wanted = asked.vectors * asked.filled[:, np.newaxis]
    found = list(neighbours(wanted, matrix, n, lambda rows: take(rows).filled))
    strings = take([row for _, row, _ in found]).texts
    return NearTexts(
        NearText(asked.texts[query], row, cosine, text)
        for (query, row, cosine), text in zip(found, strings, strict=True)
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
    check_all_finite("vectors", queries)
    if queries.shape[1] != table.dim:
        raise InputError(
            f"The table's words have {table.dim} dimensions, but vectors has {queries.shape[1]}. "
            "Only a vector in the words' own space can be read as words."
        )
    found = neighbours(queries, matrix, n)
    return Rows(NearWord(query, cosine, words[row]) for query, row, cosine in found)


def neighbours(
    queries: Floats, matrix: Floats, n: int, usable: Callable[[Offsets], Flags] | None = None
) -> Iterator[tuple[int, int, float]]:
    """Yield query, row and cosine for the `n` nearest rows of each query that is not zero.

    Only `usable` rows are found: by default, those that are not zero.
    """
    asked = np.flatnonzero(queries.any(axis=1) & bool(len(matrix)))
    found = nearest(queries[asked], matrix, n, usable or partial(are_nonzero, matrix))
    for query, (rows, cosines) in zip(asked.tolist(), found, strict=True):
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True):
            yield query, row, cosine


def are_nonzero(matrix: Floats, rows: Offsets) -> Flags:
    """Tell which of some rows are not zero vectors."""
    return np.asarray(matrix[rows].any(axis=1))
