"""Many strings in two arrays, the form in which kernels read text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compose._jit import kernel, kernels_in_use, locked, rehearsal
from compose._simd import copy_string, load_chunk, store_chunk, string_length
from compose._types import Bytes, Offsets

PADDING = " " * 64


class Packed(NamedTuple):
    """Strings in UTF-8, each followed by a zero byte, and the offsets at which they start.

    `PADDING` comes last, so that a kernel can read 64 bytes at once from anywhere in a string.
    """

    data: Bytes
    offsets: Offsets


def pack(strings: Sequence[str]) -> Packed:
    """Pack strings, without a Python step for each."""
    encoded = "\0".join(["", *strings, PADDING]).encode("utf-8", "surrogatepass")
    data = np.frombuffer(encoded, np.uint8)
    offsets = (data == 0).nonzero()[0]
    if len(offsets) != len(strings) + 1:  # Some string holds a zero byte of its own.
        sizes = [len(string.encode("utf-8", "surrogatepass")) + 1 for string in strings]
        offsets = np.cumsum([0, *sizes])
    offsets.setflags(write=False)
    return Packed(data[1:], offsets)


def pack_in_kernel(strings: Sequence[Any], size: int) -> Packed:
    """Do the same three times as fast, for strings of about `size` characters in all."""
    # Pages that are never written cost no memory.
    data = np.empty(4 * size + len(strings) + len(PADDING), np.uint8)
    offsets = np.zeros(len(strings) + 1, np.int64)
    if type(strings) is not list or not _copy(id(strings), data[: -len(PADDING)], offsets):
        return pack(strings)
    data = data[: offsets[-1] + len(PADDING)]
    data[offsets[-1] :] = ord(PADDING[0])
    return Packed(locked(data), locked(offsets))


def pack_adjacent(data: Bytes, bounds: Offsets) -> Packed:
    """Pack strings in UTF-8 that have nothing between them."""
    offsets = bounds - bounds[0] + np.arange(len(bounds))
    packed = np.empty(offsets[-1] + len(PADDING), np.uint8)
    _separate(locked(data), locked(np.require(bounds, requirements="A")), packed)
    packed[offsets[-1] :] = ord(PADDING[0])
    return Packed(locked(packed), locked(offsets))


def total_length(items: list[Any]) -> int:
    """Return how many characters some strings have, or -1 if any item is no string."""
    if kernels_in_use():
        return _total_length(id(items), len(items))
    return sum(map(len, items)) if all(isinstance(item, str) for item in items) else -1


def unpack(packed: Packed) -> list[str]:
    """Return the strings that were packed."""
    strings = decode(packed.data).split("\0")[:-1]
    if len(strings) == len(packed.offsets) - 1:
        return strings
    return [string_at(packed, at) for at in range(len(packed.offsets) - 1)]


def string_at(packed: Packed, at: int) -> str:
    """Return one of the strings that were packed."""
    return decode(packed.data[packed.offsets[at] : packed.offsets[at + 1] - 1])


def decode(data: Bytes) -> str:
    """Return the text of some packed bytes."""
    return data.tobytes().decode("utf-8", "surrogatepass")


@rehearsal
def _rehearse() -> None:
    pack_in_kernel([], 0)
    pack_adjacent(np.empty(0, np.uint8), np.zeros(1, np.int64))
    _total_length(0, 0)


@kernel(gil=True)
def _total_length(items: int, count: int) -> int:
    total = 0
    for at in range(count):
        length = string_length(items, at)
        if length < 0:
            return -1
        total += length
    return total


@kernel(gil=True)
def _copy(strings: int, data: Bytes, offsets: Offsets) -> bool:
    for at in range(len(offsets) - 1):
        size = copy_string(strings, at, data, offsets[at])
        if not size:
            return False
        offsets[at + 1] = offsets[at] + size
    return True


@kernel()
def _separate(data: Bytes, bounds: Offsets, packed: Bytes) -> None:
    for string in range(len(bounds) - 1):
        at, end, shift = bounds[string], bounds[string + 1], string - bounds[0]
        # Blocks of 64 bytes overshoot, but seldom is their number mispredicted.
        while at < end and at + 64 <= len(data):
            for chunk in range(at, at + 64, 8):
                store_chunk(packed, chunk + shift, load_chunk(data, chunk))
            at += 64
        for byte in range(at, end):
            packed[byte + shift] = data[byte]
        packed[end + shift] = 0
