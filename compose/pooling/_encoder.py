"""Pooling on top of a Hugging Face model, as a scikit-learn transformer."""

import os
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from tqdm import tqdm

from compose._checks import brief, check_choice, check_count, check_flag, is_integer, refuse, warn
from compose._types import Floats, PathLike, Texts
from compose.exceptions import EmptyTextError, EmptyTextWarning, InputError
from compose.pooling._model import Model
from compose.pooling._pool import METHODS, check_options, one_per_position, reduce
from compose.pooling._spans import as_ranges, check_within, pool_spans
from compose.pooling._tokens import Tokens
from compose.text._interface import Batch, Batches

# Models are kept beside their estimators, so that using one changes neither it nor its pickle.
_loaded: WeakKeyDictionary["PooledEncoder", tuple[Any, Model]] = WeakKeyDictionary()


@dataclass(repr=False, eq=False)
class PooledEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn texts into vectors by pooling the token states of a Hugging Face model.

    This is a scikit-learn transformer that learns nothing, and so works without `fit`. It needs
    the extra ``transformers``. The model is loaded on first use, and is no part of a pickle.

    Texts come in the forms that composers take. A token list is joined with spaces.

    Parameters
    ----------
    model : str or path
        The model's name on huggingface.co, or its folder. Of a model with an encoder and a
        decoder, the encoder is used.
    method : {"mean", "max", "first", "last", "attention"}, default="mean"
        As for `pool`. ``"first"`` is BERT's ``[CLS]`` state, and ``"last"`` suits a decoder.
    scores : callable, optional
        For ``"attention"``: a function from one text's states, an ndarray of shape
        (n_tokens, dim), to their logits, of shape (n_tokens,).
    layer : int, default=-1
        Whose states to pool. 0 is the embeddings, and -1 the last layer.
    special_tokens : bool, default=True
        Pool the tokens that the tokenizer adds, such as ``[CLS]``, too. The model reads them
        either way.
    normalize : bool, default=False
        Give each vector unit length.
    max_length : int, optional
        The most tokens that the model reads at once, special ones included. By default, its limit.
    on_long : {"error", "truncate", "windows"}, default="error"
        A longer text is an error, or loses its end, or is read whole in windows that overlap by at
        least a quarter. A token then has its state from the first window that holds it.
    on_empty : {"warn", "ignore", "error"}, default="warn"
        A blank or missing text gets a zero vector, with one warning a call or with none; or it is
        an error.
    batch_size : int, default=32
        How many texts, of like length, the model reads at once.
    device : str or torch.device, default="cpu"
        Where the model runs, such as ``"cuda"``.
    verbose : bool, default=False
        Show a progress bar.
    """

    model: PathLike
    _: KW_ONLY
    method: Literal["mean", "max", "first", "last", "attention"] = "mean"
    scores: Callable[[Floats], ArrayLike] | None = None
    layer: int = -1
    special_tokens: bool = True
    normalize: bool = False
    max_length: int | None = None
    on_long: Literal["error", "truncate", "windows"] = "error"
    on_empty: Literal["warn", "ignore", "error"] = "warn"
    batch_size: int = 32
    device: Any = "cpu"
    verbose: bool = False

    def fit(self, X: Texts, y: Any = None) -> Self:
        """Check the parameters and the form of the texts, and load the model.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts.
        y : optional
            Ignored.

        Returns
        -------
        self
        """
        for _ in Batches(X):
            pass
        self._ready()
        return self

    def fit_transform(self, X: Texts, y: Any = None) -> Floats:
        """Do what `transform` does.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts. They are read once.
        y : optional
            Ignored.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        return self._encode(X)

    def transform(self, X: Texts) -> Floats:
        """Return a vector for each text.

        Parameters
        ----------
        X : iterable of str or of token lists
            The texts.

        Returns
        -------
        ndarray of shape (n_texts, dim), float32
        """
        return self._encode(X)

    def encode(self, texts: str | Texts) -> Floats:
        """Do what `transform` does, but always give an ndarray, and for one string one vector.

        Parameters
        ----------
        texts : str, or iterable of str or of token lists
            One text or several.

        Returns
        -------
        ndarray of shape (dim,) or (n_texts, dim), float32
        """
        if isinstance(texts, str):
            return np.asarray(self._encode([texts])[0])
        return self._encode(texts)

    def encode_spans(self, text: str, spans: ArrayLike) -> Floats:
        """Read one text whole, and return a vector for each of its spans: late chunking.

        Parameters
        ----------
        text : str
            The whole text.
        spans : array-like of shape (n_spans, 2)
            Each chunk's start and end in characters, as in ``text[start:end]``. A chunk takes the
            tokens that share a character with it, and never a special token.

        Returns
        -------
        ndarray of shape (n_spans, dim), float32

        Raises
        ------
        InputError
            If a span holds no token, or reaches into a part that ``on_long="truncate"`` cuts off.
        """
        if not isinstance(text, str):
            raise InputError(f"text must be one string; got {brief(text)}.")
        bounds = as_ranges("spans", spans)
        check_within(bounds, len(text), "characters of the text", " Count as text[start:end] does.")
        model, limit = self._ready()
        (whole,) = model.tokenize([text], with_offsets=True)
        tokens = self._within(limit, whole, "The text")
        if (n_read := (~tokens.is_special).sum()) < (~whole.is_special).sum():
            cut = whole.offsets[~whole.is_special][n_read, 0]
            check_within(
                bounds, cut, "characters that truncation leaves", ' Set on_long="windows".'
            )
        states = np.empty((len(tokens), model.widths[self.layer]), np.float32)
        if len(tokens):
            ((_, states),) = model.states({0: tokens}, self.layer, limit, self.batch_size)
        scores = self._scores(states)
        return pool_spans(
            states,
            bounds,
            self.method,
            offsets=tokens.offsets,
            scores=scores,
            normalize=self.normalize,
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of the output: the class's name in lower case, and a number.

        Parameters
        ----------
        input_features : optional
            Ignored.

        Returns
        -------
        ndarray of str, of shape (dim,)
        """
        prefix, width = type(self).__name__.lower(), self._ready()[0].widths[self.layer]
        return np.array([f"{prefix}{column}" for column in range(width)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _ready(self) -> tuple[Model, int]:
        """Check the parameters, and return the model and how many tokens it may read at once."""
        if not isinstance(self.model, str | os.PathLike):
            refuse("model", self.model, "a model's name, or a folder from save_pretrained")
        check_choice("method", self.method, [each for each in METHODS if each != "bidirectional"])
        check_options(self.method, self.scores, self.normalize)
        if not (self.scores is None or callable(self.scores)):
            refuse("scores", self.scores, "a function from a text's states to one score each")
        check_flag("special_tokens", self.special_tokens)
        check_choice("on_long", self.on_long, ("error", "truncate", "windows"))
        check_choice("on_empty", self.on_empty, ("warn", "ignore", "error"))
        check_count("batch_size", self.batch_size, 1)
        check_flag("verbose", self.verbose)
        key = os.path.expanduser(self.model), self.device  # noqa: PTH111 - a name is not a path.
        if self not in _loaded or _loaded[self][0] != key:
            _loaded[self] = key, Model(*key)
        model = _loaded[self][1]
        count = len(model.widths)
        if not (is_integer(self.layer) and -count <= self.layer < count):
            refuse("layer", self.layer, f"an integer from {-count} to {count - 1} for this model")
        if self.layer % count not in model.token_layers:
            allowed = f"one of {model.token_layers}, as this model's other layers merge tokens"
            refuse("layer", self.layer, allowed)
        if self.max_length is None:
            return model, model.limit
        check_count("max_length", self.max_length, model.n_special + 1, "None")
        if model.n_positions and self.max_length > model.n_positions:
            refuse("max_length", self.max_length, f"at most {model.n_positions} for this model")
        return model, self.max_length

    def _encode(self, texts: Texts) -> Floats:
        batches = Batches(texts)
        model, limit = self._ready()
        width = model.widths[self.layer]
        parts, empty = [np.empty((0, width), np.float32)], list[int]()
        with tqdm(total=batches.n_texts, unit=" texts", disable=not self.verbose) as bar:
            for batch in batches:
                filled = dict(self._filled(batch, model, limit, empty))
                parts.append(np.zeros((len(batch), width), np.float32))
                bar.update(len(batch) - len(filled))
                for at, states in model.states(filled, self.layer, limit, self.batch_size):
                    parts[-1][at - batch.start] = self._pool(states, filled[at], at)
                    bar.update()
        vectors = np.concatenate(parts)
        if empty and self.on_empty == "warn":
            warn(
                f"A blank or missing text gets a zero vector: {len(empty):,} of {len(vectors):,}, "
                f'at {brief(empty)}. To silence this, set on_empty="ignore".',
                EmptyTextWarning,
            )
        return vectors

    def _filled(
        self, batch: Batch, model: Model, limit: int, empty: list[int]
    ) -> Iterator[tuple[int, Tokens]]:
        """Yield the position and tokens of each text that has any. Add the others to `empty`."""
        texts = [text if isinstance(text, str) else " ".join(text) for text in batch.texts]
        for at, tokens in enumerate(model.tokenize(texts), batch.start):
            if texts[at - batch.start].strip() and not tokens.is_special.all():
                yield at, self._within(limit, tokens, f"The text at position {at}")
            elif self.on_empty == "error":
                raise EmptyTextError(
                    f"The text at position {at} is blank or missing. To get a zero vector "
                    'instead, set on_empty="warn" or "ignore".'
                )
            else:
                empty.append(at)

    def _within(self, limit: int, tokens: Tokens, what: str) -> Tokens:
        """Apply `on_long`."""
        if len(tokens) <= limit or self.on_long == "windows":
            return tokens
        if self.on_long == "truncate":
            return tokens.truncated(limit)
        raise InputError(
            f"{what} has {len(tokens):,} tokens, and the limit is {limit:,}. Set "
            'on_long="windows" to read it in parts, or on_long="truncate" to drop its end.'
        )

    def _pool(self, states: Floats, tokens: Tokens, position: int) -> Floats:
        kept = slice(None) if self.special_tokens else ~tokens.is_special
        scores = None if (all_scores := self._scores(states)) is None else all_scores[kept]
        return reduce(states[kept], self.method, scores, self.normalize, f"text {position}")

    def _scores(self, states: Floats) -> NDArray[Any] | None:
        if self.scores is None:
            return None
        return one_per_position("The result of scores", self.scores(states), (len(states),))
