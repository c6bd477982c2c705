"""``compose-vectors explain``."""

from typing import Annotated

import typer

from compose.cli._fitting import Fit, Load, prepare
from compose.cli._options import (
    Column,
    Encoding,
    Header,
    InputFormat,
    Method,
    Settings,
    Vectors,
    reading,
)


def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A text.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[OTHER]", help="A text to compare it with.")
    ] = None,
    method: Method = None,
    vectors: Vectors = None,
    settings: Settings = None,
    fit: Fit = None,
    column: Column = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
    load: Load = None,
) -> None:
    """Show each word's part in a text's vector, or in the cosine of two texts."""
    from compose import _core

    composer = prepare(
        method, vectors, settings, fit, load, reading(column, header, input_format, encoding)
    )
    state = _core.state_of(composer).but(verbose=False)
    empty = _core.EmptyTexts(state, "argument", on_command_line=True)
    empty.place = ("TEXT", "OTHER").__getitem__
    explanation = _core.explain(state, text, other, empty)
    empty.report()
    print(explanation)
