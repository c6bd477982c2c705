"""Find the evaluation sets' files, in the user's folder or by downloading them."""

from pathlib import Path

from compose._cache import cache_folder
from compose._checks import as_path, refuse
from compose._types import PathLike
from compose.evaluation import _sources
from compose.evaluation._fetch import REMEDY, fetch, is_cached
from compose.exceptions import DownloadError, MissingFileError, ParameterError

# What the folder of downstream tasks is called. "probing", "phrases" and "GLUE" may lie beside it.
_DOWNSTREAM = ("downstream", "senteval")


class Data:
    """The files under `folder`; or if that is None, downloads in the library's cache."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = None if folder is None else as_path("data", folder).absolute()
        if self.folder is not None and not self.folder.is_dir():
            raise ParameterError(
                f"There is no folder at {self.folder}. Set data= (or --data, or COMPOSE_DATA) to a "
                "folder in SentEval's layout, or leave it out to download the data."
            )
        self._failures: dict[str, str] = {}

    def file(self, name: str) -> Path:
        """Return the path of a file of SentEval's layout, such as "MR/rt-polarity.pos"."""
        if not name or Path(name).anchor or ".." in Path(name).parts:
            refuse("name", name, "a relative path within the data folder")
        return self._download(name) if self.folder is None else _find(self.folder, name)

    def _download(self, name: str) -> Path:
        cache = cache_folder("evaluation")
        data = next((data for data in _sources.DATA_SETS if name in data.files), None)
        if data is None:
            if not (cache / name).is_file():
                raise MissingFileError(
                    f"{name} cannot be downloaded. {_by_hand(name) or 'Get it yourself'} and put "
                    f"it at {cache / name}, or {REMEDY}."
                )
        elif not is_cached(data, cache):
            # Each encoder asks again, and should not wait for the same dead servers.
            if data.title in self._failures:
                raise DownloadError(self._failures[data.title])
            try:
                fetch(data, cache)
            except DownloadError as error:
                self._failures[data.title] = str(error)
                raise
        return cache / name


def _find(folder: Path, name: str) -> Path:
    roots = [folder, *(folder / inner for inner in _DOWNSTREAM if (folder / inner).is_dir())]
    if name.startswith(("probing/", "phrases/", "GLUE/")):
        outer = (path.parent for path in (folder, folder.resolve()) if path.name in _DOWNSTREAM)
        roots += dict.fromkeys(outer)
    for root in roots:
        if (root / name).is_file():
            return root / name
    if any(name in data.files for data in _sources.DATA_SETS):
        advice = "Add it, or leave out data= (--data, COMPOSE_DATA) to download it."
    else:
        advice = f"{_by_hand(name) or 'Get it'} and add it."
    raise MissingFileError(f"There is no {name} in {' or '.join(map(str, roots))}. {advice}")


def _by_hand(name: str) -> str | None:
    return next((how for start, how in _sources.BY_HAND.items() if name.startswith(start)), None)
