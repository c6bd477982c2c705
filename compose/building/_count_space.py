"""Make a table from co-occurrence counts."""

import sys
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import Any, Literal

import numpy as np

from compose._checks import check_choice, check_count, check_flag, refuse
from compose._types import Doubles, Ids, Texts
from compose.building._numbered import Numbered
from compose.building._phrases import Phrases, check_phrases
from compose.building._reduction import learn_projection
from compose.building._windows import count_windows, find_words
from compose.exceptions import InputError
from compose.vectors import WordVectors
from compose.vectors._interface import assemble, list_stop_words

_DIM = 300
_SEEDS = 1 << 32


def count_space(
    texts: Texts,
    *,
    window: int = 5,
    n_contexts: int = 2000,
    min_count: int = 5,
    n_words: int | None = None,
    stop_words: str | Collection[str] | None = "english",
    weighting: Literal["ratio", "ppmi"] = "ratio",
    reduction: Literal["svd", "nmf"] | None = None,
    dim: int | None = None,
    phrases: Iterable[Sequence[str]] | None = None,
    seed: int = 0,
    verbose: bool = False,
) -> WordVectors:
    """Describe each word by the words that occur near it (Mitchell & Lapata, 2008).

    Unless it is reduced by SVD, the table has no negative number, as `Multiplicative` needs.

    Parameters
    ----------
    texts : iterable of str or of token lists
        They are read once. Strings are split as a default composer splits them, and token lists
        are not split again. Case is folded in both.
    window : int, default=5
        How many words on each side are near. Every word takes up a place, whether or not it is a
        context. A window stops at the ends of its text.
    n_contexts : int, default=2000
        The most columns: the commonest words that have a row and are not stop words, in order.
    min_count : int, default=5
        How often a word must occur to get a row.
    n_words : int, optional
        The most words that get a row.
    stop_words : "english", list of str or None, default="english"
        Words that are not contexts. They still get rows.
    weighting : {"ratio", "ppmi"}, default="ratio"
        ``p(context | word) / p(context)``, or its natural logarithm where that is positive.
    reduction : {"svd", "nmf"}, optional
        Reduce the columns to `dim`: by a truncated SVD, not centred, whose vectors have signs; or
        by a non-negative factorisation, learnt from the 5,000 commonest words.
    dim : int, optional
        The dimension after `reduction`, by default 300. SVD gives fewer if the rows span fewer.
    phrases : iterable of tuples of str, optional
        Each that occurs, however rarely, gets a row named by its words joined with ``_``. Its
        contexts are the words around it, weighted and reduced as the words' are. The words' own
        rows stay as they would be without it.
    seed : int, default=0
        For NMF, and for SVD of over 5,000 contexts, which is randomised.
    verbose : bool, default=False
        Show progress on standard error.

    Returns
    -------
    WordVectors
        The words, commonest first, then the phrases likewise, with their counts.

    Examples
    --------
    >>> table = count_space(["Hot tea", "hot soup"], min_count=1, phrases=[("hot", "tea")])
    >>> table.words
    ('hot', 'soup', 'tea', 'hot_tea')
    >>> table["hot"]
    array([0., 2., 2.], dtype=float32)
    """
    check_count("window", window, 1)
    check_count("n_contexts", n_contexts, 1)
    check_count("min_count", min_count, 1)
    if n_words is not None:
        check_count("n_words", n_words, 1, "None")
    check_choice("weighting", weighting, ("ratio", "ppmi"))
    dim = _check_reduction(reduction, dim, n_contexts, seed)
    check_flag("verbose", verbose)
    stop_list, wanted = list_stop_words(stop_words), check_phrases(phrases)

    with TemporaryFile() as spool:
        corpus = Numbered(texts, spool, verbose)
        words = _choose_words(corpus, min_count)[:n_words]
        stopped = set(map(corpus.lexicon.find, stop_list))
        contexts = [word for word in words if word not in stopped][:n_contexts]
        _check_contexts(len(contexts), dim)
        rows, columns = (_positions(each, len(corpus.counts)) for each in (words, contexts))

        parts, shape = corpus.parts("Counting", verbose), (len(words), len(contexts))
        pairs, counts = count_windows(parts, partial(find_words, rows), columns, window, shape)
        totals = pairs.sum(axis=0)
        weights = _weigh(pairs, totals, weighting)
        _check_weights(weights, totals)
        if verbose and reduction:
            print(f"Reducing {len(contexts):,} contexts to {dim} dimensions.", file=sys.stderr)
        project = learn_projection(weights, reduction, dim, seed)
        names, matrix = [corpus.lexicon.names[word] for word in words], project(weights)

        if wanted:
            trie = Phrases(wanted, corpus.lexicon)
            parts, shape = corpus.parts("Finding phrases", verbose), (len(trie.names), shape[1])
            pairs, found = count_windows(parts, trie.find, columns, window, shape)
            if chosen := trie.choose(found, names):
                matrix = np.vstack([matrix, project(_weigh(pairs[chosen], totals, weighting))])
                names += [trie.names[row] for row in chosen]
                counts = np.r_[counts, found[chosen]]
    table = assemble(names, matrix, counts, copy=False)
    return WordVectors._of(table._replace(corpus_size=float(corpus.counts.sum())))


