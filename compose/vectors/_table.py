"""The table of word vectors."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from compose._checks import as_path, check_choice
from compose._forks import cached_property
from compose._types import Doubles, Flags, Floats, PathLike
from compose.exceptions import FormatError, UnknownWordError
from compose.text._interface import pack, unpack
from compose.vectors._parts import Parts, assemble
from compose.vectors._quantised import Quantised, as_quantised

if TYPE_CHECKING:
    from compose.vectors._loading import Origin
    from compose.vectors._own_tokenizer import OwnTokenizer
    from compose.vectors._vocabulary import Vocabulary

BUILT_IN = "mini-en-1"


class WordVectors:
    """A read-only table with one vector for each word.

    Parameters
    ----------
    words : iterable of str
        One for each row. Of a repeated word the first row is kept, with a warning.
    matrix : array-like of shape (n_words, dim)
        Finite numbers. They are copied, unless they are in a read-only float32 array.
    counts : array-like of shape (n_words,) or mapping, optional
        How often each word occurs in some corpus. `SIF` weights words by them.

    Examples
    --------
    >>> table = WordVectors(["cat", "dog"], [[1, 0], [0.5, 2]])
    >>> table["dog"]
    array([0.5, 2. ], dtype=float32)
    >>> "Dog" in table, len(table), table.dim
    (False, 2, 2)
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        counts: ArrayLike | Mapping[str, float] | None = None,
    ) -> None:
        self._parts = assemble(words, matrix, counts, copy=True)
        self._origin: Origin | None = None
        self._pickles_by_path = False

    @classmethod
    def _of(cls, parts: Parts, origin: Origin | None = None, by_path: bool = False) -> Self:
        """Wrap parts that have been checked. With `by_path`, a pickle holds only their `origin`."""
        table = cls.__new__(cls)
        table._parts, table._origin = parts.locked(), origin
        table._pickles_by_path = by_path
        return table

    @classmethod
    def load(
        cls,
        source: PathLike,
        *,
        format: str | None = None,
        limit: int | None = None,
        counts: PathLike | Mapping[str, float] | None = None,
        pickle_by: Literal["value", "path"] = "value",
        verify: bool = True,
    ) -> Self:
        """Read a table from a file, a folder or a published name.

        A large file is converted once into a cache, from which it then opens at once.

        Parameters
        ----------
        source : str or path
            A file of word2vec, GloVe, fastText or gensim, compressed or not (``"a.zip/b.txt"``
            names a member); the TensorBoard projector's file of vectors, with its words beside it;
            a folder of spaCy, model2vec or `save`; a published name such as
            ``"glove-wiki-gigaword-100"`` or ``"hf:owner/name"``; or ``"mini-en-1"``, the built-in
            table.
        format : str, optional
            ``"word2vec"``, ``"word2vec-binary"``, ``"glove"``, ``"fasttext"``, ``"projector"``,
            ``"gensim"``, ``"spacy"``, ``"model2vec"`` or ``"compose"``. By default it is recognised
            from the content. gensim's files are pickles, which can run code, so one is opened only
            if this says so or its name ends in ``.kv`` or ``.model``.
        limit : int, optional
            Keep only this many rows, from the top.
        counts : path or mapping, optional
            Word counts: a file of ``word count`` lines, or a mapping.
        pickle_by : {"value", "path"}, default="value"
            With ``"path"``, a pickle holds the source and the table's fingerprint instead of the
            table, and unpickling reads the source again.
        verify : bool, default=True
            Check all of a folder that `save` wrote. With False, only the size and ends of an array
            over 256 MiB are checked, so that it opens at once.

        Returns
        -------
        WordVectors
        """
        from compose.vectors._loading import load

        check_choice("pickle_by", pickle_by, ("value", "path"))
        return cls._of(*load(source, format, limit, counts, verify), by_path=pickle_by == "path")

    @classmethod
    def from_gensim(cls, kv: Any, *, copy: bool | Literal["auto"] = "auto") -> Self:
        """Make a table from gensim's vectors or model.

        Real counts carry over, and so do fastText's n-grams. The counts that gensim invents for a
        file without any (N, N - 1, ..., 1) do not.

        Parameters
        ----------
        kv : KeyedVectors, or a model that has some
            It is not changed.
        copy : bool or "auto", default="auto"
            ``"auto"`` copies a writable matrix under 1 GB, since more training would change it
            under a fitted composer, and shares any other.

        Returns
        -------
        WordVectors
        """
        from compose.vectors._gensim import from_gensim

        return cls._of(from_gensim(kv, copy))

    def save(self, folder: PathLike) -> None:
        """Write the table to a folder of JSON and ``.npy`` files, which `load` checks and opens.

        Parameters
        ----------
        folder : str or path
            A new or empty folder, or one that holds a saved table. That is replaced only once the
            new one is complete.
        """
        from compose.vectors._formats import _folder

        _folder.write(self._parts, as_path("folder", folder))

    def to_gensim(self) -> Any:
        """Copy the table into gensim's form.

        Returns
        -------
        gensim.models.KeyedVectors
        """
        from compose.vectors._gensim import to_gensim

        return to_gensim(self._parts)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words, in the order of the rows."""
        return tuple(unpack(self._parts.words))

    @property
    def matrix(self) -> Floats:
        """The vectors: float32, read-only, of shape (n_words, dim)."""
        return self._parts.matrix

    @property
    def counts(self) -> Doubles | None:
        """How often each word occurs, or None if that is not known."""
        return self._parts.counts

    @property
    def dim(self) -> int:
        """The length of a vector."""
        return int(self.matrix.shape[1])

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 digest of the table's content, in hexadecimal."""
        arrays, settings = self._parts.flatten()
        digest = hashlib.sha256(json.dumps(settings).encode())
        for name, array in arrays.items():
            digest.update(f"{name} {array.shape}".encode())
            digest.update(array.astype(array.dtype.newbyteorder("<"), copy=False).data)
        return digest.hexdigest()

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        from compose.vectors._vocabulary import Vocabulary

        return Vocabulary(self._parts.words, self._parts.pieces)

    @cached_property
    def _compact(self) -> Floats | Quantised:
        """The matrix in as few bytes as hold it exactly."""
        return as_quantised(self.matrix) or self.matrix

    @cached_property
    def _tokenizer(self) -> OwnTokenizer:
        from compose.vectors._own_tokenizer import OwnTokenizer

        parts = self._parts
        return OwnTokenizer(
            parts.tokenizer or b"", prompt=parts.prompt, keeps_unknown=parts.keeps_unknown
        )

    @cached_property
    def _has_pieces(self) -> bool:
        return bool(self._parts.pieces or self._parts.tokenizer or self._vocabulary.is_marked)

    @cached_property
    def _continues(self) -> Flags:
        """Which rows are spelt as the later pieces of a word."""
        if self._vocabulary.is_marked:
            from compose.vectors._index import LETTER

            kinds = self._vocabulary.alphabet.kinds
            return np.array([kinds[ord(word[:1] or " ")] >= LETTER for word in self.words])
        return np.array([len(word) > 2 and word.startswith("##") for word in self.words])

    def _for(self, fingerprint: str) -> WordVectors | None:
        """Return the table that a stored fingerprint stands for, if it is this one's file."""
        from compose.vectors._first_reading import first_reading

        if fingerprint == self.fingerprint:
            return self
        parts = first_reading(self._parts, self._origin)
        if parts is None or (first := self._of(parts)).fingerprint != fingerprint:
            return None
        return self if first.dim == self.dim else first

    def _row(self, word: object) -> int:
        from compose.vectors._index import EXACT

        return int(self._vocabulary.find(pack([word]), EXACT)[0]) if isinstance(word, str) else -1

    def __getitem__(self, word: str) -> Floats:
        if (row := self._row(word)) < 0:
            raise UnknownWordError(f"The table has no row for {word!r}.")
        vector: Floats = self.matrix[row]
        return vector

    def __contains__(self, word: object) -> bool:
        return self._row(word) >= 0

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.matrix)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim} dimensions>"

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"A WordVectors cannot be changed. Make a new one to set {name}.")
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._origin is None or not self._pickles_by_path:
            return _from_arrays, self._parts.flatten()
        return _from_origin, (self._origin._asdict(), self.fingerprint)


@cache
def built_in() -> WordVectors:
    """Return the table that ``vectors=None`` stands for. It pickles as its name."""
    return WordVectors.load(BUILT_IN, pickle_by="path")


# Pickles name these two functions, so they keep their names and their place.
def _from_arrays(arrays: dict[str, Any], settings: dict[str, Any]) -> WordVectors:
    return WordVectors._of(Parts.restore(arrays, settings))


def _from_origin(origin: dict[str, Any], fingerprint: str) -> WordVectors:
    is_built_in = {name: value for name, value in origin.items() if value} == {"source": BUILT_IN}
    # The fingerprint checks all of it.
    table = (
        built_in() if is_built_in else WordVectors.load(**origin, pickle_by="path", verify=False)
    )
    if (found := table._for(fingerprint)) is None:
        raise FormatError(
            f"The table at {origin['source']} is not the one that was pickled. "
            "Put the original back, or fit again on this one."
        )
    return found
