"""The kernels that index a vocabulary, and split text and look it up there.

A word's *key* is its UTF-8 with case folded. Up to seven bytes, its *signature* is the key and its
length in one integer, which confirms a hit by itself. A longer key's signature is a hash, and a hit
is confirmed against the key's bytes. Rows that share a key form a chain of case variants, which
starts at the lower-case one if there is one.

A text is cut into *runs* at the ASCII characters that no word can hold, 64 bytes at a time. Nearly
every run is one word that was met before, whose ids the *memo* gives in one probe. Only the rest
are read character by character. `_plain` is the twin of these kernels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._jit import constant, kernel, routine
from compose._simd import (
    aligned_zeros,
    bytes_within,
    heed_interrupt,
    load_chunk,
    lowest_bit,
    prefetch,
    store_chunk,
)
from compose._types import Bytes, Flags, Ids, Offsets
from compose.text._interface import Packed

# Kinds of character. A word is a run of characters whose kind reaches some floor: LETTER for
# words, SYMBOL to split at white space alone, SPACE for a token that is not to be split.
SPACE, SYMBOL, UNSPACED, LETTER, MARK = map(constant, range(5))
# The combining class given to a character that NFC might replace.
UNSURE = 255
# NFC leaves all characters alone whose first byte is below this.
FIRST_UNSTABLE = 0xCC
# Rules for case. LISTED is the rule for users' lists: as typed, else the lower-case entry only.
AUTO, LOWER, EXACT, LISTED = map(constant, range(4))
# Ids of words that have no row.
UNKNOWN, DROPPED = -1, -2

# A slot of the memo is four integers: two for a word's bytes as typed, and two for its three ids,
# their number, and the word's size. A word can be in either of the two slots of a cache line.
_MEMO_BYTES, _MEMO_IDS, _32_BITS = 16, 3, 0xFFFFFFFF
# Runs wait in a queue while their slots are fetched from memory. These are its columns.
_TEXT, _START, _SIZE, _LOW, _HIGH, _SLOT, _SPARE = range(7)
QUEUE = (7, 400)
# Pooling has pushed a batch's arrays out of the cache, so they are fetched this many entries ahead.
_BYTES_AHEAD, _IDS_AHEAD, _TEXTS_AHEAD = 1024, 128, 64
# An index of up to this many words fits in the processor's second cache.
SMALL_INDEX = 1 << 16

_ZERO, _SHORT = constant(0), 7
_ONE, _TWO, _THREE, _FOUR = map(np.uint64, (1, 2, 3, 4))  # These need no check for a sign.
_LONG = 1 << 62
# In bytes as typed, for longest match, whose cost grows with the square of this.
LONGEST_PHRASE = 1024
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
# Masks that keep so many bits, or bytes of two chunks. A branch would be mispredicted.
_BITS = np.array([(1 << count) - 1 for count in range(64)] + [-1], np.int64)
_BYTES = _BITS[8 * (np.arange(17)[:, np.newaxis] - [0, 8]).clip(0, 8)]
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


class Rules(NamedTuple):
    """How to split and match."""

    floor: int
    case: int
    across: bool  # match across punctuation and spaces
    longest_piece: int  # in bytes, or 0 if unknown words are not split into pieces


class Tables(NamedTuple):
    """All that decides a word's ids."""

    rules: Rules
    alphabet: Alphabet
    words: Index
    stop_words: Index


class Found(NamedTuple):
    """Where `split` writes."""

    ids: Ids
    offsets: Offsets  # by text, into `ids`
    spans: Offsets  # (capacity, 2) bytes of each word; with no rows, only known words are kept
    queue: Offsets  # of shape QUEUE


def new_memo(n_slots: int) -> Offsets:
    """Return an empty memo. Its number of slots is a power of two, from 4 to ``2 ** 18``."""
    return aligned_zeros(4 * n_slots, dtype=np.int64)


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
def _low_bits(bits: int, count: int) -> int:
    """Keep `count` bits, which must not be negative."""
    return bits & _BITS[np.uint64(min(count, 64))]  # type: ignore[no-any-return]


@routine(inline=True)
def _head(data: Bytes, at: int, end: int) -> int:
    """Return the eight bytes at a position, without those from `end` on."""
    return _low_bits(load_chunk(data, at), 8 * (end - at))


@routine(inline=True)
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
            store_chunk(keys, to, load_chunk(data, at))
            to += size
        at += size
    return at, to


