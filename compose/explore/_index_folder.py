"""A saved index, in the format that docs/reference/exploring.md describes."""

import json
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from compose._atomic import recover
from compose._checks import check_exists
from compose._core import load
from compose._store import Arrays, Store
from compose._types import Floats
from compose.composers import Composer
from compose.exceptions import ParameterError
from compose.explore._encoded import encode_quietly
from compose.vectors._interface import unit_rows

STORE = Store("index", version=1)
COMPOSER = "composer"  # the folder inside
_N_SAMPLES, _TOLERANCE = 8, 0.01  # An encoder may round differently on another device.


class Content(TypedDict):
    """All of an index, as its pickles hold it too."""

    composer: Any
    lexical: bool
    next_id: int
    ids: list[int | str]
    texts: list[str]
    units: Floats


def write(folder: Path, content: Content, include_composer: bool) -> None:
    """Write an index whole or not at all."""
    composer = content["composer"]
    if include_composer and not (
        isinstance(composer, Composer) and not callable(composer.tokenizer)
    ):
        raise ParameterError(
            "Only a composer without a callable tokenizer can be stored in an index. Save with "
            "include_composer=False, and pass this encoder to Index.load as composer."
        )
    filled = np.flatnonzero(content["units"].any(axis=1))
    sampled = filled[:: len(filled) // _N_SAMPLES + 1].tolist()
    entries = json.dumps({"ids": content["ids"], "texts": content["texts"]}, ensure_ascii=False)
    arrays: Arrays = {
        "vectors": content["units"],
        "entries": np.frombuffer(entries.encode("utf-8", "surrogatepass"), np.uint8),
        "sample": _sample(composer, [content["texts"][row] for row in sampled]),
    }
    settings = {"lexical": content["lexical"], "next_id": content["next_id"], "sampled": sampled}
    settings["has_composer"] = bool(include_composer)
    STORE.write(folder, arrays, settings, {COMPOSER: composer.save} if include_composer else {})


def read(folder: Path, composer: Any) -> Content:
    """Open an index, with its own composer unless another that agrees with it is given."""
    recover(folder)
    check_exists(folder, "saved index")
    arrays, settings, _ = STORE.read(folder)
    if composer is None and not settings["has_composer"]:
        raise ParameterError(
            f"The index in {folder} was saved without its composer. Pass that to Index.load."
        )
    composer = load(folder / COMPOSER) if composer is None else composer
    entries = json.loads(arrays["entries"].tobytes())
    ids, texts = entries["ids"], entries["texts"]
    then, now = arrays["sample"], _sample(composer, [texts[row] for row in settings["sampled"]])
    if now.shape != then.shape or (np.linalg.norm(now - then, axis=1) > _TOLERANCE).any():
        raise ParameterError(
            f"This composer gives other vectors than the one that made the index in {folder}. "
            "Load it with that one, or add the texts to a new index."
        )
    return Content(
        composer=composer,
        lexical=settings["lexical"],
        next_id=settings["next_id"],
        ids=ids,
        texts=texts,
        units=arrays["vectors"],
    )


def _sample(composer: Any, texts: list[str]) -> Floats:
    return unit_rows(encode_quietly(composer, texts))
