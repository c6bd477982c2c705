"""GEM's word weights, from dot products between words instead of the vectors themselves.

Gram-Schmidt on a window of words is the Cholesky factorisation of their Gram matrix. That is done
in float64, because squaring halves the digits with which a residual can be told from zero.

One window is too small to vectorise, so those of consecutive words are factorised side by side, one
in each lane. They run on across the ends of texts: words of different texts are given a dot product
of zero, which leaves each one's results exactly as they are.
"""

from typing import NamedTuple

import numpy as np

from compose._jit import constant, routine
from compose._simd import LANES, Lanes, add_up, if_greater, load, spread, sqrt, store
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._exp_log import exp
from compose.composers._gem_products import fetch_row, pair_products

# Shares of a word's squared length. With less left over, a word has no novelty of its own, or a
# neighbour adds nothing to the span.
_NO_NOVELTY, _DEPENDENT = 1e-6, 1e-10
# exp(-x) is far below the precision of a weight from here on.
_NEGLIGIBLE = 25.0
# Rows are fetched from memory this many words before they are needed.
_AHEAD = 4
_ZERO = constant(0)

# The slot of the first lane's word, and how many context words come before it and after it.
_Window = tuple[int, int, int]


class Projected(NamedTuple):
    """A batch's words along the components. `local` gives each one's row of `projections`."""

    offsets: Offsets
    local: Ids
    projections: Floats
    singular_values: Doubles
    chosen: Ids  # for each text
    n_removed: int


class Stretch(NamedTuple):
    """Room for consecutive words, with a slot for each and for half a window on either side."""

    band: Doubles  # by gap and slot: a word's product with the one that far before it
    texts: Ids  # by slot
    along: Doubles  # by slot: the projection on one chosen component, times its singular value
    ring: Doubles  # the latest words
    sizes: Doubles  # by lane: how many words are in the window
    lower: Doubles  # by row, column and lane: see `_factorise`


@routine()
def fill_stretch(
    room: Stretch, matrix: Floats, ids: Ids, offsets: Offsets, text: int, start: int, stop: int
) -> int:
    """Fill `band` and `texts` from word `start`, in `text`, up to `stop`. Return the last text."""
    band, ring = room.band, room.ring
    size, reach, mask = len(band), len(band) // 2, len(ring) - 1
    origin = start - reach
    for slot in range(0, stop - origin + reach + LANES, LANES):
        store(room.along, (slot,), spread(0.0))
        for gap in range(size):
            store(band, (gap, slot), spread(0.0))
    while offsets[text] < stop:
        first, end = max(offsets[text], origin), min(offsets[text + 1], stop + reach)
        for at in range(0, end - first, 2):  # Words go through the ring in pairs.
            slot, has_next = first + at - origin, first + at + 1 < end
            for step in range(1 + has_next):
                later = ids[min(first + at + step + _AHEAD, len(ids) - 1)]
                fetch_row(matrix, ids[first + at + step], later, ring, at + step & mask)
                room.texts[slot + step] = text
            for gap in range(0, min(at + 1, size), 2):
                p00, p01, p10, p11 = pair_products(ring, at & mask, at - gap & mask)
                band[gap, slot] = p00
                if gap:
                    band[gap - 1, slot] = p01
                if has_next:
                    band[gap, slot + 1] = p11
                    if gap + 1 < size:
                        band[gap + 1, slot + 1] = p10
        text += 1
    return text - 1


@routine(inline=True)
def _member(window: _Window, member: int) -> int:
    """Return the slot of a window's member. These are the context in order, and then the word."""
    slot, before, after = window
    return slot if member == before + after else slot - before + member + (member >= before)


@routine(inline=True)
def _product(band: Doubles, window: _Window, a: int, b: int) -> Lanes:
    one, other = _member(window, a), _member(window, b)
    return load(band, (abs(one - other), max(one, other)))


