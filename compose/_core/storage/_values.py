"""Parameters and learnt attributes as JSON, with their arrays set aside.

JSON's own values stand for themselves. Any other is an object whose "type" says what it is.
"""

import math
import os
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from compose._core.storage._part import Part, find_part
from compose._store import Arrays
from compose.vectors._interface import is_mapping

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"dict": dict, "counter": Counter, "ordered-dict": OrderedDict}
_TYPE_NAMES = {kind: name for name, kind in (_COLLECTIONS | _MAPPINGS).items()}


class UnstorableError(Exception):
    """A value has no form in JSON and arrays. The message names its type."""


def to_json(value: Any, arrays: Arrays, *, loosely: bool = False) -> Any:
    """Return a value as JSON, and add any arrays in it to `arrays`.

    A subclass may behave otherwise than its base, as a defaultdict does, so it is refused. With
    `loosely`, for a value of which only the content counts, it is stored as the plain type.
    """

    def each(items: Iterable[Any]) -> list[Any]:
        return [to_json(item, arrays, loosely=loosely) for item in items]

    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"type": "float", "value": str(value)}
    if kind is complex:
        return {"type": "complex", "items": each([value.real, value.imag])}
    if kind is list:
        return each(value)
    if kind in _COLLECTIONS.values():
        items = value if kind is tuple else sorted(value, key=repr)
        return {"type": _TYPE_NAMES[kind], "items": each(items)}
    if kind in _MAPPINGS.values():
        return {"type": _TYPE_NAMES[kind], "keys": each(value), "values": each(value.values())}
    if isinstance(value, PurePath):
        return {"type": "path", "value": value.as_posix()}
    if isinstance(value, np.generic) and _is_scalar(value.dtype) and kind is not np.longdouble:
        return {"type": "scalar", "dtype": value.dtype.str, "value": each([value.item()])[0]}
    if kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
        arrays[name := f"arrays/{len(arrays)}"] = value
        return {"type": "array", "file": f"{name}.npy"}
    if kind is np.ndarray and value.dtype == object:
        return {"type": "object-array", "shape": list(value.shape), "items": each(value.flat)}
    if kind.__name__ == "Series" and kind.__module__.partition(".")[0] == "pandas":
        keys, values, name = each([value.index.tolist(), value.to_numpy(), value.name])
        return {"type": "series", "keys": keys, "values": values, "name": name}
    if isinstance(value, Part) and kind.__module__.startswith("compose."):
        settings = to_json(value.get_params(), arrays, loosely=True)
        return {"type": "part", "name": kind.__name__, "parameters": settings}
    if loosely and (plain := _plain(value)) is not None:
        return to_json(plain, arrays, loosely=True)
    raise UnstorableError(kind.__name__)


def from_json(stored: Any, arrays: Arrays) -> Any:
    """Undo `to_json`. What it cannot have written raises ValueError, LookupError or TypeError."""
    if isinstance(stored, list):
        return [from_json(item, arrays) for item in stored]
    if not isinstance(stored, dict):
        return stored
    parts = {name: from_json(part, arrays) for name, part in stored.items()}
    match parts["type"]:
        case "float":
            return float(parts["value"])
        case "complex":
            return complex(*parts["items"])
        case name if name in _COLLECTIONS:
            return _COLLECTIONS[name](parts["items"])
        case name if name in _MAPPINGS:
            return _MAPPINGS[name](dict(zip(parts["keys"], parts["values"], strict=True)))
        case "path":
            return Path(parts["value"])
        case "scalar" if _is_scalar(dtype := np.dtype(parts["dtype"])):
            return dtype.type(parts["value"])
        case "array":  # A copy is writable, as the original was, and outlives its file.
            return np.array(arrays[parts["file"].removesuffix(".npy")])
        case "object-array":
            return np.fromiter(parts["items"], object).reshape(parts["shape"])
        case "part":
            return find_part(parts["name"])(**parts["parameters"])
        case "series":
            return _series(parts["keys"], parts["values"], parts["name"])
    raise ValueError(f"a value has the unknown type {parts['type']!r}")


def _is_scalar(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufcU" and dtype.type is not np.clongdouble


def _plain(value: Any) -> Any:
    """Return the built-in value with the same content, or None if there is none."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, os.PathLike):
        return Path(value)
    if is_mapping(value):
        return dict(value.items())
    return list(value) if isinstance(value, Collection) else None


def _series(keys: list[Any], values: Any, name: Any) -> Any:
    try:
        pandas = import_module("pandas")
    except ImportError:  # A machine that only serves a composer need not have it.
        return dict(zip(keys, values.tolist(), strict=True))
    return pandas.Series(values, keys, name=name)
