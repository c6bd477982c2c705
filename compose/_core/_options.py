"""The keywords of sentence-transformers' ``encode``."""

from typing import Any

import numpy as np

from compose._checks import check_count, check_flag, import_extra, refuse, suggest
from compose._core._running import encode_one_or_several
from compose._core._state import State
from compose._types import Floats
from compose.exceptions import ParameterError
from compose.vectors._interface import normalise

# The values that ask for nothing, and what to do in place of any other.
_UNSUPPORTED = {
    "prompt": ((None, ""), "Put it before each text yourself."),
    "prompt_name": ((None,), "Queries and documents are encoded alike."),
    "output_value": (("sentence_embedding",), "For each word's part, call explain(text)."),
    "precision": (("float32", None), "Quantise the result instead."),
    "pool": ((None,), "For several cores, set n_jobs."),
    "chunk_size": ((None,), "For several cores, set n_jobs."),
}


def encode_with_options(
    state: State,
    texts: Any,
    out: Floats | None,
    /,
    *,
    sentences: Any = None,
    inputs: Any = None,
    batch_size: int = 32,
    show_progress_bar: bool | None = None,
    normalize_embeddings: bool = False,
    truncate_dim: int | None = None,
    convert_to_numpy: bool = True,
    convert_to_tensor: bool = False,
    device: Any = None,
    **others: Any,
) -> Any:
    """Return the vectors in the form that sentence-transformers would."""
    _refuse_others(others)
    if len(given := [each for each in (texts, sentences, inputs) if each is not None]) != 1:
        raise ParameterError("Pass the texts once: as texts, sentences or inputs.")
    check_count("batch_size", batch_size, 1)  # The library sizes its batches itself.
    check_flag("normalize_embeddings", normalize_embeddings)
    check_flag("convert_to_numpy", convert_to_numpy)
    check_flag("convert_to_tensor", convert_to_tensor)
    if truncate_dim is not None:
        check_count("truncate_dim", truncate_dim, 1)
        if out is not None:
            refuse("truncate_dim, with out,", truncate_dim, "None")
    if show_progress_bar is not None:
        check_flag("show_progress_bar", show_progress_bar)
        state = state.but(verbose=show_progress_bar)
    if device is not None:
        state = state.but(device=device)

    vectors = encode_one_or_several(state, given[0], out)
    if truncate_dim is not None:
        vectors = vectors[..., :truncate_dim].copy()
    if normalize_embeddings:
        normalise(np.atleast_2d(np.asarray(vectors)))
    if convert_to_numpy and not convert_to_tensor:
        return vectors
    tensor = _as_tensor(vectors, getattr(state.method, "device", "cpu"))
    return tensor if convert_to_tensor or tensor.ndim == 1 else list(tensor)


def _refuse_others(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name not in _UNSUPPORTED:
            known = [*encode_with_options.__kwdefaults__, *_UNSUPPORTED]  # type: ignore[misc]
            raise ParameterError(f"encode has no keyword {name!r}.{suggest(name, known)}")
        harmless, remedy = _UNSUPPORTED[name]
        if value not in harmless:
            raise ParameterError(f"encode takes only {name}={harmless[0]!r}. {remedy}")


def _as_tensor(vectors: Floats, device: Any) -> Any:
    torch = import_extra("torch", "learned")
    try:
        return torch.as_tensor(vectors, device=device)
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ParameterError(f"PyTorch cannot use device={device!r}: {error}") from None
