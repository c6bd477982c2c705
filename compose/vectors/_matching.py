"""The routines that read one word of a text: its spellings, longest match, and its pieces."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from compose._jit import constant, routine
from compose._simd import (
    heed_interrupt,
    load_chunk,
    store_chunk,
)
from compose._types import Bytes, Ids, Offsets
from compose.vectors._index import (
    DROPPED,
    EMOJI,
    EXACT,
    FLAG,
    HIDDEN,
    JOINER,
    LETTER,
    LISTED,
    LONGEST_PHRASE,
    MARK,
    SPACE,
    UNKNOWN,
    UNSPACED,
    ZERO,
    Alphabet,
    Index,
    chain_of,
    choose,
    decode_at,
    filter_bit,
    find_word,
    read_word,
    signature_of,
    slot_of,
)

# Longest match goes past a joiner only within this many units.
MOST_JOINED = 12
# The spellings under which a word is looked up, in order. See `_unicode.respellings`.
TYPED, PLAIN, OTHER = map(constant, range(3))
WORD_START = "▁"  # in SentencePiece's keys
_WORD_START = int.from_bytes(WORD_START.encode(), "little")
_UNMARKED = cast(bool, np.False_)  # as for `constant`
_HASH = ord("#")
_UNDERSCORE, _APOSTROPHE, _CURLY_APOSTROPHE = ord("_"), ord("'"), ord("’")


class Respellings(NamedTuple):
    """What each character becomes in each spelling of a word."""

    changes: NDArray[np.uint16]  # by code point and spelling: which of `forms`, or 0 for itself
    forms: Bytes
    form_offsets: Offsets


class Rules(NamedTuple):
    """How to split and match."""

    floor: int
    case: int
    across: bool  # match across punctuation and spaces
    longest_piece: int  # in bytes, or 0 if unknown words are not split into pieces
    marked: bool = False  # keys that start a word have `WORD_START`, and later pieces have no "##"


class Tables(NamedTuple):
    """All that decides a word's ids."""

    rules: Rules
    alphabet: Alphabet
    respellings: Respellings
    words: Index
    stop_words: Index


@routine(inline=True)
def _is_invisible(kind: int) -> bool:
    return kind in (JOINER, HIDDEN)


@routine(inline=True)
def _follows_a_gap(data: Bytes, at: int, kinds: Bytes) -> bool:
    """Tell whether a text starts here, or an ASCII character that no word holds goes before."""
    return at == 0 or (data[at - 1] < 0x80 and kinds[data[at - 1]] < LETTER)


@routine()
def _unit_end(data: Bytes, at: int, end: int, kinds: Bytes) -> int:
    """Return the end of a unit: a word, a flag, or one character. An unspaced one has its marks."""
    code, size = decode_at(data, at)
    kind, at = kinds[code], at + size
    if kind == FLAG and kinds[decode_at(data, at)[0]] == FLAG:
        return at + size
    if kind in (EMOJI, FLAG) or _is_invisible(kind):
        return at
    floor = MARK if kind == UNSPACED else LETTER
    while at < end:
        code, size = decode_at(data, at)
        if kinds[code] < floor:
            break
        at += size
    return at


@routine(inline=True)
def _can_respell(data: Bytes, at: int, end: int, respellings: Respellings) -> bool:
    changes = 0
    while at < end:
        code, size = decode_at(data, at)
        changes |= respellings.changes[code, PLAIN] | respellings.changes[code, OTHER]
        at += size
    return changes != 0


@routine()
def _respell(
    word: Bytes, spelling: int, marked: bool, joined: int, kinds: Bytes, by: Respellings, out: Bytes
) -> int:
    """Write a spelling, if `joined` with "_" for spaces and plain apostrophes. Return its size."""
    store_chunk(out, 0, _WORD_START)
    at, length, after_space = ZERO, 3 * marked, False
    while at < len(word):
        code, size = decode_at(word, at)
        is_space, change = kinds[code] == SPACE, by.changes[code, spelling]
        if not (joined and (is_space or code == _CURLY_APOSTROPHE)):
            first, last = by.form_offsets[change], by.form_offsets[change + 1] - 1
            for byte in range(first, last) if change else range(at, at + size):
                out[length] = by.forms[byte] if change else word[byte]
                length += 1
        elif not (is_space and after_space):
            out[length] = _UNDERSCORE if is_space else _APOSTROPHE
            length += 1
        at, after_space = at + size, is_space
    return length


@routine(inline=True)
def _look_up(
    word: Bytes, case: int, marked: bool, joined: int, tables: Tables, index: Index, scratch: Bytes
) -> tuple[int, bool]:
    """Return the row of the first spelling that has one, and whether any may start a longer key."""
    alphabet, respellings, typed, key = tables.alphabet, tables.respellings, scratch[1], scratch[2]
    best, goes_on, last = UNKNOWN, False, PLAIN if case == EXACT else OTHER
    for spelling in range(1 + last * _can_respell(word, ZERO, len(word), respellings)):
        size = _respell(word, spelling, marked, joined, alphabet.kinds, respellings, typed)
        row, length = find_word(typed, ZERO, size, case, alphabet, index, key)
        byte, bit = filter_bit(index, signature_of(key, ZERO, length))
        best, goes_on = row if best < 0 else best, goes_on or index.filter[byte] & bit != 0
    return best, goes_on


