"""Where the probabilities of words come from."""

import os
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from compose._checks import as_path, import_extra, refuse
from compose._types import Doubles
from compose.exceptions import ParameterError
from compose.text._interface import string_at
from compose.vectors._count_files import read_counts
from compose.vectors._table import WordVectors
from compose.vectors._word_lists import counts_by_row, is_mapping

_ZIPF_SHIFT = 2.7
_ALLOWED = (
    "'auto', 'corpus', 'zipf', 'wordfreq:LANG', a mapping from words to counts, "
    "or the path of an existing file of word counts"
)


class Probabilities(NamedTuple):
    """Of each row's word, and of each word that was counted, whether or not the table has it."""

    by_row: Doubles
    listed: Doubles

    @classmethod
    def of_rows(cls, shares: Doubles) -> Self:
        """Wrap the probabilities of the table's own words."""
        return cls(shares, shares[shares > 0])


def probabilities(table: WordVectors, frequencies: Any) -> tuple[str, Probabilities | None]:
    """Name the source of frequencies, and return their probabilities if no corpus is needed."""
    if is_mapping(frequencies):
        return "mapping", _from_counts(table, frequencies)
    if not isinstance(frequencies, str | os.PathLike):
        refuse("frequencies", frequencies, _ALLOWED)
    if frequencies == "auto" and table.counts is not None:
        total = table._parts.corpus_size or table.counts.sum()
        return "table", Probabilities.of_rows(table.counts / total)
    if frequencies == "zipf" or (frequencies == "auto" and in_frequency_order(table)):
        shares = 1 / (np.arange(len(table)) + _ZIPF_SHIFT)
        return "zipf", Probabilities.of_rows(shares / shares.sum())
    if frequencies in ("auto", "corpus"):
        return "corpus", None
    if isinstance(frequencies, str) and frequencies.startswith("wordfreq:"):
        return frequencies, _from_counts(table, _from_wordfreq(frequencies.partition(":")[2]))
    path = as_path("frequencies", frequencies)
    if not (path.exists() or path.suffix or path.parent != Path()):
        refuse("frequencies", frequencies, _ALLOWED)
    return "file", _from_counts(table, read_counts(path))


def is_file(frequencies: object) -> bool:
    """Tell whether a source of frequencies is the path of a file."""
    if isinstance(frequencies, str):
        return not (
            frequencies in ("auto", "corpus", "zipf") or frequencies.startswith("wordfreq:")
        )
    return isinstance(frequencies, os.PathLike)


def in_frequency_order(table: WordVectors) -> bool:
    """Tell whether the commonest words come first.

    In every language common words are short, so the first hundred rows must be much shorter than
    the next nine hundred, and those shorter than the rest. Rows sorted by length or by spelling
    can meet that test too, and are ruled out. A doubtful table fails, which costs only a count.
    """
    if len(table) < 1000:
        return False
    rows = np.r_[:1000, np.linspace(1000, len(table) - 1, 1000, dtype=int)[: len(table) - 1000]]
    words = [string_at(table._parts.words, row) for row in rows]
    lengths = np.array([len(word) for word in words])
    top, common, rest = lengths[:100].mean(), lengths[100:1000].mean(), lengths[500:].mean()
    by_length = np.mean(np.diff(lengths[:1000]) >= 0)
    by_spelling = np.mean([a < b for a, b in pairwise(words[:1000])])
    is_sorted = by_length > 0.9 or not 0.05 < by_spelling < 0.95
    return bool(top < 0.75 * common and common < rest and not is_sorted)


def _from_counts(table: WordVectors, counts: Mapping[str, float]) -> Probabilities:
    by_row, total = counts_by_row(table._vocabulary, counts, "frequencies")
    listed = np.array([count for _, count in counts.items()], np.float64)
    return Probabilities(by_row / total, listed[listed > 0] / total)


def _from_wordfreq(language: str) -> Mapping[str, float]:
    wordfreq = import_extra("wordfreq", "wordfreq")
    languages = sorted(wordfreq.available_languages())
    if language not in languages:
        raise ParameterError(
            f"frequencies names the language {language!r}, but wordfreq has only "
            f"{', '.join(languages)}."
        )
    return wordfreq.get_frequency_dict(language)  # type: ignore[no-any-return]
