"""Read several columns of the user's CSV or TSV file, by the rules of `read_texts`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from compose._checks import suggest
from compose.exceptions import FormatError, ParameterError
from compose.text._interface import (
    Request,
    Row,
    Source,
    find_layout,
    find_lines,
    listed,
    matches,
    n_filled,
    open_source,
    settle_quotes,
    table_rows,
)

# By parameter, the names that a column is known by, but for case, spaces and underscores.
_USUAL = {
    "left": "left|(sentence|text|s)(1|a)",
    "right": "right|(sentence|text|s)(2|b)",
    "score": "score|similarity|relatedness(score)?|rating|gold|label",
    "text": "text|sentence",
    "label": "label|class|category",
}
_GOLD = ("score", "label")


class Columns(NamedTuple):
    """By parameter, each chosen column's name and cells. `lines` is where each row begins."""

    source: Source
    names: dict[str, str]
    cells: dict[str, list[str]]
    lines: list[int]


def read_own(path: Path, wanted: Mapping[str, str | None], encoding: str | None) -> Columns:
    """Read a column for each parameter in `wanted`: the one named, or the only one it can be."""
    with open_source(path) as source:
        names, rows = _read_table(source, next(filter(None, wanted.values()), None), encoding)
    if not rows:
        raise FormatError(f"{source.name} has no rows below its header.")
    chosen = _choose(source.name, names, rows, wanted)
    for line, cells in rows:
        for parameter, at in chosen.items():
            if not cells[at].strip():
                raise source.fault(
                    line,
                    f"has nothing in column {names[at]!r}, which {parameter}= reads. Fill it in, "
                    "or remove the row.",
                )
    return Columns(
        source,
        {parameter: names[at] for parameter, at in chosen.items()},
        {parameter: [cells[at].strip() for _, cells in rows] for parameter, at in chosen.items()},
        [line for line, _ in rows],
    )


def _read_table(
    source: Source, known: str | None, encoding: str | None
) -> tuple[list[str], list[Row]]:
    """Return the header and the rows that are not blank. `known` is a name in the header."""
    # With no name, the reader would look for "text", which here may be a class. No cell is "\0".
    request = Request(known or "\0", header=True, encoding=encoding)
    lines = find_lines(source, request)
    head = lines.head()
    if not any(line.strip() for line in head):
        raise FormatError(f"{source.name} is empty.")
    if "\r" in head[0].rstrip("\r\n"):  # Rows end in CR, and the LFs are inside cells.
        lines = lines._replace(newline="")
        head = lines.head()
    layout = find_layout(head, source, request, "csv")
    if layout.dialect.delimiter == "\t" and source.suffix() != ".csv":
        layout = settle_quotes(lines, layout, request)
    return layout.names, [row for row in table_rows(lines, layout) if n_filled(row[1])]


def _choose(
    file: str, names: list[str], rows: list[Row], wanted: Mapping[str, str | None]
) -> dict[str, int]:
    chosen = {key: _named(file, names, key, name) for key, name in wanted.items() if name}
    if len(set(chosen.values())) < len(chosen):
        raise ParameterError(f"{' and '.join(chosen)} must each name another column of {file}.")
    folded = [re.sub(r"[\s_]", "", name.casefold()) for name in names]
    for key in [key for key in wanted if key not in chosen]:
        usual = [at for at, name in enumerate(folded) if re.fullmatch(_USUAL[key], name)]
        if len(free := [at for at in usual if at not in chosen.values()]) == 1:
            chosen[key] = free[0]
    open_keys = [key for key in wanted if key not in chosen]
    spare = [at for at, name in enumerate(folded) if name and at not in chosen.values()]
    # A name must have been found, or else the header could be a record. The order of two texts
    # does not matter, but a text and a score could be the wrong way round.
    is_settled = len(open_keys) == 1 or set(open_keys) == {"left", "right"}
    if is_settled and len(spare) == len(open_keys):
        for key, at in zip(open_keys, spare, strict=True):
            if not _is_id(folded[at]) and (key in _GOLD or _has_words(rows, at)):
                chosen[key] = at
    if missing := [f"{key}=NAME" for key in wanted if key not in chosen]:
        raise ParameterError(
            f"{file} has the columns {listed(names)}. Say which to read, with "
            f"{' and '.join(missing)}. If that line is a record, add a header above it."
        )
    return chosen


def _named(file: str, names: list[str], parameter: str, name: str) -> int:
    found = matches(name, names)
    if not found:
        raise ParameterError(
            f"{file} has no column for {parameter}={name!r}, only {listed(names)}."
            + (suggest(name, names) or " If that line is a record, add a header above it.")
        )
    if len(found) > 1:
        raise FormatError(f"{file} has {len(found)} columns named {name!r}. Rename all but one.")
    return found[0]


def _is_id(folded: str) -> bool:
    return folded in ("id", "idx", "index", "pairid", "unnamed:0")


def _has_words(rows: list[Row], at: int) -> bool:
    return any(character.isalpha() for _, cells in rows for character in cells[at])
