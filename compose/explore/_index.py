"""Texts and their vectors, kept for search."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import partial
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import FeatureUnion, Pipeline

from compose._checks import as_path, brief, check_count, check_flag, is_integer
from compose._core import copy_of, several, state_of
from compose._forks import cached_property
from compose._types import Doubles, Floats, Offsets, PathLike, Texts
from compose.composers import Composer
from compose.evaluation._interface import Encoder
from compose.exceptions import InputError
from compose.explore import _index_folder
from compose.explore._encoded import (
    as_matrix,
    check_all_finite,
    check_same_width,
    encode,
    encode_quietly,
)
from compose.explore._index_folder import Content
from compose.explore._lexical import Hybrid
from compose.explore._neighbours import NearTexts, are_nonzero
from compose.text._interface import is_missing, items
from compose.vectors._interface import best, cosines_of, normalise, rough_cosines, shortlist

Id = int | str


class Hit(NamedTuple):
    """A text of an index that was found for a query."""

    query: str | int
    position: int
    similarity: float
    text: str
    id: Id


class Hits(NearTexts):
    """Prints ids in the place of positions."""

    _label = "id"


class Index:
    """Exact search among texts that are encoded once, and can be added, removed and saved.

    Threads may search at once, but not while another adds or removes.

    Parameters
    ----------
    composer : Composer, or any object with ``encode``
        It is not fitted here. The index keeps a composer or a pipeline as it is now, whatever is
        done to it later. Any other encoder must be left unchanged.
    lexical : bool, default=False
        Rank by cosine and BM25 together, which also finds rare names and codes.

    Examples
    --------
    >>> from compose import Additive, WordVectors
    >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
    >>> index = Index(Additive(table)).add(["iced tea", "tea", "hot"], ids=["a", "b", "c"])
    >>> index.remove("b").search("hot tea")
    Nearest to: hot tea
    similarity  id  text
    ----------  --  --------
    0.6000       c  hot
    0.2800       a  iced tea
    """

    _room: Floats  # the texts' unit vectors, and then spare rows
    _rows: dict[Id, int]

    def __init__(self, composer: Any, lexical: bool = False) -> None:
        check_flag("lexical", lexical)
        self._composer, self._lexical, self._next_id = _fixed(composer), bool(lexical), 0
        self._hold([], [], np.empty((0, 0), np.float32))

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __repr__(self) -> str:
        lexical = ", with BM25" if self._lexical else ""
        return f"<Index of {len(self):,} texts, by {type(self._composer).__name__}{lexical}>"

    @property
    def ids(self) -> list[Id]:
        """The texts' ids, in the order in which they were added."""
        return self._ids.copy()

    def add(
        self,
        texts: str | Texts,
        ids: Id | Iterable[Id] | None = None,
        *,
        vectors: ArrayLike | None = None,
    ) -> Self:
        """Encode texts and keep them. If that fails, the index stays as it was.

        Parameters
        ----------
        texts : str, or iterable of str or of token lists
            One text or several.
        ids : int or str, or iterable of those, optional
            One for each text, none of them in use. By default, integers that count on from the
            highest that the index has ever held, or from 0.
        vectors : array-like of shape (n_texts, width), optional
            ``composer.encode(texts)``, to save encoding them again.

        Returns
        -------
        self
        """
        if ids is not None and any(isinstance(each, set | frozenset) for each in (texts, ids)):
            raise InputError("A set has no order by which to pair texts with ids. Pass lists.")
        keys = None if ids is None else _as_ids(ids)
        strings, matrix, filled = encode(self._composer, several(texts), vectors)
        keys = [*range(self._next_id, self._next_id + len(strings))] if keys is None else keys
        if len(keys) != len(strings):
            raise InputError(f"There are {len(strings):,} texts, but {len(keys):,} ids.")
        if taken := [key for key, count in Counter(keys).items() if count > 1 or key in self]:
            raise InputError(
                f"The id {brief(taken[0])} would name two texts. Give each its own id, and to "
                "replace a text, remove it first."
            )
        if vectors is not None and not self:
            check_same_width(encode_quietly(self._composer, strings[:1]), matrix)
        check_same_width(self._units, matrix)
        if not keys:
            return self
        start, end = len(self), len(self) + len(keys)
        if end > len(self._room):  # Spare rows cost no memory until they are written.
            room = np.empty((max(end, 2 * start), matrix.shape[1]), np.float32)
            room[:start] = self._units if start else 0
            self._room = room
        self._room[start:end] = matrix
        self._room[start:end][~filled] = 0
        normalise(self._room[start:end])
        self._next_id = max(self._next_id, *(k + 1 if isinstance(k, int) else 0 for k in keys))
        self._rows |= zip(keys, range(start, end), strict=True)
        self._texts += strings
        self._ids += keys
        vars(self).pop("_hybrid", None)
        return self

    def remove(self, ids: Id | Iterable[Id]) -> Self:
        """Drop texts. A call copies those that remain, so pass many ids at once.

        Parameters
        ----------
        ids : int or str, or iterable of those
            If any is not in the index, none is removed.

        Returns
        -------
        self
        """
        stays = np.ones(len(self), bool)
        for key in _as_ids(ids):
            if key not in self:
                raise InputError(f"The index has no text with the id {brief(key)}.")
            stays[self._rows[key]] = False
        if not stays.all():
            kept = [*compress(self._ids, stays)], [*compress(self._texts, stays)]
            self._hold(*kept, self._units[stays])
        return self

    def search(self, queries: str | Texts | ArrayLike, n: int = 5) -> list[Hit]:
        """Find the texts that are nearest to each query.

        A text or query that has a zero vector matches nothing, except by its words in a lexical
        index.

        Parameters
        ----------
        queries : str, iterable of str or of token lists, or array-like of numbers
            One query or several: texts, or vectors of the composer's width.
        n : int, default=5
            How many to find for each query.

        Returns
        -------
        list of named tuples
            With ``query`` (for a vector, its row), ``position`` in `ids`, ``similarity``, ``text``
            and ``id``. Query by query, the nearest comes first, and the earlier among equals.
            ``similarity`` is the cosine. A lexical index adds 1.5 times the BM25 score, as a share
            of the most that the query could score.
        """
        check_count("n", n, 1)
        names: list[Any]
        if (matrix := _as_vectors(queries)) is not None:
            check_all_finite("queries", matrix)
            names, words = [*range(len(matrix))], [""] * len(matrix)
        else:
            words, matrix, filled = encode(self._composer, several(queries))  # type: ignore[arg-type]
            names, matrix = words, matrix * filled[:, np.newaxis]
        check_same_width(matrix, self._units)
        found = zip(names, self._nearest(words, matrix, n), strict=True) if self else ()
        return Hits(
            Hit(name, row, score, self._texts[row], self._ids[row])
            for name, (rows, scores) in found
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        )

    def save(self, folder: PathLike, *, include_composer: bool = True) -> None:
        """Write the index to a folder of JSON and ``.npy`` files, which `load` opens.

        Parameters
        ----------
        folder : str or path
            A new or empty folder, or one that holds a saved index. That is replaced only once the
            new one is complete.
        include_composer : bool, default=True
            Store the composer and its table too. Otherwise it has to be passed to `load`, as any
            other kind of encoder has.
        """
        check_flag("include_composer", include_composer)
        _index_folder.write(as_path("folder", folder), self.__getstate__(), include_composer)

    @classmethod
    def load(cls, folder: PathLike, *, composer: Any = None) -> Self:
        """Open an index that `save` wrote. Nothing in the folder is run or imported.

        Parameters
        ----------
        folder : str or path
            The folder.
        composer : Composer, or any object with ``encode``, optional
            The encoder, if it was left out. It must give a sample of the texts the same vectors.

        Returns
        -------
        Index
        """
        index = cls.__new__(cls)
        index.__setstate__(_index_folder.read(as_path("folder", folder), composer))
        return index

    def __getstate__(self) -> Content:
        return Content(
            composer=self._composer,
            lexical=self._lexical,
            next_id=self._next_id,
            ids=self._ids,
            texts=self._texts,
            units=self._units,
        )

    def __setstate__(self, content: Content) -> None:
        self._composer, self._lexical = _fixed(content["composer"]), content["lexical"]
        self._next_id = content["next_id"]
        self._hold([*content["ids"]], [*content["texts"]], content["units"])

    @property
    def _units(self) -> Floats:
        return self._room[: len(self)]

    @cached_property
    def _hybrid(self) -> Hybrid:
        return Hybrid(self._texts, self._units)

    def _hold(self, ids: list[Id], texts: list[str], units: Floats) -> None:
        self._ids, self._texts, self._room = ids, texts, units
        self._rows = {key: row for row, key in enumerate(ids)}
        vars(self).pop("_hybrid", None)

    def _nearest(
        self, texts: list[str], queries: Floats, n: int
    ) -> Iterator[tuple[Offsets, Doubles]]:
        units, has_vector = self._units, partial(are_nonzero, self._units)
        every = rough_cosines(queries, units, has_unit_rows=True)
        for text, query, rough in zip(texts, queries, every, strict=True):
            if self._lexical and text:
                yield self._hybrid.nearest(text, query, rough, n)
            else:
                rows = shortlist(rough, n, has_vector) if query.any() else np.empty(0, np.int64)
                yield best(rows, cosines_of(query, units, rows), n)


