"""Compose one short string, with none of a batch's overheads."""

from collections.abc import Callable

import numpy as np

from compose._core._corpus import Words
from compose._core._output import first_not_finite
from compose._core._state import State
from compose._core._weighted_sum import bind_weighted_sum
from compose._core._weighting import RowWeights
from compose._jit import bind, kernel
from compose._types import Floats, Ids, Offsets
from compose.vectors._interface import Tokens


class Shortcut:
    """Room for one text, with a state's kernels bound to it. One thread uses it at a time."""

    def __init__(self, state: State) -> None:
        self._workspace = workspace = state.splitter.workspace()
        self._steps: list[Callable[[], None]] = []
        if isinstance(weighting := state.weighting(), RowWeights):
            out, weights = np.empty((1, state.table.dim), np.float32), None
            words = workspace.ids, workspace.offsets
            if weighting.weights is not None:
                weights = np.empty(len(workspace.ids), np.float32)
                self._steps.append(bind(_look_up, weighting.weights, *words, weights))
            options = weighting.average, weights, weighting.directions
            self._steps.append(bind_weighted_sum(state.table.matrix, *words, out, *options))
            self._vector, self._first_not_finite = out[0], bind(first_not_finite, out)

    def encode(self, state: State, text: str) -> Floats | None:
        """Return a text's vector, or None if it has no known word or is not finite."""
        if not (count := self._workspace.read(text)):
            return None
        if self._steps:
            for step in self._steps:
                step()
            return self._vector.copy() if self._first_not_finite() < 0 else None
        tokens = Tokens(0, self._workspace.ids[:count].copy(), self._workspace.offsets.copy())
        rows = np.empty(
            (1, state.known_width or state.width(Words(state.table, tokens))), np.float32
        )
        state.pool(tokens, rows)
        return rows[0] if first_not_finite(rows) < 0 else None


@kernel()
def _look_up(weights: Floats, ids: Ids, offsets: Offsets, out: Floats) -> None:
    for at in range(offsets[-1]):
        out[at] = weights[ids[at]]
