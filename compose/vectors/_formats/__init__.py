"""Readers for files and folders of word vectors. Each is imported when it is needed."""

from importlib import import_module
from pathlib import Path

from compose._checks import brief
from compose.exceptions import FormatError
from compose.text._interface import open_content
from compose.vectors._formats import _folder, _recognise
from compose.vectors._formats._projector import word_files
from compose.vectors._parts import Parts

FILE_FORMATS = ("word2vec", "word2vec-binary", "glove", "fasttext")
_MODULES = {
    "projector": "_projector",
    "gensim": "_pickled",
    "spacy": "_spacy",
    "model2vec": "_model2vec",
}
FORMATS = (*FILE_FORMATS, *_MODULES, "compose")


def recognise(path: Path, member: str | None) -> str:
    """Name the format of a file or folder, from its content."""
    if path.is_dir():
        return _recognise.folder(path)
    with open_content(path, member) as file:
        head = file.read(_recognise.HEAD)
    return _recognise.file(head, _name(path, member), bool(word_files(path)))


def read(
    path: Path, member: str | None, format: str, limit: int | None, verify: bool = True
) -> Parts:
    """Read a file or folder in a given format. Only the library's own has anything to `verify`."""
    wants_file = format in (*FILE_FORMATS, "projector", "gensim")
    if member and format == "projector":
        raise FormatError(
            f"{_name(path, member)} has no words. If they are in another file, as TensorBoard's "
            "projector has them, unpack both."
        )
    if path.is_dir() == wants_file or (member and format not in FILE_FORMATS):
        kind = "a file" if wants_file else "a folder"
        raise FormatError(f"format={brief(format)} needs {kind}, and {_name(path, member)} is not.")
    if format in FILE_FORMATS:
        return _read_file(path, member, format, limit)
    if format == "compose":
        return _folder.read(path, verify).head(limit)
    parts: Parts = import_module(f"{__name__}.{_MODULES[format]}").read(path)
    return parts.head(limit)


def _read_file(path: Path, member: str | None, format: str, limit: int | None) -> Parts:
    from compose.vectors._formats import _word2vec_binary, _word2vec_text

    name = _name(path, member)
    with open_content(path, member) as file:
        if format == "fasttext":
            from compose.vectors._formats import _fasttext

            return _fasttext.read(file, name).head(limit)
        if format == "word2vec-binary":
            return _word2vec_binary.read(file, name, limit)
        return _word2vec_text.read(file, name, limit, has_header=format == "word2vec")


def _name(path: Path, member: str | None) -> str:
    return f"{path}/{member}" if member else str(path)
