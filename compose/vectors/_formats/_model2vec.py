"""The folders of model2vec, and of sentence-transformers' static models."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from compose._checks import brief, import_extra
from compose._types import Floats
from compose.exceptions import FormatError
from compose.vectors._formats._recognise import MODEL2VEC_FOLDERS
from compose.vectors._own_tokenizer import OwnTokenizer
from compose.vectors._parts import Parts, assemble

_MODEL2VEC, _SENTENCE_TRANSFORMERS = "embeddings", "embedding.weight"  # their names for the table
_SETTINGS = "config_sentence_transformers.json"


def read(folder: Path, truncate: bool = True) -> Parts:
    """Read the table and its tokenizer, with any weights multiplied into the rows."""
    found = [folder / inner for inner in MODEL2VEC_FOLDERS]
    home = next((inner for inner in found if (inner / "model.safetensors").exists()), folder)
    for name in ("model.safetensors", "tokenizer.json"):
        if not (home / name).is_file():
            raise FormatError(f"{folder} is not a whole model2vec model: it has no {name}.")
    tensors = _read_tensors(home / "model.safetensors")
    _check_modules(folder / "modules.json")
    description = (home / "tokenizer.json").read_bytes()
    words = OwnTokenizer(description, str(home / "tokenizer.json")).words()
    is_model2vec = _MODEL2VEC in tensors
    prompt, dim = ("", None) if is_model2vec else _read_settings(folder / _SETTINGS)
    try:
        if is_model2vec:
            matrix = tensors[_MODEL2VEC].astype(np.float32)
        else:  # A vocabulary is often padded with rows that no token has.
            matrix = tensors[_SENTENCE_TRANSFORMERS][: len(words), : dim if truncate else None]
            matrix = matrix.astype(np.float32)
        if "mapping" in tensors:
            matrix = matrix[tensors["mapping"]]
        if "weights" in tensors:
            matrix *= tensors["weights"].reshape(len(matrix), 1)
        parts = assemble(words, matrix, copy=False)
    except (ValueError, IndexError) as error:
        raise FormatError(f"{home}: the tensors and the tokenizer do not fit: {error}") from None
    return parts._replace(
        tokenizer=description, for_averaging=True, prompt=prompt, keeps_unknown=not is_model2vec
    )


def truncates(folder: Path) -> bool:
    """Tell whether a model keeps only some of its table's dimensions."""
    return _read_settings(folder / _SETTINGS)[1] is not None


def _read_settings(path: Path) -> tuple[str, int | None]:
    """Return the default prompt, and how many dimensions are kept."""
    try:
        settings = json.loads(path.read_bytes()) if path.exists() else {}
        name, dim = settings.get("default_prompt_name"), settings.get("truncate_dim")
        prompts = {"query": "", "document": ""} | (settings.get("prompts") or {})
        prompt = "" if name is None else prompts.get(name, False)
    except (ValueError, TypeError, AttributeError) as error:
        raise FormatError(f"{path} is damaged ({error}). Get it again.") from None
    if not isinstance(prompt, str | None):
        raise FormatError(f"{path}: default_prompt_name is {brief(name)}, which names no prompt.")
    if not (dim is None or (type(dim) is int and dim > 0)):
        raise FormatError(f"{path}: truncate_dim is {brief(dim)}, not a whole number above zero.")
    return prompt or "", dim


def _check_modules(path: Path) -> None:
    """Refuse a model that does more to its averages than normalise them."""
    try:
        modules = json.loads(path.read_bytes()) if path.exists() else []
        kinds = {module["type"].rpartition(".")[2] for module in modules}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FormatError(f"{path} is damaged. Get it again.") from None
    if others := kinds - {"StaticEmbedding", "Normalize"}:
        raise FormatError(
            f"{path} lists a {min(others)} module, so the model is more than its table. To make a "
            "table from it, use compose-vectors vectors distill."
        )


def _read_tensors(path: Path) -> dict[str, Any]:
    safetensors = import_extra("safetensors", "hub")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            if {_MODEL2VEC, _SENTENCE_TRANSFORMERS} & set(names):
                halved = {name for name in names if file.get_slice(name).get_dtype() == "BF16"}
                raw = dict(safetensors.deserialize(path.read_bytes())) if halved else {}
                return {
                    name: _from_bfloat16(raw[name]) if name in halved else file.get_tensor(name)
                    for name in names
                }
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise FormatError(
            f"{path} cannot be read ({error}). If it is cut off, get it again."
        ) from None
    raise FormatError(
        f"{path} is not a static model: it has no tensor named 'embeddings'. To make a table from "
        "a transformer, use compose-vectors vectors distill."
    )


def _from_bfloat16(tensor: dict[str, Any]) -> Floats:
    """Widen a type that NumPy lacks. It is the upper half of float32."""
    halves = np.frombuffer(tensor["data"], "<u2").reshape(tensor["shape"])
    return (halves.astype(np.uint32) << 16).view(np.float32)
