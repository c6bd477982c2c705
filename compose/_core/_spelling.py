"""The warning that a table of word pieces spells most words out."""

from collections.abc import Callable

import numpy as np

from compose._checks import brief, warn
from compose._types import Ids
from compose.exceptions import VocabularyWarning
from compose.vectors import WordVectors
from compose.vectors._interface import WORD_START

_N_WINDOWS, _WINDOW = 10, 100  # A batch is judged by so many runs of so many pieces.
_FEWEST = 3  # words


class Spelling:
    """Estimates how many of a job's words are built from pieces of little more than a letter."""

    def __init__(self, table: WordVectors) -> None:
        self._table, self._example = table, ""
        self._n_words = self._n_spelt = 0.0

    def add(self, ids: Ids) -> None:
        """Take note of a batch's known words."""
        table, n_ids = self._table, len(ids)
        if not (n_ids and table._has_pieces):
            return
        if n_ids > _N_WINDOWS * _WINDOW:
            starts = np.arange(_N_WINDOWS) * (n_ids - _WINDOW) // (_N_WINDOWS - 1)
            ids = ids[np.add.outer(starts, np.arange(_WINDOW)).ravel()]
        scale = n_ids / len(ids)
        continues = table._continues[ids := ids[ids < len(table)]]
        n_later = np.count_nonzero(continues)
        self._n_words += scale * (len(ids) - n_later)
        if 3 * n_later <= len(ids):
            return
        for rows in np.split(ids, (~continues[1:]).nonzero()[0] + 1):
            word = "".join(table.words[row].removeprefix("##").lstrip(WORD_START) for row in rows)
            if len(rows) > 1 and len(word) < 1.5 * len(rows) and not word.isdecimal():
                self._n_spelt, self._example = self._n_spelt + scale, self._example or word

    def report(self, warn: Callable[[str, type[VocabularyWarning]], None] = warn) -> None:
        """Warn if most of them are."""
        if self._n_spelt >= _FEWEST and 2 * self._n_spelt > self._n_words:
            warn(
                "Most words are spelt out from the table's single letters, such as "
                f"{brief(self._example)}, so their vectors say little of their meaning. "
                "Is it a table for this language?",
                VocabularyWarning,
            )
