"""The kernels that index a vocabulary, and look whole words up there.

A word's *key* is its UTF-8 with case folded. Up to seven bytes, its *signature* is the key and its
length in one integer, which confirms a hit by itself. A longer key's signature is a hash, and a hit
is confirmed against the key's bytes. Rows that share a key form a chain of case variants, which
starts at the lower-case one if there is one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._jit import constant, kernel, routine
from compose._simd import (
    bytes_within,
    load_chunk,
    lowest_bit,
    store_chunk,
)
from compose._types import Bytes, Flags, Ids, Offsets
from compose.text._interface import Packed

# Kinds of character. A word is a run of characters whose kind reaches some floor: LETTER for
# words, SYMBOL to split at white space alone, SPACE for a token that is not to be split. The kinds
# between SYMBOL and LETTER are *units* of their own, which longest match joins to their neighbours.
# A FLAG is half of one, a JOINER may or may not part two words, and what is HIDDEN never does.
SPACE, SYMBOL, UNSPACED, EMOJI, FLAG, JOINER, LETTER, MARK, HIDDEN = map(constant, range(9))
# The combining class given to a character that NFC might replace.
UNSURE = 255
# NFC leaves all characters alone whose first byte is below this.
FIRST_UNSTABLE = 0xCC
# Rules for case. LISTED is the rule for users' lists: as typed, else the lower-case entry only.
AUTO, LOWER, EXACT, LISTED = map(constant, range(4))
# Ids of words that have no row.
UNKNOWN, DROPPED = -1, -2
# In bytes as typed, for longest match, whose cost grows with the square of this.
LONGEST_PHRASE = 1024
# An index of up to this many words fits in the processor's second cache.
SMALL_INDEX = 1 << 16

ZERO, _SHORT = constant(0), 7
_LONG = 1 << 62
GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
# Masks that keep so many bits. A branch would be mispredicted.
BITS = np.array([(1 << count) - 1 for count in range(64)] + [-1], np.int64)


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
    # A Bloom filter. It holds the signature of each start of a key that spans several words, and
    # the complement of each key's own.
    filter: Bytes
    signatures: Offsets  # by row, as are the rest
    variants: Ids  # the next row of the chain, or -1
    is_lower: Flags
    keys: Bytes
    key_offsets: Offsets
    spellings: Bytes  # in NFC
    spelling_offsets: Offsets


def room_for(strings: Packed) -> int:
    """Return how many bytes the keys of some strings can take, with a chunk to spare."""
    return 3 * len(strings.data) + 16


@routine(inline=True)
def decode_at(data: Bytes, at: int) -> tuple[int, int]:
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
def low_bits(bits: int, count: int) -> int:
    """Keep `count` bits, which must not be negative."""
    return bits & BITS[np.uint64(min(count, 64))]  # type: ignore[no-any-return]


@routine(inline=True)
def _head(data: Bytes, at: int, end: int) -> int:
    """Return the eight bytes at a position, without those from `end` on."""
    return low_bits(load_chunk(data, at), 8 * (end - at))


@routine(inline=True)
def read_word(
    data: Bytes, at: int, end: int, floor: int, alphabet: Alphabet, keys: Bytes, to: int
) -> tuple[int, int]:
    """Fold a run of characters into `keys`. Return the new `at` and `to`."""
    while at < end:
        code, size = decode_at(data, at)
        if alphabet.kinds[code] < floor:
            break
        change = alphabet.changes[code]
        if change:
            for byte in range(alphabet.form_offsets[change], alphabet.form_offsets[change + 1] - 1):
                keys[to] = alphabet.forms[byte]
                to += 1
        else:
            store_chunk(keys, to, load_chunk(data, at))
            to += size
        at += size
    return at, to


@routine(inline=True)
def signature_of(key: Bytes, start: int, end: int) -> int:
    if end - start <= _SHORT:
        return _head(key, start, end) | end - start << 56
    signature = end - start
    while end - start > 16:
        signature = (signature ^ signature >> 32 ^ load_chunk(key, start)) * GOLDEN
        start += 8
    signature = (signature ^ signature >> 32 ^ load_chunk(key, start)) * GOLDEN
    return signature ^ load_chunk(key, end - 8) | _LONG


@routine(inline=True)
def bucket_of(signature: int, n_buckets: int) -> int:
    """Spread signatures over a power of two."""
    return (signature ^ signature >> 32) * GOLDEN >> 32 & n_buckets - 1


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
def slot_of(index: Index, key: Bytes, start: int, end: int, signature: int) -> int:
    """Return the slot that holds a key, or the free one where it would go."""
    slot = bucket_of(signature, len(index.slots))
    while True:
        row = index.slots[slot]
        if row < 0:
            return slot
        if index.signatures[row] == signature and (
            end - start <= _SHORT or _equal(key, start, end, index.keys, index.key_offsets, row)
        ):
            return slot
        slot = slot + 1 & len(index.slots) - 1


@routine(inline=True)
def chain_of(index: Index, key: Bytes, start: int, end: int) -> int:
    """Return the first row that has a key, or -1."""
    row: int = index.slots[slot_of(index, key, start, end, signature_of(key, start, end))]
    return row


@routine(inline=True)
def choose(index: Index, first: int, case: int, typed: Bytes, start: int, end: int) -> int:
    """Pick from the chain that starts at `first` the row for a word as it was typed."""
    if first < 0 or case == LOWER or (case == AUTO and index.variants[first] < 0):
        return first
    row = first
    while row >= 0:
        if _equal(typed, start, end, index.spellings, index.spelling_offsets, row):
            return row
        row = index.variants[row]
    return first if case == AUTO or (case == LISTED and index.is_lower[first]) else UNKNOWN


@routine(inline=True)
def find_word(
    data: Bytes, start: int, end: int, case: int, alphabet: Alphabet, index: Index, key: Bytes
) -> tuple[int, int]:
    """Look up one whole word. Return its row, and the length of the key that it leaves."""
    _, length = read_word(data, start, end, SPACE, alphabet, key, ZERO)
    return choose(index, chain_of(index, key, ZERO, length), case, data, start, end), length


@routine(inline=True)
def filter_bit(index: Index, signature: int) -> tuple[int, int]:
    bit = bucket_of(signature, 8 * len(index.filter))
    return np.uint64(bit >> 3), 1 << (bit & 7)  # type: ignore[return-value]


@kernel()
def find(words: Packed, case: int, alphabet: Alphabet, index: Index, key: Bytes, rows: Ids) -> None:
    """Look up whole words."""
    for word in range(len(rows)):
        start, end = words.offsets[word], words.offsets[word + 1] - 1
        rows[word], _ = find_word(words.data, start, end, case, alphabet, index, key)


@kernel()
def fill_index(index: Index, alphabet: Alphabet, any_prefix: bool) -> None:
    """Complete an index that has only its spellings. Early rows, the commonest, get first pick.

    `any_prefix` is for keys in which a text's words can end elsewhere than the `alphabet` says.
    """
    index.key_offsets[0] = 0
    for row in range(len(index.variants)):
        at, end = index.spelling_offsets[row], index.spelling_offsets[row + 1] - 1
        key = index.keys[index.key_offsets[row] :]
        _, length = read_word(index.spellings, at, end, SPACE, alphabet, key, ZERO)
        index.key_offsets[row + 1] = index.key_offsets[row] + length + 1
        index.signatures[row] = signature_of(key, ZERO, length)
        byte, bit = filter_bit(index, ~index.signatures[row])
        index.filter[byte] |= bit
        index.is_lower[row] = True
        while at < end:
            code, size = decode_at(index.spellings, at)
            index.is_lower[row] &= alphabet.changes[code] < alphabet.first_capital
            at += size

        slot = slot_of(index, key, ZERO, length, index.signatures[row])
        other = index.slots[slot]
        if other < 0 or (index.is_lower[row] and not index.is_lower[other]):
            index.slots[slot], index.variants[row] = row, other
        else:
            while index.variants[other] >= 0:
                other = index.variants[other]
            index.variants[other], index.variants[row] = row, -1

        at, is_anywhere = ZERO, any_prefix
        while at < min(length, 3 * LONGEST_PHRASE):
            code, size = decode_at(key, at)
            if is_anywhere or alphabet.kinds[code] < LETTER or code == ord("_"):
                byte, bit = filter_bit(index, signature_of(key, ZERO, at))
                index.filter[byte] |= bit
            is_anywhere |= UNSPACED <= alphabet.kinds[code] <= FLAG
            at += size


@kernel()
def flag_unnormalised(strings: Packed, classes: Bytes, flags: Flags) -> None:
    """Flag the strings that NFC might change."""
    for string in range(len(flags)):
        at, end = strings.offsets[string], strings.offsets[string + 1] - 1
        flags[string], previous, next_at = False, 0, at
        for block in range(at, end, 64):
            leads = low_bits(bytes_within(strings.data, block, FIRST_UNSTABLE, 0xFF), end - block)
            while leads:
                at, leads = block + lowest_bit(leads), leads & leads - 1
                code, size = decode_at(strings.data, at)
                own = classes[code]
                if own and (own == UNSURE or (own < previous and at == next_at)):
                    flags[string] = True
                previous, next_at = own, at + size
