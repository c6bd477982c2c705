"""Keep each large file's table in the library's own format, so that it opens at once next time.

An entry's name is a digest of the source's path and one of its state, so an entry never changes:
processes that race write the same content, and a changed source has no entry. Opening at once is
the point, so of an array that is mapped only the size and ends are checked.
"""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from compose._atomic import remove_abandoned
from compose._cache import cache_folder
from compose.exceptions import ComposeError
from compose.vectors._formats import _folder, _projector
from compose.vectors._parts import Parts

_SMALLEST = 1 << 24
_READERS_VERSION = 2  # Raise this when a reader's result changes.


def state(path: Path) -> list[tuple[int, int, int]]:
    """Return what changes whenever one of a table's files is written."""
    files = [path, *_projector.word_files(path)]
    if path.is_dir():
        patterns = ("*", "0_StaticEmbedding/*", "vocab/*", "*/vocab/*")
        files = sorted(file for each in patterns for file in path.glob(each) if file.is_file())
    return [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(Path.stat, files)]


def read_once(path: Path, how: object, limit: int | None, read: Callable[[], Parts]) -> Parts:
    """Return what `read` gives, from the cache if it is there. `how` holds any other options."""
    before = state(path)
    if sum(size for size, _, _ in before) < _SMALLEST:
        return read()
    root, source = cache_folder("tables"), _digest(path.resolve(), how)
    stem = f"{source}-{_digest(before, _READERS_VERSION)}"
    entry = root / f"{stem}-{limit or 'all'}"
    with suppress(ComposeError, OSError):
        return _folder.read(entry, verify=False)
    parts = read()
    if state(path) == before:
        with suppress(ComposeError, OSError):  # A full or read-only disk only costs time.
            _sweep(root, source, stem)
            with suppress(ComposeError):  # Another process may have finished meanwhile.
                return _folder.read(entry, verify=False)
            shutil.rmtree(entry, ignore_errors=True)
            _folder.write(parts, entry)
            return _folder.read(entry, verify=False)
    return parts


def _sweep(root: Path, source: str, stem: str) -> None:
    """Remove the entries of a source's earlier states, and what killed processes left."""
    for entry in root.glob(f"{source}-*"):
        if not entry.name.startswith(stem):
            shutil.rmtree(entry, ignore_errors=True)
    remove_abandoned(root.glob(".*"))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
