"""Instructions that kernels need and numba lacks: above all, on sixteen floats at once.

The compiler vectorises only innermost loops, and gives each a run-up and a tail that cost more, to
run and to compile, than a short loop itself. `Lanes` have neither. Every lane gets the same
arithmetic, so a result does not depend on the lane that it was computed in.

The functions from `load` on exist only in kernels, where `_jit` generates their code.
"""

import math
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

LANES = 16
_CACHE_LINE = 64


class Lanes(Protocol):
    """`LANES` numbers of one float type. Arithmetic is lane by lane."""

    def __add__(self, other: "Lanes") -> "Lanes": ...
    def __sub__(self, other: "Lanes") -> "Lanes": ...
    def __mul__(self, other: "Lanes") -> "Lanes": ...
    def __truediv__(self, other: "Lanes") -> "Lanes": ...


def padded(length: int, unit: int = LANES) -> int:
    """Round up to a whole number of `Lanes`, or of another unit."""
    return -(-length // unit) * unit


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return zeros that start on a cache line, since a load across two lines costs double."""
    room = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room.data, -room.ctypes.data % _CACHE_LINE)


def plain_dot(rows: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """Multiply rows with others in NumPy, adding in the order of a loop over lanes and `add_up`."""
    products = np.zeros((len(rows), padded(rows.shape[1])), rows.dtype)
    np.multiply(rows, others, out=products[:, : rows.shape[1]])
    lanes = np.add.reduce(
        products.reshape(len(rows), products.shape[1] // LANES, LANES), axis=1, initial=0
    )
    while half := lanes.shape[1] // 2:
        lanes = lanes[:, :half] + lanes[:, half:]
    return np.asarray(lanes[:, 0])


def load(array: NDArray[Any], index: tuple[int, ...]) -> Lanes:
    """Read along the last axis from `index`, which must not be negative."""
    raise NotImplementedError


def store(array: NDArray[Any], index: tuple[int, ...], lanes: Lanes) -> None:
    """Write where `load` reads."""
    raise NotImplementedError


def load_part(array: NDArray[Any], index: tuple[int, ...]) -> Lanes:
    """Do as `load` does, with zeros in the lanes that are past the end of the axis."""
    raise NotImplementedError


def store_part(array: NDArray[Any], index: tuple[int, ...], lanes: Lanes) -> None:
    """Write where `load_part` reads."""
    raise NotImplementedError


def spread(number: float | np.float32) -> Lanes:
    """Put a number in every lane."""
    raise NotImplementedError


def widen(lanes: Lanes) -> Lanes:
    """Turn float32 into float64."""
    raise NotImplementedError


def narrow(lanes: Lanes) -> Lanes:
    """Round float64 to float32."""
    raise NotImplementedError


def as_floats(lanes: Lanes) -> Lanes:
    """Turn int8 into float32, and leave float32 as it is."""
    raise NotImplementedError


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Return ``a * b + c``, rounded once or twice as suits the processor, even if `exact`."""
    raise NotImplementedError


def if_greater(a: Lanes, b: Lanes, then: Lanes) -> Lanes:
    """Return `then` where ``a > b``, and zero elsewhere."""
    raise NotImplementedError


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """Return `a` where ``a < b``, and `b` elsewhere."""
    raise NotImplementedError


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """Return `a` where ``a > b``, and `b` elsewhere."""
    raise NotImplementedError


def copysign(size: Lanes, sign: Lanes) -> Lanes:
    """Return the magnitudes of `size` with the signs of `sign`."""
    raise NotImplementedError


def sqrt(lanes: Lanes) -> Lanes:
    """Return the square roots."""
    raise NotImplementedError


def exponent(lanes: Lanes) -> Lanes:
    """Return ``floor(log2(lanes))`` of positive, normal float64."""
    raise NotImplementedError


def power_of_two(lanes: Lanes) -> Lanes:
    """Return ``2 ** lanes`` of float64 that are whole numbers from -1022 to 1023."""
    raise NotImplementedError


def add_up(lanes: Lanes) -> float:
    """Sum the lanes, always in the same order."""
    raise NotImplementedError


def prefetch(array: NDArray[Any], at: int) -> None:
    """Start loading ``array.flat[at]`` into the nearest cache. `at` may be out of bounds."""
    raise NotImplementedError


def prefetch_far(array: NDArray[Any], at: int) -> None:
    """Do the same as far as the second level, which can have more loads under way."""
    raise NotImplementedError


def load_chunk(data: NDArray[np.uint8], at: int) -> int:
    """Read eight bytes as one integer, the first byte lowest."""
    raise NotImplementedError


def store_chunk(data: NDArray[np.uint8], at: int, chunk: int) -> None:
    """Write where `load_chunk` reads."""
    raise NotImplementedError


def bytes_within(data: NDArray[np.uint8], at: int, first: int, last: int) -> int:
    """Return a bit for each of 64 bytes, the first lowest: set if it is from `first` to `last`."""
    raise NotImplementedError


def lowest_bit(bits: int) -> int:
    """Return the place of the lowest bit that is set, or 64 if none is."""
    raise NotImplementedError


def heed_interrupt(n_done: int) -> None:
    """Let Ctrl-C stop a long loop. This acts whenever `n_done` is a further multiple of 65,536."""
    raise NotImplementedError


def string_length(strings: int, at: int) -> int:
    """Return the length of item `at` of the list whose ``id`` is given, or -1 if it is no string.

    This needs the GIL.
    """
    raise NotImplementedError


def copy_string(strings: int, at: int, data: NDArray[np.uint8], to: int) -> int:
    """Write such an item in UTF-8, and a zero.

    Return how many bytes that took, or 0 if there is no room, or the item is no string or holds a
    lone surrogate.
    """
    raise NotImplementedError
