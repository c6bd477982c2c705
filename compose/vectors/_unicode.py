"""Tables of Unicode's properties for the kernels, drawn from Python's own database."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from compose._jit import locked
from compose._types import Bytes
from compose.text._interface import Packed, nfc, pack, unpack
from compose.vectors._index import (
    EMOJI,
    FLAG,
    HIDDEN,
    JOINER,
    LETTER,
    MARK,
    SPACE,
    SYMBOL,
    UNSPACED,
    UNSURE,
    Alphabet,
)
from compose.vectors._matching import PLAIN, Respellings

_N_CODES = 0x110000
# All that Unicode has assigned, apart from private use.
_ASSIGNED = [(0, 0x33FFF), (0xE0000, 0xE01EF)]
_HAN = [(0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x33FFF)]
_WITHOUT_SPACES = [
    *_HAN,
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x3005, 0x3007),  # ideographic repetition marks and zero
    (0x3040, 0x30FF),  # hiragana, katakana
    (0x31F0, 0x31FF),  # katakana extensions
    (0xA000, 0xA48F),  # Yi
    (0xFF66, 0xFF9F),  # half-width katakana
]
_RADICALS = (0x2F00, 0x2FD5)  # symbols that text from a PDF has for the Han characters like them
_EMOJI = [(0x23E9, 0x23FA), (0x2600, 0x27BF), (0x1F000, 0x1FAFF)]
_SCATTERED_EMOJI = "‼⁉↔↕↖↗↘↙↩↪⌚⌛⌨⏏Ⓜ▪▫▶◀◻◼◽◾⤴⤵⬅⬆⬇⬛⬜⭐⭕〰〽㊗㊙"
_FLAGS = [(0x1F1E6, 0x1F1FF)]
# The two zero-width joiners, and the marks that end an emoji.
_JOINERS = [0x200C, 0x200D, 0xFE0E, 0xFE0F, 0x20E3]
# These hyphenate or choose a glyph. The zero-width space is a space.
_HIDDEN = [(0xAD, 0xAD), (0x34F, 0x34F), (0x180B, 0x180F), (0xFE00, 0xFE0D), (0xE0000, 0xE01EF)]
# These set the direction or forbid a break, between words as often as within one.
_LAYOUT = [(0x61C, 0x61C), (0x200E, 0x200F), (0x202A, 0x202E), (0x2060, 0x206F), (0xFEFF, 0xFEFF)]
# Turkish pairs its capitals so, `str.lower` leaves the dot of İ, and case folding has no ß.
_OTHER_CASES = {"I": "ı", "İ": "i", "\u0307": "", "ß": "ss", "ẞ": "ss"}
_VOICED_HALF_WIDTH = re.compile("[\uff66-\uff9d][\uff9e\uff9f]")
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_HANGUL_VOWELS_AND_FINALS = [(0x1161, 0x1175), (0x11A8, 0x11C2)]


def normal(text: str) -> str:
    """Return a text in NFC, in which half-width katakana too are joined to their voicing marks."""
    if text.isascii():
        return text
    if "\uff9e" in text or "\uff9f" in text:
        text = _VOICED_HALF_WIDTH.sub(lambda pair: unicodedata.normalize("NFKC", pair[0]), text)
    return nfc(text)


def fold(text: str) -> str:
    """Lower each character, and make the two small sigmas alike."""
    return text.lower().replace("ς", "σ")


def plain_spelling(word: str) -> str:
    """Return the spelling under which to build or count a word. Joiners are part of that."""
    if word.isascii():
        return word
    return "".join(c if ord(c) in _JOINERS else c.translate(respellings()[PLAIN]) for c in word)


@cache
def alphabet() -> Alphabet:
    """Return the kind and the folded form of every character."""
    kinds = np.full(_N_CODES, SYMBOL, np.uint8)
    kinds[_codes("L", "N")] = kinds[ord("_")] = LETTER
    kinds[_codes("M")] = MARK
    kinds[_within(_HIDDEN)] = HIDDEN
    kinds[_JOINERS] = kinds[_within(_LAYOUT)] = JOINER
    _set_emoji(kinds)
    letters = _codes("L", "Nl")
    kinds[letters[_within(_WITHOUT_SPACES)[letters]]] = kinds[_within([_RADICALS])] = UNSPACED
    kinds[_select(str.isspace, "Z", "Cc")] = SPACE
    return _alphabet(kinds, {chr(code): fold(chr(code)) for code in [ord("ς"), *_capitals()]})


@cache
def bert_alphabet() -> Alphabet:
    """Return the same for BERT's uncased tokenizer.

    That splits only at white space, at punctuation and around Han characters, and it deletes
    accents and control characters. Here emoji split as well, since BERT would give up on the whole
    of a word that touches one.
    """
    kinds = np.full(_N_CODES, LETTER, np.uint8)
    kinds[_within([*_HAN, _RADICALS])] = UNSPACED
    kinds[_codes("P", "Cs")] = kinds[list(string.punctuation.encode())] = SYMBOL
    _set_emoji(kinds)
    kinds[_codes("Z")] = kinds[list(b"\t\n\r")] = SPACE
    deleted = [*_codes("Mn", "Cc", "Cf").tolist(), 0xFFFD]
    folded = {chr(code): "" for code in deleted if kinds[code] == LETTER}
    composed = filter(unicodedata.decomposition, _assigned()[1])
    for char in [*composed, *map(chr, [*_capitals(), *_HANGUL_SYLLABLES])]:
        parts = unicodedata.normalize("NFD", char)
        form = "".join(part.lower() for part in parts if unicodedata.category(part) != "Mn")
        if form and kinds[ord(form[0])] == SYMBOL:
            kinds[ord(char)] = SYMBOL
        elif form != char:
            folded[char] = form
    return _alphabet(kinds, folded)


@cache
def respellings() -> list[dict[int, str]]:
    """Return what ``str.translate`` takes to give each spelling of a word.

    The first is as typed. The plain one has nothing invisible, and its letters and numerals are in
    NFKC. The other tries other rules for case, and has the selector that a key's emoji may have.
    """
    kinds = alphabet().kinds
    plain = dict.fromkeys(_within(_HIDDEN + _LAYOUT).nonzero()[0].tolist(), "")
    for char in filter(unicodedata.decomposition, _assigned()[1]):
        form, kind = unicodedata.normalize("NFKC", char), kinds[ord(char)]
        fits = len(form.encode()) <= 3 * len(char.encode())  # in the kernels' buffers
        is_alike = kind in (UNSPACED, LETTER) and all(kinds[ord(part)] == kind for part in form)
        if form != char and is_alike and fits:
            plain[ord(char)] = form
    emoji = {code: f"{chr(code)}\ufe0f" for code in (kinds == EMOJI).nonzero()[0].tolist()}
    other = plain | emoji | str.maketrans(_OTHER_CASES | {"\ufe0e": "", "\ufe0f": ""})
    return [{}, plain | dict.fromkeys(_JOINERS, ""), other]


@cache
def packed_respellings() -> Respellings:
    """Return the same for the kernels."""
    changes, forms = np.zeros((_N_CODES, len(respellings())), np.uint16), [""]
    for spelling, own in enumerate(respellings()):
        changes[list(own), spelling] = len(forms) + np.arange(len(own))
        forms += own.values()
    return Respellings(locked(changes), *pack(forms))


@cache
def composition_classes() -> Bytes:
    """Return each character's combining class, or `UNSURE` if `normal` might replace it.

    These are the data of the quick check in Unicode's annex 15.
    """
    classes = np.zeros(_N_CODES, np.uint8)
    marks = _codes("M")
    classes[marks] = [unicodedata.combining(chr(code)) for code in marks.tolist()]
    classes[_within(_HANGUL_VOWELS_AND_FINALS)] = classes[[0xFF9E, 0xFF9F]] = UNSURE
    for char in filter(unicodedata.decomposition, _assigned()[1]):
        parts = unicodedata.decomposition(char).split()
        if not unicodedata.is_normalized("NFC", char):
            classes[ord(char)] = UNSURE
        elif not parts[0].startswith("<"):
            classes[int(parts[-1], 16)] = UNSURE
    return locked(classes)


@cache
def folded_forms(is_bert: bool) -> dict[int, str]:
    """Return an alphabet's folded forms as ``str.translate`` takes them."""
    _, changes, data, offsets, _ = bert_alphabet() if is_bert else alphabet()
    forms = unpack(Packed(data, offsets))
    return {code: forms[changes[code]] for code in changes.nonzero()[0].tolist()}


