"""Read files of texts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, repeat
from pathlib import Path
from typing import Literal, NamedTuple

from compose._checks import as_path, check_choice, check_flag, refuse
from compose._types import PathLike
from compose.exceptions import ParameterError
from compose.text._delimited import open_delimited
from compose.text._json_lines import looks_like_json, open_json_lines
from compose.text._layout import looks_like_table
from compose.text._lines import Lines, find_lines
from compose.text._parquet import is_parquet, open_parquet
from compose.text._request import FORMATS, Reader, Record, Request, check_encoding
from compose.text._source import Source, locate, open_source

_LONGEST_SNIFFED = 1 << 18
_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}


def read_texts(
    path: PathLike,
    *,
    column: str | None = None,
    header: bool | None = None,
    format: Literal["text", "csv", "tsv", "jsonl", "parquet"] | None = None,
    encoding: str | None = None,
) -> Iterator[str]:
    """Read the texts of a file, one at a time.

    The file may be compressed (gz, bz2, xz or zip). One that could be read in two ways is refused,
    with the parameter that settles it.

    Parameters
    ----------
    path : str or path
        A file, a member of an archive as in ``"data.zip/train.csv"``, or ``"-"`` for standard
        input.
    column : str, optional
        The name of the column or JSON field that holds the texts, in any case. By default
        ``"text"``, or the only one.
    header : bool, optional
        Whether a CSV or TSV file has a header. By default it must have one, which names `column`.
        Without one, the columns are named ``"1"``, ``"2"`` and so on.
    format : {"text", "csv", "tsv", "jsonl", "parquet"}, optional
        By default, told from the suffix and the content. ``"text"`` is one text a line.
    encoding : str, optional
        The name of any of Python's text codecs, such as ``"cp1251"``. By default UTF-8, UTF-16,
        UTF-32 and Windows-1252 are recognised.

    Returns
    -------
    iterator of str
        A text for each record, in order, with ``""`` for an empty or null one. The file is read,
        and its faults are raised, during iteration.

    Examples
    --------
    >>> list(read_texts("reviews.csv", column="review"))  # doctest: +SKIP
    ['Hot tea, at last', '', 'Cold again']
    """
    if not isinstance(path, str | os.PathLike):
        refuse("path", path, "the path of a file")
    if not isinstance(column, str | None):
        refuse("column", column, "a column's name, or with header=False its number, such as '1'")
    if header is not None:
        check_flag("header", header)
    if format is not None:
        check_choice("format", format, FORMATS)
    check_encoding("encoding", encoding)
    file = as_path("path", path)
    locate(file)
    header = None if header is None else bool(header)
    return stream_texts(file, Request(column, header, format, encoding=encoding))


class TextFile(NamedTuple):
    """An open file, whose records can be read any number of times. `unit` is what numbers them."""

    name: str
    records: Reader
    unit: str = "line"

    def texts(self) -> Iterator[str]:
        """Yield each record's text."""
        return (text for _, text, _ in self.records())


@contextmanager
def open_texts(path: Path, request: Request) -> Iterator[TextFile]:
    """Settle how to read a file, with any warnings that are due, and yield it."""
    with open_source(path) as source:
        yield _open(source, request)


def stream_texts(path: Path, request: Request) -> Iterator[str]:
    """Yield the texts of a file, for one who reads them once."""
    with open_texts(path, request) as file:
        yield from file.texts()


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a file, without their ends."""
    with open_source(path) as source:
        yield from (text for _, text, _ in _plain(find_lines(source)))


def _open(source: Source, request: Request) -> TextFile:
    format = request.format or ("parquet" if is_parquet(source) else _SUFFIXES.get(source.suffix()))
    if format == "parquet":
        return TextFile(source.name, open_parquet(source, request), "row")
    lines = find_lines(source, request)
    head = lines.head()
    if not head:
        return TextFile(source.name, lambda: iter(()))
    format = format or _recognise(head, source, request)
    if format == "jsonl":
        return TextFile(source.name, open_json_lines(lines, request))
    if format != "text":
        return TextFile(source.name, open_delimited(lines, request, format))
    if _asks_for_table(request):
        raise ParameterError(
            f"With {request.spell('format', 'text')}, {source.name} has no columns and no header. "
            "Leave out that option, or those that choose them."
        )
    return TextFile(source.name, partial(_plain, lines))


def _asks_for_table(request: Request) -> bool:
    return request.column is not None or request.id_column is not None or bool(request.header)


def _recognise(head: list[str], source: Source, request: Request) -> str:
    """Return the format of a file whose name does not tell."""
    if looks_like_json(head):
        return "jsonl"
    if _asks_for_table(request):
        return "tsv" if 2 * sum("\t" in line for line in head) > len(head) else "csv"
    if looks_like_table([line[:_LONGEST_SNIFFED] for line in head], source):
        raise ParameterError(
            f"{source.name} looks like a table. Choose its column of texts with "
            f"{request.spell('column', 'NAME')}, or take each whole line as a text with "
            f"{request.spell('format', 'text')}."
        )
    return "text"


def _plain(lines: Lines) -> Iterator[Record]:
    return zip(count(1), lines.stripped(), repeat(None))
