"""Turn a composer's `vectors` parameter into a table, so that equal parameters share one."""

import os
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from compose._checks import as_path, refuse
from compose._forks import Lock
from compose.text._interface import split_member
from compose.vectors import _gensim
from compose.vectors._table import BUILT_IN, WordVectors, built_in

_lock = Lock()
_by_file: WeakValueDictionary[tuple[object, ...], WordVectors] = WeakValueDictionary()
_by_gensim: WeakKeyDictionary[Any, tuple[object, WordVectors]] = WeakKeyDictionary()
# Cross-validation drops each clone before it fits the next, so the last file read is held on to.
_last_read: list[WordVectors] = []


def resolve(vectors: Any) -> WordVectors:
    """Return the table that `vectors` stands for."""
    if isinstance(vectors, WordVectors):
        return vectors
    with _lock.held():
        if vectors is None or (isinstance(vectors, str) and vectors == BUILT_IN):
            return built_in()
        if isinstance(vectors, str | os.PathLike):
            return _from_file(vectors)
        if _gensim.keyed_vectors(vectors) is not None:
            return _from_gensim(vectors)
    refuse(
        "vectors",
        vectors,
        "None, a WordVectors, gensim's vectors or model, a path or a published name (for words "
        "and a matrix, "
        "pass WordVectors(words, matrix))",
    )


def _from_file(source: str | os.PathLike[str]) -> WordVectors:
    from compose.vectors._converted import state
    from compose.vectors._loading import is_name

    key: tuple[object, ...] = (source,)
    if not is_name(source):
        path, member = split_member(as_path("source", source).resolve())
        key = path, member, *(state(path) if path.exists() else ())
    if (table := _by_file.get(key)) is None:
        table = _by_file[key] = WordVectors.load(source)
    _last_read[:] = [table]
    return table


def _from_gensim(source: Any) -> WordVectors:
    kv = _gensim.keyed_vectors(source)
    state = _gensim.state(kv)
    if kv not in _by_gensim or _by_gensim[kv][0] != state:
        _by_gensim[kv] = state, WordVectors.from_gensim(source)
    return _by_gensim[kv][1]
