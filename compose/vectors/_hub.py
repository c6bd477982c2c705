"""Fetch a table, and nothing more, from a repository on huggingface.co."""

import glob
import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from compose._atomic import new_file
from compose._cache import cache_folder
from compose._checks import import_extra, refuse, suggest
from compose.exceptions import DownloadError, FormatError, MissingFileError, ParameterError
from compose.vectors._formats._projector import is_pair
from compose.vectors._published import NAMES

_HUB_SOURCE = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:/(.*))?", re.ASCII)
_PICKLE = re.compile(
    r"(.*\.(kv|model|pkl|pickle|joblib|pt|pth|ckpt)|pytorch_model.*\.bin|training_args\.bin)"
    r"(\.(gz|bz2|xz|zip))?|.*\.(kv|model)\..*\.npy",
    re.IGNORECASE,
)
_VECTOR_FILE = re.compile(
    r"(?!(readme|licen[cs]e|notice|requirements|merges|vocab)[^.]*\.txt$)"
    r".*\.(vec|bin|txt|w2v|emb|gz|bz2|xz|zip)",
    re.IGNORECASE,
)
_STATIC = ("model.safetensors", "tokenizer.json")
_SETTINGS = ("config.json", "config_sentence_transformers.json", "modules.json")
# For each kind of folder: the files that show it, and those that its reader uses if they are there.
_LAYOUTS = (
    (("table.json",), ("*.npy",)),
    (("vectors", "key2row", "strings.json"), ("vectors.cfg",)),
    (_STATIC, _SETTINGS),
    (tuple(f"0_StaticEmbedding/{name}" for name in _STATIC), _SETTINGS),
)
_MOST_LISTED = 20


def from_hub(source: str) -> Path:
    """Fetch into the hub client's cache, and keep a receipt that spares asking it again.

    Offline, the client knows only a repository's latest commit, which may lack this table's files.
    """
    match = _HUB_SOURCE.fullmatch(source)
    inside = PurePosixPath((match and match[2]) or "")
    if match is None or inside.is_absolute() or ".." in inside.parts:
        refuse("A source on the hub", source, "'hf:owner/name' or 'hf:owner/name/path/in/repo'")
    name = match[1]
    for archive in inside.parents:
        if archive.suffix.lower() == ".zip":
            return from_hub(f"hf:{name}/{archive}") / inside.relative_to(archive)
    key = hashlib.sha256(str(name / inside).encode()).hexdigest()[:32]
    receipt = cache_folder("downloads") / "hub" / f"{key}.json"
    is_damaged = False
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        noted = json.loads(receipt.read_bytes())
        is_damaged = any(Path(file).stat().st_size != size for file, size in noted["sizes"].items())
        if not is_damaged:
            return Path(noted["path"])

    _refuse_pickle(name, inside)
    repository = _Repository(name, force_download=is_damaged)
    chosen, needed = _choose(repository, inside)
    root = repository.get(needed)
    path, sizes = root / chosen, {str(root / file): (root / file).stat().st_size for file in needed}
    with suppress(OSError):
        receipt.parent.mkdir(parents=True, exist_ok=True)
        with new_file(receipt) as scratch:
            scratch.write_text(json.dumps({"source": source, "path": str(path), "sizes": sizes}))
    return path


class _Repository:
    """A repository on the hub, held at the commit that was its newest when it was listed."""

    def __init__(self, name: str, force_download: bool) -> None:
        hub = import_extra("huggingface_hub", "hub")
        with _as_download_error(f"list the files of hf:{name}"):
            info = hub.HfApi().model_info(name, files_metadata=True, timeout=30)
        self.name, self.files = name, {PurePosixPath(f.rfilename): f for f in info.siblings or ()}
        self._download = partial(
            hub.snapshot_download, name, revision=info.sha, force_download=force_download
        )

    def get(self, files: list[PurePosixPath]) -> Path:
        """Fetch these files and no others, and return the repository's local folder."""
        with _as_download_error(f"download {', '.join(map(str, files))} from hf:{self.name}"):
            root = Path(self._download(allow_patterns=[glob.escape(str(file)) for file in files]))
            for file in files:  # If the hub fails, the client may return a folder that lacks some.
                _verify(root / file, self.files[file])
        return root.absolute()

    def read_json(self, file: PurePosixPath) -> Any:
        """Return the content of a small file, or None if there is no such file."""
        if file not in self.files:
            return None
        try:
            return json.loads((self.get([file]) / file).read_bytes())
        except (ValueError, RecursionError) as error:
            raise FormatError(
                f"hf:{self.name}/{file} is not JSON ({error}). Tell the repository's owner."
            ) from None


def _verify(path: Path, listed: Any) -> None:
    """Compare a large file with its SHA-256, and any other with its id in git.

    The client checks only the length. Some mirrors of the hub list no checksums.
    """
    if listed.lfs:
        expected, digest = listed.lfs.sha256, hashlib.sha256()
    else:
        header = b"blob %d\0" % path.stat().st_size
        expected, digest = listed.blob_id, hashlib.sha1(header, usedforsecurity=False)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: digest).hexdigest()
    if expected not in (None, found):
        for each in (path.resolve(), path):
            each.unlink(missing_ok=True)
        raise ValueError(f"{path.name} has the wrong checksum, and was discarded")


