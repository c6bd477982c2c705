"""Find a file's encoding and line ends, and read its lines."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import NamedTuple, TextIO

from compose._checks import brief, warn
from compose.exceptions import ComposeWarning
from compose.text._request import Request
from compose.text._source import Source

LONGEST_RECORD = 1 << 26
TOO_LONG = f"is longer than the limit of {LONGEST_RECORD:,} characters."
HEAD_BYTES = 4096

_BLOCK, _HEAD_LINES = 1 << 20, 100
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Surrogates stand for bytes that could not be decoded.
_STRAY = re.compile("[\ud800-\udfff]")
# Windows-1252 now and then holds bytes that happen to be UTF-8, as in ß“.
_STRAYS_PER_ACCIDENT = 20
# The usual accident is a word's last letter and the punctuation after it.
_AFTER_LETTER = re.compile("(?<=[A-Za-z])[\u01c0-\ud7ff\ue000-\uffff]")
_WORD_END = re.compile("[Ç-áã-ï][\u2018\u2019“”«»…\u2013—\xa0]+")


class Lines(NamedTuple):
    """The lines of a source. `newline` is as for `open`."""

    source: Source
    encoding: str
    newline: str

    def read(self) -> Iterator[str]:
        """Yield the lines with their ends."""
        return chain.from_iterable(self._blocks(lambda text: text.readlines(_BLOCK)))

    def stripped(self) -> Iterator[str]:
        """Yield the lines without their ends. `newline` must be one character."""
        return map(str.rstrip, chain.from_iterable(self._blocks(self._frugally)), repeat("\r\n"))

    def _frugally(self, text: TextIO) -> list[str]:
        """Read a block of lines. A huge one loses its end while in pieces, which spares a copy."""
        lines = io.StringIO(text.read(_BLOCK), self.newline).readlines()
        pieces = lines[-1:]
        while pieces and pieces[-1][-1] != self.newline and (piece := text.readline(_BLOCK)):
            pieces.append(piece)
        if len(pieces) > 2:
            pieces[-1] = pieces[-1].rstrip("\r\n")
        return lines and [*lines[:-1], "".join(pieces)]

    def _blocks(self, read_block: Callable[[TextIO], list[str]]) -> Iterator[list[str]]:
        with self.source.open() as content:
            text, n_read = io.TextIOWrapper(content, self.encoding, newline=self.newline), 0
            while lines := read_block(text):
                n_read += len(lines)
                if len(lines[-1]) > LONGEST_RECORD:  # Only a block's last line can be so long.
                    raise self.source.fault(n_read, f"{TOO_LONG} Put one text on each line.")
                # Joining files leaves byte-order marks inside, and DOS ends a file with Ctrl-Z.
                lines = list(map(str.removeprefix, lines, repeat("\ufeff")))
                yield lines[:-1] if lines[-1] in ("", "\x1a") else lines

    def head(self) -> list[str]:
        """Return enough lines to tell the layout by."""
        lines, size = [], 0
        for line in self.read():
            lines.append(line)
            size += len(line)
            if len(lines) == _HEAD_LINES or size > _BLOCK:
                break
        return lines


class _Survey(NamedTuple):
    """What one pass finds. `n_wide` counts the characters beyond ASCII, but no likely accident."""

    n_strays: int
    n_wide: int
    first_stray_line: int
    newline: str


def find_lines(source: Source, request: Request | None = None) -> Lines:
    """Check that a whole source is text, and settle how to read it.

    `request` is None where the user has no way to name an encoding.
    """
    with source.open() as content:
        head = content.read(HEAD_BYTES)
    option = f", or name its encoding with {request.spell('encoding', 'NAME')}" if request else ""
    if request and request.encoding:
        encoding = _named_encoding(request, head, source)
        remedy = f"Correct {request.spell('encoding', request.encoding)} or, if the file is cut "
        remedy += "off or damaged, get it again."
    elif (encoding := unicode_encoding(head)) == "utf-8":
        return _utf8_or_western(source, head, f"as UTF-8{option}.")
    else:
        remedy = "The file is cut off or damaged; get it again."
    survey = _survey(source, encoding, "strict", remedy)
    if survey.n_strays:  # Some codecs, such as UTF-7, can spell half of a character.
        raise source.fault(survey.first_stray_line, f"is not {encoding.upper()} text. {remedy}")
    return Lines(source, encoding, survey.newline)


def unicode_encoding(head: bytes) -> str:
    """Tell UTF-16 and UTF-32 by a file's first `HEAD_BYTES`, and take any other for UTF-8."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > max(1, len(head) // 4) and 0 not in head[low::2]:
            return encoding
    return "utf-8"


