"""word2vec's binary files: a header, then for each row a word, a space and float32 numbers."""

import re
from typing import IO

import numpy as np

from compose._types import Floats, Ids
from compose.exceptions import FormatError
from compose.vectors._formats._recognise import is_text
from compose.vectors._formats._rows import (
    BLOCK,
    LONGEST_WORD,
    Rows,
    parse_header,
    show,
    wrong_count,
)
from compose.vectors._parts import Parts

# The format has no checksum. Bytes read out of step soon give numbers that no table has.
_LARGEST_NUMBER = 1e12
_NO_WORD = re.compile(rb"[\0\n]")
_CHARACTER = rb"(?:[ -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2,3})"
_TEXT, _MORE_WORDS = re.compile(_CHARACTER + b"+"), re.compile(_CHARACTER + b"{0,200} ")
# In powers of two: how far a real vector's numbers may be from the usual size on average, and how
# much further in all the numbers of a wrong reading must be.
_NEAR, _FAR = 8, 12


def read(file: IO[bytes], name: str, limit: int | None) -> Parts:
    """Read a file's first `limit` rows, or all."""
    n_words, dim = parse_header(file.readline(100), name)
    rows, wanted, size = Rows(name), min(n_words, limit or n_words), 4 * dim
    buffer = file.read(BLOCK)
    if len(buffer) > 4096 and is_text(buffer, dim):
        raise FormatError(f"{name} is text, not binary. Leave format unset.")
    separator: bytes | None = None  # Some writers end each row with a line break.
    while True:
        at, words, numbers, doubtful = 0, list[bytes](), [], []
        for row in range(len(rows), wanted):
            space = buffer.find(b" ", at, at + LONGEST_WORD)
            if space < 0 and len(buffer) - at >= LONGEST_WORD:
                raise _out_of_step(name, row, buffer[at:])
            if space < 0 or space + 1 + size > len(buffer):
                break
            word = buffer[at:space]
            if row and separator is None:
                separator = b"\n" if word.startswith(b"\n") else b""
            skip = len(separator or b"")
            if not word.startswith(separator or b"") or _NO_WORD.search(word, skip):
                raise _out_of_step(name, row, word)
            at = space + 1 + size
            if not separator and (more := _MORE_WORDS.match(buffer, space + 1, at)):
                doubtful.append((len(words), more))
            words.append(word[skip:])
            numbers.append(buffer[space + 1 : at])
        matrix = _matrix(numbers, words, dim, name, len(rows))
        _refuse_spaces(doubtful, words, matrix, name, len(rows))
        rows.extend(words, matrix)
        block = file.read(BLOCK)
        buffer = buffer[at:] + block
        if len(rows) == wanted:
            break
        if not block:
            wrong_count(name, n_words, f"ends after {len(rows):,}")
    if wanted == n_words and buffer.strip(b"\r\n"):
        wrong_count(name, n_words, "goes on after them")
    return rows.finish()


def _matrix(numbers: list[bytes], words: list[bytes], dim: int, name: str, start: int) -> Floats:
    matrix = np.frombuffer(b"".join(numbers), "<f4").astype(np.float32, copy=False).reshape(-1, dim)
    with np.errstate(invalid="ignore"):
        is_sound = (np.abs(matrix) < _LARGEST_NUMBER).all(axis=1)
    if not is_sound.all():
        bad = int(is_sound.argmin())
        raise FormatError(
            f"{name}, row {start + bad + 1:,}: the vector of {show(words[bad])} holds NaN or an "
            "absurd number. The file is damaged, is not float32, or has a space in that word, "
            "which this format cannot hold."
        )
    return matrix


def _refuse_spaces(
    doubtful: list[tuple[int, re.Match[bytes]]],
    words: list[bytes],
    matrix: Floats,
    name: str,
    start: int,
) -> None:
    """Refuse a word with a space, whose later part was read as numbers.

    A real vector too may start with what looks like text and a space. But the numbers after that
    space are then out of step, and so of any size.
    """
    if not doubtful:
        return
    usual = float(np.median(_exponents(matrix[:, :16])))
    for row, more in doubtful:
        distance = _distance(matrix[row], usual)
        if row + 1 < len(words) and not _TEXT.fullmatch(words[row + 1]):
            distance += _FAR  # It may start with the end of this vector.
        for space in re.finditer(b" ", more[0]):
            at = more.start() + space.end()
            after = more.string[at : at + matrix[row].nbytes]
            other = np.frombuffer(after, "<f4", len(after) // 4).astype(np.float32, copy=False)
            if _distance(other, usual) < min(distance - _FAR, _NEAR * len(other)):
                word = words[row] + b" " + more[0][: space.start()]
                raise FormatError(
                    f"{name}, row {start + row + 1:,} seems to be that of {show(word)}, but this "
                    "format cannot hold a space in that word. Save the table as text, or put "
                    "underscores for spaces."
                )


def _distance(vector: Floats, usual: float) -> float:
    """Add up how many powers of two each number is from the usual size."""
    return float(np.abs(_exponents(vector) - usual).sum())


def _exponents(numbers: Floats) -> Ids:
    """Return the exponent bits of the numbers that are not zero."""
    bits = numbers.view(np.int32) & 0x7FFFFFFF
    return np.asarray(bits[bits != 0] >> 23)


def _out_of_step(name: str, row: int, found: bytes) -> FormatError:
    return FormatError(
        f"{name}, row {row + 1:,}: expected a word, but found {show(found)}. The file is damaged, "
        "gives the wrong dimension in its header, or has a space in the word before this one."
    )