@routine()
def _respelt_row(
    word: Bytes, case: int, marked: bool, tables: Tables, index: Index, scratch: Bytes
) -> int:
    """Look a rare word up, out of the way of the common ones' code."""
    return _look_up(word, case, marked, ZERO, tables, index, scratch)[0]


@routine(inline=True)
def _longest(
    data: Bytes, start: int, end: int, marked: bool, tables: Tables, scratch: Bytes
) -> tuple[int, int]:
    """Return the end and the row of the most units from `start` that have one, else of one unit."""
    rules, kinds = tables.rules, tables.alphabet.kinds
    best = first = _unit_end(data, start, end, kinds)
    best_row = UNKNOWN
    for joined in range(1 + rules.across):
        at, n_units, is_seam = first, 1, False
        while True:
            phrase = data[start:at]
            row, goes_on = _look_up(
                phrase, rules.case, marked, joined, tables, tables.words, scratch
            )
            if row >= 0 and (at > best or best_row < 0):
                best, best_row = at, row
            code, size = decode_at(data, at)
            if is_seam or _is_invisible(kinds[code]):  # The filter lacks a key's start up to here.
                goes_on = n_units < MOST_JOINED
            if at - start >= LONGEST_PHRASE or not goes_on:
                break
            while rules.across and at < end and kinds[code] < UNSPACED:
                at += size
                code, size = decode_at(data, at)
            if at == end or kinds[code] < UNSPACED:
                break
            at, n_units = _unit_end(data, at, end, kinds), n_units + 1
            is_seam = _is_invisible(kinds[code])
    return best, best_row


@routine(inline=True)
def _pieces(key: Bytes, length: int, rules: Rules, index: Index, piece: Bytes, ids: Ids) -> int:
    """Split a key by longest match. Return how many pieces, or 0 if none fits at some point."""
    at = count = 0
    piece[0] = piece[1] = _HASH
    while at < length:
        size, row = min(length - at, rules.longest_piece), UNKNOWN
        first = 0 if at and not rules.marked else 2
        for chunk in range(0, size, 8):
            store_chunk(piece, 2 + chunk, load_chunk(key, at + chunk))
        while size:  # No key ends within a character.
            signature = signature_of(piece, first, 2 + size)
            byte, bit = filter_bit(index, ~signature)
            if index.filter[byte] & bit:
                row = index.slots[slot_of(index, piece, first, 2 + size, signature)]
                if row >= 0:
                    break
            size -= 1
        if row < 0:
            return 0
        ids[count], at, count = row, at + size, count + 1
        heed_interrupt(count)
    return count


@routine()
def _respelt_pieces(word: Bytes, marked: bool, tables: Tables, scratch: Bytes, ids: Ids) -> int:
    """Split a word's plain spelling, or failing that the word as typed."""
    (rules, alphabet, respellings, index, _), key, typed = tables, scratch[0], scratch[1]
    for spelling in (PLAIN, TYPED):
        size = _respell(word, spelling, marked, ZERO, alphabet.kinds, respellings, typed)
        length = read_word(typed, ZERO, size, SPACE, alphabet, key, ZERO)[1]
        count = _pieces(key, length, rules, index, typed, ids)
        if count:
            return count
    return 0


@routine(inline=True)
def next_word(
    data: Bytes,
    start: int,
    end: int,
    floor: int,
    tables: Tables,
    scratch: Bytes,
    ids: Ids,
) -> tuple[int, int]:
    """Read a word, or a character that starts none. Return its end, and how many `ids` it has."""
    (rules, alphabet, respellings, index, stop), key = tables, scratch[0]
    code, size = decode_at(data, start)
    kind, is_split = alphabet.kinds[code], floor == LETTER
    if is_split and (kind < UNSPACED or _is_invisible(kind)):
        return start + size, 0
    marked, row = rules.marked and is_split and kind >= LETTER, UNKNOWN
    at, length = read_word(data, start, end, floor, alphabet, key, ZERO)
    if is_split and (rules.across or alphabet.kinds[decode_at(data, at)[0]] >= UNSPACED):
        may_mark = rules.marked and not marked and _follows_a_gap(data, start, alphabet.kinds)
        for attempt in range(1 + may_mark):
            at, row = _longest(data, start, end, marked or attempt < may_mark, tables, scratch)
            if row >= 0:
                break
        if row < 0 and kind in (EMOJI, FLAG):
            return at, 0
        _, length = read_word(data, start, at, SPACE, alphabet, key, ZERO)
    elif not marked:
        row = choose(index, chain_of(index, key, ZERO, length), rules.case, data, start, at)
    if not length:
        return max(at, start + size), 0
    word = data[start:at]
    is_rare = (row < 0 or len(stop.variants) > 0) and _can_respell(data, start, at, respellings)
    if row < 0 and (is_rare or marked):
        row = _respelt_row(word, rules.case, marked, tables, index, scratch)
    if len(stop.variants) and (
        choose(stop, chain_of(stop, key, ZERO, length), LISTED, data, start, at) >= 0
        or (is_rare and _respelt_row(word, LISTED, _UNMARKED, tables, stop, scratch) >= 0)
    ):
        row = DROPPED
    if row == UNKNOWN and rules.longest_piece and marked == rules.marked:
        if is_rare or marked:
            count = _respelt_pieces(word, marked, tables, scratch, ids)
        else:
            count = _pieces(key, length, rules, index, scratch[1], ids)
        if count:
            return at, count
    ids[0] = row
    return at, 1
