"""Power means of a text's word vectors, side by side."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from compose._checks import refuse
from compose._core import Exported
from compose._jit import kernel, routine
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.vectors._interface import Tokens

_NAMED = {"mean": 1.0, "min": -math.inf, "max": math.inf}
_HIGHEST = 1000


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

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        room = np.empty((4, self.vectors_.dim))
        _power_means(*tokens.rows(self.vectors_), tokens.offsets, self._powers.copy(), room, out)


def _is_power(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and (math.isinf(value) or value in range(1, _HIGHEST + 1))


@routine()
def _extreme(matrix: Floats, ids: Ids, sign: np.float32, out: Floats) -> None:
    for column in range(len(out)):
        out[column] = matrix[ids[0], column]
    for row in ids[1:]:
        for column in range(len(out)):
            out[column] = sign * max(sign * out[column], sign * matrix[row, column])


@routine()
def _root_of_mean(matrix: Floats, ids: Ids, power: int, room: Doubles, out: Floats) -> None:
    """Each dimension is divided by its peak first, so that no power overflows."""
    peaks, totals, scaled, raised = room[0], room[1], room[2], room[3]
    for column in range(len(out)):
        peaks[column], totals[column] = 1.0 if power == 1 else 1e-300, 0
    for row in ids[: 0 if power == 1 else len(ids)]:
        for column in range(len(out)):
            peaks[column] = max(peaks[column], abs(matrix[row, column]))
    for row in ids:
        for column in range(len(out)):
            raised[column] = scaled[column] = matrix[row, column] / peaks[column]
        for _ in range(1, power):
            for column in range(len(out)):
                raised[column] *= scaled[column]
        for column in range(len(out)):
            totals[column] += raised[column]
    for column in range(len(out)):
        mean = totals[column] / len(ids)
        root = mean if power == 1 else math.copysign(abs(mean) ** (1 / power), mean)
        out[column] = peaks[column] * root


@kernel()
def _power_means(
    matrix: Floats, ids: Ids, offsets: Offsets, powers: Doubles, room: Doubles, out: Floats
) -> None:
    dim = matrix.shape[1]
    for text in range(len(out)):
        words = ids[offsets[text] : offsets[text + 1]]
        for at, power in enumerate(powers):
            part = out[text, at * dim : (at + 1) * dim]
            if not len(words):
                for column in range(dim):
                    part[column] = 0
            elif math.isinf(power):
                _extreme(matrix, words, np.float32(math.copysign(1, power)), part)
            else:
                _root_of_mean(matrix, words, int(power), room, part)
