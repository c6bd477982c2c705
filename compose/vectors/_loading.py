"""From what the user names to a table's content."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from compose._atomic import recover
from compose._checks import (
    as_path,
    check_choice,
    check_count,
    check_exists,
    check_flag,
    refuse,
    suggest,
)
from compose._types import PathLike
from compose.exceptions import FormatError, MissingFileError
from compose.text._interface import split_member
from compose.vectors import _converted, _formats, _published
from compose.vectors._parts import Parts
from compose.vectors._table import BUILT_IN, WordVectors

_GENSIM_SUFFIX = re.compile(r"\.(kv|model)(\.(gz|bz2|xz))?$", re.IGNORECASE)


class Origin(NamedTuple):
    """The arguments that load a table again."""

    source: str
    format: str | None
    limit: int | None
    counts: Any


def is_name(source: PathLike) -> bool:
    """Tell whether a source is the name of a table, as opposed to the user's own path."""
    return isinstance(source, str) and (source == BUILT_IN or _published.is_published(source))


def load(
    source: PathLike, format: str | None, limit: int | None, counts: Any, verify: bool
) -> tuple[Parts, Origin]:
    """Do the work of `WordVectors.load`."""
    if not isinstance(source, str | os.PathLike):
        refuse("source", source, "a path or a published name")
    if format is not None:
        check_choice("format", format, _formats.FORMATS, "None")
    if limit is not None:
        check_count("limit", limit, 1, "None")
    check_flag("verify", verify)
    if isinstance(counts, str | os.PathLike):
        counts = str(as_path("counts", counts).absolute())
        check_exists(Path(counts), "file of word counts")
    elif hasattr(counts, "items"):
        counts = dict(counts.items())
    elif counts is not None:
        refuse("counts", counts, "a mapping, the path of a file of word counts, or None")

    limit = limit and int(limit)
    parts = _read(source, format, limit, verify)
    if counts is not None:
        from compose.vectors._count_files import read_counts
        from compose.vectors._word_lists import with_counts

        parts = with_counts(parts, read_counts(Path(counts)) if isinstance(counts, str) else counts)
    where = source if is_name(source) else as_path("source", source).absolute()
    return parts, Origin(str(where), format, limit, counts)


def load_recorded(origin: dict[str, Any]) -> WordVectors:
    """Load the table that a file names. That file may be anyone's, so it cannot name a pickle."""
    source, format = origin["source"], origin["format"]
    if not is_name(source) and (format or _formats.recognise(*locate(source))) == "gensim":
        raise FormatError(f"{source} is a pickle, which is opened only if you name it yourself.")
    return WordVectors.load(**origin)


def _read(source: PathLike, format: str | None, limit: int | None, verify: bool) -> Parts:
    path, member = locate(source)
    chosen = format or _formats.recognise(path, member)
    if chosen == "gensim":
        if is_name(source):
            raise FormatError(f"{source} is a pickle, and a downloaded one is never opened.")
        if not (format or _GENSIM_SUFFIX.search(path.name)):
            raise FormatError(
                f"{source} is a pickle, and opening one can run any code. If it is gensim's and "
                'you trust it, pass format="gensim", or rename it to end in .kv or .model.'
            )
    if chosen in ("compose", "gensim"):  # These need no converting.
        return _formats.read(path, member, chosen, limit, verify)
    return _converted.read_once(
        path, (member, chosen), limit, lambda: _formats.read(path, member, chosen, limit)
    )


def locate(source: PathLike) -> tuple[Path, str | None]:
    """Return the file or folder, and which member if it is an archive."""
    if source == BUILT_IN:
        return Path(__file__).with_name(BUILT_IN), None
    if is_name(source):
        return split_member(_published.fetch(str(source)))
    recover(path := as_path("source", source))
    path, member = split_member(path)
    if not path.exists():
        if re.match(r"\w+://", str(source)):
            raise MissingFileError(f"{source} is an address. Download it, and pass the file.")
        if close := suggest(str(source), [BUILT_IN, *_published.NAMES]):
            raise MissingFileError(f"{source} is neither a file nor a published name.{close}")
        check_exists(path, "file of word vectors")
    if not (path.is_file() or path.is_dir()):
        raise FormatError(f"{path} is a pipe or a device. Save the vectors to a file first.")
    return path, member
