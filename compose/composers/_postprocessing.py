"""Transformers that reshape any matrix of embeddings."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.validation import validate_data

from compose._checks import check_count, check_flag, refuse, warn
from compose._core import Moment, NotFittedError, copy_of, top_directions, warn_if_few
from compose._threads import one_blas_thread
from compose._types import Doubles
from compose.exceptions import InputError, SmallCorpusWarning

_NUMBERS_AT_ONCE = 1 << 19


class _Spread(NamedTuple):
    """The mean of some rows, and their moment about it.

    Rows are measured from the first of them, and each block is centred before it is squared, so
    that a large mean cancels no digits (Chan, Golub & LeVeque, 1983).
    """

    origin: Doubles
    shift: Doubles  # from the origin to the mean
    moment: Moment
    precision: float  # of the coarsest type that rows came in

    def including(self, block: Doubles) -> "_Spread":
        """Return the same for these rows and a block of others."""
        rows, n_before = block - self.origin, self.moment.n_texts
        mean, share = rows.mean(axis=0), len(rows) / (n_before + len(rows))
        rows -= mean
        step = mean - self.shift
        added = Moment(rows.T @ rows + np.outer(n_before * share * step, step), len(rows))
        return self._replace(shift=self.shift + share * step, moment=self.moment + added)

    def directions(self, count: int, center: bool) -> tuple[Doubles, Doubles]:
        """Return up to `count` right singular vectors of the rows, and their values."""
        mean, n_rows = self.origin + self.shift, self.moment.n_texts
        with np.errstate(over="ignore", invalid="ignore"):
            raw = self.moment.matrix + np.outer(n_rows * mean, mean)
        if not np.isfinite(raw).all():
            raise InputError("The squares of the vectors overflow. Scale them down.")
        matrix = self.moment.matrix if center else raw
        rough, values = top_directions(matrix, count)
        # Those are float32. One step of orthogonal iteration restores what a large mean needs.
        with one_blas_thread:
            axes, triangle = np.linalg.qr(matrix @ rough.T)
        directions = (axes * np.sign(triangle.diagonal())).T
        # Far from zero, rounding alone spreads the rows in every direction.
        is_real = values > self.precision * np.sqrt(directions**2 @ raw.diagonal())
        return directions[is_real], values[is_real]


class _Postprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns from the mean and the moment of rows, which it gathers in float64 blocks."""

    _spread: _Spread

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from a matrix, and forget any earlier one.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            It is read in blocks, so it can be a memory map of float32 or float64.
        y : optional
            Ignored.

        Returns
        -------
        self
        """
        fitted = self._after(X, reset=True)
        fitted._check_whole()
        self.__dict__ = fitted.__dict__
        return self

    def partial_fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from more rows. Any division into parts gives what one `fit` would.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The next part.
        y : optional
            Ignored.

        Returns
        -------
        self
        """
        self.__dict__ = self._after(X, reset=not hasattr(self, "_spread")).__dict__
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.floating]:
        """Apply what was learnt to each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            It is not changed.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
            float32 if `X` is, and otherwise float64.
        """
        if not hasattr(self, "_spread"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        twin = copy_of(self)  # Another thread may fit meanwhile.
        return twin._mapped(twin._checked(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _after(self, X: ArrayLike, reset: bool) -> Self:
        """Return a copy that has learnt from `X`, so that a failure changes nothing."""
        new = copy_of(self)
        rows = new._checked(X, reset)
        came_as = np.float16 if getattr(X, "dtype", None) == np.float16 else rows.dtype
        dim, precision = rows.shape[1], float(np.finfo(came_as).eps)
        new._check_parameters(dim)
        if reset:
            origin = next(_blocks(rows[:1]))[1][0]
            new._spread = _Spread(origin, np.zeros(dim), Moment(np.zeros((dim, dim)), 0), 0)
        spread = new._spread._replace(precision=max(precision, new._spread.precision))
        with one_blas_thread, np.errstate(over="ignore", invalid="ignore"):
            for _, block in _blocks(rows):
                spread = spread.including(block)
        new._spread, new.n_samples_seen_ = spread, spread.moment.n_texts
        new._solve(spread)
        return new

    def _checked(self, X: ArrayLike, reset: bool) -> Any:
        types = [np.float64, np.float32]
        try:
            return validate_data(self, X, reset=reset, dtype=types, accept_sparse="csr")
        except (ValueError, TypeError) as error:
            remedy = " Put a composer before it, to turn texts into vectors."
            raise InputError(
                f"{type(self).__name__} cannot use this as a matrix of vectors: "
                f"{str(error)[:500].rstrip('.')}.{remedy * ('string to float' in str(error))}"
            ) from None

    def _mapped(self, rows: Any) -> NDArray[np.floating]:
        out = np.empty((rows.shape[0], self._n_features_out), rows.dtype)
        for place, block in _blocks(rows):
            out[place] = self._map(block)
        return out

    def _check_parameters(self, dim: int) -> None:
        raise NotImplementedError

    def _solve(self, spread: _Spread) -> None:
        raise NotImplementedError

    def _check_whole(self) -> None:
        """Complain if the rows seen, which are all that there will be, are too few."""
        raise NotImplementedError

    def _map(self, block: Doubles) -> Doubles:
        """Transform a block, which may be overwritten."""
        raise NotImplementedError


class ComponentRemoval(OneToOneFeatureMixin, _Postprocessor):  # type: ignore[misc]
    """Remove the directions that vectors have most in common, as SIF does (Arora et al., 2017).

    Parameters
    ----------
    n_components : int, default=1
        How many directions to remove: 0 or more, and fewer than there are features.
    center : bool, default=False
        Subtract the mean first, which makes this all-but-the-top (Mu & Viswanath, 2018). Without
        it, a zero row stays zero.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions, each with its largest entry positive. There are fewer if the rows span
        fewer.
    singular_values_ : ndarray of shape (n_components,)
        Their singular values.
    mean_ : ndarray of shape (n_features,)
        What is subtracted first: zeros, unless `center` is set.
    n_samples_seen_ : int
        How many rows were fitted.

    Examples
    --------
    >>> ComponentRemoval().fit([[3, 1], [3, -1]] * 5).transform([[2, 5]])
    array([[0., 5.]])
    """

    def __init__(self, n_components: int = 1, *, center: bool = False) -> None:
        self.n_components = n_components
        self.center = center

    def _check_parameters(self, dim: int) -> None:
        check_count("n_components", self.n_components, 0)
        check_flag("center", self.center)
        if self.n_components >= dim:
            refuse("n_components", self.n_components, f"less than n_features={dim}")

    def _solve(self, spread: _Spread) -> None:
        self.components_, self.singular_values_ = spread.directions(self.n_components, self.center)
        self.mean_ = spread.origin + spread.shift if self.center else np.zeros_like(spread.shift)
        self._n_features_out = len(self.mean_)

    def _check_whole(self) -> None:
        warn_if_few("ComponentRemoval", self.n_samples_seen_, self.n_components, "remove fewer")

    def _map(self, block: Doubles) -> Doubles:
        block -= self.mean_
        block -= block @ self.components_.T @ self.components_
        return block


class Whitening(ClassNamePrefixFeaturesOutMixin, _Postprocessor):  # type: ignore[misc]
    """Give vectors zero mean and unit covariance, on their principal axes (Su et al., 2021).

    Parameters
    ----------
    n_components : int, optional
        How many axes to keep, by default all. Axes along which the rows do not vary are dropped,
        so the output can be narrower.

    Attributes
    ----------
    components_ : ndarray of shape (n_features_out, n_features)
        The axes, by falling variance, each with its largest entry positive.
    explained_variance_ : ndarray of shape (n_features_out,)
        The variance along each. It divides by n, not by n - 1.
    mean_ : ndarray of shape (n_features,)
        The mean of the fitted rows.
    n_samples_seen_ : int
        How many rows were fitted.

    Examples
    --------
    >>> Whitening().fit([[9, 1], [9, -1], [1, 1], [1, -1]]).transform([[13, 3]])
    array([[2., 3.]])
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _check_parameters(self, dim: int) -> None:
        if self.n_components is not None:
            check_count("n_components", self.n_components, 1, "None")
            if self.n_components > dim:
                refuse("n_components", self.n_components, f"at most n_features={dim}")

    def _solve(self, spread: _Spread) -> None:
        self.mean_ = spread.origin + spread.shift
        self.components_, values = spread.directions(self.n_components or len(self.mean_), True)
        self.explained_variance_ = values**2 / self.n_samples_seen_
        self._n_features_out = len(values)

    def _check_whole(self) -> None:
        self._require_variance()
        if self.n_samples_seen_ <= self._n_features_out + 1:
            warn(
                f"Whitening was fitted on only {self.n_samples_seen_:,} vectors, so it puts them "
                "all equally far apart. Fit it on many more vectors than they have dimensions, or "
                "lower n_components.",
                SmallCorpusWarning,
            )

    def _require_variance(self) -> None:
        if not self._n_features_out:
            raise InputError(
                f"Whitening needs vectors that differ, but those fitted (n_samples="
                f"{self.n_samples_seen_}) are all the same. Fit it on more."
            )

    def _map(self, block: Doubles) -> Doubles:
        self._require_variance()
        whitened: Doubles = (block - self.mean_) @ self.components_.T
        whitened /= np.sqrt(self.explained_variance_)
        return whitened


def _blocks(rows: Any) -> Iterator[tuple[slice, Doubles]]:
    """Yield dense float64 copies of consecutive rows, each after its place."""
    step = max(_NUMBERS_AT_ONCE // rows.shape[1], rows.shape[1])
    for start in range(0, rows.shape[0], step):
        block = rows[(place := slice(start, start + step))].astype(np.float64)
        yield place, block.toarray() if hasattr(block, "toarray") else np.asarray(block)
