"""``compose-vectors search``."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compose._checks import check_count
from compose._terminal import printable
from compose.cli._fitting import Load, fit_on
from compose.cli._options import (
    TEXTS,
    Column,
    Encoding,
    Header,
    InputFormat,
    Method,
    Settings,
    Vectors,
    build,
    note,
    reading,
    restore,
)

if TYPE_CHECKING:
    from compose.cli._searching import Match

_LONGEST_QUOTED = 300


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The text to look for.")],
    texts: Annotated[Path | None, TEXTS] = None,
    top: Annotated[int, typer.Option("--top", "-n", metavar="N", help="How many to print.")] = 10,
    index: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Save an index of TEXTS here, over any earlier one. Without TEXTS, search it.",
        ),
    ] = None,
    lexical: Annotated[
        bool, typer.Option("--lexical", help="Rank by cosine and BM25 together.")
    ] = False,
    column: Column = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="A column to print for the line number.")
    ] = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
    method: Method = None,
    vectors: Vectors = None,
    settings: Settings = None,
    load: Load = None,
) -> None:
    """Print the texts nearest to a query: score, line number and text, with tabs between."""
    from compose._atomic import check_replaceable
    from compose._core import needs_fit
    from compose.cli._overwriting import check_not_input
    from compose.cli._parts import survey
    from compose.cli._searching import build_index, look_up, open_index, scan
    from compose.explore._interface import COMPOSER, STORE
    from compose.text._interface import open_texts

    check_count("--top", top, 1)
    same = {"--method": method, "--vectors": vectors, "--load": load, "--set": settings}
    layout = {"--column": column, "--input-format": input_format, "--encoding": encoding}
    layout["--header" if header else "--no-header"] = None if header is None else ""
    if texts is None:
        building = same | layout | {"--lexical": lexical or None, "--id-column": id_column}
        saved = open_index(index, load, building | {"--load": None})
        matches, unit = look_up(saved, query, top), "text"
    else:
        if index is not None:
            check_not_input(index, [texts, vectors])
            check_replaceable(index, STORE.marker)
        request = reading(column, header, input_format, encoding)._replace(id_column=id_column)
        with open_texts(texts, request) as file:
            n_texts = survey(file, needs_ids=id_column is not None)[0]
            unit = file.unit if id_column is None else "text"
            if load is None:
                composer = build(method, vectors, settings, has_corpus=True)
            else:
                composer = restore(load, method, vectors, settings)
            if load is None and needs_fit(composer):
                fit_on(composer, file)
                same |= {"--fit": texts, **layout}
            if index is None and not lexical:
                matches = scan(composer, query, file, n_texts, top)
            else:
                matches = look_up(build_index(composer, file, n_texts, lexical, index), query, top)
    for score, key, text in matches:
        print(f"{score:z.4f}\t{printable(str(key))}\t{printable(text)}", flush=True)
    _suggest(
        query, matches[0], unit, same if index is None else {"--load": load or index / COMPOSER}
    )


def _suggest(query: str, match: Match, unit: str, same: dict[str, Any]) -> None:
    """Note the command that explains a match's cosine. An option's value is "" if it takes none."""
    options = []
    for name, given in same.items():
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            options += [name, str(value)] if value else [name]
    pair = {"QUERY": query, "TEXT": match.text}
    left_out = [name for name, text in pair.items() if not _survives_copying(text)]
    how = " on the same input" if same.get("--fit") == Path("-") else ""
    how += f", with {' and '.join(left_out)} filled in" if left_out else ""
    note(f"To see why {unit} {printable(str(match.id))} matched, run{how}:")
    shown = [name if name in left_out else text for name, text in pair.items()]
    end = ["--"] if any(each.startswith("-") for each in shown) else []
    note(f"  {printable(shlex.join(['compose-vectors', 'explain', *options, *end, *shown]))}")


def _survives_copying(text: str) -> bool:
    return len(text) <= _LONGEST_QUOTED and printable(text) == text
