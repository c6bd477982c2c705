"""The directions that a corpus's vectors have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from compose._checks import warn
from compose._core._corpus import Corpus
from compose._core.storage._exported import Exported
from compose._threads import one_blas_thread
from compose._types import Doubles, Floats
from compose.exceptions import InputError, SmallCorpusWarning
from compose.vectors._interface import Tokens

_SMALLEST_EIGENVALUE = 1e-10
_TEXTS_PER_DIRECTION = 10


@dataclass(frozen=True)
class Moment:
    """The sum of ``outer(x, x)`` over the vectors of `n_texts` texts, not centred."""

    matrix: Doubles
    n_texts: int

    def __add__(self, other: "Moment") -> "Moment":
        return Moment(self.matrix + other.matrix, self.n_texts + other.n_texts)


def second_moment(
    corpus: Corpus, dim: int, vectors_of: Callable[[Tokens], Floats | Doubles]
) -> Moment:
    """Sum over a corpus, batch by batch in order, so that threads do not change the result."""

    def measure(tokens: Tokens) -> Doubles:
        vectors = vectors_of(tokens).astype(np.float64, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            return vectors.T @ vectors

    with one_blas_thread:
        total = sum(corpus.map(measure), np.zeros((dim, dim)))
    return Moment(total, corpus.n_filled)


def top_directions(moment: Doubles, count: int) -> tuple[Floats, Doubles]:
    """Return up to `count` right singular vectors of the vectors summed, and their values.

    Each has its largest entry positive. Directions in which the vectors do not vary are left out.
    """
    if not np.isfinite(moment).all():
        raise InputError("The texts' vectors overflow. Lower power, or scale the table down.")
    with one_blas_thread:
        values, vectors = np.linalg.eigh(moment)
    values, directions = values[::-1][:count], vectors.T[::-1][:count]
    kept = values > _SMALLEST_EIGENVALUE * values.max(initial=0)
    values, directions = values[kept], directions[kept]
    peaks = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    signed = directions * np.sign(peaks)[:, np.newaxis]
    return np.ascontiguousarray(signed, np.float32), np.sqrt(values)


def export_directions(composer: Any) -> dict[str, Any]:
    """Return a composer's directions, and the moment that `partial_fit` adds to, for saving."""
    moment = composer._total
    return {
        "components": getattr(composer, "components_", None),
        "singular_values": getattr(composer, "singular_values_", None),
        "moment": moment and moment.matrix,
        "moment_texts": moment and moment.n_texts,
    }


def import_directions(state: Exported, dim: int) -> tuple[Floats, Doubles]:
    """Return saved directions, and their singular values."""
    directions = state.array("components", np.float32, range(dim + 1), dim)
    count = 0 if directions is None else len(directions)
    return directions, state.array("singular_values", np.float64, count)


def import_moment(state: Exported, dim: int) -> Moment | None:
    """Return a saved moment."""
    matrix = state.array("moment", np.float64, dim, dim)
    return None if matrix is None else Moment(matrix, state.integer("moment_texts", 0))


def warn_if_few(name: str, n_texts: int, n_removed: int, remedy: str) -> None:
    """Warn that directions learnt from few texts are those texts' own meaning."""
    if n_texts < _TEXTS_PER_DIRECTION * n_removed:
        warn(
            f"{name} was fitted on only {n_texts:,} text{'s' * (n_texts != 1)} with known words, "
            "so it removes their own meaning: cosines will be too low, or vectors zero. "
            f"Fit it on at least {_TEXTS_PER_DIRECTION * n_removed}, and better thousands, "
            f"or {remedy}.",
            SmallCorpusWarning,
        )
