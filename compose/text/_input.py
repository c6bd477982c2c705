"""Check the user's texts and cut them into batches."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Number
from typing import Any

import numpy as np

from compose._checks import brief
from compose._forks import cached_property
from compose._types import Text
from compose.exceptions import InputError
from compose.text._arrow import ArrowStrings, arrow_strings
from compose.text._packed import Packed, pack_in_kernel, total_length

# A batch is large enough to hide Python's overhead, and small enough to share out among threads.
_BATCH_TEXTS = 8192
_BATCH_CHARACTERS = 1 << 19
_LARGE = 4  # times that
_CHARACTERS_PER_TOKEN = 6
_FORMS = "Pass an iterable of strings or of token lists"


@dataclass
class Batch:
    """Consecutive texts, with missing ones made empty."""

    start: int
    texts: Sequence[Text]
    all_strings: bool
    source: object = None  # all that the user passed
    n_left: int = 0  # how many texts there are from `start` on, if that is known

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def size(self) -> int:
        """About how many characters there are."""
        if isinstance(self.texts, ArrowStrings):
            return self.texts.n_bytes()
        if self.all_strings:
            return sum(map(len, self.texts))
        if not any(issubclass(kind, str) for kind in set(map(type, self.texts))):
            return sum(map(len, self.texts)) * _CHARACTERS_PER_TOKEN
        return sum(map(_size, self.texts))

    @property
    def is_huge(self) -> bool:
        """Whether it holds a text that takes seconds, and much memory."""
        return self.size > 16 * _BATCH_CHARACTERS

    def pack(self) -> Packed:
        """Pack texts that are all strings. Kernels must be in use."""
        if isinstance(self.texts, ArrowStrings):
            return self.texts.pack()
        return pack_in_kernel(self.texts, self.size)


class Batches:
    """The user's texts in any accepted form, to be read once as batches.

    Attributes
    ----------
    n_texts : int or None
        How many there are, if the input tells.
    """

    def __init__(self, texts: Any) -> None:
        self._source = texts
        if type(texts) is not list:
            texts = one_column(texts)
        self.n_texts = len(texts) if isinstance(texts, Sized) else None
        self._arrow = None if type(texts) is list else arrow_strings(texts)
        self._items = items(texts)

    def __iter__(self) -> Iterator[Batch]:
        return self._cut(_BATCH_TEXTS, _BATCH_CHARACTERS)

    def large(self, n_threads: int) -> Iterator[Batch]:
        """Yield fewer batches, for a method that needs little memory a word.

        Splitting and composing push each other's tables out of the processor's cache at each turn.
        Several threads still get a few batches each, so that they finish together.
        """
        if self.n_texts is None:
            return iter(self)
        spare = _LARGE if n_threads == 1 else self.n_texts // (8 * n_threads * _BATCH_TEXTS)
        times = min(1 + spare, _LARGE)
        return self._cut(times * _BATCH_TEXTS, times * _BATCH_CHARACTERS)

    def _cut(self, most: int, characters: int) -> Iterator[Batch]:
        # A stream may be making huge texts, so its first reads are small.
        start, wanted = 0, 1 if self.n_texts is None else most
        while read := self._read(start, wanted):
            step = max(1, len(read) * characters // max(read.size, 1))
            if step >= len(read):
                yield read
            else:
                for at in range(0, len(read), step):
                    yield self._batch(start + at, read.texts[at : at + step], read.all_strings)
            start += len(read)
            # Tokens are objects of their own, and few of those stay in the processor's cache.
            wanted = min(8 * wanted, step, most if read.all_strings else _BATCH_TEXTS)

    def _read(self, start: int, count: int) -> Batch | None:
        """Check the next texts."""
        if self._arrow is not None:
            strings = self._arrow[start : start + count]
            return self._batch(start, strings.checked(), True) if strings else None
        is_list = type(self._source) is list
        texts = self._source[start : start + count] if is_list else list(islice(self._items, count))
        if (size := total_length(texts)) >= 0:
            batch = self._batch(start, texts, True)
            vars(batch)["size"] = size
            return batch
        kinds = set(map(type, texts))
        if kinds <= {list, tuple} and total_length(list(chain.from_iterable(texts))) >= 0:
            return self._batch(start, texts, False)
        texts = [_clean(text, at) for at, text in enumerate(texts, start)]
        return self._batch(start, texts, all(isinstance(text, str) for text in texts))

    def _batch(self, start: int, texts: Sequence[Text], all_strings: bool) -> Batch:
        return Batch(start, texts, all_strings, self._source, (self.n_texts or 0) - start)


def one_column(texts: Any) -> Any:
    """Return the collection whose items are the texts, or refuse what holds none."""
    if isinstance(texts, str):
        raise InputError(
            f"Expected several texts, but got one string, {brief(texts)}. "
            "Wrap it in a list, or call encode(text)."
        )
    if isinstance(texts, os.PathLike):
        raise InputError(f"Expected texts, but got the path {texts}. Open it and pass its lines.")
    if isinstance(texts, Mapping):
        raise InputError(
            f"Expected texts, but got a {type(texts).__name__} with the keys {brief(list(texts))}. "
            "Select the texts from it."
        )
    shape: tuple[Any, ...] = getattr(texts, "shape", (None,))
    names = _column_names(texts, shape)
    if (n_columns := len(names) or (shape[1] if len(shape) == 2 else 1)) != 1:
        if isinstance(texts, np.ndarray) and texts.dtype.kind == "f":
            raise InputError(
                f"Expected texts, but got vectors of {n_columns} columns. Pass the texts. To "
                "compare vectors, use scikit-learn's cosine_similarity."
            )
        listed = f" ({brief(names)})" if names else ""
        raise InputError(
            f"Expected one column of texts, but got {n_columns} columns{listed}. "
            "Select one, or give each its own composer in a ColumnTransformer."
        )
    if names:
        return one_column(texts.iloc[:, 0] if hasattr(texts, "iloc") else texts[names[0]])
    if len(shape) == 2:
        return np.asarray(texts).reshape(-1)
    if len(shape) != 1:
        raise InputError(f"Expected texts, but got an array of shape {shape}. {_FORMS}.")
    if isinstance(texts, bytes | bytearray) or not isinstance(texts, Iterable):
        raise InputError(f"Expected texts, but got {_describe(texts)}. {_FORMS}.")
    return texts


def _column_names(texts: Any, shape: tuple[Any, ...]) -> list[Any]:
    """Return the names of a table's columns, and for anything else none."""
    if isinstance(texts, np.ndarray):
        return list(texts.dtype.names or ())
    # The class is asked, since a pandas object answers to any of its labels.
    if hasattr(type(texts), "column_names"):  # Arrow, and Hugging Face's data sets
        return list(texts.column_names or ())
    return list(getattr(texts, "columns", ())) if len(shape) == 2 else []