@routine(inline=True)
def _signature(key: Bytes, start: int, end: int) -> int:
    if end - start <= _SHORT:
        return _head(key, start, end) | end - start << 56
    signature = end - start
    while end - start > 16:
        signature = (signature ^ signature >> 32 ^ load_chunk(key, start)) * _GOLDEN
        start += 8
    signature = (signature ^ signature >> 32 ^ load_chunk(key, start)) * _GOLDEN
    return signature ^ load_chunk(key, end - 8) | _LONG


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


@routine(inline=True)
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


@routine(inline=True)
def _find(
    data: Bytes, start: int, end: int, case: int, alphabet: Alphabet, index: Index, key: Bytes
) -> tuple[int, int]:
    """Look up one whole word. Return its row, and the length of the key that it leaves."""
    _, length = _read_word(data, start, end, SPACE, alphabet, key, _ZERO)
    return _choose(index, _chain(index, key, _ZERO, length), case, data, start, end), length


@routine(inline=True)
def _filter_bit(index: Index, signature: int) -> tuple[int, int]:
    bit = _bucket(signature, 8 * len(index.filter))
    return np.uint64(bit >> 3), 1 << (bit & 7)  # type: ignore[return-value]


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


@routine(inline=True)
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
            byte, bit = _filter_bit(index, _signature(key, _ZERO, length))
            if at - start >= LONGEST_PHRASE or not index.filter[byte] & bit:
                break
            code, size = _decode(data, at)
            while rules.across and at < end and kinds[code] < UNSPACED:
                at += size
                code, size = _decode(data, at)
            if at == end or kinds[code] < UNSPACED:
                break
            at = _unit_end(data, at, end, kinds)
    return best, best_row


@routine(inline=True)
def _pieces(key: Bytes, length: int, longest: int, index: Index, piece: Bytes, ids: Ids) -> int:
    """Split a key by longest match. Return how many pieces, or 0 if none fits at some point."""
    at = count = 0
    piece[0] = piece[1] = _HASH
    while at < length:
        size, row, first = min(length - at, longest), UNKNOWN, 0 if at else 2
        for chunk in range(0, size, 8):
            store_chunk(piece, 2 + chunk, load_chunk(key, at + chunk))
        while size:  # No key ends within a character.
            signature = _signature(piece, first, 2 + size)
            byte, bit = _filter_bit(index, ~signature)
            if index.filter[byte] & bit:
                row = index.slots[_slot(index, piece, first, 2 + size, signature)]
                if row >= 0:
                    break
            size -= 1
        if row < 0:
            return 0
        ids[count], at, count = row, at + size, count + 1
        heed_interrupt(count)
    return count


@routine(inline=True)
def _next_word(
    data: Bytes,
    start: int,
    end: int,
    floor: int,
    tables: Tables,
    scratch: Bytes,
    ids: Ids,
) -> tuple[int, int]:
    """Read a word, or a character that starts none. Return its end, and how many `ids` it has."""
    (rules, alphabet, index, stop), key = tables, scratch[0]
    at, length = _read_word(data, start, end, floor, alphabet, key, _ZERO)
    code, size = _decode(data, at)
    if floor == LETTER and (alphabet.kinds[code] == UNSPACED or (rules.across and at > start)):
        at, row = _longest(data, start, end, rules, alphabet, index, scratch)
        _, length = _read_word(data, start, at, SPACE, alphabet, key, _ZERO)
    elif length:
        row = _choose(index, _chain(index, key, _ZERO, length), rules.case, data, start, at)
    if not length:
        return at if at > start else at + size, 0
    if len(stop.variants) and (
        _choose(stop, _chain(stop, key, _ZERO, length), LISTED, data, start, at) >= 0
    ):
        row = DROPPED
    if row == UNKNOWN and rules.longest_piece:
        count = _pieces(key, length, rules.longest_piece, index, scratch[1], ids)
        if count:
            return at, count
    ids[0] = row
    return at, 1


@routine(inline=True)
def _keep(found: Found, count: int, n_ids: int, start: int, end: int) -> int:
    """Count in the ids that were just written for a word, if they are wanted."""
    if not len(found.spans):
        return count + n_ids * (found.ids[np.uint64(count)] >= 0)  # type: ignore[no-any-return]
    for entry in range(count, count + n_ids):
        found.spans[entry, 0], found.spans[entry, 1] = start, end
    return count + n_ids


@routine(inline=True)
def _holds(memo: Offsets, slot: np.uint64, low: int, high: int, size: int) -> bool:
    is_spelt_so = memo[slot] == low and memo[slot + _ONE] == high
    return is_spelt_so and memo[slot + _THREE] >> 40 == size  # type: ignore[no-any-return]


