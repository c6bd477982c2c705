"""``compose-vectors vectors distill``."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from compose._atomic import check_replaceable
from compose.cli._options import Column, Encoding, Header, InputFormat, note, reading


def distill(
    texts: Annotated[
        list[Path], typer.Argument(metavar="TEXTS...", help="Files of texts, as for embed.")
    ],
    teacher: Annotated[
        list[str],
        typer.Option(
            metavar="MODEL", help="A model's name on huggingface.co, or its folder. Repeatable."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write the table to.")],
    dim: Annotated[int, typer.Option(help="The table's dimension.")] = 256,
    n_words: Annotated[int, typer.Option(help="The most rows that the table may have.")] = 30_000,
    rounds: Annotated[int, typer.Option(help="Rounds of least squares.")] = 3,
    cache: Annotated[
        Path | None, typer.Option(help="Where to keep the teacher's outputs, for resuming.")
    ] = None,
    column: Column = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Fit a table to a sentence encoder. After an interruption, run it again to resume."""
    from compose import building
    from compose.text._interface import stream_texts
    from compose.vectors._interface import STORE

    check_replaceable(out, STORE.marker)
    request = reading(column, header, input_format, encoding)
    lines = chain.from_iterable(stream_texts(path, request) for path in texts)
    table = building.distill(teacher, lines, dim=dim, n_words=n_words, rounds=rounds, cache=cache)
    table.save(out)
    note(f"Wrote {len(table):,} rows of {table.dim} dimensions to {out}.")
