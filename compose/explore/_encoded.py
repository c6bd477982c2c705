"""Texts beside their vectors, whether an encoder makes those or the user has them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.pipeline import Pipeline

from compose._checks import brief
from compose._core import state_of
from compose._types import Flags, Floats, Text, Texts
from compose.evaluation._interface import Encoder
from compose.exceptions import InputError
from compose.text._interface import Batches


class Encoded(NamedTuple):
    """Texts as strings, a vector for each, and which are neither blank nor a zero vector."""

    texts: list[str]
    vectors: Floats
    filled: Flags


def encode(composer: Any, texts: Texts, vectors: ArrayLike | None = None) -> Encoded:
    """Read the texts once, and encode them unless their `vectors` are given."""
    given: list[Any] = [text for batch in Batches(texts) for text in batch.texts]
    if vectors is None:
        encoder = Encoder(composer, fitted_on="beforehand")
        matrix = as_matrix("The encoder's result", encoder(given) if given else np.empty((0, 0)))
    else:
        matrix = as_matrix("vectors", vectors)
    if len(matrix) != len(given):
        raise InputError(
            f"There are {len(given):,} texts, but vectors has {len(matrix):,} rows. Pass the "
            "vectors of these same texts, or leave vectors out."
        )
    strings = list(map(_as_string, given))
    has_text = np.array([bool(text.strip()) for text in strings], bool)
    if isinstance(composer, Pipeline) and (first := Encoder(composer, "beforehand").composer):
        # A later step, such as whitening, may have moved the zero vectors.
        batches = map(state_of(first).method._split, Batches(given))
        has_text &= np.array([length > 0 for each in batches for length in each.lengths], bool)
    return Encoded(strings, matrix, has_text & matrix.any(axis=1))


def check_same_width(one: Encoded, other: Encoded) -> None:
    """Require that two sets of texts can be compared."""
    widths = one.vectors.shape[1], other.vectors.shape[1]
    if one.texts and other.texts and widths[0] != widths[1]:
        raise InputError(
            f"Vectors of {widths[0]} and of {widths[1]} dimensions cannot be compared. Pass "
            "vectors that this same composer made, or leave vectors out."
        )


def as_matrix(name: str, values: Any) -> Floats:
    """Require finite numbers, in one vector or in rows. A float32 matrix is not copied."""
    if sparse.issparse(values):
        raise InputError(f"{name} is sparse. Make it dense first, for example with TruncatedSVD.")
    try:
        with np.errstate(over="ignore"):
            matrix = np.asarray(values, np.float32)
    except (TypeError, ValueError):
        matrix = None
    if matrix is None or matrix.ndim not in (1, 2):
        raise InputError(f"{name} must be a vector or a matrix of numbers; got {brief(values)}.")
    if not np.isfinite([matrix.min(initial=0), matrix.max(initial=0)]).all():
        raise InputError(f"{name} holds NaN or an infinity. Replace such rows with zeros.")
    return np.atleast_2d(matrix)


def _as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)
