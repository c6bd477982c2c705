"""The guard against writing over a file that a command reads."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from compose._checks import as_path
from compose.exceptions import InputError
from compose.text._interface import STANDARD_INPUT, split_member
from compose.vectors._interface import word_files


def check_not_input(out: Path | None, inputs: Iterable[object]) -> None:
    """Refuse a file or folder to write that is, or holds, one of some values that may be paths."""
    for source in inputs:
        if out is not None and isinstance(source, str | Path) and source:
            is_read = False
            # Neither a table's name nor every stdin is a file.
            with suppress(OSError, ValueError, RuntimeError):
                is_read = _is_read(as_path("--out", out), source)
            if is_read:
                raise InputError(f"Writing {out} would overwrite the input. Choose another name.")


def _is_read(out: Path, source: str | Path) -> bool:
    if source == STANDARD_INPUT:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), out.stat())
    path, _ = split_member(as_path("A file", source))
    # A run's record need not exist yet. A word such as "corpus" is a file only if it does.
    if (isinstance(source, Path) or path.exists()) and path.resolve().is_relative_to(out.resolve()):
        return True
    return out.exists() and any(file.exists() and file.samefile(out) for file in _files(path))


def _files(path: Path) -> Iterator[Path]:
    """Yield the files that reading `path` may open."""
    yield path
    if path.is_dir():
        yield from path.rglob("*")
    else:  # gensim keeps large arrays beside the file, and the projector its words.
        yield from word_files(path)
        yield from path.parent.glob(f"{glob.escape(path.name)}.*.npy")
