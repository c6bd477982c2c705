"""Groups of duplicates, each with one text to keep."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import check_flag
from compose._types import Doubles, Floats, Offsets, Texts
from compose.explore._characters import comparable
from compose.explore._duplicates import DECIMALS, SIDE, check_threshold
from compose.explore._encoded import encode, read
from compose.explore._rows import Rows
from compose.text._interface import nfc
from compose.vectors._interface import SLACK, cosines_of, unit_rows


class Member(NamedTuple):
    """A text, and its place in a group of duplicates."""

    position: int
    group: int
    keep: bool
    similarity: float
    text: str


def duplicate_groups(
    composer: Any,
    texts: Texts,
    threshold: float = 0.95,
    *,
    old: Texts | None = None,
    vectors: ArrayLike | None = None,
    check_characters: bool = True,
) -> list[Member]:
    """Put each text in a group of duplicates, of which the first is the one to keep.

    A text joins the earliest kept text with which its cosine reaches the threshold, and is kept if
    there is none. Exact copies always share a group, and cost no comparisons. Blank texts are kept.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is used as it is, and not fitted. With `vectors`, it may be None.
    texts : iterable of str or of token lists
        The texts, with those that you would rather keep first.
    threshold : float, default=0.95
        The least cosine, from -1 to 1.
    old : iterable of str or of token lists, optional
        Texts that you have already. They all count as kept, and as coming before `texts`.
    vectors : array-like of shape (n_old + n_texts, width), optional
        ``composer.encode([*old, *texts])``, to save encoding them again.
    check_characters : bool, default=True
        Also require the same numbers, symbols and, for a composer, unknown words, in the same
        order. The vectors of "C++" and "C#", or of "-50" and "+50", may be equal.

    Returns
    -------
    list of named tuples
        One for each of `texts`, with ``position``, ``group``, ``keep``, ``similarity`` and
        ``text``. ``group`` is the position of the kept text in ``[*old, *texts]``, and
        ``similarity`` the cosine with it.

    Examples
    --------
    >>> from compose import Additive, WordVectors
    >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
    >>> duplicate_groups(Additive(table), ["hot tea", "iced tea", "Tea, hot!", "2 hot tea"])
    position  group   keep  similarity  text
    --------  -----  -----  ----------  ---------
    0             0   True      1.0000  hot tea
    1             1   True      1.0000  iced tea
    2             0  False      1.0000  Tea, hot!
    3             3   True      1.0000  2 hot tea
    """
    check_threshold(threshold)
    check_flag("check_characters", check_characters)
    before = [] if old is None else read(old)
    strings, matrix, filled = encode(composer, before + read(texts), vectors)
    n_old, groups = len(before), np.arange(len(strings))
    seen: dict[str, int] = {}
    tidied = (" ".join(nfc(text).split()) for text in strings)
    originals = [seen.setdefault(text, row) if text else row for row, text in enumerate(tidied)]
    rows, cosines = np.flatnonzero(filled & (originals == groups)), np.ones(len(strings))
    for alike in comparable(composer, strings, rows) if check_characters else [rows]:
        _join(matrix, alike, n_old, threshold, groups, cosines)
    found = zip(groups[originals].tolist(), cosines[originals].tolist(), strings, strict=True)
    return Rows(
        Member(row - n_old, group, group == row, cosine, text)
        for row, (group, cosine, text) in enumerate(found)
        if row >= n_old
    )


def _join(
    matrix: Floats, rows: Offsets, n_old: int, threshold: float, groups: Offsets, cosines: Doubles
) -> None:
    """Let each of `rows` that is still its own group take in the later ones that are near it."""
    for start in range(0, len(rows), SIDE):
        left = rows[start : start + SIDE]
        left = left[groups[left] == left]
        units, later = unit_rows(matrix[left]), rows[start:]
        later = later[(groups[later] == later) & (later >= n_old)]
        for at in range(0, len(later) if len(left) else 0, SIDE):
            right = later[at : at + SIDE]
            close = units @ unit_rows(matrix[right]).T >= threshold - SLACK
            close &= left[:, np.newaxis] < right
            for place in np.flatnonzero(close.any(axis=1)):
                if groups[kept := left[place]] == kept:
                    near = right[close[place] & (groups[right] == right)]
                    exact = cosines_of(matrix[kept], matrix, near).round(DECIMALS)
                    joins = exact >= threshold
                    groups[near[joins]], cosines[near[joins]] = kept, exact[joins]
