"""The check of what someone else's encoder returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from compose._checks import brief
from compose.exceptions import InputError


def checked_matrix(result: Any, texts: Sequence[Any], name: str, width: int = 0) -> Any:
    """Return a finite row of floats for each text, dense or sparse, and of any given `width`."""
    if hasattr(result, "detach"):  # a PyTorch tensor
        result = result.detach().cpu().float()
    try:
        matrix: Any = sparse.csr_array(result) if sparse.issparse(result) else np.asarray(result)
        if matrix.dtype == object:
            matrix = matrix.astype(np.float64)
        matrix = matrix.astype(np.result_type(matrix.dtype, np.float32), copy=False)
        is_finite = np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all()
    except (TypeError, ValueError):
        raise InputError(f"{name} gave {brief(result)}, not a matrix.") from None
    if matrix.ndim != 2 or matrix.shape != (len(texts), width or matrix.shape[1] or 1):
        raise InputError(
            f"{name} must return one row for each text, of one length, but for {len(texts):,} "
            f"texts it gave shape {matrix.shape}."
        )
    if not is_finite:
        position = int(np.isfinite(np.asarray(matrix.sum(axis=1))).argmin())
        raise InputError(f"{name} gave NaN or an infinity for {brief(texts[position])}.")
    return matrix