def _fixed(composer: Any) -> Any:
    """Return a composer or pipeline as it is now, or any other encoder itself. Refuse the rest."""
    if isinstance(composer, Pipeline | FeatureUnion):
        composer = deepcopy(composer)  # The copy shares the tables.
    if not isinstance(composer, Composer):
        return Encoder(composer, "beforehand").given
    state_of(twin := copy_of(composer))  # It raises if a fit is wanting.
    return twin


def _as_ids(ids: Any) -> list[Id]:
    if getattr(ids, "shape", ())[1:]:  # A frame would yield the names of its columns.
        ids = np.asarray(ids, object)
        ids = ids[:, 0] if ids.shape[1] == 1 else ids
    are_several = isinstance(ids, Iterable) and not isinstance(ids, str | bytes)
    keys = list(items(ids)) if are_several else [ids]
    for key in keys:
        if not (isinstance(key, str) or is_integer(key)):
            raise InputError(
                f"An id must be an integer or a string; got {brief(key)} ({type(key).__name__})."
            )
    return [str.__str__(key) if isinstance(key, str) else int(key) for key in keys]


def _as_vectors(queries: Any) -> Floats | None:
    """Return queries that are numbers as a matrix. A column of missing texts may be all NaN."""
    if isinstance(queries, np.ndarray) and queries.dtype.kind in "fiu":
        return as_matrix("queries", queries)
    rows = first = np.asarray(queries).tolist() if hasattr(queries, "__array__") else queries
    while isinstance(first, list | tuple) and first:
        first = np.asarray(first[0]).tolist() if hasattr(first[0], "__array__") else first[0]
    return as_matrix("queries", rows) if isinstance(first, Real) and not is_missing(first) else None
