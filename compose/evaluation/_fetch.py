"""Download a data set into the cache, checked and whole, or not at all."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from compose._checks import warn
from compose._download import MirrorError, retrieve, try_mirrors
from compose.evaluation._unpack import unpack
from compose.exceptions import ComposeWarning

REMEDY = "pass a folder in SentEval's layout as data= (or --data, or COMPOSE_DATA)"


class Expected(NamedTuple):
    """What a file holds when it is right."""

    lines: int
    blanks: bool = True  # whether blank lines count
    slack: int = 0  # by how many lines the count may differ
    sha256: str | None = None


class Part(NamedTuple):
    """One address. `files` is the name to save it under, or for an archive, names by member."""

    url: str
    files: str | Mapping[str, str]
    limit: int = 1 << 26  # in bytes, packed and unpacked
    keep_as: str | None = None  # An archive that serves other sets too is kept under this name.


class Mirror(NamedTuple):
    """One way to get a whole set."""

    parts: list[Part]
    convert: Callable[[Path], None] | None = None  # brings the files in a folder into the layout
    caveat: str | None = None  # how this copy differs from the original


class DataSet(NamedTuple):
    """Files that are fetched together, by their names in the layout."""

    title: str
    files: Mapping[str, Expected]
    mirrors: list[Mirror]


def fetch(data: DataSet, cache: Path) -> None:
    """Put a set's files under `cache`, all from the first mirror that has them right."""
    remedy = f"get the files some other way and {REMEDY}"
    mirror = try_mirrors(data.title, data.mirrors, partial(_install, data, cache), cache, remedy)
    if mirror.caveat:
        warn(
            f"{data.title} could not be had from its own address. {mirror.caveat} "
            f"To use the original, {REMEDY}.",
            ComposeWarning,
        )


def _install(data: DataSet, cache: Path, mirror: Mirror, scratch: Path) -> None:
    for name in data.files:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
    for part in mirror.parts:
        _get(part, scratch, cache)
    try:
        if mirror.convert:
            mirror.convert(scratch)
        for name, expected in data.files.items():
            _check(scratch, name, expected)
    except MirrorError as error:
        others = " and the files beside it" if len(mirror.parts) > 1 else ""
        raise MirrorError(f"{mirror.parts[0].url}{others}: {error}") from error
    if not is_cached(data, cache):  # Another process may have been quicker.
        # The files that are absent go last, so that the set is not whole until all of it is new.
        for name in sorted(data.files, key=lambda name: not (cache / name).exists()):
            (cache / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(cache / name)
    for part in mirror.parts:
        if part.keep_as and (scratch / part.keep_as).exists():
            (scratch / part.keep_as).replace(cache / part.keep_as)


def is_cached(data: DataSet, cache: Path) -> bool:
    """Tell whether all of a set's files are there."""
    return all((cache / name).is_file() for name in data.files)


def _get(part: Part, scratch: Path, cache: Path) -> None:
    if isinstance(part.files, str):
        retrieve(part.url, scratch / part.files, limit=part.limit)
        return
    wanted = {member: scratch / name for member, name in part.files.items()}
    if part.keep_as and (kept := cache / part.keep_as).is_file():
        try:
            unpack(kept, wanted, part.limit)
            return
        except MirrorError:
            kept.unlink(missing_ok=True)
    archive = scratch / (part.keep_as or f"archives/{basename(part.url)}")
    retrieve(part.url, archive, limit=part.limit)
    try:
        unpack(archive, wanted, part.limit)
    except MirrorError as error:
        raise MirrorError(f"{part.url}: {error}") from error


def _check(folder: Path, name: str, expected: Expected) -> None:
    from pooch import file_hash

    with (folder / name).open("rb") as file:
        count = sum(expected.blanks or not line.isspace() for line in file)
    if abs(count - expected.lines) > expected.slack:
        raise MirrorError(f"{name} has {count:,} lines, not {expected.lines:,}")
    if expected.sha256 and (found := file_hash(str(folder / name))) != expected.sha256:
        raise MirrorError(f"{name}: the file has the wrong checksum, sha256:{found}")