def _named_encoding(request: Request, head: bytes, source: Source) -> str:
    """Return the codec that the user names, unless the byte-order mark contradicts it."""
    named = codecs.lookup(str(request.encoding)).name
    marked = next((_MARKS[mark] for mark in _MARKS if head.startswith(mark)), None)
    if marked and not marked.startswith(named.removesuffix("-sig")):
        raise source.fault(
            1,
            f"begins with the byte-order mark of {marked.upper()}. Leave out "
            f"{request.spell('encoding', str(request.encoding))}.",
        )
    if head and not marked and named in ("utf-16", "utf-32"):
        orders = (request.spell("encoding", f"{named}-{order}") for order in ("le", "be"))
        raise source.fault(1, f"has no byte-order mark. Pass {' or '.join(orders)}.")
    return marked or named.removesuffix("-sig")


def _utf8_or_western(source: Source, head: bytes, how_to_save: str) -> Lines:
    remedy = f"Save it {how_to_save}"
    survey = _survey(source, "utf-8", "surrogateescape", remedy)
    if not survey.n_strays:
        return Lines(source, "utf-8", survey.newline)
    if head.startswith(codecs.BOM_UTF8) or survey.n_wide * _STRAYS_PER_ACCIDENT > survey.n_strays:
        problem = "though other parts of the file are"
    elif _survey(source, "cp1252", "surrogateescape", remedy).n_strays:
        problem = "and the file is not Windows-1252 either"
    else:
        lines = Lines(source, "cp1252", survey.newline)
        word = next(word for line in lines.read() for word in line.split(" ") if not word.isascii())
        warn(
            f"{source.name}, line {survey.first_stray_line} is not UTF-8, so the file is read as "
            f"Windows-1252. If {brief(word)} looks wrong, save it {how_to_save}",
            ComposeWarning,
        )
        return lines
    raise source.fault(
        survey.first_stray_line,
        f"is not UTF-8 text, {problem}. It is damaged, or mixes encodings, or has another. "
        + remedy,
    )


def _survey(source: Source, encoding: str, errors: str, remedy: str) -> _Survey:
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    n_strays = n_wide = first_stray_line = n_feeds = n_returns = unbroken = 0
    is_not = f"is not {encoding.upper()} text"

    def line_of(text: str, at: int) -> int:
        return 1 + (n_feeds + text.count("\n", 0, at) or n_returns + text.count("\r", 0, at))

    with source.open() as content:
        while True:
            block = content.read(_BLOCK)
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                # Only an ISO 2022 escape that is still open at the block's end has no position.
                read = error.object[: error.start] if type(error) is UnicodeDecodeError else block
                text = read.decode(encoding, "ignore")
                raise source.fault(line_of(text, len(text)), f"{is_not}. {remedy}") from None
            if (at := text.find("\0")) >= 0:
                raise source.fault(line_of(text, at), f"{is_not}: it holds a zero byte. {remedy}")
            if not text.isascii():
                strays = _count_strays(text)
                if strays and not n_strays and (first := _STRAY.search(text)):
                    first_stray_line = line_of(text, first.start())
                n_strays += strays
                n_wide += len(text) - len(text.encode("ascii", "ignore")) - strays
                if n_strays:
                    n_wide -= sum(map(_is_accident, _AFTER_LETTER.findall(text)))
            last_end = max(text.rfind("\n"), text.rfind("\r"))
            unbroken = unbroken + len(text) if last_end < 0 else len(text) - last_end - 1
            if unbroken > LONGEST_RECORD:
                raise source.fault(line_of(text, len(text)), f"{TOO_LONG} Split it into texts.")
            n_feeds += text.count("\n")
            n_returns += text.count("\r")
            if not block:
                return _Survey(n_strays, n_wide, first_stray_line, "\n" if n_feeds else "\r")


def _count_strays(text: str) -> int:
    try:
        text.encode()  # This is far quicker than searching.
    except UnicodeEncodeError:
        return len(_STRAY.findall(text))
    return 0


def _is_accident(character: str) -> bool:
    return bool(_WORD_END.fullmatch(character.encode().decode("cp1252", "replace")))
