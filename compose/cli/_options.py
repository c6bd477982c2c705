"""The options that commands share, and the composer that they describe."""

from __future__ import annotations

import ast
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compose._checks import brief, check_choice, refuse
from compose._registry import find, make, registered
from compose._terminal import printable_lines
from compose.exceptions import ParameterError

if TYPE_CHECKING:
    from compose.composers import Composer
    from compose.text._interface import Request

TEXTS = typer.Argument(
    metavar="TEXTS", help="A file of plain text, CSV, TSV, JSON Lines or Parquet, or - for stdin."
)
TextsFile = Annotated[Path, TEXTS]
Method = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"One of {', '.join(registered())}. By default, additive for a table that was trained "
        "for averaging, such as the built-in one, and sif for any other.",
    ),
]
Vectors = Annotated[
    str | None,
    typer.Option(
        metavar="SOURCE", help="A file or folder of word vectors. By default, the built-in table."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A parameter of the method, such as a=1e-4. Repeatable."
    ),
]
Column = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The column or JSON field of the texts. By default, the one named text.",
    ),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether CSV or TSV has a header. Without one, the columns are named 1, 2 and so on.",
    ),
]
InputFormat = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="One of text, csv, tsv, jsonl, parquet. By default, told from suffix and content.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="That of the texts, such as cp1251. By default, Unicode or else Windows-1252.",
    ),
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    print(printable_lines(message), file=sys.stderr)


def reading(
    column: str | None, header: bool | None, input_format: str | None, encoding: str | None
) -> Request:
    """Gather the options that say how to read a file of texts."""
    from compose.text._interface import FORMATS, Request, check_encoding

    if input_format is not None:
        check_choice("--input-format", input_format, FORMATS)
    check_encoding("--encoding", encoding)
    return Request(column, header, input_format, on_command_line=True, encoding=encoding)


def build(
    method: str | None,
    vectors: str | None,
    settings: list[str] | None,
    *,
    has_corpus: bool,
    **params: Any,
) -> Composer:
    """Make the composer that the options ask for. Without a corpus, SIF draws on the table."""
    from compose.vectors._interface import resolve

    params |= {"n_jobs": -1, "verbose": has_corpus and sys.stderr.isatty()}
    params |= map(parse_setting, settings or [])
    if method is None:
        name = "additive" if resolve(vectors)._parts.for_averaging else "sif"
    else:
        name = method.lower()
    if name == "sif" and not has_corpus:
        params.setdefault("common", "table")
    composer = make(name, vectors, **params)
    if method is None:
        note(f"Method: {name}. Choose another with --method.")
    return composer


def restore(
    folder: Path, method: str | None, vectors: str | None, settings: list[str] | None
) -> Composer:
    """Load a saved composer, and refuse options that it could follow only by fitting again."""
    import compose
    from compose._core import PER_CALL

    params = {"n_jobs": -1, "verbose": sys.stderr.isatty()}
    params |= map(parse_setting, settings or [])
    composer: Composer = compose.load(folder, vectors=vectors)
    remedy = "Leave that option out, or fit anew without --load."
    if method is not None and find(method.lower()) is not type(composer):
        raise ParameterError(
            f"--method {method} contradicts {folder}, which holds {type(composer).__name__}. "
            + remedy
        )
    saved = composer.get_params(deep=False)
    for name, value in params.items():
        check_choice("A parameter of the saved composer", name, saved)
        if name in PER_CALL:
            composer.set_params(**{name: value})
        elif value != saved[name]:
            raise ParameterError(
                f"--set {name}={brief(value)} contradicts {folder}, which was fitted with "
                f"{brief(saved[name])}. {remedy}"
            )
    return composer


def parse_setting(setting: str) -> tuple[str, Any]:
    """Read ``NAME=VALUE``, where the value is a Python literal or a bare word."""
    name, equals, text = map(str.strip, setting.partition("="))
    if not equals or name in ("name", "vectors"):
        refuse("--set", setting, "a parameter of the method and its value, such as a=1e-4")
    try:
        value = ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        value = _WORDS.get(text.lower(), text)
    return name.replace("-", "_"), value
