"""Each word's matrix or tensor, kept as the examples that it is a sum over."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from compose._core import Exported
from compose._types import Doubles, Floats
from compose.structured._analysis import N_CONSTRUCTIONS, SUBJECT_VERB_OBJECT
from compose.structured._observed import Observed, dual_ridge
from compose.structured._phrases import Phrase
from compose.structured._sentences import vectors_of
from compose.structured._structured import Work
from compose.vectors._interface import Splitter

ANY_LENGTH = range(1 << 31)


class Terms(NamedTuple):
    """One word's examples: the vectors of their nouns, (n, d) for each, and what goes with them."""

    nouns: list[Floats]
    values: Floats


class Examples:
    """Sorted phrases with a row of `values` each. No word's d x d or d x d x d array is kept."""

    def __init__(self, words: list[str], phrases: Any, values: Floats, splitter: Splitter) -> None:
        self._words, self._phrases, self._values = words, phrases, values
        self._vectors = vectors_of(splitter, words)
        self._spans = {
            (construction, words[word]): span
            for (construction, word), span in groups(phrases[:, :2].tolist())
        }

    @classmethod
    def of(
        cls, words: list[str], phrases: Sequence[Phrase], values: Any, splitter: Splitter
    ) -> Self:
        """Keep only the words that the phrases use."""
        table = np.array([(*phrase[:3], phrase[-1]) for phrase in phrases], np.int32).reshape(-1, 4)
        used, renumbered = np.unique(table[:, 1:].ravel(), return_inverse=True)
        table[:, 1:] = renumbered.reshape(-1, 3)
        return cls([words[at] for at in used], table, np.asarray(values, np.float32), splitter)

    @classmethod
    def restore(cls, state: Exported, name: str, width: int, splitter: Splitter) -> Self:
        """Undo `export`."""
        words = state.words(f"{name}_words")
        phrases = state.array(f"{name}_phrases", np.int32, ANY_LENGTH, 4)
        if ((phrases < 0) | (phrases >= [N_CONSTRUCTIONS, *[len(words)] * 3])).any():
            raise ValueError(f"{name}_phrases names a word or construction that there is not")
        values = state.array(f"{name}_values", np.float32, len(phrases), width)
        return cls(words, phrases, values, splitter)

    def export(self, name: str) -> dict[str, Any]:
        """Return what a saved folder holds."""
        parts = {"words": self._words, "phrases": self._phrases, "values": self._values}
        return {f"{name}_{part}": value for part, value in parts.items()}

    def get(self, construction: int, word: str) -> Terms | None:
        """Return a word's examples in a construction, if it has any."""
        if (span := self._spans.get((construction, word))) is None:
            return None
        columns = (2, 3) if construction == SUBJECT_VERB_OBJECT else (2,)
        return Terms([self._vectors[self._phrases[span, at]] for at in columns], self._values[span])

    def __len__(self) -> int:
        return len(self._phrases)


def groups(phrases: Sequence[Sequence[int]]) -> Iterator[tuple[tuple[int, ...], slice]]:
    """Yield each construction and function word of sorted phrases, with its rows."""
    start = 0
    for key, group in groupby(phrases, lambda phrase: tuple(phrase[:2])):
        end = start + sum(1 for _ in group)
        yield key, slice(start, end)
        start = end


def fit_functions(seen: Observed, alpha: float, least: int, splitter: Splitter) -> Examples:
    """Regress ``phrase - noun`` on the noun, for each word that has at least `least` phrases."""
    phrases: list[Phrase] = []
    values = np.empty_like(seen.targets)
    for (construction, _), span in groups(seen.phrases):
        if construction != SUBJECT_VERB_OBJECT and len(own := seen.phrases[span]) >= least:
            nouns = seen.vectors[[phrase[2] for phrase in own]]
            rows = slice(len(phrases), len(phrases) + len(own))
            values[rows] = dual_ridge(nouns, seen.targets[span] - nouns, alpha)
            phrases += own
    return Examples.of(seen.words, phrases, values[: len(phrases)].copy(), splitter)


def apply_function(
    functions: Examples, work: Work, construction: int, word: int, noun: Doubles
) -> Doubles:
    """Multiply by the matrix that `fit_functions` found. A word that has none is added."""
    if (terms := functions.get(construction, work.words[word])) is None:
        work.has_unseen = True
        return np.asarray(work.vectors[word] + noun)
    return np.asarray(noun + (terms.nouns[0] @ noun) @ terms.values)


def fit_tensors(seen: Observed, alpha: float, least: int, splitter: Splitter) -> Examples:
    """Run both steps of multi-step regression, for each verb with at least `least` sentences.

    Step 1 gives the matrix of a verb with its j-th object as ``M_j s = (S_j s) C_j``. Step 2 is
    linear in its targets, so ``T o = sum_j (G_j . o) M_j``, with ``G = (O O' + lambda I)^-1 O``.
    Each sentence's values are its object's row of G and its own row of C.
    """
    phrases: list[Phrase] = []
    blocks = [np.empty((0, 2 * seen.vectors.shape[1]), np.float32)]
    for (construction, _), span in groups(seen.phrases):
        if construction == SUBJECT_VERB_OBJECT and len(own := seen.phrases[span]) >= least:
            subjects = seen.vectors[[phrase[2] for phrase in own]]
            distinct, which = np.unique([phrase[3] for phrase in own], return_inverse=True)
            targets, first = seen.targets[span], np.empty(subjects.shape)
            for rows in (which == at for at in range(len(distinct))):
                first[rows] = dual_ridge(subjects[rows], targets[rows], alpha)
            second = dual_ridge(seen.vectors[distinct], seen.vectors[distinct], alpha)
            blocks.append(np.hstack([second[which], first], dtype=np.float32))
            phrases += own
    return Examples.of(seen.words, phrases, np.concatenate(blocks), splitter)


def apply_tensor(terms: Terms, subject: Doubles, object_: Doubles) -> Doubles:
    """Contract the tensor that `fit_tensors` found."""
    second, first = np.hsplit(terms.values, 2)
    return np.asarray(((terms.nouns[0] @ subject) * (second @ object_)) @ first)
