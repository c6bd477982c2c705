"""Get the kernels ready before they are needed."""

import warnings
from contextlib import suppress

import numpy as np
from sklearn.base import clone

from compose._checks import refuse
from compose._core import encode, encode_one, needs_fit, overrides, state_of
from compose._jit import NotCompiledError, use_kernels
from compose.composers._closed_form import ClosedForm
from compose.composers._composer import Composer
from compose.exceptions import ComposeWarning, InputError
from compose.text._interface import string_at
from compose.vectors import WordVectors
from compose.vectors._interface import resolve

_N_WORDS = 64


def warm_up(*composers: Composer) -> None:
    """Compile the kernels now, or load them from the cache, so that no later call waits.

    Without this, small jobs run in plain NumPy, with the same results but more slowly, and a
    method with kernels of its own compiles them in its first call.

    Parameters
    ----------
    *composers : Composer
        Those to prepare in full, with their tables' indexes. They are not changed. For a
        closed-form method that is still to be fitted, that includes its fit. The kernels that
        split text and serve `Additive`, `SIF` and `USIF` are prepared in any case.

    Examples
    --------
    >>> import compose
    >>> mean = compose.Additive()
    >>> compose.warm_up(mean)
    """
    for composer in composers:
        if not isinstance(composer, Composer):
            refuse("Each argument of warm_up", composer, "a Composer, such as a pipeline's step")
    with suppress(NotCompiledError):  # The twins serve if numba is switched off.
        use_kernels()
    for composer in composers:
        words = _some_words(getattr(composer, "vectors_", None) or resolve(composer.vectors))
        if needs_fit(composer):
            if not isinstance(composer, ClosedForm) or overrides(composer, "learn"):
                continue
            with warnings.catch_warnings(action="ignore", category=ComposeWarning):
                composer = clone(composer).set_params(verbose=False).fit([words[:8], words])
        state = state_of(composer).but(on_empty="ignore", verbose=False)
        with suppress(InputError):  # These words' vector may overflow.
            encode(state, [words[:8]])
            encode_one(state, " ".join(words[:8]))


def _some_words(table: WordVectors) -> list[str]:
    rows = np.linspace(0, len(table) - 1, _N_WORDS, dtype=int)
    return [string_at(table._parts.words, row) for row in rows]
