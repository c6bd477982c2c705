"""The matrix that a call's vectors are written to."""

import numpy as np

from compose._checks import refuse
from compose._types import Floats
from compose.exceptions import InputError


class Output:
    """Hands out the rows for each batch: of one matrix if the number of texts is known."""

    def __init__(self, n_texts: int | None, width: int, out: Floats | None = None) -> None:
        if out is not None:
            check_out(out, n_texts, width)
        elif n_texts is not None:
            out = np.empty((n_texts, width), np.float32)
        self._whole, self._width = out, width
        self._parts: dict[int, Floats] = {}

    def rows(self, start: int, count: int) -> Floats:
        """Return the rows for `count` texts from position `start`."""
        if self._whole is None:
            self._parts[start] = np.empty((count, self._width), np.float32)
            return self._parts[start]
        if start + count > len(self._whole):
            raise InputError(f"There are more texts than the {len(self._whole):,} rows for them.")
        return np.asarray(self._whole[start : start + count])

    def finish(self, n_texts: int) -> Floats:
        """Return the matrix, once `n_texts` rows have been written."""
        if self._whole is None:
            self._whole = np.empty((n_texts, self._width), np.float32)
            while self._parts:  # Each part is freed as it is copied.
                start, part = self._parts.popitem()
                self._whole[start : start + len(part)] = part
        if n_texts != len(self._whole):
            raise InputError(f"There are {n_texts:,} texts for {len(self._whole):,} rows.")
        return self._whole


def check_out(out: object, *shape: int | None) -> None:
    """Require an array that kernels can fill. None in `shape` stands for any length."""
    if not isinstance(out, np.ndarray):
        refuse("out", out, "a NumPy array")
    if not out.flags.writeable:
        raise InputError("out is read-only. Open a memory map with the mode 'r+' or 'w+'.")
    if not out.flags.c_contiguous:
        raise InputError("out must lie in one piece, in C order, and not skip rows or columns.")
    fits = out.ndim == len(shape) and all(
        due in (None, size) for due, size in zip(shape, out.shape, strict=True)
    )
    if out.dtype != np.float32 or not fits:
        raise InputError(
            f"out must be float32 of shape {str(shape).replace('None', 'n')}, "
            f"but is {out.dtype} of shape {out.shape}."
        )