@routine(inline=True)
def _read_run(
    run: int,
    data: Bytes,
    floor: int,
    tables: Tables,
    scratch: Bytes,
    memo: Offsets,
    found: Found,
    count: int,
) -> int:
    """Append the words of a run that the memo lacks, and return the new count."""
    queue = found.queue
    at, size, slot = queue[_START, run], queue[_SIZE, run], np.uint64(queue[_SLOT, run])
    end, n_read = at + size, 0
    while at < end:
        start, own, n_read = at, found.ids[count:], n_read + 1
        at, n_ids = _next_word(data, start, end, floor, tables, scratch, own)
        if at - start == size <= _MEMO_BYTES and n_ids <= _MEMO_IDS:
            for column in range(4):
                memo[slot + _FOUR + np.uint64(column)] = memo[slot + np.uint64(column)]
            memo[slot], memo[slot + _ONE] = queue[_LOW, run], queue[_HIGH, run]
            memo[slot + _TWO] = own[0] & _32_BITS | own[1] << 32
            memo[slot + _THREE] = own[2] & _32_BITS | n_ids << 32 | size << 40
        count = _keep(found, count, n_ids, start, at)
        heed_interrupt(n_read)
    return count


@routine(inline=True)
def _look_ahead(
    n_runs: int, data: Bytes, tables: Tables, key: Bytes, memo: Offsets, queue: Offsets
) -> None:
    """Fetch what the index has on the runs that the memo lacks, so that their waits overlap."""
    index, places, count = tables.words, queue[_SPARE], np.uint64(0)
    for run in range(n_runs):
        low, slot, places[count] = queue[_LOW, run], np.uint64(queue[_SLOT, run]), run
        count += np.uint64((memo[slot] != low) & (memo[slot + _FOUR] != low))
    for each in range(count):
        at, size = queue[_START, places[each]], min(queue[_SIZE, places[each]], _MEMO_BYTES)
        _, length = _read_word(data, at, at + size, SPACE, tables.alphabet, key, _ZERO)
        places[each] = _bucket(_signature(key, _ZERO, length), len(index.slots))
        prefetch(index.slots, places[each])
    for each in range(count):
        row = max(index.slots[places[each]], 0)
        prefetch(index.signatures, row)
        prefetch(index.variants, row)
        prefetch(index.keys, index.key_offsets[row])


@routine()
def _read_runs(
    n_runs: int,
    data: Bytes,
    whole: Flags,
    tables: Tables,
    scratch: Bytes,
    memo: Offsets,
    found: Found,
    count: int,
) -> int:
    """Append the words of the queue's runs to the `count` ids so far, and return the new count."""
    queue, ids = found.queue, found.ids
    if len(tables.words.variants) > SMALL_INDEX:
        _look_ahead(n_runs, data, tables, scratch[0], memo, queue)
    for run in range(n_runs):
        text, at, size = queue[_TEXT, run], queue[_START, run], queue[_SIZE, run]
        low, high, slot = queue[_LOW, run], queue[_HIGH, run], np.uint64(queue[_SLOT, run])
        slot += _FOUR * np.uint64((memo[slot] != low) | (memo[slot + _ONE] != high))
        if _holds(memo, slot, low, high, size):
            to, first, rest = np.uint64(count), memo[slot + _TWO], memo[slot + _THREE]
            ids[to + _TWO], ids[to + _ONE], ids[to] = rest, first >> 32, first
            prefetch(ids, count + _IDS_AHEAD)
            count = _keep(found, count, rest >> 32 & 0xFF, at, at + size)
        else:
            floor = SPACE if whole[text] else tables.rules.floor
            count = _read_run(run, data, floor, tables, scratch, memo, found, count)
        found.offsets[np.uint64(text + 1)] = count
    return count


