"""The check on the characters: what tells two texts apart although word vectors may not."""

import re
import unicodedata
from typing import Any

import numpy as np

from compose._core import state_of
from compose._types import Offsets
from compose.evaluation._interface import Encoder
from compose.text._interface import Batches, nfc
from compose.vectors._interface import UNKNOWN

_NUMBER_OR_MARK = re.compile(
    r"""(
        (?: (?<!\w) \. )? \d+ (?: [.,:/*] \d+ )*
        | (?<!\w) - (?= [^\w\s-]? \.? \d )  # a sign, also before a currency
        | (?<=\w) - (?! [\w-] )  # as in the blood type O-
        | != )
    | ( [^\w\s] )""",
    re.VERBOSE,
)
_PLAIN = str.maketrans("‐‒–−⁄", "----/")  # hyphen, figure dash, en dash, minus and fraction slash
_SYMBOLS = "#%‰&@"  # Unicode counts these as punctuation.


def comparable(composer: Any, texts: list[str], rows: Offsets) -> list[Offsets]:
    """Part `rows` into sets of two or more with the same numbers, symbols and unknown words."""
    chosen = [nfc(texts[row]) for row in rows]
    keys = [_numbers_and_symbols(text) for text in chosen]
    if composer is not None and (reader := Encoder(composer, "beforehand").composer):
        splitter = state_of(reader).splitter
        for batch in Batches(chosen):
            trace = splitter.trace(batch)
            unknown = np.flatnonzero((trace.ids == UNKNOWN) | (trace.ids == splitter.stand_in))
            owners = batch.start + np.searchsorted(trace.offsets, unknown, "right") - 1
            for owner, word in zip(owners, trace.words(unknown), strict=True):
                keys[owner].append(word.casefold())
    sets: dict[tuple[str, ...], list[int]] = {}
    for row, key in zip(rows.tolist(), keys, strict=True):
        sets.setdefault(tuple(key), []).append(row)
    return [np.array(alike) for alike in sets.values() if len(alike) > 1]


def _numbers_and_symbols(text: str) -> list[str]:
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return [
        number or mark
        for number, mark in _NUMBER_OR_MARK.findall(plain)
        if number or mark in _SYMBOLS or (unicodedata.category(mark)[0] == "S" and mark != "`")
    ]
