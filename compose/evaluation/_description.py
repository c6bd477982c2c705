"""What a record says of an encoder, and how a composer is made again from that."""

import hashlib
import inspect
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from compose._checks import as_path, brief
from compose._core import UnstorableError, from_json, learns, parameters_of, to_json
from compose._registry import find, make, methods
from compose._store import Arrays
from compose.composers import Composer
from compose.evaluation._behaviour import behaviour, code_checksum
from compose.evaluation._encoder import Encoder
from compose.vectors._interface import load_recorded, resolve

_WITHOUT_EFFECT = ("vectors", "n_jobs", "verbose")
_CITATIONS = {
    "Additive": "mitchell2008",
    "Multiplicative": "mitchell2008",
    "SIF": "arora2017",
    "GEM": "yang2019",
    "USIF": "ethayarajh2018",
    "PowerMean": "ruckle2018",
    "Hierarchical": "shen2018",
    "DCT": "almarwani2019",
    "WeightedAdditive": "mitchell2008",
    "Kintsch": "kintsch2001",
    "Dilation": "mitchell2010",
    "CircularConvolution": "mitchell2010",
    "TensorProduct": "mitchell2010",
    "ParagraphVectors": "le2014",
    "LexicalFunction": "baroni2010",
    "FullAdditive": "guevara2010",
    "DisCoCat": "coecke2010",
}


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(encoder: Encoder) -> dict[str, Any]:
    """Return all that is known of an encoder, in a form that JSON can hold."""
    given = encoder.given
    named = given if hasattr(given, "__qualname__") else type(given)
    description: dict[str, Any] = {"type": f"{named.__module__}.{named.__qualname__}"}
    if hasattr(given, "get_params") and not isinstance(given, Composer):
        parameters = given.get_params()
        description["parameters"] = {name: _text(parameters[name]) for name in sorted(parameters)}
    if (composer := encoder.composer) is not None:
        description["composer"] = _describe_composer(composer)
        is_remakeable = composer is given and (encoder.needs_fit or not learns(composer))
        description["composer"]["can_be_remade"] &= is_remakeable
    code = None if composer is given else code_checksum(encoder)
    return description | {"code": code, "behaviour": behaviour(encoder)}


def changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Name what two descriptions declare differently, such as "the table"."""
    if old["type"] != new["type"]:
        return ["the type"]
    was, now = _declared(old), _declared(new)
    return [what for what in was | now if was.get(what) != now.get(what)]


def _declared(description: dict[str, Any]) -> dict[str, Any]:
    composer = description.get("composer", {})
    files = composer.get("files", {})  # These count by their content, wherever they lie.
    parameters = description.get("parameters", {}) | composer.get("parameters", {})
    return {
        "the table": composer.get("table", {}).get("fingerprint"),
        **{f"the file of {name}": digest for name, digest in files.items()},
        **{f"the parameter {k}": v for k, v in parameters.items() if k not in files},
    }


def is_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Tell whether two descriptions are, as far as can be seen, of the same encoder."""
    if changes(one, other) or one.get("code") != other.get("code"):
        return False
    was, now = one["behaviour"], other["behaviour"]
    if was is None or now is None:
        is_ours = one["type"].startswith("compose.") and all(
            each.get("composer", {}).get("can_be_remade") for each in (one, other)
        )
        return bool(is_ours and was == now)
    return len(was) == len(now) and np.allclose(was, now, rtol=0, atol=1e-5)


def remake(description: dict[str, Any], vectors: Any = None) -> Composer | None:
    """Make a described composer again, if that can be done, on `vectors` or on its own table."""
    composer = description.get("composer")
    if not (composer and composer["can_be_remade"] and composer["method"] in methods()):
        return None
    if vectors is None:
        if (origin := composer["table"]["origin"]) is None:
            return None
        vectors = load_recorded({name: from_json(value, {}) for name, value in origin.items()})
    parameters = {name: from_json(value, {}) for name, value in composer["parameters"].items()}
    return make(composer["method"], vectors, **parameters)


def _describe_composer(composer: Composer) -> dict[str, Any]:
    table = composer.vectors_ if composer.__sklearn_is_fitted__() else resolve(composer.vectors)
    given = {k: v for k, v in parameters_of(composer).items() if k not in _WITHOUT_EFFECT}
    parameters, is_whole = _as_json(given)
    origin, has_origin = _as_json(table._origin._asdict()) if table._origin else (None, False)
    has_own_tokenizer = table._parts.pieces or table._parts.tokenizer
    tokenizer = getattr(composer.tokenizer, "__name__", composer.tokenizer)
    if tokenizer == "auto":
        tokenizer = "word pieces" if has_own_tokenizer else "words"
    classes = [
        cls.__name__ for cls in type(composer).__mro__ if cls.__module__.startswith("compose.")
    ]
    return {
        "method": next((name for name in methods() if find(name) is type(composer)), None),
        "class": type(composer).__name__,
        "parameters": parameters,
        "not_default": _not_default(composer, given),
        "can_be_remade": is_whole,
        "files": {name: checksum(path) for name, value in given.items() if (path := _file(value))},
        "tokenizer": tokenizer if isinstance(tokenizer, str) else type(tokenizer).__name__,
        "citations": [_CITATIONS[name] for name in classes if name in _CITATIONS],
        "table": {
            "origin": origin if has_origin else None,
            "n_words": len(table),
            "dim": table.dim,
            "fingerprint": table.fingerprint,
        },
    }


def _not_default(composer: Composer, given: dict[str, Any]) -> dict[str, str]:
    """Return the parameters that were set, each as a caption shows it."""
    declared = inspect.signature(type(composer)).parameters
    return {
        name: path.name if (path := _file(value)) else getattr(value, "__name__", brief(value))
        for name, value in given.items()
        if name not in declared or _text(value) != _text(declared[name].default)
    }


def _as_json(values: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """Return values as JSON, and whether all of them survived. Any other becomes its repr."""
    stored, is_whole = {}, True
    for name, value in values.items():
        arrays: Arrays = {}
        try:
            stored[name] = to_json(_file(value) or value, arrays, loosely=True)
            if arrays:
                raise UnstorableError
        except UnstorableError:
            stored[name], is_whole = _text(value), False
    return stored, is_whole


def _file(value: Any) -> Path | None:
    """Return the file that a parameter names, such as SIF's frequencies, if it names one."""
    is_path = isinstance(value, os.PathLike) or (
        isinstance(value, str) and re.search(r"[./\\]", value)
    )
    return path if is_path and (path := as_path("value", value).absolute()).is_file() else None


def _text(value: Any) -> str:
    if isinstance(value, set | frozenset):  # whose order differs from process to process
        value = sorted(value, key=repr)
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))[:500]
