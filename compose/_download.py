"""Fetch a file whole and verified, or not at all."""

import math
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TypeVar

from compose._atomic import remove_abandoned
from compose._terminal import printable
from compose.exceptions import DownloadError

M = TypeVar("M")

_TIMEOUT = 30  # how many seconds a server may be silent


class MirrorError(Exception):
    """One address failed, and another may do better."""


class Capped:
    """Writes to a file, and refuses to go past `limit` bytes."""

    def __init__(self, file: IO[bytes], limit: float) -> None:
        self._file, self._limit, self.flush = file, limit, file.flush

    def write(self, chunk: bytes) -> int:
        """Write a chunk whole, or raise `MirrorError`."""
        if self._file.tell() + len(chunk) > self._limit:
            raise MirrorError(f"a file is too large, over {self._limit:,} bytes")
        return self._file.write(chunk)


def download(urls: Sequence[str], target: Path, checksum: str) -> Path:
    """Return `target`, after fetching it from the first of `urls` that works if it is not there.

    `checksum` is ``"md5:HEX"`` or ``"sha256:HEX"``. Only a file that matches it gets the target's
    name, so one that is there already is trusted, and costs no request.
    """

    def install(url: str, scratch: Path) -> None:
        retrieve(url, scratch / target.name, checksum).replace(target)

    with suppress(OSError):
        if target.is_file():
            return target
    remedy = f"get the file ({checksum}) some other way and put it at {target}"
    try_mirrors(target.name, urls, install, target.parent, remedy)
    return target


def try_mirrors(
    title: str, mirrors: Sequence[M], install: Callable[[M, Path], None], cache: Path, remedy: str
) -> M:
    """Return the first mirror that `install` succeeds with, given a scratch folder in `cache`."""
    failures = ""
    for mirror in mirrors:
        try:
            cache.mkdir(parents=True, exist_ok=True)
            remove_abandoned(cache.glob(".*.partial"))
            with TemporaryDirectory(".partial", ".download.", cache) as scratch:
                install(mirror, Path(scratch))
            return mirror
        except MirrorError as error:
            failures += f"  {error}\n"
        except OSError as error:
            raise DownloadError(
                f"Could not write to {cache}: {error.strerror or error}. Make room, or set "
                f"COMPOSE_CACHE to a folder that can be written. Or {remedy}."
            ) from error
    raise DownloadError(
        f"Could not download {title}.\n{failures}Check the connection (behind a proxy, set "
        f"REQUESTS_CA_BUNDLE) and try again, or {remedy}."
    )


def retrieve(url: str, path: Path, checksum: str | None = None, limit: float = math.inf) -> Path:
    """Write what `url` answers to `path`, which must be new, or raise `MirrorError`."""
    import pooch
    import requests
    from tqdm import tqdm

    def capped(url: str, partial: str, _: None) -> None:
        Path(partial).unlink()  # pooch makes it private, but other users may share the cache.
        # pooch sets the real total, but ignores a bar that has none to begin with.
        name = printable(path.name)
        bar = tqdm(desc=name, total=1, unit="B", unit_scale=True, leave=False, file=sys.stderr)
        headers = {"Accept-Encoding": "identity"}
        get = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=_TIMEOUT, headers=headers)
        with bar, Path(partial).open("xb") as file:
            get(url, Capped(file, limit), None)

    # pooch prints advice for its own callers, which ours cannot follow.
    thread, logger = threading.get_ident(), pooch.get_logger()
    logger.addFilter(quiet := lambda record: record.thread != thread)
    try:
        pooch.retrieve(url, checksum, path.name, path.parent, downloader=capped)
    except (requests.RequestException, ValueError, MirrorError) as error:
        raise MirrorError(f"{url}: {error}") from error
    finally:
        logger.removeFilter(quiet)
    return path
