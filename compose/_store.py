"""Folders of ``.npy`` arrays under a JSON manifest, which says what they are and checks them."""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._atomic import new_folder
from compose.exceptions import FormatError

# A mapped array changes with its file, so only one of more bytes than this is mapped.
LARGEST_READ = 1 << 28
# A longer file's checksum under "files" is of its ends. That of all of it is under "whole", where
# releases that do not know it pass it over.
_LONG, _END = 1 << 26, 1 << 20
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, EOFError)

Arrays = dict[str, NDArray[Any]]


class Content(NamedTuple):
    """What a folder holds. `unchecked` names the arrays of which only the ends were checked."""

    arrays: Arrays
    settings: dict[str, Any]
    unchecked: list[str]


class Store(NamedTuple):
    """One kind of folder, such as "table", and the newest version of its format."""

    kind: str
    version: int

    @property
    def marker(self) -> str:
        """The manifest's file name."""
        return f"{self.kind}.json"

    def write(
        self,
        target: Path,
        arrays: Arrays,
        settings: Mapping[str, Any],
        inner: Mapping[str, Callable[[Path], None]] | None = None,
    ) -> None:
        """Write a folder whole or not at all. `inner` names other saves to put inside it."""
        with new_folder(target, self.marker) as folder:
            for name, save in (inner or {}).items():
                save(folder / name)
            files, whole = {}, {}
            for name, array in arrays.items():
                path = folder / f"{name}.npy"
                path.parent.mkdir(exist_ok=True)
                save_array(path, array)
                files[f"{name}.npy"] = _describe(path)
                if path.stat().st_size > _LONG:
                    whole[f"{name}.npy"] = _crc32(path)
            content = {"settings": settings, "files": files}
            manifest = {
                "format": f"compose-{self.kind}",
                "version": self.version,
                **content,
                "crc32": _checksum(content),
                **({"whole": whole} if whole else {}),
                **({"inner": [*inner]} if inner else {}),
            }
            (folder / self.marker).write_text(json.dumps(manifest, indent=2) + "\n", "ascii")

    def read(self, folder: Path, verify: bool = True) -> Content:
        """Open a folder. Without `verify`, only the ends of a mapped array are checked."""
        if not (folder / self.marker).is_file():
            raise FormatError(f"{folder} is not a saved {self.kind}: it has no {self.marker}.")
        try:
            manifest = json.loads((folder / self.marker).read_bytes())
            if manifest["format"] != f"compose-{self.kind}":
                raise ValueError(f"it is in the format {manifest['format']!r}")
            is_newer = manifest["version"] > self.version
            if not is_newer:
                content = {name: manifest[name] for name in ("settings", "files")}
                if _checksum(content) != manifest["crc32"]:
                    raise ValueError(f"{self.marker} has changed since it was saved")
                return _load_all(folder, manifest, verify)
        except _MALFORMED as error:
            raise self.damaged(folder, error) from None
        raise FormatError(
            f"{folder} was saved in format version {manifest['version']}, but this release reads "
            f"up to version {self.version}. Upgrade compose-vectors."
        )

    def damaged(self, folder: Path, cause: Exception | str) -> FormatError:
        """Return the error for a folder whose content is wrong."""
        if isinstance(cause, KeyError):
            cause = f"{self.marker} lacks {cause}"
        elif isinstance(cause, json.JSONDecodeError | UnicodeError):
            cause = f"{self.marker} is not JSON ({cause})"
        return FormatError(
            f"The {self.kind} in {folder} is damaged: {cause}. Copy it again, or delete it "
            "and save anew."
        )


def save_array(path: Path, array: NDArray[Any]) -> None:
    """Write a ``.npy`` file. NumPy gets only `write`, since given a file it hides a full disk."""
    with path.open("wb") as file:
        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)


def _load_all(folder: Path, manifest: dict[str, Any], verify: bool) -> Content:
    content = Content({}, manifest["settings"], [])
    for name, description in manifest["files"].items():
        size, key = description["bytes"], name.removesuffix(".npy")
        whole = manifest.get("whole", {}).get(name) if verify or size <= LARGEST_READ else None
        content.arrays[key] = _load(folder, name, description, whole)
        if size > _LONG and whole is None:
            content.unchecked.append(key)
    return content


def _load(folder: Path, name: str, description: dict[str, int], whole: int | None) -> NDArray[Any]:
    path = folder / name
    if Path(name).is_absolute() or ".." in Path(name).parts or not path.is_file():
        raise ValueError(f"{name} is missing")
    before = path.stat()
    if _describe(path) != description or (whole is not None and _crc32(path) != whole):
        raise ValueError(f"{name} has been cut off or changed since it was saved")
    mode: Any = "r" if before.st_size > LARGEST_READ else None
    array = np.asarray(np.load(path, mmap_mode=mode, allow_pickle=False))
    if path.stat().st_mtime_ns != before.st_mtime_ns:
        raise ValueError(f"{name} changed while it was being read")
    return array


def _describe(path: Path) -> dict[str, int]:
    size = path.stat().st_size
    return {"bytes": size, "crc32": _crc32(path, only_ends=size > _LONG)}


def _crc32(path: Path, only_ends: bool = False) -> int:
    with path.open("rb") as file:
        checksum = zlib.crc32(file.read(_END))
        if only_ends:
            file.seek(-_END, os.SEEK_END)
        while block := file.read(_END):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _checksum(content: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())
