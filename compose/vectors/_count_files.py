"""Read a file that gives each word's count."""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple, NoReturn

from compose._checks import brief, check_exists
from compose.exceptions import FormatError
from compose.text._interface import read_lines

_HEADING = re.compile("count|freq", re.IGNORECASE)
_IN_GROUPS = re.compile(r"(?<!\S)[1-9]\d{0,2}(?:[\s'\u2019]\d{3}){1,6}(?:\.\d+)?$")
_HAS_NUMBER = re.compile(r"(?<!\S)\d[\d.,]*(?!\S)")
_KEEP_TWO = "Keep only the word and its count, with a tab between them."


class _Entry(NamedTuple):
    line: int
    text: str
    word: str
    number: str


def read_counts(path: Path) -> dict[str, float]:
    """Read a file of ``word count`` lines. The counts of a repeated word are added up."""
    check_exists(path, "file of word counts")
    entries = _entries(path)
    _check_columns(path, entries)
    mark = _thousands_mark(path, entries)
    counts: dict[str, float] = {}
    for entry in entries:
        try:
            count = float(entry.number.replace(mark, ""))
        except ValueError:
            count = math.nan
        if not 0 <= count < math.inf:
            _refuse(
                path, entry, "Write a word, a space or a tab, and a number such as 1200 or 0.5."
            )
        counts[entry.word] = counts.get(entry.word, 0) + count
    if not any(counts.values()):
        raise FormatError(f"{path} holds no count above zero.")
    return counts


def _entries(path: Path) -> list[_Entry]:
    """Split the lines that are not blank, and leave out a header."""
    lines = [(at, text) for at, text in enumerate(read_lines(path), 1) if text.strip().strip(",;")]
    delimiter, entries = _csv_delimiter([text for _, text in lines]), []
    for at, text in lines:
        if not (cells := _cells(text, delimiter)):
            continue
        entry = _Entry(at, text, cells[0], "".join(cells[1:]))
        if len(cells) > 2:
            _refuse(path, entry, _KEEP_TWO)
        if _IN_GROUPS.match(entry.number):
            entry = entry._replace(number=re.sub(r"[^\d.]", "", entry.number))
        entries.append(entry)
    return entries[1:] if entries and _HEADING.search(entries[0].number) else entries


def _csv_delimiter(lines: list[str]) -> str | None:
    """Return the delimiter of CSV, or of lines that all quote their word."""
    is_quoted = len(lines) > 1 and all(line.startswith('"') for line in lines)
    marks = "\t;, " if is_quoted else "" if any("\t" in line for line in lines) else ";,"
    return next((mark for mark in marks if all(mark in line for line in lines)), None)


def _cells(text: str, delimiter: str | None) -> list[str]:
    text = text.strip(" \t")
    if delimiter:
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [text]
    elif "\t" in text:
        cells = text.split("\t")
    elif grouped := _IN_GROUPS.search(text, 1):
        # Plain spaces may as well part columns, or the words of "route 66".
        cells = [text[: grouped.start() - 1], *grouped[0].split(" ")]
    else:
        cells = text.rsplit(None, 1)
    return [stripped for cell in cells if (stripped := cell.strip(" "))]


def _check_columns(path: Path, entries: list[_Entry]) -> None:
    """Refuse a further column that would pass for part of the words. A few may be phrases."""
    phrases = [entry for entry in entries if " " in entry.word and "\t" not in entry.text.strip()]
    numbered = [entry for entry in phrases if _HAS_NUMBER.search(entry.word)]
    if numbered and 2 * len(numbered) >= len(entries):
        _refuse(path, numbered[0], _KEEP_TWO)
    if 1 < len(phrases) == len(entries):
        _refuse(path, phrases[0], _KEEP_TWO)


def _thousands_mark(path: Path, entries: list[_Entry]) -> str:
    """Return the point or comma that parts thousands, or else an empty string."""
    for mark in ".,":
        fits = re.compile(rf"0|[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})*").fullmatch
        if all(fits(entry.number) for entry in entries):
            marked = [entry for entry in entries if mark in entry.number]
            if any(entry.number.count(mark) > 1 for entry in marked):
                return mark
            if 0 < len(marked) < len(entries):
                remedy = f"Its {mark!r} may part thousands or decimals. Write 1200 or 1.2000."
                _refuse(path, marked[0], remedy)
    return ""


def _refuse(path: Path, entry: _Entry, remedy: str) -> NoReturn:
    raise FormatError(
        f"{path}, line {entry.line}: expected a word and its count, but found "
        f"{brief(entry.text)}. {remedy}"
    )
