"""Compose one short string, with none of a batch's overheads."""

import numpy as np

from compose._core._corpus import Words
from compose._core._state import State
from compose._types import Floats
from compose.vectors._interface import Tokens, normalise


class Shortcut:
    """Room for one text, with a state's kernels bound to it. One thread uses it at a time."""

    def __init__(self, state: State) -> None:
        self._workspace = workspace = state.splitter.workspace()
        self._compose = None
        if bind := getattr(state.weighting(), "bind", None):
            out = np.empty((1, state.table.dim), np.float32)
            self._compose = bind(state.table, workspace.ids, workspace.offsets, out)
            self._vector = out[0]

    def encode(self, state: State, text: str) -> Floats | None:
        """Return a text's vector, or None if it is zero or not finite."""
        if not (count := self._workspace.read(text)):
            return None
        vector: Floats
        if self._compose:
            is_sound, vector = self._compose(), self._vector.copy()
        else:
            tokens = Tokens(0, self._workspace.ids[:count].copy(), self._workspace.offsets.copy())
            width = state.known_width or state.width(Words(state.table, tokens))
            vector = np.empty(width, np.float32)
            is_sound = state.pool(tokens, vector[np.newaxis])
        if not (is_sound or (np.isfinite(vector).all() and (vector[0] or vector.any()))):
            return None
        if state.method.normalize:
            normalise(vector[np.newaxis])
        return vector
