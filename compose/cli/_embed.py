"""``compose-vectors embed``."""

from pathlib import Path
from typing import Annotated

import typer

from compose._atomic import writing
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
    parse_setting,
    reading,
    restore,
)


def embed(
    texts: TextsFile,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The file to write. By default, standard output."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="One of npy, parquet, csv, jsonl. By default, the suffix of --out, or npy.",
        ),
    ] = None,
    column: Column = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="A column to copy beside the vectors.")
    ] = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
    method: Method = None,
    vectors: Vectors = None,
    settings: Settings = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the fitted composer there.")
    ] = None,
    load: Load = None,
) -> None:
    """Write a vector for each text. A method that learns is first fitted on these texts."""
    from compose._core import needs_fit
    from compose.cli import _target
    from compose.cli._overwriting import check_not_input
    from compose.cli._parts import encode_parts, ids_of, survey
    from compose.cli._writers import WRITERS, Shape
    from compose.text._interface import locate, open_texts

    out = None if out == Path("-") else out
    request = reading(column, header, input_format, encoding)._replace(id_column=id_column)
    format = _target.choose_format(out, format, id_column)
    values = [value for _, value in map(parse_setting, settings or [])]
    check_not_input(out, [locate(texts)[0], vectors, *values])
    _target.check_folders(out, save, load)
    with (
        _target.new_output(out) as scratch,
        writing(_target.TEMPORARY),  # Reading a pipe and fitting keep copies there.
        open_texts(texts, request) as file,
    ):
        n_rows, integer_ids = survey(file)
        if load is None:
            composer = build(method, vectors, settings, has_corpus=True)
            if save is not None or needs_fit(composer):
                fit_on(composer, file)
        else:
            composer = restore(load, method, vectors, settings)
            check_not_input(out, composer.get_params().values())
        shape = Shape(n_rows, list(composer.get_feature_names_out()), id_column, integer_ids)
        parts = encode_parts(file, composer, n_rows, "Composing")
        with writing(out or _target.TEMPORARY), scratch.open("wb") as output:
            WRITERS[format](output, shape, ((ids_of(part, shape), rows) for part, rows in parts))
        if save is not None:
            # Threads and progress bars belong to this run, and not to whoever loads the composer.
            composer.set_params(n_jobs=None, verbose=False).save(save)
            note(f"Saved the composer to {save}.")
    width = len(shape.features)
    note(f"Wrote {n_rows:,} vectors of {width} dimensions to {out or 'standard output'}.")
