"""How much of some texts a table knows."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from compose._checks import brief
from compose._core._fit import FIT, check_per_call, new_splitter, settled
from compose._core._spelling import Spelling
from compose._threads import Threads
from compose._types import Texts
from compose.text._interface import Batches, string_at
from compose.vectors import WordVectors
from compose.vectors._interface import UNKNOWN, Splitter, Trace

if TYPE_CHECKING:
    from compose.composers import Composer

_TAGGED = re.compile(r"[^\W_][_|/:.#][^\W_]")


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How much of some texts a table knows. Stop words are not counted.

    Attributes
    ----------
    known, built, unknown : float
        The shares of words that have a row, that were built from pieces, and that were skipped.
        They sum to one, unless there are no words.
    n_tokens, n_texts : int
        How many words and texts there are.
    n_empty : int
        How many texts would get a zero vector for want of words.
    commonest_unknown : list of (str, int)
        The twenty commonest skipped words, as typed, with their counts.
    """

    known: float
    built: float
    unknown: float
    n_tokens: int
    n_texts: int
    n_empty: int
    commonest_unknown: list[tuple[str, int]]


def measure_coverage(composer: "Composer", texts: Texts) -> Coverage:
    """Count the words of some texts, as a composer splits them, whether or not it is fitted."""
    check_per_call(composer)
    fit = settled(composer).get(FIT)
    splitter = fit.method._splitter if fit else new_splitter(composer)
    with Threads(composer.n_jobs) as threads:
        return _count(threads.map(splitter.trace, Batches(texts)), splitter)


def tagged_keys(table: WordVectors) -> str:
    """Return advice if most of a table's first keys are a word with a tag, or else nothing."""
    keys = [string_at(table._parts.words, row) for row in range(min(len(table), 200))]
    if 2 * len(tagged := list(filter(_TAGGED.search, keys))) <= len(keys):
        return ""
    return (
        f"The table's keys have the form {brief(tagged[0])}. Give each text as a list of such "
        'tokens, or joined by spaces with tokenizer="whitespace", or pass a tokenizer that '
        "returns them."
    )


def _count(traces: Iterable[Trace], splitter: Splitter) -> Coverage:
    n_rows, spelling = len(splitter.table), Spelling(splitter.table)
    n_known = n_built = n_texts = n_empty = 0
    unknown: Counter[str] = Counter()
    for trace in traces:
        usable = (trace.ids >= 0).nonzero()[0]
        spelling.add(trace.ids[usable])
        continues = trace.continues
        built = int(np.count_nonzero((trace.ids >= n_rows) | (~continues & np.roll(continues, -1))))
        n_known += len(usable) - int(continues.sum()) - built
        n_built += built
        n_texts += len(trace.offsets) - 1
        n_empty += int(np.count_nonzero(np.diff(np.searchsorted(usable, trace.offsets)) == 0))
        n_known -= int(np.count_nonzero(trace.ids[usable] == splitter.stand_in))
        unknown.update(trace.words((trace.ids == UNKNOWN) | (trace.ids == splitter.stand_in)))
    spelling.report()
    n_tokens = n_known + n_built + unknown.total()
    return Coverage(
        known=n_known / max(n_tokens, 1),
        built=n_built / max(n_tokens, 1),
        unknown=unknown.total() / max(n_tokens, 1),
        n_tokens=n_tokens,
        n_texts=n_texts,
        n_empty=n_empty,
        commonest_unknown=unknown.most_common(20),
    )
