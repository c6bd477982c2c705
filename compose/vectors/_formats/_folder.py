"""The library's own format for a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from compose._store import Arrays, Store
from compose.text._interface import decode
from compose.vectors._parts import Parts
from compose.vectors._quantised import as_quantised

STORE = Store("table", version=1)


def write(parts: Parts, folder: Path) -> None:
    """Save a table's content."""
    STORE.write(folder, *to_stored(parts))


def read(folder: Path, verify: bool = True) -> Parts:
    """Open a saved table. Without `verify`, only the ends of a mapped array are checked."""
    arrays, settings, _ = STORE.read(folder, verify)
    try:
        return from_stored(arrays, settings)
    except (ValueError, LookupError, TypeError) as error:
        raise STORE.damaged(folder, error) from None


def to_stored(parts: Parts) -> tuple[Arrays, dict[str, Any]]:
    """Flatten a table. A matrix that `quantise` would leave as it is takes one byte a number."""
    arrays, settings = parts.flatten()
    if (quantised := as_quantised(parts.matrix)) is not None:
        arrays["matrix"], arrays["scales"] = quantised.steps, quantised.scales[:, np.newaxis]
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