def _weigh(pairs: Any, totals: Doubles, weighting: str) -> Any:
    """Turn counts into weights, in place. `totals` are the words' counts of each context."""
    # A context that is near no word, though perhaps near a phrase, has weight 0.
    rarity = np.divide(totals.sum(), totals, out=np.zeros(len(totals)), where=totals > 0)
    pairs.data /= np.repeat(pairs.sum(axis=1), np.diff(pairs.indptr))
    pairs.data *= rarity[pairs.indices]
    if weighting == "ppmi":
        # Rounding can lift a ratio of 1 just above it, but a product needs the exact zero.
        pairs.data = np.log(np.where(pairs.data > 1 + 1e-14, pairs.data, 1))
    pairs.eliminate_zeros()
    return pairs


def _choose_words(corpus: Numbered, min_count: int) -> list[int]:
    """Return the numbers of the words that occur often enough, by count and then by spelling."""
    if not corpus.n_texts:
        raise InputError("There are no texts to count. Was the input empty, or a used-up iterator?")
    if not len(corpus.counts):
        raise InputError(f"None of the {corpus.n_texts:,} texts holds a word.")
    if (most := corpus.counts.max()) < min_count:
        raise InputError(
            f"No word occurs min_count={min_count} times: the commonest has a count of {most}. "
            "Lower min_count, or give more texts."
        )
    counts, names = corpus.counts.tolist(), corpus.lexicon.names
    frequent = np.flatnonzero(corpus.counts >= min_count).tolist()
    return sorted(frequent, key=lambda word: (-counts[word], names[word]))


def _positions(chosen: list[int], size: int) -> Ids:
    """Return each number's position among those `chosen`, or -1."""
    positions = np.full(size, -1, np.int32)
    positions[chosen] = np.arange(len(chosen))
    return positions


def _check_reduction(reduction: str | None, dim: int | None, n_contexts: int, seed: int) -> int:
    """Return the dimension to reduce to, or 0."""
    check_count("seed", seed, 0)
    if seed >= _SEEDS:
        refuse("seed", seed, f"less than {_SEEDS}")
    if reduction is None:
        if dim is not None:
            refuse("dim", dim, "left out unless reduction is 'svd' or 'nmf' (or set n_contexts)")
        return 0
    check_choice("reduction", reduction, ("svd", "nmf"), "None")
    dim = _DIM if dim is None else dim
    check_count("dim", dim, 1)
    if dim > n_contexts:
        refuse("dim", dim, f"at most n_contexts, {n_contexts}")
    return dim


def _check_contexts(n_contexts: int, dim: int) -> None:
    if not n_contexts:
        raise InputError(
            "Every word that gets a row is a stop word, so there are no contexts. "
            "Lower min_count, raise n_words, or change stop_words."
        )
    if dim > n_contexts:
        raise InputError(
            f"The texts give only {n_contexts:,} contexts, too few to reduce to dim={dim}. "
            "Lower dim or min_count, or give more texts."
        )


def _check_weights(weights: Any, totals: Doubles) -> None:
    if not totals.any():
        raise InputError(
            "No word has a context beside it, so every vector would be zero. Windows stop at the "
            "end of a text: pass sentences or lists of tokens, not a flat list of words."
        )
    if not weights.nnz:
        raise InputError(
            "No word meets a context more often than by chance, so every vector would be zero. "
            "Give more texts, or set weighting to 'ratio'."
        )
