"""What the adapters share. They derive their classes when called, so as to import with no extra."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import FeatureUnion, Pipeline

from compose._checks import refuse
from compose._core import NotFittedError, frozen
from compose._types import Floats, Texts
from compose.composers import Composer
from compose.evaluation._interface import Encoder
from compose.text._interface import Batches


def ready_encoder(composer: Composer | Pipeline | FeatureUnion, library: str) -> Encoder:
    """Return the encoder of a copy that needs no fit, which later changes do not reach."""
    if isinstance(composer, Composer):
        return Encoder(frozen(composer))
    if not (isinstance(composer, Pipeline | FeatureUnion) and hasattr(composer, "transform")):
        allowed = "a Composer, such as Additive(), or a Pipeline or FeatureUnion of transformers"
        refuse("composer", composer, allowed)
    if (encoder := Encoder(deepcopy(composer))).needs_fit:  # The copy shares the tables.
        raise NotFittedError(
            f"This {type(composer).__name__} has a step that is not fitted yet, and the adapter "
            f"for {library} fits nothing. Call fit(texts) first."
        )
    return encoder


def dense_vectors(encoder: Encoder, texts: Texts) -> Floats:
    """Return a row for each text, in an array that the caller may write to."""
    given: list[Any] = [text for batch in Batches(texts) for text in batch.texts]
    matrix = encoder(given)
    return np.require(matrix.toarray() if sparse.issparse(matrix) else matrix, np.float32, ["W"])


def embedder(base: Any, encoder: Encoder, remake: Callable[[Any], Any]) -> Any:
    """Implement BERTopic's or KeyBERT's ``BaseEmbedder``. Unpickling calls `remake`."""

    class ComposerEmbedder(base):  # type: ignore[misc]
        def embed(self, documents: Texts, verbose: bool = False) -> Floats:
            return dense_vectors(encoder, documents)

        def __reduce__(self) -> tuple[Any, ...]:
            return remake, (encoder.given,)

    return ComposerEmbedder()
