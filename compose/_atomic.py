"""Write a file or a folder whole or not at all, and recover from a write that was killed.

Work is done under a hidden name that ends in ``.partial``. A folder that is complete becomes
``.ready``, and the one that it replaces ``.old``, so the names tell how far a killed save got.
"""

import errno
import glob
import json
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from compose._checks import check_exists
from compose.exceptions import DiskFullError, InputError

_ABANDONED_AFTER = 3600  # seconds
# An empty folder may be the working folder or a mounted volume, so it is filled from inside.
_INSIDE = f".new.{'[0-9a-f]' * 12}"


@contextmanager
def writing(what: Path | str) -> Iterator[None]:
    """Give the error for a full disk if the block meets one. An inner block's error stands."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) or isinstance(error, DiskFullError):
            raise
        raise DiskFullError(
            error.errno,
            f"The disk is full, so {what} could not be written ({os.strerror(error.errno)}). "
            "Make room, or choose another place.",
        ) from error


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `target` if the block succeeds, and vanishes if not."""
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not an ordinary file. Name a file to write.")
    check_exists(target.parent, "folder")
    target = target.resolve()
    remove_abandoned(_left_beside(target))
    scratch = _scratch(target.parent, _prefix(target))
    try:
        with writing(target):
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def check_replaceable(target: Path, marker: str) -> None:
    """Refuse a folder that holds anything but what an earlier save listed in its `marker` file."""
    recover(target)
    nearest = next(path for path in (target, *target.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder to write.")
    if nearest != target:
        return
    others = {entry.name for entry in target.iterdir() if not entry.match(f"{_INSIDE}.*")}
    others.discard(".DS_Store")
    inner: list[str] = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        manifest = json.loads((target / marker).read_bytes())
        listed, inner = manifest["files"], manifest.get("inner", [])
        folders = {parent.as_posix() for name in listed for parent in Path(name).parents}
        for folder in others & folders:
            inside = (entry for entry in (target / folder).rglob("*") if entry.name != ".DS_Store")
            others |= {entry.relative_to(target).as_posix() for entry in inside}
        others -= {marker, *listed, *folders, *inner}
    if others:
        raise InputError(
            f"{target} holds other files, such as {min(others)!r}, which saving would delete. "
            "Name a new or empty folder"
            + (", or delete this one if it is a damaged save." if marker in others else ".")
        )
    for name in inner:  # A save inside another is named for its kind.
        check_replaceable(target / name, f"{name}.json")
    if (target / marker).exists() and Path.cwd().is_relative_to(target.resolve()):
        raise InputError(f"Saving would replace {target}, the working folder. Save from outside.")


@contextmanager
def new_folder(target: Path, marker: str) -> Iterator[Path]:
    """Yield a scratch folder that replaces `target` if the block succeeds, and vanishes if not."""
    check_replaceable(target, marker)
    target = target.resolve()
    for leftover in [*target.glob(f"{_INSIDE}.*"), *_left_beside(target, ".old")]:
        _remove(leftover)
    remove_abandoned(_left_beside(target))
    is_empty = target.exists() and not (target / marker).exists()
    scratch = _scratch(target, ".new.") if is_empty else _scratch(target.parent, _prefix(target))
    ready, old = scratch.with_suffix(".ready"), scratch.with_suffix(".old")
    try:
        with writing(target):
            scratch.mkdir(parents=True)
            yield scratch
            scratch.rename(ready)
            if is_empty:
                _move_out(ready)
                return
            if target.exists():
                shutil.copymode(target, ready)
                target.rename(old)
            with suppress(FileNotFoundError):  # A load took this save for a killed one.
                ready.rename(target)
    finally:
        recover(target)
        if old.exists() and not target.exists():
            old.rename(target)
        for folder in (scratch, old, ready):
            shutil.rmtree(folder, ignore_errors=True)


def recover(target: Path) -> None:
    """Finish a save that was stopped while it put a complete folder in place."""
    with suppress(OSError, ValueError):
        target = Path(os.path.realpath(target))
        for ready in target.glob(f"{_INSIDE}.ready"):
            _move_out(ready)
        for old in _left_beside(target, ".old"):
            with suppress(OSError):  # It fails, as it should, if a folder with files is there.
                old.with_suffix(".ready").rename(target)


def remove_abandoned(paths: Iterable[Path]) -> None:
    """Remove those of some scratch files and folders that have not been written for an hour."""
    for path in paths:
        with suppress(OSError):
            written = max(each.stat().st_mtime for each in (path, *path.rglob("*")))
            if time.time() - written > _ABANDONED_AFTER:
                _remove(path)


def _move_out(folder: Path) -> None:
    """Move all of a folder to its parent, the manifest last. Other processes may be helping."""
    with suppress(FileNotFoundError):
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.suffix == ".json"):
            with suppress(FileNotFoundError):
                if not (place := folder.parent / entry.name).exists():
                    entry.rename(place)
        folder.rmdir()


def _remove(path: Path) -> None:
    """Rename first, so that a writer that is still alive fails instead of keeping a part."""
    with suppress(OSError):
        path = path.rename(path.with_suffix(".old"))
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _left_beside(target: Path, suffix: str = "") -> list[Path]:
    return list(target.parent.glob(f"{glob.escape(_prefix(target))}*{suffix}"))


def _prefix(target: Path) -> str:
    """Return how a target's scratch names start. The checksum tells long names apart."""
    return f".{target.name[:40]}.{zlib.crc32(os.fsencode(target.name)):08x}."


def _scratch(folder: Path, prefix: str) -> Path:
    return folder / f"{prefix}{secrets.token_hex(6)}.partial"
