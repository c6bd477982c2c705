"""Score a composer with mteb 2. This needs the extra ``mteb``."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import uuid4

from compose import __version__
from compose._checks import import_extra, refuse
from compose._core import FIT, UnstorableError, export_fit, frozen, state_of, to_json
from compose._store import Arrays
from compose._types import Floats
from compose.composers import Composer
from compose.exceptions import InputError

__all__ = ["Encoder"]

_WITHOUT_EFFECT = ("vectors", "on_empty", "n_jobs", "verbose")


class Encoder:
    """A composer in the form that ``mteb.evaluate`` takes.

    Parameters
    ----------
    composer : Composer
        Any that is fitted, or has nothing to learn: mteb has no step at which to fit one. Fitting
        it again, or setting its parameters, does not change the encoder.

    Attributes
    ----------
    mteb_model_meta : mteb.models.ModelMeta
        mteb files its results under this name and revision. The revision is a digest of the
        parameters, the table and what was learnt. With a subclass or a function of your own,
        whose code may have changed, it is new for each encoder.
    """

    def __init__(self, composer: Composer) -> None:
        if not isinstance(composer, Composer):
            refuse("composer", composer, "a Composer, such as Additive()")
        self._composer = frozen(composer)
        self.mteb_model_meta = _describe(self._composer)

    def encode(self, inputs: Iterable[Mapping[str, Any]], **context: Any) -> Floats:
        """Return a vector for each text of mteb's batches.

        Parameters
        ----------
        inputs : iterable of dict
            Batches, each with a list of strings under ``"text"``.
        **context
            What mteb says of the task, the split and the prompt. It is ignored.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        return self._composer.encode(text for batch in inputs for text in _texts_of(batch))

    def similarity(self, embeddings1: Any, embeddings2: Any) -> Any:
        """Return the cosine of every vector of one set with every vector of another.

        Parameters
        ----------
        embeddings1, embeddings2 : array or tensor of shape (n, width) or (width,)
            The vectors. A zero vector has cosine 0 with everything.

        Returns
        -------
        torch.Tensor of shape (n1, n2)
        """
        return import_extra("mteb.similarity_functions", "mteb").cos_sim(embeddings1, embeddings2)

    def similarity_pairwise(self, embeddings1: Any, embeddings2: Any) -> Any:
        """Return the cosine of each vector with the one at the same position in another set.

        Parameters
        ----------
        embeddings1, embeddings2 : array or tensor of shape (n, width) or (width,)
            Equally many vectors.

        Returns
        -------
        torch.Tensor of shape (n,)
        """
        torch = import_extra("torch", "mteb")
        sides = torch.atleast_2d(torch.as_tensor(embeddings1), torch.as_tensor(embeddings2))
        return import_extra("mteb.similarity_functions", "mteb").pairwise_cos_sim(*sides)


def _texts_of(batch: object) -> Iterable[str]:
    if not isinstance(batch, Mapping) or isinstance(batch.get("text", ""), str):
        raise InputError(
            'Expected the batches of mteb 2, each with a list of strings under "text". Choose a '
            "task on text; or, for texts of your own, call the composer's encode."
        )
    texts: Iterable[str] = batch["text"]
    return texts


def _describe(composer: Composer) -> Any:
    unknown = ("loader", "release_date", "languages", "memory_usage_mb", "max_tokens", "license")
    unknown_origin = ("open_weights", "public_training_code", "public_training_data")
    return import_extra("mteb.models", "mteb").ModelMeta(
        name=f"compose/{type(composer).__name__}",
        revision=_digest(composer) or uuid4().hex,
        n_parameters=len(composer.vectors_) * composer.vectors_.dim,
        embed_dim=state_of(composer).width(),
        framework=["NumPy"],
        similarity_fn_name="cosine",
        use_instructions=False,
        training_datasets=None,
        **dict.fromkeys(unknown + unknown_origin),
    )


def _digest(composer: Composer) -> str | None:
    """Digest all that the vectors depend on, unless some of it is the user's code."""
    if not type(composer).__module__.startswith("compose."):
        return None
    settings = vars(composer)[FIT].parameters | {"normalize": composer.normalize}
    fit = export_fit(state_of(composer).method)
    content = {
        "version": __version__,
        "table": composer.vectors_.fingerprint,
        "settings": {k: v for k, v in settings.items() if k not in _WITHOUT_EFFECT},
        "stop_words": fit["stop_words"],
        "learnt": fit["state"],
    }
    arrays: Arrays = {}
    try:
        digest = hashlib.sha256(json.dumps(to_json(content, arrays, loosely=True)).encode())
    except UnstorableError:
        return None
    for array in arrays.values():
        digest.update(f"{array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]
