"""Split one short text at a time, with none of a batch's overheads."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compose._jit import bind, locked
from compose.text._interface import PADDING, Packed
from compose.vectors import _scan
from compose.vectors._unicode import normal

LONGEST = 2048  # in characters
_MEMO_SLOTS = 1 << 15  # 1 MB


class Workspace:
    """The splitting kernel with room for one text, set up once. One thread uses it at a time.

    Attributes
    ----------
    ids, offsets : ndarray
        The latest text has the first ``offsets[1]`` ids. They are overwritten in place, so further
        kernels can be bound to them.
    """

    def __init__(self, arguments_for: Callable[..., tuple[Any, ...]]) -> None:
        # A character takes four bytes at most, and NFC turns it into three at most.
        data, ends = np.zeros(12 * LONGEST + 1 + len(PADDING), np.uint8), np.zeros(2, np.int64)
        packed = Packed(locked(data), locked(ends))
        one_text = packed, np.arange(2), np.zeros(1, bool)
        *settings, found = arguments_for(*one_text, _scan.new_memo(_MEMO_SLOTS), keep_all=False)
        self.ids, self.offsets = found.ids, found.offsets
        self._split = bind(_scan.split, *settings, found)
        self._data, self._ends, self._counts = data.data, ends.data, found.offsets.data

    def read(self, text: str) -> int:
        """Split a text of at most `LONGEST` characters, and return how many words are known."""
        encoded = normal(text).encode("utf-8", "surrogatepass") + b"\0"
        self._ends[1] = size = len(encoded)
        self._data[:size] = encoded
        self._split()
        return self._counts[1]  # type: ignore[no-any-return]
