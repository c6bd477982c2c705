"""Texts beside their vectors, whether an encoder makes those or the user has them."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.pipeline import Pipeline

from compose._checks import brief
from compose._core import copy_of, state_of
from compose._types import Flags, Floats, Text, Texts
from compose.composers import Composer
from compose.evaluation._interface import Encoder
from compose.exceptions import ComposeWarning, InputError
from compose.text._interface import Batches


class Encoded(NamedTuple):
    """Texts as strings, a vector for each, and which are neither blank nor a zero vector."""

    texts: list[str]
    vectors: Floats
    filled: Flags


def encode(composer: Any, texts: Texts, vectors: ArrayLike | None = None) -> Encoded:
    """Read the texts once, and encode them unless their `vectors` are given."""
    given = read(texts)
    matrix = vectors_of(composer, given, vectors)
    check_all_finite("The encoder's result" if vectors is None else "vectors", matrix)
    strings = [text if isinstance(text, str) else " ".join(text) for text in given]
    has_text = np.array([bool(text.strip()) for text in strings], bool)
    if isinstance(composer, Pipeline) and (first := Encoder(composer, "beforehand").composer):
        # A later step, such as whitening, may have moved the zero vectors.
        batches = map(state_of(first).method._split, Batches(given))
        has_text &= np.array([length > 0 for each in batches for length in each.lengths], bool)
    return Encoded(strings, matrix, has_text & matrix.any(axis=1))


def encode_quietly(composer: Any, texts: list[str]) -> Floats:
    """Encode texts for a check. One that came as tokens may have no known word as a string."""
    if isinstance(composer, Composer):
        composer = copy_of(composer, on_empty="ignore", verbose=False)
    with warnings.catch_warnings(action="ignore", category=ComposeWarning):
        return encode(composer, texts).vectors


def read(texts: Texts) -> list[Text]:
    """Return the texts, with missing ones made empty."""
    return [text for batch in Batches(texts) for text in batch.texts]


def vectors_of(composer: Any, texts: list[Any], vectors: ArrayLike | None) -> Floats:
    """Return a row for each text: the `vectors` if they are given."""
    if vectors is None:
        encoder = Encoder(composer, fitted_on="beforehand")
        return as_matrix("The encoder's result", encoder(texts) if texts else np.empty((0, 0)))
    matrix = as_matrix("vectors", vectors)
    if len(matrix) != len(texts):
        raise InputError(
            f"There are {len(texts):,} texts, but vectors has {len(matrix):,} rows. Pass the "
            "vectors of these same texts, or leave vectors out."
        )
    return matrix


def check_same_width(one: Floats, other: Floats) -> None:
    """Require that two sets of vectors can be compared."""
    if len(one) and len(other) and one.shape[1] != other.shape[1]:
        raise InputError(
            f"Vectors of {one.shape[1]} and of {other.shape[1]} dimensions cannot be compared. "
            "Pass vectors that this same composer made, or only the texts."
        )


def as_matrix(name: str, values: Any) -> Floats:
    """Require numbers, in one vector or in rows. A float32 matrix is not copied."""
    if sparse.issparse(values):
        raise InputError(f"{name} is sparse. Make it dense first, for example with TruncatedSVD.")
    try:
        with np.errstate(over="ignore"):
            matrix = np.asarray(values, np.float32)
    except (TypeError, ValueError):
        matrix = None
    if matrix is None or matrix.ndim not in (1, 2):
        raise InputError(f"{name} must be a vector or a matrix of numbers; got {brief(values)}.")
    return matrix.reshape(0, 0) if matrix.shape == (0,) else np.atleast_2d(matrix)


def check_all_finite(name: str, matrix: Floats) -> None:
    """Require finite numbers."""
    if not np.isfinite([matrix.min(initial=0), matrix.max(initial=0)]).all():
        raise InputError(f"{name} holds NaN or an infinity. Replace such rows with zeros.")