def run_ranges(kinds: Bytes, floor: int) -> Bytes:
    """Return the first and last of each range of bytes that words of some `floor` can hold."""
    inside: Bytes = np.r_[False, kinds[:128] >= floor, np.ones(128, bool), False]
    return locked((np.diff(inside).nonzero()[0].reshape(-1, 2) - [0, 1]).astype(np.uint8))


def _set_emoji(kinds: Bytes) -> None:
    is_emoji = _within(_EMOJI)
    is_emoji[_codes("N")] = False
    kinds[is_emoji] = kinds[list(map(ord, _SCATTERED_EMOJI))] = EMOJI
    kinds[_within(_FLAGS)] = FLAG


def _alphabet(kinds: Bytes, folded: dict[str, str]) -> Alphabet:
    small = [char for char in folded if char == char.lower()]
    chars = small + [char for char in folded if char != char.lower()]
    changes = np.zeros(_N_CODES, np.uint16)
    changes[list(map(ord, chars))] = np.arange(1, len(chars) + 1)
    forms = pack(["", *(folded[char] for char in chars)])
    return Alphabet(locked(kinds), locked(changes), *forms, first_capital=len(small) + 1)


def _capitals() -> list[int]:
    return _select(lambda char: char.lower() != char, "Lu", "Lt", "Nl", "So")


@cache
def _assigned() -> tuple[NDArray[np.intp], str, Bytes]:
    """Return the assigned code points, as numbers and as a string, and their categories."""
    codes = np.flatnonzero(_within(_ASSIGNED))
    chars = codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    categories = "".join(map(unicodedata.category, chars)).encode()
    return codes, chars, np.frombuffer(categories, np.uint8).reshape(-1, 2)


def _codes(*categories: str) -> NDArray[np.intp]:
    """Return the code points of some general categories, named by one letter or two."""
    codes, _, found = _assigned()
    chosen = np.zeros(len(codes), bool)
    for name in categories:
        match = found[:, 0] == ord(name[0])
        chosen |= match & (found[:, 1] == ord(name[1])) if name[1:] else match
    return codes[chosen]


def _select(test: Callable[[str], bool], *categories: str) -> list[int]:
    return [code for code in _codes(*categories).tolist() if test(chr(code))]


def _within(ranges: list[tuple[int, int]]) -> NDArray[np.bool_]:
    inside = np.zeros(_N_CODES, bool)
    for first, last in ranges:
        inside[first : last + 1] = True
    return inside
