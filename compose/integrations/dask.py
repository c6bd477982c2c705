"""Fit and transform over the partitions of a Dask bag or series. This needs the extra ``dask``."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

import numpy as np

from compose import _core
from compose._checks import brief, import_extra, refuse
from compose.composers import Composer
from compose.exceptions import InputError, ParameterError
from compose.integrations import _partitions

if TYPE_CHECKING:
    from dask.array import Array
    from dask.bag import Bag
    from dask.dataframe import DataFrame, Series
    from dask.delayed import Delayed

__all__ = ["fit", "transform"]

_C = TypeVar("_C", bound=Composer)

_MERGED_AT_ONCE = 8


def fit(composer: _C, texts: Bag | Series | DataFrame) -> _C:
    """Fit a composer on Dask's current scheduler. If that fails, it stays as it was.

    Each partition gives a sum, and the workers merge the sums in a fixed order. The result is
    that of `Composer.fit` on the same texts, but for rounding.

    Parameters
    ----------
    composer : Composer
        One whose learning is a sum over texts, or that learns nothing. A method with its own
        `learn` is refused.
    texts : dask.bag.Bag, dask.dataframe.Series or one-column dask.dataframe.DataFrame
        Strings or token lists. Missing values are empty texts.

    Returns
    -------
    Composer
        `composer` itself, fitted.
    """
    partitions = _partitions_of(texts)
    _check_composer(composer, "fit")
    _check_adds_up(composer)
    prepared, twin = _core.new_fit(composer), _core.copy_of(composer)
    _core.set_fit(twin, prepared)
    # The passes make one graph, so that the table is sent once.
    shared, passes = _share(twin), list["Delayed"]()
    for _ in range(len(prepared.method._passes()) or 1):
        passes.append(_merged(_each(_partitions.summarise, shared, partitions, *passes)))
    _core.fit_from(composer, prepared, import_extra("dask", "dask").compute(*passes))
    return composer


def transform(composer: Composer, texts: Bag | Series | DataFrame) -> Array:
    """Return a lazy array whose row i is the vector of text i.

    ``on_empty`` applies to each partition as it is computed. Warnings and errors name the
    partition, and a position within it.

    Parameters
    ----------
    composer : Composer
        Any that is fitted, or has nothing to learn. Fitting it again, or setting its parameters,
        does not change the array.
    texts : dask.bag.Bag, dask.dataframe.Series or one-column dask.dataframe.DataFrame
        Strings or token lists. Missing values are empty texts.

    Returns
    -------
    dask.array.Array of shape (n_texts, width), float32
        One chunk for each partition. No text has been read yet, so the numbers of rows are
        unknown until ``compute_chunk_sizes()``.
    """
    partitions, array = _partitions_of(texts), import_extra("dask.array", "dask")
    _check_composer(composer, "transform")
    ready = _core.frozen(composer)
    width = _core.state_of(ready).width()
    blocks = _each(_partitions.encode, _share(ready), partitions)
    meta = np.empty((0, 0), np.float32)
    chunks = [array.from_delayed(block, (np.nan, width), meta=meta) for block in blocks]
    vectors: Array = array.concatenate(chunks)
    return vectors


def _check_composer(composer: object, call: str) -> None:
    if not isinstance(composer, Composer):
        refuse("composer", composer, "a Composer, such as SIF()")
    if getattr(type(composer), call) is not getattr(Composer, call):
        raise ParameterError(
            f"{type(composer).__name__} has a {call} of its own, which the workers would skip. "
            "Move that work into compose or learn."
        )


def _check_adds_up(composer: Composer) -> None:
    passes = _core.method_of(composer)._passes()
    if _core.overrides(composer, "learn") or not all(step.solve for step in passes):
        raise ParameterError(
            f"What {type(composer).__name__} learns is not a sum over texts, so it cannot be "
            "fitted in parts. Call its own fit on one machine, with a sample if the texts are too "
            "many, and then pass it to compose.integrations.dask.transform."
        )


def _partitions_of(texts: Any) -> list[Delayed]:
    if isinstance(texts, import_extra("dask.bag", "dask").Bag):
        return list(texts.map_partitions(_partitions.rereadable).to_delayed())
    frames = import_extra("dask.dataframe", "dask")
    if not isinstance(texts, frames.Series | frames.DataFrame):
        raise InputError(
            f"Expected a Dask bag or series, but got {type(texts).__name__}. Make one with "
            "dask.bag.from_sequence or dask.dataframe.from_pandas, or call the composer's own "
            "fit or transform."
        )
    if texts.ndim == 2 and len(texts.columns) != 1:
        raise InputError(
            f"Expected one column of texts, but got {len(texts.columns)} columns "
            f"({brief(list(texts.columns))}). Select one."
        )
    return [_delayed(_partitions.watch_for_lists)(part) for part in texts.to_delayed()]


def _share(composer: Composer) -> Delayed:
    """Put a copy in the graph, once. Unlike scattered data, it outlives the workers holding it."""
    # With a name and no traversal, Dask neither hashes the table nor takes the dataclass apart.
    twin = _core.copy_of(composer, verbose=False)
    return _delayed(twin, name=f"composer-{uuid4().hex}", traverse=False)


def _each(
    work: Callable[..., Any], shared: Delayed, partitions: list[Delayed], *more: object
) -> list[Delayed]:
    task = _delayed(work)
    return [task(shared, texts, number, *more) for number, texts in enumerate(partitions)]


def _merged(parts: list[Delayed]) -> Delayed:
    """Merge neighbours in a tree whose shape depends only on the number of parts."""
    merge, step = _delayed(_partitions.merge), _MERGED_AT_ONCE
    while len(parts) > 1:
        parts = [merge(*parts[at : at + step]) for at in range(0, len(parts), step)]
    return parts[0]


def _delayed(value: object, **options: object) -> Delayed:
    node: Delayed = import_extra("dask", "dask").delayed(value, pure=False, **options)
    return node
