"""The kernel that splits texts.

A text is cut into *runs* at the ASCII characters that no word can hold, 64 bytes at a time. Nearly
every run is one word that was met before, whose ids the *memo* gives in one probe. Only the rest
are read character by character. `_plain` is the twin of this, `_matching` and `_index`.
"""

from typing import NamedTuple

import numpy as np

from compose._jit import kernel, routine
from compose._simd import (
    aligned_zeros,
    bytes_within,
    heed_interrupt,
    load_chunk,
    lowest_bit,
    prefetch,
)
from compose._types import Bytes, Flags, Ids, Offsets
from compose.text._interface import Packed
from compose.vectors._index import (
    BITS,
    GOLDEN,
    SMALL_INDEX,
    SPACE,
    ZERO,
    bucket_of,
    low_bits,
    read_word,
    signature_of,
)
from compose.vectors._matching import Rules, Tables, next_word  # noqa: F401 (pickles name Rules)

# A slot of the memo is four integers: two for a word's bytes as typed, and two for its three ids,
# their number, and the word's size. A word can be in either of the two slots of a cache line.
_MEMO_BYTES, _MEMO_IDS, _32_BITS = 16, 3, 0xFFFFFFFF
# Runs wait in a queue while their slots are fetched from memory. These are its columns.
_TEXT, _START, _SIZE, _LOW, _HIGH, _SLOT, _SPARE = range(7)
QUEUE = (7, 400)
# Pooling has pushed a batch's arrays out of the cache, so they are fetched this many entries ahead.
_BYTES_AHEAD, _IDS_AHEAD, _TEXTS_AHEAD = 1024, 128, 64

_ONE, _TWO, _THREE, _FOUR = map(np.uint64, (1, 2, 3, 4))  # These need no check for a sign.
# Masks that keep so many bytes of two chunks.
_BYTES = BITS[8 * (np.arange(17)[:, np.newaxis] - [0, 8]).clip(0, 8)]


class Found(NamedTuple):
    """Where `split` writes."""

    ids: Ids
    offsets: Offsets  # by text, into `ids`
    spans: Offsets  # (capacity, 2) bytes of each word; with no rows, only known words are kept
    queue: Offsets  # of shape QUEUE


def new_memo(n_slots: int) -> Offsets:
    """Return an empty memo. Its number of slots is a power of two, from 4 to ``2 ** 18``."""
    return aligned_zeros(4 * n_slots, dtype=np.int64)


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
        at, n_ids = next_word(data, start, end, floor, tables, scratch, own)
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
        _, length = read_word(data, at, at + size, SPACE, tables.alphabet, key, ZERO)
        places[each] = bucket_of(signature_of(key, ZERO, length), len(index.slots))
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
    count = n_waiting = start = found.offsets[0] = ZERO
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
                bits = low_bits(bits, last - block)
                starts, ends = bits & ~(bits << 1 | is_open), ~bits & (bits << 1 | is_open)
                if not is_open:
                    start, starts = block + lowest_bit(starts), starts & starts - 1
                while ends:
                    run, size = np.uint64(n_waiting), block + lowest_bit(ends) - start
                    kept = np.uint64(min(size, _MEMO_BYTES))
                    low = load_chunk(data, start) & _BYTES[kept, 0]
                    high = load_chunk(data, start + 8) & _BYTES[kept, 1]
                    # The same bytes may mean something else as a token, and get another slot.
                    slot = (((low + 31 * high) * GOLDEN >> 44) ^ (8 * is_token)) & (len(memo) - 8)
                    prefetch(memo, slot)
                    queue[_TEXT, run], queue[_START, run], queue[_SIZE, run] = text, start, size
                    queue[_LOW, run], queue[_HIGH, run], queue[_SLOT, run] = low, high, slot
                    start, n_waiting = block + lowest_bit(starts), n_waiting + 1
                    starts, ends = starts & starts - 1, ends & ends - 1
                is_open = bits < 0
                if n_waiting > QUEUE[1] - 32:  # The next block can end 32 runs.
                    count = _read_runs(n_waiting, data, whole, tables, scratch, memo, found, count)
                    n_waiting = ZERO
    _read_runs(n_waiting, data, whole, tables, scratch, memo, found, count)
    for text in range(len(whole)):
        found.offsets[text + 1] = max(found.offsets[text], found.offsets[text + 1])