def items(texts: Any) -> Iterator[Any]:
    """Iterate over Python objects. Arrays and series convert far faster in slices than singly."""
    for convert in ("to_pylist", "to_list", "tolist"):
        if hasattr(texts, convert) and hasattr(texts, "__len__"):
            rows, step = getattr(texts, "iloc", texts), _BATCH_TEXTS
            slices = (rows[at : at + step] for at in range(0, len(texts), step))
            return chain.from_iterable(getattr(part, convert)() for part in slices)
    items: Iterator[Any] = iter(texts)
    return items


def _clean(text: Any, position: int) -> Text:
    """Return one text as a string or a list of strings."""
    if isinstance(text, str):
        return text
    if isinstance(text, np.ndarray):
        text = text.tolist()
    if isinstance(text, Sequence) and not isinstance(text, bytes | bytearray):
        if not set(map(type, text)) <= {str}:
            for at, token in enumerate(text):
                if not isinstance(token, str):
                    raise InputError(
                        f"Token {at} of the text at position {position} is {_describe(token)}, "
                        f"not a string. {_remedy(token)}"
                    )
        return text
    if is_missing(text):
        return ""
    raise InputError(
        f"The text at position {position} is {_describe(text)}, not a string or a list of "
        f"tokens. {_remedy(text)}"
    )


def is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or bool(is_nan) or type(value).__name__ in ("NAType", "NaTType")


def _size(text: Text) -> int:
    return len(text) * (1 if isinstance(text, str) else _CHARACTERS_PER_TOKEN)


def _describe(value: object) -> str:
    return f"{brief(value)} ({type(value).__name__})"


def _remedy(value: object) -> str:
    if isinstance(value, bytes | bytearray):
        return "Decode it first, for example with .decode('utf-8')."
    if isinstance(value, Number):
        return "Check that this is the column of texts, or convert it with str()."
    return f"{_FORMS}."
