"""The base of the methods that compose whole batches, and learn only sums over texts."""

from typing import Any, Self, cast

from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from compose._core import RowWeights, Words, compose_one, overrides, partial_fit
from compose._types import Floats, Texts
from compose.composers._composer import Composer
from compose.vectors._interface import Tokens


class ClosedForm(Composer):
    """A method with a kernel, whose fitting streams and can be done in parts.

    It writes `_pool`, or a `_weighting` that has a `pool`, as `RowWeights` does.
    """

    def compose(self, words: Words) -> ArrayLike:
        """Compose one text, for a subclass that builds on the result. See `Composer.compose`."""
        return compose_one(self, words)

    @available_if(lambda self: not overrides(self, "learn"))  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Texts, y: Any = None) -> Self:
        """Learn from more texts. Any division into parts gives what one `fit` would.

        Parameters
        ----------
        X : iterable of str or of token lists
            The next part of the corpus.
        y : optional
            Ignored.

        Returns
        -------
        self
        """
        partial_fit(self, X)
        return self

    def _configure(self) -> int:
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> bool | None:
        return cast(RowWeights, self._weighting()).pool(self.vectors_, tokens, out)
