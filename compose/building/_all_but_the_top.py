"""Remove what the rows of a table have in common."""

from typing import Any

from compose._checks import check_count, refuse
from compose.composers import ComponentRemoval
from compose.exceptions import InputError
from compose.vectors import WordVectors
from compose.vectors._interface import resolve


def all_but_the_top(vectors: Any, n_components: int | None = None) -> WordVectors:
    """Subtract a table's mean, and remove its top principal components (Mu & Viswanath, 2018).

    Every row counts equally. The work is done in blocks, so it needs memory only for the result.

    Parameters
    ----------
    vectors : WordVectors, gensim vectors or model, path, name or None
        The table, in any form that a composer takes. It is not changed.
    n_components : int, optional
        How many components to remove. By default one for each 100 dimensions, rounded, and at
        least one. With 0, the table is only centred.

    Returns
    -------
    WordVectors
        With the same words, counts, word pieces and tokenizer. fastText's n-grams are mapped as
        the rows are, so a word that is built from them is too.

    Examples
    --------
    >>> table = WordVectors(["a", "b", "c", "d"], [[9, 3], [9, 1], [1, 3], [1, 1]])
    >>> all_but_the_top(table)["b"]
    array([ 0., -1.], dtype=float32)
    """
    if n_components is not None:
        check_count("n_components", n_components, 0, "None")
    table = resolve(vectors)
    count = max(1, (table.dim + 50) // 100) if n_components is None else n_components
    if count >= table.dim:
        refuse("n_components", count, f"less than the table's {table.dim} dimensions")
    if len(table) <= count + 1:
        raise InputError(
            f"Removing the mean and n_components={count} would leave nothing of a table that has "
            f"{len(table)} row{'s' * (len(table) != 1)}. Remove fewer, or use a larger table."
        )
    removal = ComponentRemoval(count, center=True).partial_fit(table.matrix)
    mapped = removal._mapped  # It gives an array, whatever set_config asks for.
    parts = table._parts
    # A built word is a mean of n-grams, and a mean commutes with an affine map.
    ngrams = parts.ngrams and parts.ngrams._replace(matrix=mapped(parts.ngrams.matrix))
    return WordVectors._of(parts._replace(matrix=mapped(parts.matrix), ngrams=ngrams))
