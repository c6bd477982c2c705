"""``compose-vectors vectors info`` and ``convert``."""

from pathlib import Path
from typing import Annotated

import typer

from compose._atomic import check_replaceable
from compose.cli._options import note

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A file or folder of vectors, or a published name.")
]
Format = Annotated[
    str | None, typer.Option(help="The source's format. By default, recognised from its content.")
]


def info(source: Source = "mini-en-1", format: Format = None) -> None:
    """Describe a table."""
    from compose.vectors import WordVectors
    from compose.vectors._interface import in_frequency_order

    table = WordVectors.load(source, format=format)
    parts = table._parts
    frequencies = "by Zipf's law" if in_frequency_order(table) else "none"
    unknown = "split into pieces" if table._has_pieces else "skipped"
    facts = {
        "words": f"{len(table):,}",
        "dimensions": table.dim,
        "first words": ", ".join(map(repr, table.words[:8])),
        "capitals": "yes" if any(word != word.lower() for word in table.words) else "no",
        "frequencies": frequencies if table.counts is None else "real counts",
        "unknown words": "built from n-grams" if parts.ngrams else unknown,
        "trained for averaging": "yes" if parts.for_averaging else "no",
        "fingerprint": table.fingerprint,
    }
    for name, value in facts.items():
        print(f"{name + ':':23}{value}")


def convert(
    source: Source,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write the table to.")],
    format: Format = None,
    limit: Annotated[int | None, typer.Option(help="Keep only this many rows.")] = None,
    counts: Annotated[
        Path | None, typer.Option(help="A file of 'word count' lines to store with the table.")
    ] = None,
) -> None:
    """Save a table in the library's own format, which needs no parsing."""
    from compose.vectors import WordVectors
    from compose.vectors._interface import STORE

    check_replaceable(out, STORE.marker)
    table = WordVectors.load(source, format=format, limit=limit, counts=counts)
    table.save(out)
    note(f"Wrote {len(table):,} rows of {table.dim} dimensions to {out}.")
