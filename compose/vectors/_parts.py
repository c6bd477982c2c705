"""The arrays that a table is made of, and the checks that they pass on the way in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._checks import brief, warn
from compose._types import Doubles, Floats
from compose.exceptions import InputError, VocabularyWarning
from compose.text._interface import PADDING, Packed, pack


class Ngrams(NamedTuple):
    """fastText's vectors for hashed character n-grams, from `shortest` to `longest` characters."""

    matrix: Floats
    shortest: int
    longest: int


class Parts(NamedTuple):
    """A table's content."""

    words: Packed
    matrix: Floats
    counts: Doubles | None = None
    ngrams: Ngrams | None = None
    # Set if rows that start with "##" continue a word: "bert" for the rules of BERT's uncased
    # tokenizer, "words" for the library's own.
    pieces: Literal["bert", "words"] | None = None
    for_averaging: bool = False  # the rows carry their weights already
    corpus_size: float | None = None  # what the counts are shares of, if not their own sum
    tokenizer: bytes | None = None  # a Hugging Face tokenizer's JSON, whose ids are the rows
    prompt: str = ""  # what that tokenizer reads before each text
    keeps_unknown: bool = False  # its unknown token is a word like any other

    def flatten(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """Return named arrays, and settings that JSON can hold.

        Pickles, folders and fingerprints rest on these names. What a table lacks is left out, so
        that a name added later changes none of them.
        """
        arrays: dict[str, Any] = {
            "words": self.words.data[: -len(PADDING)],
            "offsets": self.words.offsets,
            "matrix": self.matrix,
            "counts": self.counts,
            "ngrams": self.ngrams and self.ngrams.matrix,
            "tokenizer": self.tokenizer and np.frombuffer(self.tokenizer, np.uint8),
        }
        settings = {
            "ngram_sizes": self.ngrams and [int(self.ngrams.shortest), int(self.ngrams.longest)],
            "pieces": self.pieces,
            "for_averaging": self.for_averaging,
            "corpus_size": self.corpus_size,
            "prompt": self.prompt,
            "keeps_unknown": self.keeps_unknown,
        }
        return (
            {name: array for name, array in arrays.items() if array is not None},
            {name: value for name, value in settings.items() if value},
        )

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> Parts:
        """Undo `flatten`, with read-only views of the arrays."""
        views = {name: np.asarray(array).view() for name, array in arrays.items()}
        for view in views.values():
            view.setflags(write=False)
        data = np.frombuffer(views["words"].tobytes() + PADDING.encode(), np.uint8)
        return cls(
            Packed(data, views["offsets"]),
            views["matrix"],
            views.get("counts"),
            Ngrams(views["ngrams"], *settings["ngram_sizes"]) if "ngrams" in views else None,
            settings.get("pieces"),
            settings.get("for_averaging", False),
            settings.get("corpus_size"),
            views["tokenizer"].tobytes() if "tokenizer" in views else None,
            settings.get("prompt", ""),
            settings.get("keeps_unknown", False),
        )

    def head(self, limit: int | None) -> Parts:
        """Return the first `limit` rows, or all for None."""
        if limit is None or limit >= len(self.matrix):
            return self
        arrays, settings = self.flatten()
        ends = {"words": self.words.offsets[limit], "offsets": limit + 1}
        ends |= {"matrix": limit, "counts": limit}
        cut = {name: array[: ends.get(name)] for name, array in arrays.items()}
        return self.restore(cut, settings)

    def locked(self) -> Parts:
        """Return read-only views of the same content."""
        return self.restore(*self.flatten())


def assemble(words: Iterable[str], matrix: Any, counts: Any = None, *, copy: bool) -> Parts:
    """Check a table's content. With `copy`, take a copy of a matrix that its owner can change."""
    words = _check_words(words)
    matrix = _check_matrix(matrix, words, copy)
    listed = None
    if isinstance(counts, Mapping) or any(isinstance(key, str) for key in _labels(counts)):
        listed, counts = counts, None
    elif counts is not None:
        counts = check_counts(counts, words)
    if (keep := first_rows(words)) is not None:
        words, matrix = [words[row] for row in keep], matrix[keep]
        counts = None if counts is None else counts[keep]
    parts = Parts(pack(words), matrix, counts)
    if listed is not None:
        from compose.vectors._word_lists import with_counts

        parts = with_counts(parts, listed)
    return parts.locked()


def check_counts(counts: Any, words: list[str], name: str = "counts") -> Doubles:
    """Return one count for each word, none negative and not all zero."""
    values = check_numbers(counts, words, name)
    if (values < 0).any():
        row = values.argmin()
        raise InputError(f"{name} cannot be negative, but {words[row]!r} has {values[row]:g}.")
    if not values.any():
        raise InputError(f"{name} must hold at least one number above zero.")
    return values


def check_numbers(numbers: Any, words: list[str], name: str) -> Doubles:
    """Return one finite number for each word."""
    try:
        values = np.array(numbers, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None
    if values.shape != (len(words),):
        raise InputError(
            f"{name} must hold one number for each of {len(words):,} words, "
            f"but has shape {values.shape}."
        )
    if not (finite := np.isfinite(values)).all():
        row = finite.argmin()
        raise InputError(f"{name} must be finite, but {words[row]!r} has {values[row]}.")
    return values


def first_bad_row(matrix: Floats) -> int | None:
    """Return the first row that holds NaN or an infinity, if any does."""
    for start in range(0, len(matrix), 4096):
        if not (finite := np.isfinite(matrix[start : start + 4096])).all():
            return start + int(finite.all(axis=1).argmin())
    return None


def _labels(values: Any) -> Iterable[object]:
    """Return the index of a pandas Series."""
    return values.keys() if hasattr(values, "keys") else ()


def _check_words(words: Any) -> list[str]:
    is_unordered = isinstance(words, Set) and not hasattr(words, "mapping")
    if isinstance(words, str) or is_unordered or not isinstance(words, Iterable):
        raise InputError(
            f"words must be a list of strings in the order of the rows; got {brief(words)}. "
            "To read a file, call WordVectors.load(path)."
        )
    words = words.tolist() if isinstance(words, np.ndarray) else list(words)
    if not words:
        raise InputError("A table needs at least one word.")
    if set(map(type, words)) != {str}:
        for row, word in enumerate(words):
            if not isinstance(word, str):
                raise InputError(f"words must be strings, but word {row} is {brief(word)}.")
    return words  # type: ignore[no-any-return]


def _check_matrix(matrix: Any, words: list[str], copy: bool) -> Floats:
    try:
        given = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
        if given.dtype.kind == "c":
            raise TypeError("it holds complex numbers")
        with np.errstate(over="ignore"):
            checked = given.astype(np.float32, order="C", copy=copy and _can_change(given))
    except (TypeError, ValueError) as error:
        raise InputError(f"matrix must be a rectangular array of real numbers: {error}") from None
    if checked.ndim != 2 or len(checked) != len(words) or not checked.shape[1]:
        raise InputError(
            f"matrix must have one row for each of {len(words):,} words and at least one column, "
            f"but has shape {checked.shape}."
        )
    if (row := first_bad_row(checked)) is not None:
        raise InputError(
            f"The vector of {words[row]!r} (row {row}) holds NaN, an infinity or a number too "
            "large for float32."
        )
    return checked


def _can_change(array: Any) -> bool:
    """Tell whether an array, or one that it is a view of, is writable."""
    return isinstance(array, np.ndarray) and (array.flags.writeable or _can_change(array.base))


def first_rows(words: list[str], prefix: str = "") -> list[int] | None:
    """If any word is repeated, warn, and return the row at which each word first stands."""
    if len(set(words)) == len(words):
        return None
    first: dict[str, int] = {}
    repeated = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    warn(
        f"{prefix}{len(repeated):,} of {len(words):,} rows repeat a word and were left out: "
        f"{brief(repeated)}. Each word keeps its first vector.",
        VocabularyWarning,
    )
    return list(first.values())