@contextmanager
def _as_download_error(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's HTTP library, and so its errors, vary by release.
        raise DownloadError(
            f"Could not {action}: {error.__cause__ or error}\nCheck the spelling and the "
            "connection, or give the path of a local copy. For a private or gated repository, set "
            "HF_TOKEN. If the cache is full or cannot be written, set HF_HUB_CACHE."
        ) from error


def _choose(
    repository: _Repository, inside: PurePosixPath
) -> tuple[PurePosixPath, list[PurePosixPath]]:
    """Return the one table at or under `inside`, and the files that it takes."""
    name = repository.name
    if inside in repository.files:
        return _choose_file(repository, inside)
    files = [file for file in repository.files if inside in file.parents]
    if not files and inside.parts:
        close = suggest(str(inside), map(str, repository.files))
        raise MissingFileError(f"There is no {str(inside)!r} in hf:{name}.{close}")

    _refuse_transformer(repository, inside)
    tables = _tables(files, inside)
    if not tables:
        for file in files:
            _refuse_pickle(name, file)
        raise FormatError(
            f"hf:{name / inside} holds no table that this library recognises. If one of its files "
            f"has word vectors, name it:{_listing(name, files)}"
        )
    if len(tables) > 1:
        raise ParameterError(
            f"hf:{name / inside} holds several tables. Name one:{_listing(name, tables)}"
        )
    [(chosen, needed)] = tables.items()
    if chosen != inside:
        _refuse_transformer(repository, chosen.parent if chosen in needed else chosen)
    return chosen, needed


def _choose_file(
    repository: _Repository, file: PurePosixPath
) -> tuple[PurePosixPath, list[PurePosixPath]]:
    """Return the table that a named file is, or is a part of, and the files that it takes."""
    if not _VECTOR_FILE.fullmatch(file.name):
        for folder in file.parents:
            _refuse_transformer(repository, folder)
    for chosen, needed in _tables(list(repository.files), PurePosixPath()).items():
        if file in needed:
            return chosen, needed
    if file.suffix in (".safetensors", ".npy", ".json"):
        raise FormatError(
            f"hf:{repository.name}/{file} is not a table, nor part of one that this library "
            "recognises. Name a file of word vectors, or a static model's folder."
        )
    words = [each for each in repository.files if ".tsv" in file.suffixes and is_pair(file, each)]
    return file, [file, *words]


def _tables(
    files: list[PurePosixPath], top: PurePosixPath
) -> dict[PurePosixPath, list[PurePosixPath]]:
    """Find the folders and files that look like tables, each with the files that it takes."""
    present = set(files)
    tables: dict[PurePosixPath, list[PurePosixPath]] = {}
    taken: set[PurePosixPath] = set()
    for folder in sorted({up for file in files for up in file.parents if up.is_relative_to(top)}):
        for required, optional in _LAYOUTS:
            needed = [folder / name for name in required]
            if present.issuperset(needed) and taken.isdisjoint(folder.parents):
                beside = [file for file in files if file.parent == folder]
                tables[folder] = needed + [f for f in beside if any(map(f.match, optional))]
                # All else in a spaCy pipeline belongs with its vocabulary.
                taken.add(folder.parent if folder.name == "vocab" else folder)
                break
    for file in files:
        is_free = taken.isdisjoint(file.parents) and not _PICKLE.fullmatch(file.name)
        if is_free and _VECTOR_FILE.fullmatch(file.name):
            tables[file] = [file]
    return tables


def _refuse_transformer(repository: _Repository, folder: PurePosixPath) -> None:
    config = repository.read_json(folder / "config.json")
    modules = repository.read_json(folder / "modules.json")
    kind = config.get("model_type") if isinstance(config, dict) else None
    if kind not in (None, "model2vec", "staticvectors") or (
        isinstance(modules, list)
        and any(isinstance(m, dict) and str(m.get("type")).endswith("Transformer") for m in modules)
    ):
        raise FormatError(
            f"hf:{repository.name / folder} is a transformer model, not a table of word vectors. "
            "To make a table from it, run: compose-vectors vectors distill TEXTS "
            f"--teacher {repository.name} -o FOLDER"
        )


def _refuse_pickle(name: str, file: PurePosixPath) -> None:
    if not _PICKLE.fullmatch(file.name):
        return
    same = [n for n in (name.partition("/")[2], file.name.partition(".")[0]) if n in NAMES]
    remedy = (
        f"Use the published name {same[0]!r} instead."
        if same
        else "If it is gensim's and you trust its author, download it yourself and give its path."
    )
    raise FormatError(
        f"hf:{name}/{file} is a pickle or part of one. Opening a pickle can run code, so it is "
        f"never downloaded. {remedy}"
    )


def _listing(name: str, paths: Collection[PurePosixPath]) -> str:
    lines = [f"\n  hf:{name / path}" for path in sorted(paths)[:_MOST_LISTED]]
    rest = len(paths) - len(lines)
    return "".join(lines) + (f"\n  and {rest} more" if rest else "")
