"""Extract keywords with KeyBERT. This needs the extra ``keybert``."""

from typing import Any

from sklearn.pipeline import FeatureUnion, Pipeline

from compose._checks import import_extra
from compose.composers import Composer
from compose.integrations._embedding import embedder, ready_encoder

__all__ = ["for_keybert"]


def for_keybert(composer: Composer | Pipeline | FeatureUnion) -> Any:
    """Return a composer in the form that ``KeyBERT(model=...)`` takes.

    Given a bare composer, KeyBERT loads a transformer in its place, and does not say so.

    Parameters
    ----------
    composer : Composer, Pipeline or FeatureUnion
        Any that is fitted, or has nothing to learn. Fitting it again, or setting its parameters,
        does not change the embedder.

    Returns
    -------
    keybert.backend.BaseEmbedder
        It can be pickled.
    """
    encoder = ready_encoder(composer, "KeyBERT")
    return embedder(import_extra("keybert.backend", "keybert").BaseEmbedder, encoder, for_keybert)
