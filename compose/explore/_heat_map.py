"""The cosines of texts, as a picture."""

from typing import Any

from numpy.typing import ArrayLike

from compose._plotting import heat_map, label
from compose._types import Texts
from compose.exceptions import InputError
from compose.explore._encoded import check_same_width, encode
from compose.vectors._interface import unit_rows

_MOST_CELLS = 5000**2


def plot_similarity(
    composer: Any,
    texts: Texts,
    others: Texts | None = None,
    *,
    vectors: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Draw the cosine of every text with every other as a heat map. This needs the extra ``plot``.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is used as it is, and not fitted. With `vectors` and no `others`, it may be None.
    texts : iterable of str or of token lists
        The rows. Of many, only some are labelled.
    others : iterable of str or of token lists, optional
        The columns. By default, `texts` again.
    vectors : array-like of shape (n_texts, width), optional
        ``composer.encode(texts)``, to save encoding them again.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    rows = encode(composer, texts, vectors)
    columns = rows if others is None else encode(composer, others)
    if not 0 < len(rows.texts) * len(columns.texts) <= _MOST_CELLS:
        raise InputError(
            f"A heat map has from 1 to {_MOST_CELLS:,} cells, not {len(rows.texts):,} by "
            f"{len(columns.texts):,}. For many texts, pass a sample or call plot_map."
        )
    check_same_width(rows.vectors, columns.vectors)
    left, right = (unit_rows(side.vectors) * side.filled[:, None] for side in (rows, columns))
    row_labels = [label(text, 40) for text in rows.texts]
    column_labels = [label(text, 28) for text in columns.texts]
    return heat_map(left @ right.T, row_labels, column_labels, "cosine", ax, peak=1)
