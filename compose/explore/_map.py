"""Texts as points on a plane."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA

from compose._checks import check_count, refuse
from compose._plotting import BLUE, axes_for
from compose._types import Floats, Texts
from compose.exceptions import InputError
from compose.explore._encoded import as_matrix, check_all_finite, encode
from compose.explore._legend import MOST_SERIES, add_legend, style
from compose.explore._map_labels import label_points
from compose.vectors._interface import unit_rows


def plot_map(
    composer: Any,
    texts: Texts,
    *,
    groups: Iterable[Any] | None = None,
    n_labels: int = 30,
    projection: Any = None,
    vectors: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Draw texts as points on a plane. This needs the extra ``plot``.

    Texts that are blank or have a zero vector are left out.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is used as it is, and not fitted. With `vectors`, it may be None.
    texts : iterable of str or of token lists
        At least two texts.
    groups : iterable, optional
        A class or cluster for each text, to colour it by.
    n_labels : int, default=30
        The most texts to write beside their points. They are spread over the map, and one that
        would overlap another is left out. Room is measured at the size that the axes have now.
    projection : object with ``fit_transform``, optional
        Takes the vectors, at unit length, to two columns, as ``sklearn.manifold.TSNE()`` does. By
        default, the first two principal components.
    vectors : array-like of shape (n_texts, width), optional
        ``composer.encode(texts)``, to save encoding them again.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_count("n_labels", n_labels, 0)
    if isinstance(projection, type) or not (
        projection is None or hasattr(projection, "fit_transform")
    ):
        refuse("projection", projection, "an object with fit_transform, such as TSNE(), or None")
    strings, matrix, filled = encode(composer, texts, vectors)
    kept = np.flatnonzero(filled)
    if len(kept) < 2:
        raise InputError(f"A map needs two or more texts with a known word; got {len(kept)}.")
    names = None if groups is None else np.array(_group_names(groups, len(strings)))[kept]
    points, (x_title, y_title) = _project(unit_rows(matrix[kept]), projection)

    ax = axes_for(ax, 8 if names is None else 9.5, 6)
    size = float(np.clip(12_000 / len(kept), 2, 30))
    dots = {"s": size, "alpha": 1 if len(kept) < 200 else 0.6, "linewidths": 0}
    if names is None:
        ax.scatter(*points.T, color=BLUE, **dots)
    else:
        distinct = list(dict.fromkeys(names.tolist()))
        series = [
            ax.scatter(*points[names == name].T, **style(number), **dots)
            for number, name in enumerate(distinct)
        ]
        for handle in add_legend(ax, series, distinct).legend_handles:
            handle.set(sizes=[30], alpha=1)
    ax.set(xticks=[], yticks=[], xlabel=x_title, ylabel=y_title)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.1)
    label_points(ax, points, [strings[at] for at in kept], n_labels)
    return ax


def _group_names(groups: Iterable[Any], n_texts: int) -> list[str]:
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        refuse("groups", groups, "a class or cluster for each text, or None")
    names = list(map(str, groups))
    if len(names) != n_texts:
        raise InputError(f"There are {n_texts:,} texts, but groups has {len(names):,} items.")
    if len(set(names)) > MOST_SERIES:
        raise InputError(
            f"There are {len(set(names)):,} groups, and only {MOST_SERIES} can be told apart. "
            "Merge the rare ones."
        )
    return names


def _project(units: Floats, projection: Any) -> tuple[Floats, list[str]]:
    """Return a point for each vector, and the titles of the two axes."""
    if projection is not None:
        points = as_matrix("The projection's result", projection.fit_transform(units))
        check_all_finite("The projection's result", points)
        if points.shape != (len(units), 2):
            raise InputError(
                f"The projection must give two columns for each of {len(units):,} vectors, but "
                f"gave shape {points.shape}. Set its n_components to 2."
            )
        return points, [f"{type(projection).__name__} {number}" for number in (1, 2)]
    points, shares = np.zeros((len(units), 2), np.float32), np.zeros(2)
    if np.ptp(units, axis=0).any():  # Copies of one text have no variance to share out.
        width = min(2, units.shape[1])
        pca = PCA(width, random_state=0)
        points[:, :width], shares[:width] = pca.fit_transform(units), pca.explained_variance_ratio_
    return points, [
        f"principal component {number} ({share:.0%} of the variance)"
        for number, share in enumerate(shares, 1)
    ]
