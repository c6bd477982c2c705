"""Find topics with BERTopic. This needs the extra ``bertopic``."""

from typing import Any

from sklearn.pipeline import FeatureUnion, Pipeline

from compose._checks import import_extra
from compose.composers import Composer
from compose.integrations._embedding import embedder, ready_encoder

__all__ = ["for_bertopic"]


def for_bertopic(composer: Composer | Pipeline | FeatureUnion) -> Any:
    """Return a composer in the form that ``BERTopic(embedding_model=...)`` takes.

    Given a bare composer, BERTopic loads a transformer in its place, and does not say so.

    Parameters
    ----------
    composer : Composer, Pipeline or FeatureUnion
        Any that is fitted, or has nothing to learn. Fitting it again, or setting its parameters,
        does not change the embedder.

    Returns
    -------
    bertopic.backend.BaseEmbedder
        It can be pickled.
    """
    encoder = ready_encoder(composer, "BERTopic")
    return embedder(
        import_extra("bertopic.backend", "bertopic").BaseEmbedder, encoder, for_bertopic
    )
