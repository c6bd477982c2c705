"""Open a file's content, whether or not it is compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from compose._checks import suggest
from compose._terminal import printable
from compose.exceptions import FormatError

# Text and vectors shrink 2 to 10 times. Past both limits, a file is made to exhaust its reader.
_ALWAYS_ALLOWED, _LARGEST_RATIO = 1 << 28, 1000
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError)
_ZIP_ERRORS = (*_DAMAGE, NotImplementedError, RuntimeError, ValueError)


@contextmanager
def open_content(path: Path, member: str | None = None) -> Iterator[io.BufferedReader]:
    """Yield a file's bytes. gz, bz2, xz and zip are recognised by their first bytes, and unpacked.

    `member` chooses among the files of a zip archive.
    """
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        head = file.peek(10)
        unpacked: IO[bytes] | io.BufferedIOBase
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            unpacked = _open_member(file, path, member, stack)
        elif member is not None:
            raise FormatError(f"{path} is not a zip archive, so it does not hold {member!r}.")
        elif head.startswith(b"\x1f\x8b"):
            unpacked = gzip.GzipFile(fileobj=file)
        elif head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
            unpacked = bz2.BZ2File(file)
        elif head.startswith(b"\xfd7zXZ\x00"):
            unpacked = lzma.LZMAFile(file)  # noqa: SIM115
        else:
            yield file
            return
        stack.enter_context(unpacked)
        yield io.BufferedReader(_Unpacking(unpacked, file, path), 1 << 20)


def split_member(path: Path) -> tuple[Path, str | None]:
    """Read ``archive.zip/name`` as an archive and a member. Any other path has no member."""
    if not path.exists():
        for parent in path.parents:
            if parent.is_file():
                return parent, path.relative_to(parent).as_posix()
    return path, None


class _Unpacking(io.RawIOBase):
    """Turns the faults of a compressed stream into the library's own error."""

    def __init__(self, unpacked: Any, packed: IO[bytes], path: Path) -> None:
        self._unpacked, self._packed, self._path, self._size = unpacked, packed, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._unpacked.readinto(buffer)
        except _DAMAGE as error:
            raise _damaged(self._path, error) from None
        self._size += count
        is_large = self._size > _ALWAYS_ALLOWED and self._packed.seekable()
        if is_large and self._size > _LARGEST_RATIO * self._packed.tell():
            raise FormatError(
                f"{self._path} unpacks to over {_LARGEST_RATIO:,} times its size, which no real "
                "data does. If you trust it, unpack it yourself."
            )
        return count


def _open_member(file: IO[bytes], path: Path, member: str | None, stack: ExitStack) -> IO[bytes]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        names = [name for name in archive.namelist() if not is_clutter(name)]
        if member in names or (member is None and len(names) == 1):
            return archive.open(member or names[0])
    except _ZIP_ERRORS as error:
        raise _damaged(path, error) from None
    if not names:
        raise FormatError(f"The archive {path} is empty.")
    problem = "holds several files" if member is None else f"does not hold {member!r}"
    names = list(map(printable, names))  # A line break in one would pass for the message's own.
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    raise FormatError(
        f"{path} {problem}. Choose one of {listed}, as in {path}/{names[0]}."
        + suggest(member or "", names)
    )


def is_clutter(name: str) -> bool:
    """Tell folders, and what macOS adds to an archive, from its files."""
    return name.endswith("/") or name.startswith("__MACOSX/") or PurePosixPath(name).name[:1] == "."


def _damaged(path: Path, error: Exception) -> FormatError:
    return FormatError(f"{path} cannot be unpacked ({error}). If it is cut off, get it again.")
