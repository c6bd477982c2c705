"""The TensorBoard projector's pair of files: one of numbers, and one of words beside it."""

import re
from pathlib import Path, PurePath

from compose._checks import brief
from compose.exceptions import FormatError
from compose.text._interface import open_content, read_lines
from compose.vectors._formats._word2vec_text import read_numbers
from compose.vectors._parts import Parts, assemble

_SUFFIXES = r"(?:\.(?:tsv|txt|gz|bz2|xz|zip))*"
_VECTORS = re.compile(
    rf"(.*)(?:vec|vector|tensor|embedding|feature)s?(?![a-z])(.*?){_SUFFIXES}", re.IGNORECASE
)
_WORDS = "(?:meta|metadata|labels|words|vocab)"
_QUOTE = re.compile(r'(?<![^\t])"|"(?![^\t])|(")"')  # at a cell's end, or doubled
_COLUMNS = ("word", "words", "token", "tokens", "name", "label", "labels")


def read(path: Path) -> Parts:
    """Read the file of numbers at `path`, and the file of words that is named after it."""
    found = word_files(path)
    if not found:
        raise FormatError(
            f"{path} has no words: every line starts with a number. If it is from TensorBoard's "
            "projector, put its file of words beside it, and name the two alike: vecs.tsv and "
            "meta.tsv, or NAME_tensor.tsv and NAME_metadata.tsv."
        )
    if len(found) > 1:
        raise FormatError(
            f"The words of {path} could be in any of {brief([file.name for file in found])}. "
            "Keep only one of those beside it."
        )
    with open_content(path) as file:
        matrix = read_numbers(file, str(path))
    words = _read_words(found[0], len(matrix))
    if len(words) != len(matrix):
        raise FormatError(
            f"{path} has {len(matrix):,} vectors, but {found[0].name} has {len(words):,} words. "
            "Each needs one line for each word, in the same order."
        )
    return assemble(words, matrix, copy=False)


def word_files(path: Path) -> list[Path]:
    """Return the files whose names pair them with the vectors at `path`."""
    beside = path.parent.glob("*") if _VECTORS.fullmatch(path.name) else ()
    return sorted(file for file in beside if is_pair(path, file) and file.is_file())


def is_pair(vectors: PurePath, words: PurePath) -> bool:
    """Tell whether two files lie together, with names such as ``vecs.tsv`` and ``meta.tsv``."""
    if vectors.parent != words.parent or not (named := _VECTORS.fullmatch(vectors.name)):
        return False
    pattern = re.escape(named[1]) + _WORDS + re.escape(named[2]) + _SUFFIXES
    return bool(re.fullmatch(pattern, words.name, re.IGNORECASE))


def _read_words(path: Path, n_rows: int) -> list[str]:
    """Read one column. As in the projector, a file with several has a header."""
    lines = list(read_lines(path))
    while lines and not lines[-1].strip("\t"):
        lines.pop()
    if len(lines) != n_rows:  # Otherwise a blank line is a word, such as Keras's padding.
        lines = [line for line in lines if line.strip()]
    if len(lines) > 1 and all(line.startswith('"') for line in lines):
        lines = [_QUOTE.sub(r"\1", line) for line in lines]
    names = [name.strip() for name in lines[0].lower().rstrip().split("\t")] if lines else []
    column = next((names.index(name) for name in _COLUMNS if name in names), None)
    if len(names) > 1 and column is None:
        raise FormatError(
            f"{path} has several columns, but its first line, {brief(lines[0])}, does not say "
            "which holds the words. Give it a header that calls that one 'word'."
        )
    if len(names) > 1 or (column is not None and len(lines) == n_rows + 1):
        del lines[0]
    cells = ("".join(line.split("\t")[column or 0 :][:1]) for line in lines)
    return [cell.strip(" ") or cell for cell in cells]
