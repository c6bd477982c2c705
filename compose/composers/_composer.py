"""The base of every method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import field
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from compose import _core
from compose._checks import as_path, check_flag
from compose._core import (
    Coverage,
    Estimator,
    Explanation,
    Exported,
    Pass,
    Weighting,
    Words,
    state_of,
)
from compose._types import Floats, PathLike, Text, Texts
from compose.exceptions import InputError
from compose.text._interface import Batch
from compose.vectors import WordVectors
from compose.vectors._interface import Splitter, Tokens


class Composer(Estimator, ABC):
    """Turn texts into vectors by composing the vectors of their words.

    This is the abstract base of every method, and a scikit-learn transformer. To add a method,
    subclass it, list its own parameters as annotated fields, and write `compose`; if it learns
    from a corpus, write `learn` too.

    Texts come as any iterable of strings or of token lists, or as one column of a data frame or
    an array. Token lists are not split again. None and NaN are empty texts. Unknown words are
    skipped, unless the table can build them.

    Parameters
    ----------
    vectors : WordVectors, gensim vectors or model, or path, optional
        The word vectors. By default, the built-in English table ``mini-en-1``.
    tokenizer : {"auto", "words", "whitespace", "longest"} or callable, default="auto"
        ``"words"`` are runs of letters, marks, digits and ``_``; scripts without spaces are split
        by longest match against the table. ``"longest"`` first tries what the table holds across
        inner punctuation and spaces, such as ``e-mail`` and ``new_york``. ``"auto"`` is the table's
        own tokenizer if it has one, else ``"words"``. A callable maps a string to its tokens.
    case : {"auto", "lower", "exact"}, default="auto"
        ``"lower"`` takes a word's lower-case row, else the first that differs only by case.
        ``"auto"`` takes the row spelt as typed, else does the same. ``"exact"`` takes only that.
    stop_words : "english" or list of str, optional
        Words to drop: those listed as typed, or in their lower-case form.
    normalize : bool, default=False
        Give each vector unit length.
    on_empty : {"warn", "ignore", "error"}, default="warn"
        A zero vector, such as that of a text with no known word, gives one warning a call, or
        none, or an error.
    n_jobs : int, optional
        The number of threads. None is one, and -1 is all cores. It does not change the result.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    vectors_ : WordVectors
        The table.
    n_texts_ : int
        How many texts it was fitted on.

    Examples
    --------
    >>> from compose import Composer, WordVectors
    >>> class Max(Composer):
    ...     def compose(self, words):
    ...         return words.vectors.max(axis=0)
    >>> Max(WordVectors(["hot", "tea"], [[3, 0], [1, 2]])).transform(["Hot tea!"])
    array([[3., 2.]], dtype=float32)
    """

    vectors: Any = field(default=None, kw_only=False)
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    case: Literal["auto", "lower", "exact"] = "auto"
    stop_words: Literal["english"] | Collection[str] | None = None
    normalize: bool = False
    on_empty: Literal["warn", "ignore", "error"] = "warn"
    n_jobs: int | None = None
    verbose: bool = False

    if TYPE_CHECKING:
        vectors_: WordVectors = field(init=False)
        _splitter: Splitter = field(init=False)

    @abstractmethod
    def compose(self, words: Words) -> ArrayLike:
        """Compose one text. It is never called for a text with no known word.

        Parameters
        ----------
        words : Words
            The text's known words: their ``vectors`` (n, dim), ``tokens`` and ``ids``.

        Returns
        -------
        array-like of shape (width,)
            Finite numbers, as many for every text.
        """

    def learn(self, corpus: Iterable[Words], y: Any) -> None:
        """Learn from a corpus, into attributes whose names end in ``_``. `fit` calls this.

        A subclass that does not define it works without `fit`. In a subclass of one of the
        library's methods, ``super().learn`` does that method's learning.

        Parameters
        ----------
        corpus : iterable of Words
            One item for each text, the empty ones too, so that they line up with `y`. It can be
            iterated over any number of times.
        y : any
            Whatever `fit` was given.
        """
        _core.learn(self, corpus, y)

    def fit(self, X: Texts, y: Any = None) -> Self:
        """Learn from texts. If that fails, the composer stays as it was.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts. They are read once, so a generator will do.
        y : optional
            Labels, for a method that learns from them.

        Returns
        -------
        self
        """
        with _core.fitting(self, X, y, replay=False):
            return self

    def transform(self, X: Texts) -> Floats:
        """Return a vector for each text.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        return _core.encode(state_of(self), X)

    def fit_transform(self, X: Texts, y: Any = None) -> Floats:
        """Learn from texts and return their vectors, reading them once.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts.
        y : optional
            Labels, for a method that learns from them.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        with _core.fitting(self, X, y, replay=True) as (state, corpus):
            return _core.encode_corpus(state, corpus)

    @overload
    def encode(self, texts: str | Texts, *, out: Floats | None = None) -> Floats: ...
    @overload
    def encode(self, texts: str | Texts = ..., **options: Any) -> Any: ...
    def encode(self, texts: Any = None, *, out: Floats | None = None, **options: Any) -> Any:
        """Return the vector of one text, or of each of several, whatever `set_output` says.

        Parameters
        ----------
        texts : str, or iterable of str or of token lists
            One text or several.
        out : ndarray, optional
            Where to write the result, such as a memory map: float32, in C order, of its shape.
        **options
            Keywords of sentence-transformers' ``encode``: ``sentences`` or ``inputs`` for `texts`,
            ``batch_size``, ``show_progress_bar``, ``normalize_embeddings``, ``truncate_dim``,
            ``convert_to_numpy``, ``convert_to_tensor`` and ``device``. Its others are refused,
            unless they have their default values.

        Returns
        -------
        ndarray of shape (width,) or (n_texts, width), float32
            Or PyTorch's tensors, if `options` ask for them.
        """
        if isinstance(texts, str) and out is None and not options:
            return _core.encode_one(state_of(self), texts)
        call = _core.encode_with_options if options else _core.encode_one_or_several
        return call(state_of(self), texts, out, **options)

    @overload
    def similarity(self, a: str, b: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def similarity(self, a: str | Texts, b: str | Texts | None = None) -> Floats: ...
    def similarity(self, a: str | Texts, b: str | Texts | None = None) -> float | Floats:
        """Return the cosine of every text of `a` with every text of `b`.

        Parameters
        ----------
        a, b : str, or iterable of str or of token lists
            One text or several. Without `b`, the texts of `a` are compared with each other.

        Returns
        -------
        float, or ndarray of shape (n_a, n_b)
            A float for two strings. A zero vector has cosine 0 with everything.
        """
        sides = _core.unit_vectors(state_of(self), {"": a} if b is None else {"a": a, "b": b})
        cosines: Floats = sides[0] @ sides[-1].T
        cosines.clip(-1, 1, out=cosines)
        return float(cosines[0, 0]) if isinstance(a, str) and isinstance(b, str) else cosines

    def similarity_pairwise(self, a: str | Texts, b: str | Texts) -> Floats:
        """Return the cosine of each text of `a` with the text at the same position in `b`.

        Parameters
        ----------
        a, b : str, or iterable of str or of token lists
            Equally many texts.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        left, right = _core.unit_vectors(state_of(self), {"a": a, "b": b})
        if len(left) != len(right):
            raise InputError(
                f"Pairs need equally many texts, but a has {len(left):,} and b has "
                f"{len(right):,}. To compare each with each, call similarity(a, b)."
            )
        cosines: Floats = np.einsum("ij,ij->i", left, right).clip(-1, 1)
        return cosines

    def explain(self, text: Text, other: Text | None = None) -> Explanation:
        """Show the part that each word plays in a text's vector, or in the cosine of two texts.

        A weighted sum is taken apart exactly. Any other method is run once more for each word,
        without it, so its time grows with the square of a text's length.

        Parameters
        ----------
        text : str or list of str
            One text, as a string or as its tokens.
        other : str or list of str, optional
            A text to compare it with.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> from compose import Additive, WordVectors
        >>> table = WordVectors(["hot", "iced", "tea"], [[3, 0], [-3, 0], [0, 4]])
        >>> Additive(table).explain("hot tea", "iced tea").contributions
        array([[-0.36,  0.  ],
               [ 0.  ,  0.64]])
        """
        return _core.explain(state_of(self), text, other)

    def coverage(self, texts: str | Texts) -> Coverage:
        """Measure how much of some texts the table knows. This needs no `fit`.

        Parameters
        ----------
        texts : str, or iterable of str or of token lists
            One text or several.

        Returns
        -------
        Coverage
        """
        return _core.measure_coverage(self, _core.several(texts))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of the output: the class's name in lower case, and a number.

        Parameters
        ----------
        input_features : optional
            Ignored.

        Returns
        -------
        ndarray of str, of shape (width,)
        """
        prefix, width = type(self).__name__.lower(), state_of(self).width()
        return np.array([f"{prefix}{column}" for column in range(width)], object)

    def save(self, folder: PathLike, *, include_vectors: bool = True) -> None:
        """Write the composer to a folder of JSON and ``.npy`` files, which `compose.load` opens.

        It can be fitted or not. A method of your own must have been given a name with `register`.
        A callable tokenizer is not stored, and has to be passed to `compose.load`.

        Parameters
        ----------
        folder : str or path
            A new or empty folder, or one that holds a saved composer. That is replaced only once
            the new one is complete.
        include_vectors : bool, default=True
            Store the table too. Otherwise only its fingerprint is stored, and the table has to be
            passed to `compose.load`. The built-in table is always stored by name.
        """
        target = as_path("folder", folder)
        check_flag("include_vectors", include_vectors)
        _core.save(self, target, include_vectors)

    def __getstate__(self) -> dict[str, Any]:
        return _core.to_pickle(self, super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _core.settled(self)  # This translates an old pickle.

    def __sklearn_is_fitted__(self) -> bool:
        return _core.FIT in _core.settled(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = _core.learns(self)
        return tags

    # The hooks of the library's own methods, which docs/contributing.md explains. They are called
    # on the fit's method, and so never on an instance of a user's class.

    def _configure(self) -> int | None:
        """Check the parameters, derive what needs no corpus, and return the width if known."""
        return None

    def _split(self, batch: Batch) -> Tokens:
        """Find a batch's known words. `Tokens.notes` can keep one picklable item for each text."""
        return self._splitter.split(batch)

    def _pool(self, tokens: Tokens, out: Floats) -> bool | None:
        """Fill a row for each text, with zeros for an empty one. True says that all are finite."""
        _core.compose_each(self, tokens, out)
        return None

    def _passes(self) -> list[Pass]:
        """Return the passes of a fit. This is also asked before `_configure`, with no table."""
        return []

    def _weighting(self) -> Weighting | None:
        """Return what takes a text's vector apart, if the method is a weighted sum."""
        return None

    def _export(self) -> dict[str, Any]:
        """Return what fitting gave. The names are part of the format of folders and pickles."""
        return {}

    def _import(self, state: Exported) -> int | None:
        """Undo `_export`. This takes the place of `_configure`, and must read no file."""
        return self._configure()


def _on_one_state(transform: Any) -> Any:
    """Let `set_output`, which wraps `transform`, name the columns from the fit that gave them."""

    @wraps(transform)
    def wrapped(self: Composer, X: Texts) -> Any:
        with _core.pinned(self):
            return transform(self, X)

    return wrapped


Composer.transform = _on_one_state(Composer.transform)  # type: ignore[method-assign]