@routine()
def _factorise(band: Doubles, window: _Window, lower: Doubles) -> tuple[Lanes, Lanes]:
    """Return the squared lengths of the words' residuals, and of the words.

    The Gram matrix is ``L D L'``. A row of `lower` is that of ``L D`` until its turn comes. Then it
    is that of ``L``, with the inverse of ``D`` on the diagonal, or 0 for a dependent word. The last
    row ends as each context word's share in the word's projection on their span.
    """
    last = window[1] + window[2]
    for b in range(last + 1):
        pivot = square = _product(band, window, b, b)
        for c in range(b):
            entry = load(lower, (b, c, 0))
            factor = entry * load(lower, (c, c, 0))
            pivot -= entry * factor
            store(lower, (b, c, 0), factor)
        inverse = if_greater(pivot, spread(_DEPENDENT) * square, spread(1.0) / pivot)
        store(lower, (b, b, 0), inverse)
        for a in range(b + 1, last + 1, 2):
            next_a = min(a + 1, last)
            entry, next_entry = _product(band, window, a, b), _product(band, window, next_a, b)
            for c in range(b):
                factor = load(lower, (b, c, 0))
                entry -= factor * load(lower, (a, c, 0))
                next_entry -= factor * load(lower, (next_a, c, 0))
            store(lower, (a, b, 0), entry)
            store(lower, (next_a, b, 0), next_entry)
    for a in range(last - 1, 0, -1):
        share = load(lower, (last, a, 0))
        for b in range(a):
            store(lower, (last, b, 0), load(lower, (last, b, 0)) - share * load(lower, (a, b, 0)))
    return pivot, square


@routine()
def _overlaps(room: Stretch, words: Projected, word: int, window: _Window, enough: Lanes) -> Lanes:
    """Return the residuals' squared lengths along the chosen components, times their values.

    It stops once all have reached `enough`, which after a large corpus takes few components.
    """
    (slot, before, after), along, total = window, room.along, spread(0.0)
    for rank in range(words.chosen.shape[1]):
        if not add_up(if_greater(enough, total, spread(1.0))):
            break
        for at in range(max(-before, -word), min(LANES + after, words.offsets[-1] - word)):
            k = np.uint32(words.chosen[np.uint32(room.texts[np.uint64(slot + at)]), rank])
            projection = words.projections[np.uint32(words.local[np.uint64(word + at)]), k]
            along[np.uint64(slot + at)] = words.singular_values[k] * projection
        residual = load(along, (slot,))
        for member in range(before + after):
            share = load(room.lower, (before + after, member, 0))
            residual -= share * load(along, (_member(window, member),))
        total += residual * residual
    return total


@routine()
def word_terms(
    room: Stretch, words: Projected, word: int, start: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the novelty, significance and uniqueness from a `word` on, in a stretch's lanes."""
    reach, zero, one = len(room.band) // 2, spread(0.0), spread(1.0)
    slot, before, after = word - start + reach, _ZERO, _ZERO
    for lane in range(min(LANES, words.offsets[-1] - word)):
        text = np.uint32(room.texts[np.uint64(slot + lane)])
        n_before = min(word + lane - words.offsets[text], reach)
        n_after = min(words.offsets[text + np.uint32(1)] - (word + lane + 1), reach)
        room.sizes[lane] = n_before + 1 + n_after
        before, after = max(before, n_before), max(after, n_after)
    left, square = _factorise(room.band, (slot, before, after), room.lower)
    left = if_greater(left, spread(_NO_NOVELTY) * square, left)
    enough = left * spread((_NEGLIGIBLE * words.n_removed) ** 2)
    overlaps = _overlaps(room, words, word, (slot, before, after), enough)
    exponent = if_greater(enough, overlaps, sqrt(overlaps / left) * spread(-1 / words.n_removed))
    return (
        exp(if_greater(left, zero, sqrt(left / square))),
        sqrt(left) / load(room.sizes, (0,)),
        if_greater(enough, overlaps, exp(exponent)) + (one - if_greater(left, zero, one)),
    )
