"""Files with a word and its numbers on each line: word2vec's under a header, GloVe's without."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, takewhile
from typing import IO, NamedTuple

import numpy as np

from compose._checks import warn
from compose._types import Floats
from compose.exceptions import FormatError, VocabularyWarning
from compose.vectors._formats._rows import (
    BLOCK,
    LONGEST_LINE,
    Rows,
    as_utf8,
    check_dim,
    is_number,
    parse_header,
    show,
    wrong_count,
)
from compose.vectors._parts import Parts

_NUMBERS_AT_ONCE, _FEWEST_TO_JUDGE = 1 << 17, 8


class _Line(NamedTuple):
    number: int
    text: bytes
    is_ended: bool  # by a line break or a space, which shows that its last number is whole


def read(file: IO[bytes], name: str, limit: int | None, *, has_header: bool) -> Parts:
    """Read a file's first `limit` rows, or all."""
    lines = _lines(file, name)
    if (first := next(lines, None)) is None:
        raise FormatError(f"{name} is empty.")
    if not has_header:
        dim = _count_numbers(first, name)
        return _read_rows(islice(chain([first], lines), limit), name, dim).finish()
    n_words, dim = parse_header(first.text, name)
    wanted = min(n_words, limit or n_words)
    rows = _read_rows((line for _, line in zip(range(wanted), lines, strict=False)), name, dim)
    if len(rows) < wanted:
        wrong_count(name, n_words, f"ends after {len(rows):,}")
    if wanted == n_words and (extra := next(lines, None)):
        wrong_count(name, n_words, f"goes on at line {extra.number:,}")
    return rows.finish()


def read_numbers(file: IO[bytes], name: str) -> Floats:
    """Read a file whose lines have no words."""
    lines = (line._replace(text=b"#%d\t%b" % line[:2]) for line in _lines(file, name))
    if (first := next(lines, None)) is None:
        raise FormatError(f"{name} is empty.")
    check_dim(dim := len(first.text.split()) - 1, name)
    return _read_rows(chain([first], lines), name, dim).matrix()


def _lines(file: IO[bytes], name: str) -> Iterator[_Line]:
    """Yield the lines that are not blank."""
    number, rest, separator = 0, b"", b""
    for block in as_utf8(iter(partial(file.read, BLOCK), b""), name):
        separator = separator or (b"\r" if b"\r" in block and b"\n" not in block else b"\n")
        *whole, rest = (rest + block).split(separator)
        for at, text in enumerate(whole, number + 1):
            if text and not text.isspace():
                yield _Line(at, text, True)
        number += len(whole)
        if len(rest) > LONGEST_LINE:
            raise FormatError(
                f"{name}, line {number + 1:,} is longer than {LONGEST_LINE >> 20} MiB. "
                "Is this a file of word vectors?"
            )
    if rest.strip():
        yield _Line(number + 1, rest, rest[-1:].isspace())


def _count_numbers(line: _Line, name: str) -> int:
    fields = line.text.split()[1:]
    dim = len(list(takewhile(is_number, reversed(fields))))
    if b"\t" in (text := line.text.strip()) and any(map(is_number, fields)):
        dim = len(text.partition(b"\t")[2].split())  # The word ends at the first tab.
    elif dim:  # The vector starts at the first number, so that a bad field after it is named.
        dim = len(fields) - next(at for at, field in enumerate(fields) if is_number(field))
    if not dim:
        raise FormatError(
            f"{name}, line {line.number}: expected a word and its numbers, with spaces or tabs "
            f"between them, but found {show(line.text)}. Is this a file of word vectors?"
        )
    check_dim(dim, name)
    return dim


def _read_rows(lines: Iterator[_Line], name: str, dim: int) -> Rows:
    rows = Rows(name)
    previous: list[_Line] = []
    while block := list(islice(lines, max(_NUMBERS_AT_ONCE // dim, 1))):
        if (parsed := _parse_plain(block, dim)) is None:
            words, vectors = zip(*(_parse(line, name, dim) for line in block), strict=True)
            parsed = list(words), np.array(vectors)
        if not block[-1].is_ended:
            _check_last_number([*previous, *block], name, dim)
        rows.extend(*parsed)
        previous = block
    return rows


def _parse_plain(block: list[_Line], dim: int) -> tuple[list[bytes], Floats] | None:
    """Parse many lines in one call to NumPy, or return None if any needs a closer look."""
    try:
        words, numbers = zip(*(line.text.split(None, 1) for line in block), strict=True)
        matrix = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    is_right = matrix.shape == (len(block), dim) and np.isfinite(matrix).all()
    return (list(words), matrix) if is_right else None


def _parse(line: _Line, name: str, dim: int) -> tuple[bytes, Floats]:
    """Split a line into its last `dim` fields and its word, which may hold spaces or be one."""
    where, text = f"{name}, line {line.number:,}", line.text
    word, *fields = text.lstrip().rsplit(None, dim)
    if len(fields) == dim - 1 and text[:1].isspace() and is_number(word):
        word, fields = text[: text.index(word) - 1], [word, *fields]
    else:
        # Unless a tab ends the word, a number at its end may just as well be one too many.
        is_tabbed = b"\t" in word or text.lstrip()[len(word) :].startswith(b"\t")
        extra = (
            word.partition(b"\t")[2].split() if is_tabbed else filter(is_number, word.split()[1:])
        )
        found = len(fields) + len(list(extra))
        if found != dim:
            raise FormatError(f"{where}: expected {dim:,} numbers, but found {found:,}.")
    for field in fields:
        if not is_number(field):
            raise FormatError(f"{where}: expected {dim:,} numbers, but found {show(field)}.")
    with np.errstate(over="ignore"):
        vector = np.array(list(map(float, fields)), np.float32)
    if not np.isfinite(vector).all():
        raise FormatError(
            f"{where}: the vector of {show(word)} holds NaN, an infinity or a number too large "
            "for float32."
        )
    return word, vector


def _check_last_number(lines: list[_Line], name: str, dim: int) -> None:
    """Judge, by the numbers before it, whether a file that stops at a digit was cut there."""
    *others, last = (field for line in lines for field in line.text.split()[-dim:])
    decimals = {len(field.partition(b".")[2]) for field in others}
    has_exponents = any(re.search(b"[eE]", field) for field in others)
    own = len(last.partition(b".")[2])
    if len(others) < _FEWEST_TO_JUDGE or (own >= max(decimals) and not has_exponents):
        return
    problem = f"{name}, line {lines[-1].number:,}: the file stops at {show(last)}"
    if len(decimals) == 1 and own < max(decimals):
        raise FormatError(f"{problem}, which is shorter than its other numbers. It is cut off.")
    warn(
        f"{problem}, without a line break. If it is cut off, its last vector is wrong.",
        VocabularyWarning,
    )
