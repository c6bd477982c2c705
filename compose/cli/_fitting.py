"""Get a composer ready for a command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compose.cli._options import build, restore
from compose.exceptions import InputError, ParameterError

if TYPE_CHECKING:
    from compose.composers import Composer
    from compose.text._interface import Request, TextFile

Fit = Annotated[
    Path | None, typer.Option(metavar="TEXTS", help="A file of texts to fit the method on.")
]
Load = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Use a saved composer, without fitting.")
]


def prepare(
    method: str | None,
    vectors: str | None,
    settings: list[str] | None,
    fit: Path | None,
    load: Path | None,
    request: Request,
) -> Composer:
    """For a text or two, load the composer, fit it on a file, or make sure that it needs no fit."""
    from compose._core import needs_fit
    from compose.text._interface import Request, open_texts

    if fit is None and request != Request(on_command_line=True):
        raise ParameterError(
            "--column, --header, --input-format and --encoding describe --fit TEXTS. Add it."
        )
    if load is not None:
        if fit is not None:
            raise ParameterError(
                "--load uses a composer as it was saved. Leave out --fit or --load."
            )
        return restore(load, method, vectors, settings)
    composer = build(method, vectors, settings, has_corpus=fit is not None)
    if fit is not None:
        with open_texts(fit, request) as file:
            if next(file.records(), None) is None:
                raise InputError(f"{file.name} holds no texts.")
            fit_on(composer, file)
    elif needs_fit(composer):
        raise ParameterError(
            f"With these vectors and settings, {type(composer).__name__} has to learn from a "
            "corpus, and two texts are too few. Add --fit TEXTS, or use --method additive."
        )
    return composer


def fit_on(composer: Composer, file: TextFile) -> None:
    """Fit a composer. If no text has a known word, give advice that suits the command line."""
    from compose._core import NoKnownWordError

    try:
        composer.fit(file.texts())
    except NoKnownWordError:
        raise InputError(
            f"No text of {file.name} has a known word, so there is nothing to learn. "
            "Check --column, and that --vectors suits the texts."
        ) from None
