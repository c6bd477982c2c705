"""Take known files out of an archive that cannot be trusted.

A member's name is only ever compared, never used as a path, and only ordinary files are read.
pooch's processors will not do: they set no limit, and on Python 3.11 `Untar` writes anywhere.
"""

import errno
import gzip
import io
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

from compose._download import Capped, MirrorError

_Members: TypeAlias = Generator[tuple[str, Callable[[], Any]], None, None]
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError, RuntimeError)


def unpack(archive: Path, wanted: Mapping[str, Path], limit: int) -> None:
    """Copy the first member whose path ends in each key of `wanted` to that key's path.

    No file, and no tar as a whole, may unpack to more than `limit` bytes.
    """
    missing = dict(wanted)
    try:
        with archive.open("rb") as file, closing(_members(file, limit)) as members:
            for name, read in members:
                if key := next((key for key in missing if f"/{name}".endswith(f"/{key}")), None):
                    with read() as source, missing.pop(key).open("wb") as target:
                        shutil.copyfileobj(source, Capped(target, limit))
    except (*_DAMAGED, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk is at fault.
        raise MirrorError("the file is not an archive, or is damaged") from error
    if missing:
        raise MirrorError(f"the archive has no file {min(missing)}")


def _members(file: IO[bytes], limit: int) -> _Members:
    start = file.read(2)
    file.seek(0)
    if start == b"PK":
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                # Other methods of compression are unpacked in memory without any bound.
                is_plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if is_plain and stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG):
                    yield entry.filename, partial(zipped.open, entry)
        return
    stream = _Bounded(gzip.GzipFile(fileobj=file) if start == b"\x1f\x8b" else file, limit)
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            if member.isreg():
                yield member.name, partial(tar.extractfile, member)
    while stream.read(1 << 16):  # gzip's checksum comes last.
        pass


class _Bounded(io.RawIOBase):
    """Counts all that is read, so that headers and unwanted members are limited too."""

    def __init__(self, file: IO[bytes] | gzip.GzipFile, limit: int) -> None:
        self._file, self._limit = file, limit

    def read(self, size: int = -1) -> bytes:
        chunk = self._file.read(size)
        if self._file.tell() > self._limit:
            raise MirrorError(f"the archive is too large, over {self._limit:,} bytes")
        return chunk
