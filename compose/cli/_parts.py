"""Turn the records of a file into vectors, a bounded part at a time."""

from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from compose._checks import brief
from compose._core import EmptyTexts, encode, state_of
from compose._types import Floats
from compose.cli._writers import Shape
from compose.composers import Composer
from compose.exceptions import FormatError, InputError
from compose.text._interface import Record, TextFile

_PART_TEXTS, _PART_CHARACTERS, _PART_NUMBERS = 1 << 15, 1 << 24, 1 << 24


def is_filled(key: Any) -> bool:
    """Tell whether a record's id is filled in."""
    return key is not None and bool(str(key).strip())


def survey(file: TextFile, needs_ids: bool = False) -> tuple[int, bool]:
    """Check every record. Return how many there are, and whether all ids are 64-bit integers."""
    n_records, integer_ids = 0, True
    for number, text, key in file.records():
        n_records += 1
        if needs_ids and text.strip() and not is_filled(key):
            raise FormatError(f"{file.name}, {file.unit} {number} has no id. Fill it in.")
        if key is not None and not (type(key) is int and -(1 << 63) <= key < 1 << 63):
            integer_ids = False
            if isinstance(key, bytes | list | dict) or not _is_unicode(str(key)):
                raise FormatError(
                    f"{file.name}, {file.unit} {number} has the id {brief(key)}, which is neither "
                    "text nor a number. Choose another --id-column."
                )
    if not n_records:
        raise InputError(f"{file.name} holds no texts.")
    return n_records, integer_ids


def encode_parts(
    file: TextFile, composer: Composer, n_texts: int, label: str
) -> Iterator[tuple[list[Record], Floats]]:
    """Yield each part's records and their vectors. At the end, report the empty texts by line."""
    state = state_of(composer).but(verbose=False)
    empty = EmptyTexts(state, file.unit, file.name, on_command_line=True)
    with tqdm(total=n_texts, desc=label, unit=" texts", disable=not composer.verbose) as bar:
        for part in _in_parts(file.records(), state.width()):
            empty.place = [number for number, _, _ in part].__getitem__
            yield part, encode(state, [text for _, text, _ in part], empty=empty)
            bar.update(len(part))
    if empty.n_texts != n_texts:
        raise InputError(f"{file.name} changed while it was being read. Run the command again.")
    empty.report()


def ids_of(part: list[Record], shape: Shape) -> list[Any]:
    """Return the records' ids, in the type that the output has for them."""
    return [key if key is None or shape.integer_ids else str(key) for _, _, key in part]


def _in_parts(records: Iterator[Record], width: int) -> Iterator[list[Record]]:
    """Yield as many records at a time as fit in memory, with their vectors of `width`."""
    part, size, most = [], 0, min(_PART_TEXTS, _PART_NUMBERS // width)
    for record in records:
        part.append(record)
        size += len(record[1])
        if len(part) >= most or size > _PART_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


def _is_unicode(text: str) -> bool:
    """Tell whether a string is free of the half characters that JSON can spell."""
    return text.isascii() or text.encode(errors="replace").decode() == text
