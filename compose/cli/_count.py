"""``compose-vectors vectors count``."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from compose._atomic import check_replaceable
from compose._checks import brief
from compose.cli._options import Column, Encoding, Header, InputFormat, note, reading
from compose.exceptions import FormatError


def count(
    texts: Annotated[
        list[Path], typer.Argument(metavar="TEXTS...", help="Files of texts, as for embed.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write the table to.")],
    window: Annotated[int, typer.Option(help="How many words on each side are near.")] = 5,
    n_contexts: Annotated[int, typer.Option(help="How many common words are contexts.")] = 2000,
    min_count: Annotated[int, typer.Option(help="How often a word must occur to get a row.")] = 5,
    n_words: Annotated[int | None, typer.Option(help="The most words that get a row.")] = None,
    stop_words: Annotated[
        str,
        typer.Option(
            metavar="LIST", help="Words that are not contexts: english, none, or a file of words."
        ),
    ] = "english",
    weighting: Annotated[str, typer.Option(metavar="NAME", help="ratio or ppmi.")] = "ratio",
    reduction: Annotated[
        str | None, typer.Option(metavar="NAME", help="svd or nmf. By default, no reduction.")
    ] = None,
    dim: Annotated[
        int | None, typer.Option(help="The dimension after --reduction. By default, 300.")
    ] = None,
    phrases: Annotated[
        Path | None,
        typer.Option(help="A file of phrases to give rows to: one a line, spaces between words."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the reduction.")] = 0,
    column: Column = None,
    header: Header = None,
    input_format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Make a table from the counts of words that occur near each other."""
    from compose import building
    from compose.cli._overwriting import check_not_input
    from compose.text._interface import locate, read_lines, stream_texts
    from compose.vectors._interface import STORE

    check_replaceable(out, STORE.marker)
    request = reading(column, header, input_format, encoding)
    stop_file = None if stop_words in ("english", "none") else Path(stop_words)
    check_not_input(out, [locate(path)[0] for path in [*texts, stop_file, phrases] if path])
    options: dict[str, Any] = {"weighting": weighting, "reduction": reduction}
    if stop_file is not None:
        options["stop_words"] = [word for line in read_lines(stop_file) for word in line.split()]
    elif stop_words == "none":
        options["stop_words"] = None
    table = building.count_space(
        chain.from_iterable(stream_texts(path, request) for path in texts),
        window=window,
        n_contexts=n_contexts,
        min_count=min_count,
        n_words=n_words,
        dim=dim,
        phrases=None if phrases is None else _read_phrases(phrases),
        seed=seed,
        verbose=True,
        **options,
    )
    table.save(out)
    note(f"Wrote {len(table):,} rows of {table.dim} dimensions to {out}.")


def _read_phrases(path: Path) -> list[list[str]]:
    from compose.text._interface import read_lines

    phrases = [line.split() for line in read_lines(path)]
    if not any(phrases):
        raise FormatError(f"{path} holds no phrases. Write one a line, or leave --phrases out.")
    for number, words in enumerate(phrases, 1):
        if len(words) == 1:
            raise FormatError(
                f"{path}, line {number}: expected two or more words with spaces between them, "
                f"but found {brief(words[0])}."
            )
    return [words for words in phrases if words]
