"""Fill and search LangChain's vector stores. This needs the extra ``langchain``."""

from typing import TYPE_CHECKING, Any

from sklearn.pipeline import FeatureUnion, Pipeline

from compose._checks import import_extra
from compose.composers import Composer
from compose.integrations._embedding import dense_vectors, ready_encoder

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

__all__ = ["for_langchain"]


def for_langchain(composer: Composer | Pipeline | FeatureUnion) -> "Embeddings":
    """Return a composer in the form that LangChain's vector stores take.

    Parameters
    ----------
    composer : Composer, Pipeline or FeatureUnion
        Any that is fitted, or has nothing to learn. Fitting it again, or setting its parameters,
        does not change the embeddings.

    Returns
    -------
    langchain_core.embeddings.Embeddings
        It encodes queries and documents alike, and can be pickled.
    """
    encoder = ready_encoder(composer, "LangChain")
    base = import_extra("langchain_core.embeddings", "langchain").Embeddings

    class ComposerEmbeddings(base):  # type: ignore[misc, valid-type]
        def embed_documents(self, texts: list[str]) -> list[list[float]]:
            # Most steps of a pipeline refuse a matrix without rows.
            return dense_vectors(encoder, texts).tolist() if len(texts) else []

        def embed_query(self, text: str) -> list[float]:
            return self.embed_documents([text])[0]

        def __reduce__(self) -> tuple[Any, ...]:
            return for_langchain, (encoder.given,)

    return ComposerEmbeddings()
