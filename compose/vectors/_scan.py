"""The kernels that index a vocabulary, and split text and look it up there.

A word's *key* is its UTF-8 with case folded. Up to seven bytes, its *signature* is the key and its
length in one integer, which confirms a hit by itself. A longer key's signature is a hash, and a hit
is confirmed against the key's bytes. Rows that share a key form a chain of case variants, which
starts at the lower-case one if there is one.

Bytes are handled eight at a time, as the *chunks* of one integer, because a loop over the bytes of
a word would end in a mispredicted branch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._jit import constant, kernel, routine
from compose._simd import prefetch
from compose._types import Bytes, Flags, Ids, Offsets
from compose.text._interface import Packed

# Kinds of character. A word is a run of characters whose kind reaches some floor: LETTER for
# words, SYMBOL to split at white space alone, SPACE for a token that is not to be split.
SPACE, SYMBOL, UNSPACED, LETTER, MARK = map(constant, range(5))
# The combining class given to a character that NFC might replace.
UNSURE = 255
# Rules for case. LISTED is the rule for users' lists: as typed, else the lower-case entry only.
AUTO, LOWER, EXACT, LISTED = map(constant, range(4))
# Ids of words that have no row.
UNKNOWN, DROPPED = -1, -2

# Words are looked up many at a time. These are the columns of the queue that they wait in.
_TEXT, _START, _END, _KEY_START, _KEY_END, _SIGNATURE, _ROW = range(7)
QUEUE = (128, 7)
_WAITING = -3

_ZERO, _SHORT = constant(0), 7
_LONG = 1 << 62
_LONGEST_PHRASE = 1024  # in bytes, for longest match, whose cost grows with the square of this
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_ONES = 0x0101010101010101  # times a byte, this is that byte in all eight places
_TOPS = 0x8080808080808080 - (1 << 64)
_HASH = ord("#")
_UNDERSCORE, _APOSTROPHE, _CURLY_APOSTROPHE = ord("_"), ord("'"), ord("’")


class Alphabet(NamedTuple):
    """What the kernels know of characters."""

    kinds: Bytes  # by code point
    changes: NDArray[np.uint16]  # by code point: which of `forms` it folds to, or 0 for itself
    forms: Bytes
    form_offsets: Offsets
    first_capital: int  # the forms from here on are those of capitals


class Index(NamedTuple):
    """A hash table over a vocabulary."""

    slots: Ids  # open addressing: the first row of a chain, or -1
    prefixes: Bytes  # a bit is set for each start of a key that spans several words
    signatures: Offsets  # by row, as are the rest
    variants: Ids  # the next row of the chain, or -1
    is_lower: Flags
    keys: Bytes
    key_offsets: Offsets
    spellings: Bytes  # in NFC
    spelling_offsets: Offsets


class Rules(NamedTuple):
    """How to split and match."""

    floor: int
    case: int
    across: bool  # match across punctuation and spaces
    longest_piece: int  # in bytes, or 0 if unknown words are not split into pieces


class Found(NamedTuple):
    """Where `split` writes."""

    ids: Ids
    offsets: Offsets  # by text, into `ids`
    spans: Offsets  # (capacity, 2) bytes of each word; with no rows, only known words are kept
    queue: Offsets  # of shape QUEUE: the words that wait to be looked up


def room_for(strings: Packed) -> int:
    """Return how many bytes the keys of some strings can take, with a chunk to spare."""
    return 3 * len(strings.data) + 16


@routine(inline=True)
def _decode(data: Bytes, at: int) -> tuple[int, int]:
    """Return the code point at a position, and its size in bytes."""
    lead = int(data[np.uint64(at)]) + 0
    if lead < 0x80:
        return lead, 1
    code = data[at + 1] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | code, 2
    code = code << 6 | data[at + 2] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | code, 3
    return (lead & 0x07) << 18 | code << 6 | data[at + 3] & 0x3F, 4


@routine(inline=True)
def _load(data: Bytes, at: int) -> int:
    """Return the chunk at a position, first byte lowest. This compiles to one instruction."""
    chunk = 0
    for byte in range(8):
        chunk |= int(data[np.uint64(at + byte)]) + 0 << 8 * byte
    return chunk


@routine(inline=True)
def _store(data: Bytes, at: int, chunk: int) -> None:
    for byte in range(8):
        data[np.uint64(at + byte)] = chunk >> 8 * byte


@routine(inline=True)
def _head(data: Bytes, at: int, end: int) -> int:
    """Return the chunk at a position, without the bytes from `end` on."""
    return _load(data, at) & (-1 if end - at >= 8 else (1 << 8 * (end - at)) - 1)


@routine(inline=True)
def _count_plain(chunk: int) -> int:
    """Count the ASCII letters and digits that a chunk starts with."""
    # Adding 0x80 - x to a seven-bit byte sets its top bit if the byte is x or more.
    low = chunk & ~_TOPS
    small = low | 0x20 * _ONES
    letters = small + (0x80 - 0x61) * _ONES & ~(small + (0x80 - 0x7B) * _ONES)
    digits = low + (0x80 - 0x30) * _ONES & ~(low + (0x80 - 0x3A) * _ONES)
    others = (~(letters | digits) | chunk) >> 7 & _ONES
    return (others - 1 & ~others & _ONES) * _ONES >> 56


@routine(inline=True)
def _read_plain(data: Bytes, at: int, end: int, keys: Bytes, to: int) -> tuple[int, int]:
    """Fold ASCII letters and digits into `keys`. Return the new `at` and `to`."""
    while True:
        chunk = _load(data, at)
        _store(keys, to, chunk | 0x20 * _ONES)
        size = min(_count_plain(chunk), end - at)
        at, to = at + size, to + size
        if size < 8:
            return at, to


@routine()
def _read_word(
    data: Bytes, at: int, end: int, floor: int, alphabet: Alphabet, keys: Bytes, to: int
) -> tuple[int, int]:
    """Fold a run of characters into `keys`. Return the new `at` and `to`."""
    while at < end:
        code, size = _decode(data, at)
        if alphabet.kinds[code] < floor:
            break
        change = alphabet.changes[code]
        if change:
            for byte in range(alphabet.form_offsets[change], alphabet.form_offsets[change + 1] - 1):
                keys[to] = alphabet.forms[byte]
                to += 1
        else:
            _store(keys, to, _load(data, at))
            to += size
        at += size
    return at, to


@routine(inline=True)
def _signature(key: Bytes, start: int, end: int) -> int:
    if end - start <= _SHORT:
        return _head(key, start, end) | end - start << 56
    signature = end - start
    while end - start > 16:
        signature = (signature ^ signature >> 32 ^ _load(key, start)) * _GOLDEN
        start += 8
    signature = (signature ^ signature >> 32 ^ _load(key, start)) * _GOLDEN
    return signature ^ _load(key, end - 8) | _LONG


@routine(inline=True)
def _bucket(signature: int, n_buckets: int) -> int:
    """Spread signatures over a power of two."""
    return (signature ^ signature >> 32) * _GOLDEN >> 32 & n_buckets - 1


@routine(inline=True)
def _equal(data: Bytes, start: int, end: int, strings: Bytes, offsets: Offsets, row: int) -> bool:
    """Tell whether some bytes equal one of several packed strings."""
    first, last = offsets[row], offsets[row + 1] - 1
    if last - first != end - start:
        return False
    difference = 0
    while start < end and not difference:
        difference = _head(data, start, end) ^ _head(strings, first, last)
        start, first = start + 8, first + 8
    return not difference


@routine(inline=True)
def _slot(index: Index, key: Bytes, start: int, end: int, signature: int) -> int:
    """Return the slot that holds a key, or the free one where it would go."""
    slot = _bucket(signature, len(index.slots))
    while True:
        row = index.slots[slot]
        if row < 0:
            return slot
        if index.signatures[row] == signature and (
            end - start <= _SHORT or _equal(key, start, end, index.keys, index.key_offsets, row)
        ):
            return slot
        slot = slot + 1 & len(index.slots) - 1


@routine()
def _chain(index: Index, key: Bytes, start: int, end: int) -> int:
    """Return the first row that has a key, or -1."""
    row: int = index.slots[_slot(index, key, start, end, _signature(key, start, end))]
    return row


@routine(inline=True)
def _choose(index: Index, first: int, case: int, typed: Bytes, start: int, end: int) -> int:
    """Pick from the chain that starts at `first` the row for a word as it was typed."""
    if first < 0 or case == LOWER or (case == AUTO and index.variants[first] < 0):
        return first
    row = first
    while row >= 0:
        if _equal(typed, start, end, index.spellings, index.spelling_offsets, row):
            return row
        row = index.variants[row]
    return first if case == AUTO or (case == LISTED and index.is_lower[first]) else UNKNOWN


@routine()
def _find(
    data: Bytes, start: int, end: int, case: int, alphabet: Alphabet, index: Index, key: Bytes
) -> tuple[int, int]:
    """Look up one whole word. Return its row, and the length of the key that it leaves."""
    _, length = _read_word(data, start, end, SPACE, alphabet, key, _ZERO)
    return _choose(index, _chain(index, key, _ZERO, length), case, data, start, end), length


@routine(inline=True)
def _prefix_bit(index: Index, key: Bytes, length: int) -> tuple[int, int]:
    bit = _bucket(_signature(key, _ZERO, length), 8 * len(index.prefixes))
    return bit >> 3, 1 << (bit & 7)


@routine()
def _unit_end(data: Bytes, at: int, end: int, kinds: Bytes) -> int:
    """Return the end of a word, or of one character and its marks in a script without spaces."""
    code, size = _decode(data, at)
    floor = MARK if kinds[code] == UNSPACED else LETTER
    at += size
    while at < end:
        code, size = _decode(data, at)
        if kinds[code] < floor:
            break
        at += size
    return at


@routine()
def _respell(data: Bytes, at: int, end: int, joined: int, kinds: Bytes, typed: Bytes) -> int:
    """Copy a phrase, if `joined` with "_" for its spaces and plain apostrophes. Return its size."""
    length, after_space = 0, False
    while at < end:
        code, size = _decode(data, at)
        is_space = kinds[code] == SPACE
        if not (joined and (is_space or code == _CURLY_APOSTROPHE)):
            for byte in range(size):
                typed[length + byte] = data[at + byte]
            length += size
        elif not (is_space and after_space):
            typed[length] = _UNDERSCORE if is_space else _APOSTROPHE
            length += 1
        at, after_space = at + size, is_space
    return length


@routine()
def _longest(
    data: Bytes,
    start: int,
    end: int,
    rules: Rules,
    alphabet: Alphabet,
    index: Index,
    scratch: Bytes,
) -> tuple[int, int]:
    """Return the end and the row of the most units from `start` that have one, else of one unit."""
    kinds, typed, key = alphabet.kinds, scratch[1], scratch[2]
    best = first = _unit_end(data, start, end, kinds)
    best_row = UNKNOWN
    for joined in range(1 + rules.across):
        at = first
        while True:
            size = _respell(data, start, at, joined, kinds, typed)
            row, length = _find(typed, _ZERO, size, rules.case, alphabet, index, key)
            if row >= 0 and (at > best or best_row < 0):
                best, best_row = at, row
            byte, bit = _prefix_bit(index, key, length)
            if not index.prefixes[byte] & bit:
                break
            code, size = _decode(data, at)
            while rules.across and at < end and kinds[code] < UNSPACED:
                at += size
                code, size = _decode(data, at)
            if at == end or kinds[code] < UNSPACED:
                break
            at = _unit_end(data, at, end, kinds)
    return best, best_row


@routine()
def _look_up(
    words: Offsets, data: Bytes, keys: Bytes, case: int, index: Index, stop: Index
) -> None:
    """Fill in the rows of waiting words, in stages, so that their cache misses overlap."""
    for word in words:
        row = index.slots[_bucket(word[_SIGNATURE], len(index.slots))]
        prefetch(index.signatures, row)
        prefetch(index.variants, row)
        prefetch(index.key_offsets, row)
    for word in words:
        row = index.slots[_bucket(word[_SIGNATURE], len(index.slots))]
        prefetch(index.keys, index.key_offsets[max(row, 0)])
    for word in words:
        start, end, key_start, key_end = word[_START], word[_END], word[_KEY_START], word[_KEY_END]
        if word[_ROW] == _WAITING:
            first = index.slots[_slot(index, keys, key_start, key_end, word[_SIGNATURE])]
            word[_ROW] = _choose(index, first, case, data, start, end)
        if len(stop.variants):
            first = _chain(stop, keys, key_start, key_end)
            if _choose(stop, first, LISTED, data, start, end) >= 0:
                word[_ROW] = DROPPED


@routine()
def _pieces(key: Bytes, longest: int, index: Index, piece: Bytes, ids: Ids) -> int:
    """Split a key by longest match. Return how many pieces, or 0 if none fits at some point."""
    at = count = 0
    piece[0] = piece[1] = _HASH
    while at < len(key):
        size, row = min(len(key) - at, longest), UNKNOWN
        for byte in range(size):
            piece[2 + byte] = key[at + byte]
        while size:
            if at + size == len(key) or key[at + size] & 0xC0 != 0x80:
                row = _chain(index, piece, 0 if at else 2, 2 + size)
                if row >= 0:
                    break
            size -= 1
        if row < 0:
            return 0
        ids[count], at, count = row, at + size, count + 1
    return count


@routine()
def _emit(
    words: Offsets, rules: Rules, index: Index, scratch: Bytes, found: Found, count: int
) -> int:
    """Append words to the `count` ids already found, and return the new count."""
    keeps_all = len(found.spans) > 0
    for word in words:
        n_ids = 0
        if rules.longest_piece and word[_ROW] == UNKNOWN:
            key = scratch[0, word[_KEY_START] : word[_KEY_END]]
            n_ids = _pieces(key, rules.longest_piece, index, scratch[1], found.ids[count:])
        if not n_ids:
            found.ids[count], n_ids = word[_ROW], int(keeps_all or word[_ROW] >= 0)
        if keeps_all:
            for at in range(count, count + n_ids):
                found.spans[at, 0], found.spans[at, 1] = word[_START], word[_END]
        count += n_ids
        found.offsets[word[_TEXT] + 1] = count
    return count


@kernel()
def split(
    strings: Packed,
    bounds: Offsets,
    whole: Flags,
    rules: Rules,
    alphabet: Alphabet,
    index: Index,
    stop: Index,
    scratch: Bytes,
    found: Found,
) -> None:
    """Split texts and look their words up.

    Text i is `strings` ``bounds[i]`` to ``bounds[i + 1]``, which are its tokens if ``whole[i]``.
    Each of the three rows of `scratch` has `room_for` the strings.
    """
    data, keys, queue = strings.data, scratch[0], found.queue
    count = n_waiting = to = _ZERO
    found.offsets[0] = 0
    for text in range(len(whole)):
        found.offsets[text + 1] = 0
        floor = SPACE if whole[text] else rules.floor
        matches, across = floor == LETTER, floor == LETTER and rules.across
        for string in range(bounds[text], bounds[text + 1]):
            at, end = strings.offsets[string], strings.offsets[string + 1] - 1
            while at < end:
                start, key_start, row, gap = at, to, _WAITING, 1
                at, to = _read_plain(data, at, end, keys, to)
                byte = data[np.uint64(at)]
                if byte >= 0x80 or (alphabet.kinds[byte] >= floor and at < end) or across:
                    at, to = _read_word(data, at, end, floor, alphabet, keys, to)
                    code, gap = _decode(data, at)
                    if matches and (alphabet.kinds[code] == UNSPACED or (across and at > start)):
                        at, row = _longest(data, start, end, rules, alphabet, index, scratch)
                        _, to = _read_word(data, start, at, SPACE, alphabet, keys, key_start)
                        gap = 0
                word, signature = queue[np.uint64(n_waiting)], _signature(keys, key_start, to)
                word[_TEXT], word[_START], word[_END], word[_ROW] = text, start, at, row
                word[_KEY_START], word[_KEY_END], word[_SIGNATURE] = key_start, to, signature
                prefetch(index.slots, _bucket(signature, len(index.slots)))
                at, n_waiting = at + gap, n_waiting + (to > key_start)
                if n_waiting == len(queue):
                    _look_up(queue, data, keys, rules.case, index, stop)
                    count = _emit(queue, rules, index, scratch, found, count)
                    n_waiting = to = _ZERO
    _look_up(queue[:n_waiting], data, keys, rules.case, index, stop)
    _emit(queue[:n_waiting], rules, index, scratch, found, count)
    for text in range(len(whole)):
        found.offsets[text + 1] = max(found.offsets[text], found.offsets[text + 1])


@kernel()
def find(words: Packed, case: int, alphabet: Alphabet, index: Index, key: Bytes, rows: Ids) -> None:
    """Look up whole words."""
    for word in range(len(rows)):
        start, end = words.offsets[word], words.offsets[word + 1] - 1
        rows[word], _ = _find(words.data, start, end, case, alphabet, index, key)


@kernel()
def fill_index(index: Index, alphabet: Alphabet) -> None:
    """Complete an index that has only its spellings. Early rows, the commonest, get first pick."""
    index.key_offsets[0] = 0
    for row in range(len(index.variants)):
        at, end = index.spelling_offsets[row], index.spelling_offsets[row + 1] - 1
        key = index.keys[index.key_offsets[row] :]
        _, length = _read_word(index.spellings, at, end, SPACE, alphabet, key, _ZERO)
        index.key_offsets[row + 1] = index.key_offsets[row] + length + 1
        index.signatures[row] = _signature(key, _ZERO, length)
        index.is_lower[row] = True
        while at < end:
            code, size = _decode(index.spellings, at)
            index.is_lower[row] &= alphabet.changes[code] < alphabet.first_capital
            at += size

        slot = _slot(index, key, _ZERO, length, index.signatures[row])
        other = index.slots[slot]
        if other < 0 or (index.is_lower[row] and not index.is_lower[other]):
            index.slots[slot], index.variants[row] = row, other
        else:
            while index.variants[other] >= 0:
                other = index.variants[other]
            index.variants[other], index.variants[row] = row, -1

        at, is_unspaced = _ZERO, False
        while at < min(length, _LONGEST_PHRASE):
            code, size = _decode(key, at)
            if is_unspaced or alphabet.kinds[code] < LETTER or code == _UNDERSCORE:
                byte, bit = _prefix_bit(index, key, at)
                index.prefixes[byte] |= bit
            is_unspaced |= alphabet.kinds[code] == UNSPACED
            at += size


@kernel()
def flag_unnormalised(strings: Packed, classes: Bytes, flags: Flags) -> None:
    """Flag the strings that NFC might change."""
    for string in range(len(flags)):
        at, end = strings.offsets[string], strings.offsets[string + 1] - 1
        bits = 0
        for chunk in range(at, end, 8):
            bits |= _load(strings.data, chunk)
        flags[string], previous = False, 0
        while bits & _TOPS and at < end:  # NFC leaves ASCII alone.
            code, size = _decode(strings.data, at)
            if classes[code] and (classes[code] == UNSURE or classes[code] < previous):
                flags[string] = True
            at, previous = at + size, classes[code]
