"""Unicode's normal form, in linear time."""

import re
import unicodedata
from itertools import chain, groupby

# No combining mark is a word character.
_MANY_MARKS = re.compile(r"[^\x00-\u02ff\w]{64,}")


def nfc(text: str) -> str:
    """Return a text in NFC."""
    if len(text) > 256 and not text.isascii():
        text = _MANY_MARKS.sub(_in_order, text)
    return unicodedata.normalize("NFC", text)


def _in_order(run: re.Match[str]) -> str:
    """Sort marks beforehand, since Python does it by insertion."""
    parts = "".join(unicodedata.normalize("NFD", char) for char in run[0])
    groups = groupby(parts, lambda char: not unicodedata.combining(char))
    return "".join(chain.from_iterable(sorted(g, key=unicodedata.combining) for _, g in groups))
