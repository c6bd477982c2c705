"""Match a user's list of words and numbers to the rows of a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from compose._checks import brief, warn
from compose._types import Doubles
from compose.exceptions import InputError, VocabularyWarning
from compose.text._interface import pack
from compose.vectors import _index
from compose.vectors._parts import Parts, check_counts, check_numbers
from compose.vectors._vocabulary import Vocabulary


def by_row(vocabulary: Vocabulary, entries: Mapping[str, float], name: str) -> Doubles:
    """Return the entry for each row, or NaN where there is none.

    A row takes the entry spelt like it, else its lower-case form's. Failing both, it takes an
    entry that would lead to it in a text, so that "Paris" counts for a table with only "paris".
    """
    words = list(entries.keys())
    for word in words:
        if not isinstance(word, str):
            raise InputError(f"The keys of {name} must be words, but one is {brief(word)}.")
    values = check_numbers([value for _, value in entries.items()], words, name)
    listed = pack(words)
    result = np.full(len(vocabulary), np.nan)
    rows = vocabulary.find(listed, _index.AUTO)
    known, first = np.unique(rows, return_index=True)
    result[known[known >= 0]] = values[first[known >= 0]]
    own = Vocabulary(listed).find(vocabulary.words, _index.LISTED)
    result[own >= 0] = values[own[own >= 0]]
    if words and np.isnan(result).all():
        message = f"No word of {name} is in the table, so it has no effect: {brief(words)}."
        warn(message, VocabularyWarning)
    return result


def counts_by_row(
    vocabulary: Vocabulary, counts: Mapping[str, float], name: str
) -> tuple[Doubles, float]:
    """Return each row's count, or zero, and the whole list's total.

    Numbers that sum to 1 or less are probabilities already, so their total is 1.
    """
    total = check_counts([count for _, count in counts.items()], list(counts.keys()), name).sum()
    return np.nan_to_num(by_row(vocabulary, counts, name)), max(float(total), 1.0)


def with_counts(parts: Parts, counts: Mapping[str, float]) -> Parts:
    """Give a table the counts of a list."""
    values, total = counts_by_row(Vocabulary(parts.words, parts.pieces), counts, "counts")
    if not values.any():
        raise InputError("counts gives no word of the table a count above zero.")
    return parts._replace(counts=values, corpus_size=total)


def is_mapping(value: Any) -> bool:
    """Tell whether `value` maps keys to values, as a dict or a pandas Series does."""
    return hasattr(value, "keys") and hasattr(value, "items")
