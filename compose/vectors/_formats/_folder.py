"""The library's own format for a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from compose._store import Arrays, Store
from compose._types import Floats
from compose.text._interface import decode
from compose.vectors._parts import Parts

STORE = Store("table", version=1)


def write(parts: Parts, folder: Path) -> None:
    """Save a table's content."""
    STORE.write(folder, *to_stored(parts))


def read(folder: Path) -> Parts:
    """Open a saved table."""
    stored = STORE.read(folder)
    try:
        return from_stored(*stored)
    except (ValueError, LookupError, TypeError) as error:
        raise STORE.damaged(folder, error) from None


def to_stored(parts: Parts) -> tuple[Arrays, dict[str, Any]]:
    """Flatten a table. A matrix that `quantise` would leave as it is takes one byte a number."""
    arrays, settings = parts.flatten()
    if all(np.array_equal(quantise(rows), rows) for rows in (parts.matrix[:64], parts.matrix)):
        arrays["matrix"], arrays["scales"] = _in_bytes(parts.matrix)
    return arrays, settings


def from_stored(arrays: Arrays, settings: Mapping[str, Any]) -> Parts:
    """Undo `to_stored`. Kernels do not check bounds, so all that they rely on is checked here."""
    if "scales" in arrays:
        arrays = {**arrays, "matrix": arrays["matrix"].astype(np.float32)}
        arrays["matrix"] *= arrays["scales"]
    parts = Parts.restore(arrays, settings)
    data, offsets = parts.words
    matrices = [parts.matrix, *(parts.ngrams or ())[:1]]
    decode(data)
    if not (
        all(
            m.dtype == np.float32 and m.ndim == 2 and m.size and m.flags.c_contiguous
            for m in matrices
        )
        and matrices[-1].shape[1] == parts.matrix.shape[1]
        and offsets.dtype == np.int64
        and offsets.shape == (len(parts.matrix) + 1,)
        and (offsets[0], offsets[-1]) == (0, arrays["words"].nbytes)
        and (np.diff(offsets) > 0).all()
        and not data[offsets[1:] - 1].any()
        and (parts.counts is None or parts.counts.shape == (len(parts.matrix),))
        and parts.pieces in (None, "bert", "words")
    ):
        raise ValueError("its arrays do not fit together")
    return parts


def quantise(matrix: Floats) -> Floats:
    """Round each row to 255 evenly spaced values."""
    steps, scales = _in_bytes(matrix)
    rounded: Floats = steps * scales
    return rounded


def _in_bytes(matrix: Floats) -> tuple[Any, Floats]:
    # With 16 bits in a scale, its products with a byte are exact, and so is finding it again.
    fractions, exponents = np.frexp(np.abs(matrix).max(axis=1, keepdims=True) / np.float32(127))
    scales = np.ldexp(np.round(fractions * 65536) / 65536, exponents)
    steps = np.round(matrix / np.where(scales > 0, scales, 1)).clip(-127, 127)
    return steps.astype(np.int8), scales
