"""Convert between tables and gensim's objects."""

import zlib
from typing import Any

import numpy as np

from compose._checks import check_flag, import_gensim, refuse, warn
from compose._types import Doubles, Floats
from compose.exceptions import InputError, VocabularyWarning
from compose.text._interface import unpack
from compose.vectors._parts import Ngrams, Parts, assemble, first_bad_row

_LARGEST_COPY = 1 << 30


def keyed_vectors(source: Any) -> Any:
    """Return the word vectors of a gensim object, or None if it is not one that has any."""
    for candidate in (getattr(source, "wv", None), getattr(source, "kv", None), source):
        if hasattr(candidate, "index_to_key") and hasattr(candidate, "vectors"):
            return candidate
    return None


def from_gensim(source: Any, copy: bool | str) -> Parts:
    """Take the content of gensim's vectors or model."""
    if (kv := keyed_vectors(source)) is None:
        refuse("kv", source, "gensim's KeyedVectors, or a model that has them")
    if not (isinstance(copy, str) and copy == "auto"):
        check_flag("copy, unless it is 'auto',", copy)
    keys, matrix = kv.index_to_key, _take(kv.vectors, copy)
    counts = _real_counts(kv)
    if None in keys:  # gensim leaves an empty row for each repeated word of a file.
        rows = [row for row, key in enumerate(keys) if key is not None]
        keys, matrix = [keys[row] for row in rows], matrix[rows]
        counts = None if counts is None else counts[rows]
    parts = assemble(list(map(str, keys)), matrix, counts, copy=False)
    if getattr(kv, "bucket", 0) and kv.max_n >= max(kv.min_n, 1):
        if len(kv.vectors_ngrams) != kv.bucket:
            message = "This fastText model is too old to build unknown words, so they are skipped."
            warn(message, VocabularyWarning)
            return parts
        ngrams = Ngrams(_take(kv.vectors_ngrams, copy), kv.min_n, kv.max_n)
        if (row := first_bad_row(ngrams.matrix)) is not None:
            raise InputError(f"Row {row} of the model's n-grams holds NaN or an infinity.")
        return parts._replace(ngrams=ngrams)
    return parts


def to_gensim(parts: Parts) -> Any:
    """Copy a table's content into gensim's vectors."""
    models = import_gensim().models
    dim = parts.matrix.shape[1]
    if parts.ngrams is None:
        kv = models.KeyedVectors(dim)
    else:
        kv = models.fasttext.FastTextKeyedVectors(dim, *parts.ngrams[1:], len(parts.ngrams.matrix))
        kv.vectors_ngrams = parts.ngrams.matrix.copy()
    kv.index_to_key = unpack(parts.words)
    kv.key_to_index = {word: row for row, word in enumerate(kv.index_to_key)}
    kv.vectors, kv.next_index = parts.matrix.copy(), len(parts.matrix)
    if parts.ngrams is not None:
        # On loading, gensim recomputes each vector as the mean of this row and the word's n-grams.
        kv.recalc_char_ngram_buckets()
        pairs = zip(kv.vectors, kv.buckets_word, strict=True)
        own = [(len(rows) + 1) * mean - kv.vectors_ngrams[rows].sum(axis=0) for mean, rows in pairs]
        kv.vectors_vocab = np.array(own)
    if parts.counts is not None:
        is_whole = (parts.counts % 1 == 0).all()
        kv.expandos["count"] = parts.counts.astype(np.int64 if is_whole else np.float64)
    return kv


def state(kv: Any) -> tuple[int, ...]:
    """Return checksums that change when the table made from `kv` would."""
    arrays = [kv.vectors, getattr(kv, "vectors_ngrams", None), kv.expandos.get("count")]
    checksums = [
        zlib.crc32(np.ascontiguousarray(array).data) if _is_copied(array) else id(array)
        for array in arrays
        if array is not None
    ]
    return hash(tuple(kv.index_to_key)), *checksums


def _is_copied(array: Any) -> bool:
    return bool(array.flags.writeable and array.nbytes < _LARGEST_COPY)


def _take(matrix: Any, copy: bool | str) -> Floats:
    wanted = _is_copied(matrix) if copy == "auto" else bool(copy)
    return np.asarray(matrix).astype(np.float32, order="C", copy=wanted)


def _real_counts(kv: Any) -> Doubles | None:
    """Return the counts, unless they are missing or gensim invented them."""
    counts = np.asarray(kv.expandos.get("count", []), np.float64)
    if len(counts) != len(kv.index_to_key):
        return None
    counts = np.nan_to_num(counts).clip(0)
    # Invented counts fall by one a row. A selection of them still has what real counts of many
    # words never do: no ties, and no few words that far outnumber the rest.
    given = np.sort(counts[counts > 0])
    steps = np.diff(given)
    is_invented = 2 * np.count_nonzero(steps == 1) >= len(steps) and steps.all()
    is_invented |= len(given) >= 20 and steps.all() and given[-1] < 3 * given.mean()
    return None if is_invented or not counts.any() else counts
