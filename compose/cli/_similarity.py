"""``compose-vectors similarity``."""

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


def similarity(
    a: Annotated[str, typer.Argument(metavar="A", help="A text.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another text.")],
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
    """Print the cosine of two texts."""
    from compose._core import EmptyTexts, encode, state_of
    from compose.vectors._interface import normalise

    request = reading(column, header, input_format, encoding)
    state = state_of(prepare(method, vectors, settings, fit, load, request)).but(verbose=False)
    empty = EmptyTexts(state, "argument", on_command_line=True)
    empty.place = "AB".__getitem__
    pair = encode(state, [a, b], empty=empty)
    empty.report()
    normalise(pair)
    print(f"{pair[0] @ pair[1]:.4f}")
