"""Pairs of texts that say nearly the same."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import check_count, check_finite, check_flag, refuse
from compose._types import Doubles, Floats, Offsets, Texts
from compose.exceptions import ParameterError
from compose.explore._characters import comparable
from compose.explore._encoded import encode
from compose.explore._rows import Rows, as_table
from compose.vectors._interface import SLACK, cosines_with, unit_rows

SIDE = 1024  # of one block of cosines
DECIMALS = 10  # Sums of the same words in another order differ in their last bits, yet score 1.


class Pair(NamedTuple):
    """Two texts that are alike."""

    position: int
    other_position: int
    similarity: float
    text: str
    other_text: str


class Pairs(Rows[Pair]):
    """Prints each pair's texts one above the other."""

    def _as_text(self, rows: list[Pair]) -> str:
        lines: list[tuple[object, ...]] = []
        for pair in rows:
            lines.append((pair.similarity, pair.position, pair.text))
            lines.append(("", pair.other_position, pair.other_text))
        return as_table(("similarity", "position", "text"), lines)


def near_duplicates(
    composer: Any,
    texts: Texts,
    threshold: float = 0.95,
    *,
    vectors: ArrayLike | None = None,
    max_pairs: int = 1_000_000,
    check_characters: bool = False,
) -> list[Pair]:
    """Find every pair of texts whose cosine reaches a threshold.

    All pairs are compared, a block at a time: memory grows with the number of texts, and time with
    its square. A text that is blank or has a zero vector is in no pair.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is used as it is, and not fitted. With `vectors`, it may be None.
    texts : iterable of str or of token lists
        The texts to compare.
    threshold : float, default=0.95
        The least cosine, from -1 to 1.
    vectors : array-like of shape (n_texts, width), optional
        ``composer.encode(texts)``, to save encoding them again.
    max_pairs : int, default=1_000_000
        Stop with an error as soon as there are more, before they fill the memory.
    check_characters : bool, default=False
        Also require the same numbers, symbols and unknown words, as `duplicate_groups` does.

    Returns
    -------
    list of named tuples
        With ``position``, ``other_position``, ``similarity``, ``text`` and ``other_text``, the
        most alike first. Each pair comes once, with its earlier text first.

    Examples
    --------
    >>> from compose import Additive, WordVectors
    >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
    >>> near_duplicates(Additive(table), ["hot tea", "iced tea", "tea, hot"])
    similarity  position  text
    ----------  --------  --------
    1.0000             0  hot tea
                       2  tea, hot
    """
    check_threshold(threshold)
    check_flag("check_characters", check_characters)
    check_count("max_pairs", max_pairs, 1)
    strings, matrix, filled = encode(composer, texts, vectors)
    rows, blocks, n_pairs = np.flatnonzero(filled), [], 0
    sets = comparable(composer, strings, rows) if check_characters else [rows]
    matrix = np.ascontiguousarray(matrix)
    for block in (block for alike in sets for block in _pairs(matrix, alike, threshold)):
        blocks.append(block)
        n_pairs += len(block[0])
        if n_pairs > max_pairs:
            raise ParameterError(
                f"More than {max_pairs:,} pairs have a cosine of {threshold} or more. Raise the "
                "threshold or max_pairs, or call duplicate_groups, which lists no pairs."
            )
    if not blocks:
        return Pairs()
    first, second, cosines = map(np.concatenate, zip(*blocks, strict=True))
    order = np.lexsort((second, first, -cosines))
    found = zip(*(column[order].tolist() for column in (first, second, cosines)), strict=True)
    return Pairs(Pair(a, b, cosine, strings[a], strings[b]) for a, b, cosine in found)


def check_threshold(threshold: float) -> None:
    """Require a cosine."""
    check_finite("threshold", threshold)
    if not -1 <= threshold <= 1:
        refuse("threshold", threshold, "a cosine, from -1 to 1")


def _pairs(
    matrix: Floats, rows: Offsets, threshold: float
) -> Iterator[tuple[Offsets, Offsets, Doubles]]:
    """Yield, block by block, the pairs of `rows` that reach the threshold, and their cosines."""
    for start in range(0, len(rows), SIDE):
        left = unit_rows(matrix[rows[start : start + SIDE]])
        for other in range(start, len(rows), SIDE):
            right = unit_rows(matrix[rows[other : other + SIDE]])
            close = np.flatnonzero(left @ right.T >= threshold - SLACK)
            first, second = rows[start + close // len(right)], rows[other + close % len(right)]
            first, second = first[first < second], second[first < second]
            cosines = cosines_with(matrix, first, matrix, second[:, np.newaxis])[:, 0]
            cosines = cosines.round(DECIMALS)
            if (kept := cosines >= threshold).any():
                yield first[kept], second[kept], cosines[kept]
