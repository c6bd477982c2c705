"""Power means of a text's word vectors, side by side."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from compose._checks import refuse
from compose._core import Exported
from compose._jit import kernel, locked, routine
from compose._simd import (
    LANES,
    Lanes,
    add_up,
    aligned_zeros,
    copysign,
    heed_interrupt,
    if_greater,
    load,
    load_part,
    maximum,
    minimum,
    narrow,
    padded,
    prefetch,
    prefetch_far,
    spread,
    store,
    store_part,
    widen,
)
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._exp_log import exp, log
from compose.vectors._interface import Tokens

_NAMED = {"mean": 1.0, "min": -math.inf, "max": math.inf}
_HIGHEST = 1000
# Rows are fetched from memory this many words before they are needed.
_AHEAD = 32
# The rows of the kernel's room.
_LOW, _HIGH, _MEAN, _CUBES, _ROOT = range(5)


class PowerMean(ClosedForm):
    """Concatenate ``mean(v ** p) ** (1 / p)`` for several powers p (Rücklé et al., 2018).

    An odd root keeps the sign: the third root of -8 is -2. ``"max"`` alone is max pooling, and with
    ``"mean"`` it is SWEM-concat (Shen et al., 2018). It needs no `fit`. The parameters that all
    methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    powers : power or sequence of powers, default=("mean", "min", "max", 3)
        Each is a whole number from 1 to 1000, ``"mean"`` (1), ``"min"`` (-inf) or ``"max"`` (inf),
        and gives as many columns as the table has dimensions. A string can list several, with
        commas between them.

    Examples
    --------
    >>> from compose import PowerMean, WordVectors
    >>> table = WordVectors(["hot", "tea"], [[3, 0], [1, -2]])
    >>> PowerMean(table, powers=["mean", "max"]).encode("hot tea")
    array([ 2., -1.,  3.,  0.], dtype=float32)
    """

    powers: float | str | Sequence[float | str] = ("mean", "min", "max", 3)

    def _configure(self) -> int:
        given: Any = self.powers.tolist() if isinstance(self.powers, np.ndarray) else self.powers
        if isinstance(given, str):  # as on the command line: "mean,max,3"
            given = [
                int(each) if each.isdecimal() else each for each in re.findall(r"[^][(), ]+", given)
            ]
        given = given if isinstance(given, Sequence) else [given]
        powers = [_NAMED.get(each) if isinstance(each, str) else each for each in given]
        if not (powers and all(map(_is_power, powers))):
            allowed = f"one or more of 'mean', 'min', 'max' and whole numbers from 1 to {_HIGHEST}"
            refuse("powers", self.powers, allowed)
        self._powers = np.array(powers, np.float64)
        return len(self._powers) * self.vectors_.dim

    def _export(self) -> dict[str, Any]:
        return {"powers": self._powers.tolist()}  # The user's list may have changed since.

    def _import(self, state: Exported) -> int:
        self.powers = state.values.get("powers", self.powers)
        return self._configure()

    def _pool(self, tokens: Tokens, out: Floats) -> bool:
        words, dim = (*tokens.rows(self.vectors_), tokens.offsets), self.vectors_.dim
        room, parts = aligned_zeros(5, padded(dim)), out.reshape(len(out), -1, dim)
        sums = not {1, 3}.isdisjoint(self._powers.tolist())
        return _power_means(*words, locked(self._powers), sums, room, parts) and all(out[:, 0])


def _is_power(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and (math.isinf(value) or value in range(1, _HIGHEST + 1))


@routine(exact=True)
def _summarise(matrix: Floats, ids: Ids, start: int, end: int, sums: bool, room: Doubles) -> Lanes:
    """Find in one pass what the default powers need, or without `sums` only the extremes.

    Return some sums that are finite only if the rows are.
    """
    dim, ahead, check = matrix.shape[1], min(_AHEAD, len(ids) - end), spread(0.0)
    share = spread(1 / max(end - start, 1))
    for column in range(0, dim, LANES):
        heed_interrupt((end - start) >> 16 << 16)  # between the passes over a long text
        total = cubes = spread(0.0)
        low = high = load_part(matrix, (ids[start], column)) if start < end else narrow(total)
        for at in range(start, end):
            row, later = ids[np.uint64(at)], ids[np.uint64(at + ahead)]
            prefetch_far(matrix, later * dim + column + LANES - 1)
            prefetch(matrix, row * dim + column + 3 * LANES - 1)
            entries = load_part(matrix, (row, column))
            low, high = minimum(low, entries), maximum(high, entries)
            if sums:
                wide = widen(entries)
                total, cubes = total + wide, cubes + wide * wide * wide
        store(room, (_LOW, column), widen(low))
        store(room, (_HIGH, column), widen(high))
        store(room, (_MEAN, column), total * share)
        store(room, (_CUBES, column), cubes * share)
        check += total + widen(low) + widen(high)
    return check


@routine(inline=True, exact=True)
def _mean_power(matrix: Floats, rows: Ids, column: int, scale: Lanes, power: int) -> Lanes:
    total = spread(0.0)
    for at in range(len(rows)):
        heed_interrupt(16 * at)
        square = widen(load_part(matrix, (rows[at], column))) * scale
        raised, left = square if power & 1 else spread(1.0), power
        while left := left >> 1:
            square *= square
            if left & 1:
                raised *= square
        total += raised
    return total * spread(1 / max(len(rows), 1))


@routine()
def _root_of_mean(matrix: Floats, rows: Ids, power: int, room: Doubles) -> None:
    """Cubes fit in float64. For other powers, divide by each dimension's peak first.

    The sums are `exact`, so that the odd powers of opposite numbers cancel.
    """
    zero, one = spread(0.0), spread(1.0)
    for column in range(0, room.shape[1], LANES):
        mean, peak = load(room, (_CUBES, column)), one
        if power != 3:
            peak = maximum(load(room, (_HIGH, column)), zero - load(room, (_LOW, column)))
            scale = if_greater(peak, zero, one / peak)
            mean = _mean_power(matrix, rows, column, scale, power)
        size = copysign(mean, one)
        root = if_greater(size, zero, exp(log(size) * spread(1 / power)))
        store(room, (_ROOT, column), copysign(peak * root, mean))


@kernel()
def _power_means(
    matrix: Floats,
    ids: Ids,
    offsets: Offsets,
    powers: Doubles,
    sums: bool,
    room: Doubles,
    out: Floats,
) -> bool:
    check = spread(0.0)
    for text in range(len(out)):
        start, end = offsets[text], offsets[text + 1]
        check += _summarise(matrix, ids, start, end, sums, room)
        for part, power in enumerate(powers):
            source = _LOW if power < 0 else _HIGH if power > _HIGHEST else _MEAN
            if 1 < power <= _HIGHEST:
                _root_of_mean(matrix, ids[start:end], int(power), room)
                source = _ROOT
            for column in range(0, room.shape[1], LANES):
                store_part(out, (text, part, column), narrow(load(room, (source, column))))
    return bool(np.isfinite(add_up(check)))
