"""What the readers of files share: headers, words, and a table that grows as it is read."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import NoReturn

import numpy as np

from compose._checks import brief, warn
from compose._types import Floats
from compose.exceptions import FormatError, VocabularyWarning
from compose.text._interface import HEAD_BYTES, unicode_encoding
from compose.vectors._parts import Parts, assemble, first_rows

BLOCK = 1 << 20
LARGEST_DIM, LONGEST_WORD, LONGEST_LINE = 100_000, 1 << 16, 1 << 22
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r*\n|\r|\Z)")


class Rows:
    """A table that grows in place, so that no header has to be trusted with an allocation."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._words: list[bytes] = []
        self._numbers = bytearray()

    def __len__(self) -> int:
        return len(self._words)

    def extend(self, words: list[bytes], matrix: Floats) -> None:
        """Add some words and their vectors."""
        self._words += words
        self._numbers += matrix.tobytes()

    def matrix(self) -> Floats:
        """Return all the vectors."""
        if not self._words:
            raise FormatError(f"{self._name} holds no word vectors.")
        return np.frombuffer(self._numbers, np.float32).reshape(len(self), -1)

    def finish(self) -> Parts:
        """Return the table's content."""
        matrix = self.matrix()
        words, self._words = decode_words(self._words, self._name, may_be_western=True), []
        if (keep := first_rows(words, f"{self._name}: ")) is not None:
            for at in range(0, len(keep), 4096):  # in place, since a copy may not fit
                rows = keep[at : at + 4096]
                matrix[at : at + len(rows)] = matrix[rows]
            words, matrix = [words[row] for row in keep], matrix[: len(keep)]
        return assemble(words, matrix, copy=False)


def decode_words(words: list[bytes], name: str, *, may_be_western: bool) -> list[str]:
    """Decode UTF-8. Other words are Windows-1252 if they outnumber its own, or else damaged."""
    try:
        return list(map(bytes.decode, words))
    except UnicodeDecodeError:
        decoded = [word.decode(errors="backslashreplace") for word in words]
    bad = [row for row, word in enumerate(words) if decoded[row].encode() != word]
    is_western = may_be_western and len(bad) > sum(not word.isascii() for word in decoded)
    if is_western:
        for row in bad:
            decoded[row] = words[row].decode("cp1252", "backslashreplace")
    warn(
        f"{name}: {len(bad):,} of {len(words):,} words are not UTF-8, and were "
        f"{'read as Windows-1252' if is_western else 'kept with their bad bytes escaped'}: "
        f"{brief([decoded[row] for row in bad])}. If they matter, convert the words to UTF-8.",
        VocabularyWarning,
    )
    return decoded


def as_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Drop a byte order mark, and convert a file in UTF-16 or UTF-32."""
    first = next(blocks, b"")
    blocks, encoding = chain([first], blocks), unicode_encoding(first[:HEAD_BYTES])
    if encoding != "utf-8":
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding))
    try:
        yield from chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)
    except UnicodeError as error:
        raise FormatError(
            f"{name} starts as {encoding[:6].upper()}, but is cut off or damaged: {error}"
        ) from None


def parse_header(line: bytes, name: str) -> tuple[int, int]:
    """Return the numbers of words and of dimensions."""
    if not (header := HEADER.fullmatch(line)):
        raise FormatError(
            f"{name}: expected a header with the numbers of words and of dimensions, "
            f"but found {show(line)}."
        )
    check_dim(int(header[2]), name)
    return int(header[1]), int(header[2])


def check_dim(dim: int, name: str) -> None:
    """Refuse a dimension that no real table has."""
    if not 0 < dim <= LARGEST_DIM:
        raise FormatError(
            f"{name} claims {dim:,} dimensions, but a file may have 1 to {LARGEST_DIM:,}."
        )


def wrong_count(name: str, n_words: int, fault: str) -> NoReturn:
    """Refuse a file that disagrees with its header."""
    raise FormatError(
        f"{name}: the header announces {n_words:,} words, but the file {fault}. "
        "If it is cut off, get it again; if you edited it, correct the header."
    )


def is_number(field: bytes) -> bool:
    """Tell whether a field is a number as C writes one."""
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def show(data: bytes) -> str:
    """Quote some of a file's bytes."""
    return brief(data[:200].decode(errors="replace"))
