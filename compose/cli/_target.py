"""Where ``embed`` writes, and in which format. All is checked before the work begins."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from compose._atomic import check_replaceable, new_file, writing
from compose._checks import check_choice, import_extra, refuse
from compose.cli._writers import VECTOR, WRITERS
from compose.exceptions import InputError, ParameterError

_SUFFIXES = {f".{name}": name for name in WRITERS} | {".ndjson": "jsonl", ".pq": "parquet"}
TEMPORARY = "a file in the temporary folder (TMPDIR)"


def choose_format(out: Path | None, format: str | None, id_column: str | None) -> str:
    """Return the output's format, if it suits the other options."""
    by_suffix = "npy" if out is None else _SUFFIXES.get(out.suffix.lower())
    if format is not None:
        check_choice("--format", format, WRITERS)
        if out is not None and by_suffix not in (None, format):
            raise ParameterError(f"--format {format} contradicts the name {out}. Change one.")
    elif (format := by_suffix) is None:
        allowed = "a name that ends in .npy, .parquet, .csv or .jsonl, unless --format is given"
        refuse("--out", str(out), allowed)
    if out is None and format in ("npy", "parquet") and sys.stdout.isatty():
        raise ParameterError(
            f"Name the file to write, as in -o vectors.{format}, or redirect the output."
        )
    if id_column is not None and format == "npy":
        raise ParameterError(
            "A .npy file has no place for --id-column. Write .parquet, .csv or .jsonl instead."
        )
    if id_column == VECTOR:
        raise ParameterError(f"The output has its own column {VECTOR!r}. Rename that of the ids.")
    if format == "parquet":
        import_extra("pyarrow.parquet", "parquet")
    return format


def check_folders(out: Path | None, save: Path | None, load: Path | None) -> None:
    """Refuse a folder that ``--save`` could not write, and an output inside a composer's."""
    if save is not None and load is not None:
        raise ParameterError("--load fits nothing, so --save has nothing new to keep. Drop one.")
    folder = save or load
    if out is not None and folder is not None and out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} is for the composer alone. Write {out.name} somewhere else.")
    if save is not None:
        from compose._core import STORE

        parent = next((path for path in save.resolve().parents if path.exists()), save)
        is_output = out is not None and save.resolve().is_relative_to(out.resolve())
        if is_output or not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
            raise InputError(f"The folder {save} cannot be made there. Name another for --save.")
        check_replaceable(save, STORE.marker)


@contextmanager
def new_output(out: Path | None) -> Iterator[Path]:
    """Yield a scratch path that becomes `out`, or standard output, if the block succeeds."""
    if out is not None:
        with new_file(out) as scratch:
            scratch.touch()
            yield scratch
        return
    with writing(TEMPORARY), TemporaryDirectory() as folder:
        scratch = Path(folder, "vectors")
        yield scratch
        with writing("standard output"), scratch.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