@kernel()
def split(
    strings: Packed,
    bounds: Offsets,
    whole: Flags,
    ranges: Bytes,
    tables: Tables,
    scratch: Bytes,
    memo: Offsets,
    found: Found,
) -> None:
    """Split texts and look their words up.

    Text i is `strings` ``bounds[i]`` to ``bounds[i + 1]``, which are its tokens if ``whole[i]``.
    `ranges` has the first and last of each range of bytes that a run can hold. Each of the three
    rows of `scratch` has `room_for` the strings. A `memo` serves any number of calls
    under the same rules.
    """
    data, queue = strings.data, found.queue
    count = n_waiting = start = found.offsets[0] = _ZERO
    for text in range(len(whole)):
        found.offsets[text + 1], is_token = 0, whole[text]
        prefetch(bounds, text + _TEXTS_AHEAD)
        prefetch(strings.offsets, text + _TEXTS_AHEAD)
        prefetch(found.offsets, text + _TEXTS_AHEAD)
        for string in range(bounds[text], bounds[text + 1]):
            last, is_open = strings.offsets[string + 1] - 1, False
            for block in range(strings.offsets[string], last + 1, 64):
                prefetch(data, block + _BYTES_AHEAD)
                bits = -1 if is_token else 0
                for each in range(0 if is_token else len(ranges)):
                    bits |= bytes_within(data, block, ranges[each, 0], ranges[each, 1])
                bits = _low_bits(bits, last - block)
                starts, ends = bits & ~(bits << 1 | is_open), ~bits & (bits << 1 | is_open)
                if not is_open:
                    start, starts = block + lowest_bit(starts), starts & starts - 1
                while ends:
                    run, size = np.uint64(n_waiting), block + lowest_bit(ends) - start
                    kept = np.uint64(min(size, _MEMO_BYTES))
                    low = load_chunk(data, start) & _BYTES[kept, 0]
                    high = load_chunk(data, start + 8) & _BYTES[kept, 1]
                    # The same bytes may mean something else as a token, and get another slot.
                    slot = (((low + 31 * high) * _GOLDEN >> 44) ^ (8 * is_token)) & (len(memo) - 8)
                    prefetch(memo, slot)
                    queue[_TEXT, run], queue[_START, run], queue[_SIZE, run] = text, start, size
                    queue[_LOW, run], queue[_HIGH, run], queue[_SLOT, run] = low, high, slot
                    start, n_waiting = block + lowest_bit(starts), n_waiting + 1
                    starts, ends = starts & starts - 1, ends & ends - 1
                is_open = bits < 0
                if n_waiting > QUEUE[1] - 32:  # The next block can end 32 runs.
                    count = _read_runs(n_waiting, data, whole, tables, scratch, memo, found, count)
                    n_waiting = _ZERO
    _read_runs(n_waiting, data, whole, tables, scratch, memo, found, count)
    for text in range(len(whole)):
        found.offsets[text + 1] = max(found.offsets[text], found.offsets[text + 1])


@kernel()
def find(words: Packed, case: int, alphabet: Alphabet, index: Index, key: Bytes, rows: Ids) -> None:
    """Look up whole words."""
    for word in range(len(rows)):
        start, end = words.offsets[word], words.offsets[word + 1] - 1
        rows[word], _ = _find(words.data, start, end, case, alphabet, index, key)


@kernel()
def fill_index(index: Index, alphabet: Alphabet, any_prefix: bool) -> None:
    """Complete an index that has only its spellings. Early rows, the commonest, get first pick.

    `any_prefix` is for keys in which a text's words can end elsewhere than the `alphabet` says.
    """
    index.key_offsets[0] = 0
    for row in range(len(index.variants)):
        at, end = index.spelling_offsets[row], index.spelling_offsets[row + 1] - 1
        key = index.keys[index.key_offsets[row] :]
        _, length = _read_word(index.spellings, at, end, SPACE, alphabet, key, _ZERO)
        index.key_offsets[row + 1] = index.key_offsets[row] + length + 1
        index.signatures[row] = _signature(key, _ZERO, length)
        byte, bit = _filter_bit(index, ~index.signatures[row])
        index.filter[byte] |= bit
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

        at, is_anywhere = _ZERO, any_prefix
        while at < min(length, 3 * LONGEST_PHRASE):
            code, size = _decode(key, at)
            if is_anywhere or alphabet.kinds[code] < LETTER or code == _UNDERSCORE:
                byte, bit = _filter_bit(index, _signature(key, _ZERO, at))
                index.filter[byte] |= bit
            is_anywhere |= alphabet.kinds[code] == UNSPACED
            at += size


@kernel()
def flag_unnormalised(strings: Packed, classes: Bytes, flags: Flags) -> None:
    """Flag the strings that NFC might change."""
    for string in range(len(flags)):
        at, end = strings.offsets[string], strings.offsets[string + 1] - 1
        flags[string], previous, next_at = False, 0, at
        for block in range(at, end, 64):
            leads = _low_bits(bytes_within(strings.data, block, FIRST_UNSTABLE, 0xFF), end - block)
            while leads:
                at, leads = block + lowest_bit(leads), leads & leads - 1
                code, size = _decode(strings.data, at)
                own = classes[code]
                if own and (own == UNSURE or (own < previous and at == next_at)):
                    flags[string] = True
                previous, next_at = own, at + size
