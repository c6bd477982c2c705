"""Score a composer or a pipeline with mteb 2. This needs the extra ``mteb``."""

import hashlib
import io
import json
import pickle
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import uuid4

import numpy as np
from sklearn.pipeline import FeatureUnion, Pipeline

from compose import __version__
from compose._checks import warn
from compose._core import (
    FIT,
    NotFittedError,
    UnstorableError,
    export_fit,
    frozen,
    state_of,
    to_json,
)
from compose._store import Arrays
from compose._types import Floats
from compose.composers import Composer
from compose.evaluation import _interface as evaluation
from compose.exceptions import ComposeWarning, ParameterError
from compose.integrations._embedding import ready_encoder

__all__ = ["Encoder"]

_WITHOUT_EFFECT = ("vectors", "on_empty", "n_jobs", "verbose")
_LIBRARIES = ("builtins", "collections", "copyreg", "compose", "numpy", "scipy", "sklearn")


class Encoder(evaluation.MtebModel):
    """A composer or a pipeline in the form that ``mteb.evaluate`` takes.

    Parameters
    ----------
    composer : Composer, Pipeline or FeatureUnion
        Any that is fitted, or has nothing to learn: mteb has no step at which to fit one. Fitting
        it again, or setting its parameters, does not change the encoder.

    Attributes
    ----------
    mteb_model_meta : mteb.models.ModelMeta
        mteb files its results under this name and revision. The revision is a digest of every
        step's parameters, table and what was learnt. With a class or a function of your own,
        whose code may have changed, it is new for each encoder.
    """

    def __init__(self, composer: Composer | Pipeline | FeatureUnion) -> None:
        encode, facts = ready_encoder(composer, "mteb"), {}
        composer, kind = encode.given, type(composer).__name__
        if isinstance(composer, Composer):
            table, width = composer.vectors_, state_of(composer).width()
            facts = {"n_parameters": len(table) * table.dim, "embed_dim": width}
        super().__init__(encode, name=f"compose/{kind}", revision=_revision(composer), **facts)

    def encode(self, inputs: Iterable[Mapping[str, Any]], **context: Any) -> Floats:
        """Return a vector for each text of mteb's batches.

        Parameters
        ----------
        inputs : iterable of dict
            Batches, each with a list of strings under ``"text"``.
        **context
            What mteb says of the task, the split and the prompt is ignored. ``precision`` can be
            ``"float32"``, or ``"binary"`` for 1 in place of each positive number and -1 elsewhere.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        if (precision := context.get("precision")) not in (None, "float32", "binary"):
            raise ParameterError(
                f"precision must be 'float32' or 'binary'; got {precision!r}. For another, leave "
                "it out and wrap the encoder in mteb.models.CompressionWrapper."
            )
        for name in filter(context.get, ("normalize_embeddings", "truncate_dim")):
            warn(f"{name} is ignored. Make it a step of a pipeline instead.", ComposeWarning)
        vectors = super().encode(inputs, **context)
        if precision == "binary":  # Packed into bytes, the bits would have no meaningful cosine.
            return np.where(vectors > 0, np.float32(1), np.float32(-1))
        return vectors


class _Digester(pickle.Pickler):
    """Writes each composer as its digest, and refuses code that a pickle would only name."""

    def persistent_id(self, value: Any) -> str | None:
        if (getattr(value, "__module__", None) or "builtins").split(".")[0] not in _LIBRARIES:
            raise UnstorableError
        return _digest(frozen(value)) if isinstance(value, Composer) else None


def _revision(encoder: Any) -> str:
    """Digest all that the vectors depend on, unless some of it is the user's code."""
    digester = _Digester(file := io.BytesIO(), protocol=4)
    digester.fast = True  # Equal values then give equal bytes, even if they are not one object.
    try:
        digester.dump((__version__, encoder))
    except NotFittedError:
        raise
    except (UnstorableError, pickle.PicklingError, AttributeError, TypeError, ValueError):
        return uuid4().hex
    return hashlib.sha256(file.getbuffer()).hexdigest()[:32]


def _digest(composer: Composer) -> str:
    settings = vars(composer)[FIT].parameters | {"normalize": composer.normalize}
    fit = export_fit(state_of(composer).method)
    content = {
        "class": type(composer).__name__,
        "table": composer.vectors_.fingerprint,
        "settings": {k: v for k, v in settings.items() if k not in _WITHOUT_EFFECT},
        "stop_words": fit["stop_words"],
        "learnt": fit["state"],
    }
    arrays: Arrays = {}
    digest = hashlib.sha256(json.dumps(to_json(content, arrays, loosely=True)).encode())
    for array in arrays.values():
        digest.update(f"{array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
