"""Project words on GEM's components, and choose those that matter most to each text."""

import numpy as np

from compose._jit import constant, routine
from compose._simd import (
    LANES,
    Lanes,
    heed_interrupt,
    if_greater,
    load,
    narrow,
    prefetch_far,
    spread,
    sqrt,
    store,
    widen,
)
from compose._types import Floats, Ids

# Components are worked on in groups of this many, and are padded with zeros to fill the last.
GROUP = 3 * LANES
_Group = tuple[Lanes, Lanes, Lanes]
_VALUES, _STRENGTHS, _RANKS = map(constant, range(3))


@routine()
def number_distinct(ids: Ids, slots: Ids, local: Ids, distinct: Ids) -> int:
    """Do what ``np.unique(ids, return_inverse=True)`` does, by hashing instead of sorting."""
    count, mask = 0, len(slots) - 1
    while mask > 4 * len(ids):
        mask >>= 1
    for slot in range(mask + 1):
        slots[slot] = -1
    for at in range(len(ids)):
        slot = ids[at] * 0x9E3779B1 >> 8 & mask
        while slots[slot] >= 0 and distinct[slots[slot]] != ids[at]:
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot], distinct[count] = count, ids[at]
            count += 1
        local[at] = slots[slot]
    return count


@routine(inline=True)
def _load_group(rows: Floats, row: int, x: int) -> _Group:
    return load(rows, (row, x)), load(rows, (row, x + LANES)), load(rows, (row, x + 2 * LANES))


@routine(inline=True)
def _store_group(rows: Floats, row: int, x: int, group: _Group) -> None:
    store(rows, (row, x), group[0])
    store(rows, (row, x + LANES), group[1])
    store(rows, (row, x + 2 * LANES), group[2])


@routine(inline=True)
def _add_multiple(sums: _Group, factor: np.float32, group: _Group) -> _Group:
    times = spread(factor)
    return sums[0] + times * group[0], sums[1] + times * group[1], sums[2] + times * group[2]


@routine()
def project(matrix: Floats, rows: Ids, columns: Floats, out: Floats) -> None:
    """Write ``matrix[rows] @ columns``, four rows at once to share the loads of `columns`."""
    dim, last, zero = len(columns), len(rows) - 1, spread(np.float32(0))
    for h in range(0, len(rows), 4):
        heed_interrupt(h)
        i, j, k = min(h + 1, last), min(h + 2, last), min(h + 3, last)
        a, b, c, d = rows[h], rows[i], rows[j], rows[k]
        for x in range(0, out.shape[1], GROUP):
            of_a = of_b = of_c = of_d = zero, zero, zero
            for quarter in range(4):  # In each, one of the next four rows is fetched from memory.
                later = rows[min(h + 4 + quarter, last)] * dim - quarter * dim
                for at in range(quarter * dim >> 2, (quarter + 1) * dim >> 2):
                    prefetch_far(matrix, later + 4 * at)
                    group, column = _load_group(columns, at, x), np.uint64(at)
                    of_a = _add_multiple(of_a, matrix[a, column], group)
                    of_b = _add_multiple(of_b, matrix[b, column], group)
                    of_c = _add_multiple(of_c, matrix[c, column], group)
                    of_d = _add_multiple(of_d, matrix[d, column], group)
            _store_group(out, h, x, of_a)
            _store_group(out, i, x, of_b)
            _store_group(out, j, x, of_c)
            _store_group(out, k, x, of_d)


@routine()
def choose(projections: Floats, rows: Ids, scores: Floats, ranking: Ids, chosen: Ids) -> None:
    """Rank the components for one text by ``s * |S'c|``, the earlier first among equals.

    The first row of `scores` is s, over its largest. Its others, and `ranking`, are room.
    """
    order, n_equal, zero, one = ranking[0], ranking[1], spread(np.float32(0)), spread(np.float32(1))
    for x in range(0, len(order), GROUP):
        a = b = c = spread(0.0)
        for at in range(len(rows)):
            heed_interrupt(at)
            p, q, r = _load_group(projections, rows[at], x)
            a, b, c = a + widen(p) * widen(p), b + widen(q) * widen(q), c + widen(r) * widen(r)
        p, q, r = _load_group(scores, _VALUES, x)
        strengths = p * narrow(sqrt(a)), q * narrow(sqrt(b)), r * narrow(sqrt(c))
        _store_group(scores, _STRENGTHS, x, strengths)
    for x in range(0, len(order), GROUP):
        p, q, r = _load_group(scores, _STRENGTHS, x)
        a = b = c = zero
        for k in range(len(order)):
            other, n_equal[k] = spread(scores[_STRENGTHS, k]), 0
            a += if_greater(other, p, one)
            b += if_greater(other, q, one)
            c += if_greater(other, r, one)
        _store_group(scores, _RANKS, x, (a, b, c))
    for k in range(len(order)):
        rank = np.uint32(scores[_RANKS, k])
        order[rank + np.uint32(n_equal[rank])] = k
        n_equal[rank] += 1
    for place in range(len(chosen)):
        chosen[place] = order[place]
