"""Find a query's matches: in one pass over a file, or in an index."""

import shlex
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from compose._checks import brief
from compose._core import copy_of, load
from compose._types import Floats
from compose.cli._options import note
from compose.cli._parts import encode_parts, is_filled
from compose.composers import Composer
from compose.exceptions import EmptyTextWarning, InputError, ParameterError
from compose.explore import Index
from compose.explore._interface import STORE, neighbours
from compose.text._interface import Record, TextFile


class Match(NamedTuple):
    """A text that was found. Its id is its line number, unless it was given another."""

    score: float
    id: int | str
    text: str


def _id_of(record: Record) -> int | str:
    number, _, key = record
    return number if key is None else key if type(key) is int else str(key)


def _encode_query(composer: Composer, query: str) -> Floats:
    if composer.coverage(query).n_empty:
        raise InputError(
            f"There is no known word in the query, {brief(query)}, so nothing is near it. "
            "Reword it, or check that --vectors suits its language."
        )
    vector = composer.encode(query)
    if not vector.any():
        raise InputError(f"The words of the query, {brief(query)}, come to zero. Reword it.")
    return vector.reshape(1, -1)


def scan(composer: Composer, query: str, file: TextFile, n_texts: int, top: int) -> list[Match]:
    """Encode the file a part at a time, and keep only the best texts so far."""
    vector = _encode_query(composer, query)
    best: list[Match] = []
    for part, matrix in encode_parts(file, composer, n_texts, "Searching"):
        near = neighbours(vector, matrix, top)
        found = [Match(cosine, _id_of(part[at]), part[at][1]) for _, at, cosine in near]
        best = sorted(best + found, key=lambda match: -match.score)[:top]
    if not best:
        raise _all_zero(file)
    return best


def _all_zero(file: TextFile) -> InputError:
    return InputError(
        f"Every text of {file.name} has a zero vector. Check --column, and that --vectors "
        "suits the texts."
    )


def open_index(folder: Path | None, model: Path | None, options: dict[str, Any]) -> Index:
    """Load an index, with any saved `model`. Refuse options that only building it could follow."""
    if folder is None:
        raise ParameterError("Name a file of TEXTS to search, or a saved --index FOLDER.")
    if given := [name for name, value in options.items() if value not in (None, [])]:
        raise ParameterError(
            f"The index in {folder} is searched as it was built. Leave out {given[0]}, or add "
            "TEXTS to build it anew."
        )
    return Index.load(folder, composer=None if model is None else load(model))


def build_index(
    composer: Composer, file: TextFile, n_texts: int, lexical: bool, folder: Path | None
) -> Index:
    """Index the file's texts by their ids, and save that in any `folder`."""
    # Threads and progress bars belong to this run, and not to whoever loads the index.
    index, any_known = Index(copy_of(composer, n_jobs=None, verbose=False), lexical), False
    for part, matrix in encode_parts(file, composer, n_texts, "Indexing"):
        # An empty row, as spreadsheets leave, has nothing to be found or named by.
        kept = [at for at, (_, text, key) in enumerate(part) if text.strip() or is_filled(key)]
        texts = [part[at][1] for at in kept]
        index.add(texts, [_id_of(part[at]) for at in kept], vectors=matrix[kept])
        any_known |= bool(matrix.any()) or (lexical and any(map(str.isalnum, "".join(texts))))
    if not any_known:
        raise _all_zero(file)
    if folder is not None:
        did = "Replaced" if (folder / STORE.marker).exists() else "Saved"
        index.save(folder)
        again = shlex.join(["compose-vectors", "search", "QUERY", "--index", str(folder)])
        note(f"{did} the index. To search it again, run: {again}")
    return index


def look_up(index: Index, query: str, top: int) -> list[Match]:
    """Search an index. A lexical one has no need of known words."""
    with warnings.catch_warnings(action="ignore", category=EmptyTextWarning):
        hits = index.search(query, top)
    if not hits:
        raise InputError(
            f"Nothing is near the query, {brief(query)}, for want of known words. Reword it."
        )
    return [Match(hit.similarity, hit.id, hit.text) for hit in hits]
