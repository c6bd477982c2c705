"""Learn a map from sparse rows to dense vectors, which serves for other rows too."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.decomposition import NMF
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from compose._core import top_directions
from compose._types import Floats

Projection = Callable[[Any], Floats]

_BLOCK = 2048
_WIDEST_DENSE = 5000  # contexts, up to which dense blocks and their moment are affordable
_NMF_ROWS = 5000
_NMF_STEPS = 100


def learn_projection(weights: Any, reduction: str | None, dim: int, seed: int) -> Projection:
    """Return a function from sparse rows like `weights`, commonest first, to their vectors."""
    if reduction is None:
        return lambda rows: rows.astype(np.float32).toarray()
    return (_svd if reduction == "svd" else _nmf)(weights, dim, seed)


def _svd(weights: Any, dim: int, seed: int) -> Projection:
    """Project on the top right singular vectors, which turns `weights` into ``U S``."""
    if weights.shape[1] <= _WIDEST_DENSE:
        dense = (block.toarray() for block in _blocks(weights))
        moment: Any = sum(block.T @ block for block in dense)
        directions, _ = top_directions(moment, dim)
    else:
        _, _, directions = randomized_svd(weights, dim, n_iter=7, random_state=seed)
    axes = np.ascontiguousarray(directions.T, np.float64)
    return lambda rows: np.vstack([block @ axes for block in _blocks(rows)], dtype=np.float32)


def _nmf(weights: Any, dim: int, seed: int) -> Projection:
    """Learn non-negative parts from the commonest rows, and express any row in them.

    Multiplicative updates are all matrix products, so hundreds of dimensions stay quick. With a
    fixed number of them, a row's vector does not depend on the rows beside it.
    """
    common = weights[: max(_NMF_ROWS, dim)].astype(np.float32)
    model = NMF(dim, init="nndsvda", solver="mu", tol=0, max_iter=_NMF_STEPS, random_state=seed)
    model.fit(common.toarray() if common.shape[1] <= _WIDEST_DENSE else common)
    model.components_ = normalize(model.components_)  # Equal scales, so that cosines make sense.

    def project(rows: Any) -> Floats:
        vectors: Floats = np.vstack([*map(model.transform, _blocks(rows.astype(np.float32)))])
        # Updates shrink unused parts into subnormal numbers, on which processors are slow.
        vectors[vectors < np.finfo(np.float32).tiny] = 0
        return vectors

    return project


def _blocks(rows: Any) -> Iterator[Any]:
    return (rows[start : start + _BLOCK] for start in range(0, rows.shape[0], _BLOCK))
