"""A sentence encoder, whose outputs are kept on disk."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from compose._atomic import new_file
from compose._checks import import_extra, refuse
from compose._encoded import checked_matrix
from compose._store import save_array
from compose._types import Floats
from compose.exceptions import ParameterError

_TOLERANCE = 2e-3


class Teacher:
    """A function from texts to a matrix, an object with ``encode``, or a model's name or folder."""

    def __init__(self, given: Any, cache: Path) -> None:
        self.model = given
        if isinstance(given, str | os.PathLike):
            self.name, self.model = os.fspath(given), _load_model(os.fspath(given))
        else:
            self.name = getattr(given, "__name__", type(given).__name__)
        self._encode: Callable[[list[str]], Any] = getattr(self.model, "encode", self.model)
        if not callable(self._encode):
            refuse("teacher", given, "a function, an object with encode, or a model's name")
        self.n_reused = 0
        self._cache, self._width, self._has_changed = cache, 0, False
        self._identity = [self.name, _code_of(self._encode) if self.model is given else ""]

    def teach(self, texts: list[str]) -> Path:
        """Return a file that holds the texts' unit vectors, encoding them unless one is there.

        A name and code do not fix what a teacher does. So a file is reused only if some of its
        rows come out the same again, and none is after one has failed that test.
        """
        key = hashlib.sha256(json.dumps([self._identity, texts]).encode()).hexdigest()[:32]
        if not self._has_changed and (kept := self._kept(key)):
            sample = np.unique(np.linspace(0, len(texts) - 1, 3 + len(texts) // 128, dtype=int))
            expected = self._unit_vectors([texts[at] for at in sample])
            for path, rows in kept.items():
                if rows.shape != (len(texts), self._width):
                    continue
                if expected.any() and np.abs(rows[sample] - expected).max() < _TOLERANCE:
                    self.n_reused += len(texts)
                    return path
            self._has_changed = True
        vectors = self._unit_vectors(texts).astype(np.float16)
        path = self._cache / f"{key}-{_digest(vectors)}.npy"
        with new_file(path) as scratch:
            save_array(scratch, vectors)
        return path

    def _kept(self, key: str) -> dict[Path, Any]:
        """Read a key's files, the newest first, but for those whose name is not their digest."""
        kept, paths = {}, self._cache.glob(f"{key}-*.npy")
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns):
            with suppress(Exception):  # A damaged header can raise anything.
                if path.stem == f"{key}-{_digest(rows := np.load(path))}":
                    kept[path] = rows
        return kept

    def _unit_vectors(self, texts: list[str]) -> Floats:
        name = f"The teacher {self.name}"
        matrix = checked_matrix(self._encode(list(texts)), texts, name, self._width)
        self._width = matrix.shape[1]
        dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
        vectors = np.array(dense, np.float64, order="C")
        return np.asarray(unit(vectors), np.float32)


def unit(rows: Any) -> Any:
    """Return rows of length one, or zero."""
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _digest(vectors: Any) -> str:
    return hashlib.sha256(vectors.data).hexdigest()[:16]


def _code_of(function: Any) -> str:
    """Describe a Python function's own instructions and constants, so that an edit shows."""
    code = getattr(function, "__code__", function)
    if not isinstance(code, CodeType):
        return ""
    constants = [
        _code_of(each) or (isinstance(each, str | int | float) and each) for each in code.co_consts
    ]
    return repr([code.co_code, code.co_names, constants])


def _load_model(name: str) -> Any:
    library = import_extra("sentence_transformers", "distill")
    try:
        return library.SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"The teacher {name!r} could not be loaded. Give a model's folder, or its name on "
            f"huggingface.co, such as 'sentence-transformers/all-MiniLM-L6-v2'. The cause: {error}"
        ) from error
