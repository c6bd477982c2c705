"""What a method has learnt, on its way back from a saved folder or a pickle."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from compose._checks import brief, is_integer


class Exported(NamedTuple):
    """Hands out saved values by name. Kernels do not check bounds, so each is checked here.

    A value that is wrong raises ValueError. Unless the state `is_whole`, as it need not be when a
    user's subclass does the learning, one that is missing comes back as None.
    """

    values: Mapping[str, Any]
    is_whole: bool = True
    checks_arrays: bool = True

    def array(self, name: str, dtype: type, *shape: int | range) -> Any:
        """Return a finite array in C order. A range stands for any length within it."""
        if self._lacks(name):
            return None
        value = self.values[name]
        if not self.checks_arrays:
            return np.asarray(value)
        allowed = [size if isinstance(size, range) else [size] for size in shape]
        if not (
            isinstance(value, np.ndarray)
            and value.dtype == dtype
            and value.ndim == len(shape)
            and all(size in sizes for size, sizes in zip(value.shape, allowed, strict=True))
        ):
            sizes = (f"up to {n[-1]}" if isinstance(n, range) else str(n) for n in shape)
            is_array = isinstance(value, np.ndarray)
            found = f"{value.dtype} of shape {value.shape}" if is_array else brief(value)
            raise ValueError(
                f"{name} must be {np.dtype(dtype)} of shape ({', '.join(sizes)}), but is {found}"
            )
        if not np.isfinite(value).all():
            raise ValueError(f"{name} holds NaN or an infinity")
        return np.ascontiguousarray(value)

    def integer(self, name: str, least: int, most: int | None = None) -> Any:
        """Return an integer within bounds."""
        if self._lacks(name):
            return None
        value = self.values[name]
        if not is_integer(value) or value < least or (most is not None and value > most):
            raise ValueError(f"{name} cannot be {brief(value)}")
        return int(value)

    def number(self, name: str) -> Any:
        """Return a float."""
        if not (self._lacks(name) or isinstance(self.values[name], float)):
            raise ValueError(f"{name} cannot be {brief(self.values[name])}")
        return self.values.get(name)

    def words(self, name: str) -> Any:
        """Return a list of distinct strings."""
        value = None if self._lacks(name) else self.values[name]
        is_list = isinstance(value, list) and all(isinstance(word, str) for word in value)
        if value is not None and not (is_list and len(set(value)) == len(value)):
            raise ValueError(f"{name} cannot be {brief(value)}")
        return value

    def text(self, name: str) -> Any:
        """Return a string."""
        if not (self._lacks(name) or isinstance(self.values[name], str)):
            raise ValueError(f"{name} cannot be {brief(self.values[name])}")
        return self.values.get(name)

    def _lacks(self, name: str) -> bool:
        is_missing = self.values.get(name) is None
        if is_missing and self.is_whole:
            raise ValueError(f"{name} is missing")
        return is_missing
