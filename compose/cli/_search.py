"""``compose-vectors search``."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from compose._checks import brief, check_count
from compose._terminal import printable
from compose.cli._fitting import Load, fit_on
from compose.cli._options import (
    Column,
    Encoding,
    Header,
    InputFormat,
    Method,
    Settings,
    TextsFile,
    Vectors,
    build,
    note,
    reading,
    restore,
)
from compose.exceptions import InputError

if TYPE_CHECKING:
    from compose._types import Floats
    from compose.composers import Composer
    from compose.text._interface import TextFile

_LONGEST_QUOTED = 300


class _Match(NamedTuple):
    cosine: float
    number: int
    text: str


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The text to look for.")],
    texts: TextsFile,
    top: Annotated[int, typer.Option("--top", "-n", metavar="N", help="How many to print.")] = 10,
    column: Column = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
    method: Method = None,
    vectors: Vectors = None,
    settings: Settings = None,
    load: Load = None,
) -> None:
    """Print the texts nearest to a query: cosine, line number and text, with tabs between."""
    from compose._core import needs_fit
    from compose.cli._parts import survey
    from compose.text._interface import open_texts

    check_count("--top", top, 1)
    with open_texts(texts, reading(column, header, input_format, encoding)) as file:
        n_texts, _ = survey(file)
        if load is None:
            composer = build(method, vectors, settings, has_corpus=True)
        else:
            composer = restore(load, method, vectors, settings)
        if learns := load is None and needs_fit(composer):
            fit_on(composer, file)
        matches = _scan(composer, _encode_query(composer, query), file, n_texts, top)
    if not matches:
        raise InputError(
            f"Every text of {file.name} has a zero vector. Check --column, and that --vectors "
            "suits the texts."
        )
    for cosine, number, text in matches:
        print(f"{cosine:z.4f}\t{number}\t{printable(text)}", flush=True)

    same = {"--method": method, "--vectors": vectors, "--load": load}
    if learns:
        same |= {"--fit": texts, "--column": column, "--input-format": input_format}
        same["--encoding"] = encoding
    options = [word for name, value in same.items() if value for word in (name, str(value))]
    options += [word for setting in settings or [] for word in ("--set", setting)]
    if learns and header is not None:
        options.append("--header" if header else "--no-header")
    pair = {"QUERY": query, "TEXT": matches[0].text}
    left_out = [name for name, text in pair.items() if not _survives_copying(text)]
    how = " on the same input" if learns and texts == Path("-") else ""
    how += f", with {' and '.join(left_out)} filled in" if left_out else ""
    note(f"To see why {file.unit} {matches[0].number} matched, run{how}:")
    shown = [name if name in left_out else text for name, text in pair.items()]
    end = ["--"] if any(each.startswith("-") for each in shown) else []
    note(f"  {printable(shlex.join(['compose-vectors', 'explain', *options, *end, *shown]))}")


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


def _scan(
    composer: Composer, query: Floats, file: TextFile, n_texts: int, top: int
) -> list[_Match]:
    """Encode the file a part at a time, and keep only the best texts so far."""
    from compose.cli._parts import encode_parts
    from compose.explore._interface import neighbours

    best: list[_Match] = []
    for part, matrix in encode_parts(file, composer, n_texts, "Searching"):
        found = [_Match(cosine, *part[at][:2]) for _, at, cosine in neighbours(query, matrix, top)]
        best = sorted(best + found, key=lambda match: -match.cosine)[:top]
    return best


def _survives_copying(text: str) -> bool:
    return len(text) <= _LONGEST_QUOTED and printable(text) == text
