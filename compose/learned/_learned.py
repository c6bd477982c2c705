"""The composer that trains an encoder for an objective."""

import secrets
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.metrics import accuracy_score
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if

from compose import _checks
from compose._checks import check_count, refuse
from compose._core import (
    Corpus,
    Exported,
    NoKnownWordError,
    Pass,
    Words,
    compose_one,
    each_text,
    encode,
    library_class,
    method_of,
    overrides,
    pinned,
    state_of,
)
from compose._types import Floats, Texts
from compose.composers import Composer
from compose.exceptions import InputError, ParameterError
from compose.learned import _lessons, _stored
from compose.learned._averages import Average
from compose.learned._encoder import Encoder
from compose.learned._labels import Labels
from compose.learned._objective import Lesson, Objective
from compose.learned._torch import torch
from compose.learned._training import Settings, train
from compose.text._interface import Batch, Batches
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens


class _WithValidation(NamedTuple):
    """Carries held-out data to `learn`, in the place of `y`."""

    y: Any
    X_val: Texts
    y_val: Any


def _classifies(composer: "Learned") -> bool:
    method: Any = method_of(composer)
    has_labels = isinstance(method.objective or method._default_objective, Labels)
    return has_labels and not overrides(composer, "compose")


def _part(composer: "Learned", name: str) -> Any:
    """Return the encoder or the objective."""
    given = getattr(composer, name)
    if not isinstance(given, Encoder if name == "encoder" else Objective) and given is not None:
        refuse(name, given, f"one of compose.learned's {name}s, or None")
    return given or getattr(library_class(composer), f"_default_{name}")


class Learned(Composer):
    """Train an encoder for an objective with PyTorch, and give its vectors.

    The texts are held in memory for training, and those with no known word are left out of it. The
    parameters that all methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    encoder : one of this module's encoders, optional
        By default `Average`. Reach its parameters as ``encoder__dim``.
    objective : Labels, Inference or Paraphrase, optional
        By default `Labels`. It decides what `y` holds.
    n_epochs : int, default=10
        The most passes over the texts. 0 leaves the model as it starts.
    batch_size : int, default=64
        How many texts, or pairs, make a step.
    learning_rate : float, default=1e-3
        Adam's.
    tune_words : bool, default=True
        Train the vectors of the words that occur. The table itself is never changed.
    word_decay : float, default=0.0
        The loss gains half of this times the squared changes to a batch's words.
    validation_fraction : float, default=0.1
        The share that is held out, unless `fit` is given ``X_val``. If that comes to under 50
        texts, none is, and the last epoch is kept.
    patience : int, default=3
        Stop after this many epochs with a worse held-out score. The best epoch is kept.
    device : str, default="cpu"
        PyTorch's name for where to compute. It can be changed without fitting again.
    random_state : int or None, default=0
        The seed. On one machine's processor, training repeats exactly.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in order, if the objective has any.
    loss_curve_, validation_scores_ : list of float
        Each epoch's mean loss, and its held-out score.
    """

    encoder: Encoder | None = None
    objective: Objective | None = None
    n_epochs: int = 10
    batch_size: int = 64
    learning_rate: float = 1e-3
    tune_words: bool = True
    word_decay: float = 0.0
    validation_fraction: float = 0.1
    patience: int = 3
    device: str = "cpu"
    random_state: int | None = 0

    # What None stands for. A preset changes these.
    _default_encoder: ClassVar[Encoder] = Average()
    _default_objective: ClassVar[Objective] = Labels()

    def fit(
        self, X: Texts, y: Any = None, *, X_val: Texts | None = None, y_val: Any = None
    ) -> Self:
        """Train. If that fails, the composer stays as it was.

        Parameters
        ----------
        X : iterable of str, of token lists or of trees
            The texts.
        y : optional
            What the objective needs for each: a label, a paraphrase, or a hypothesis and a label.
        X_val, y_val : optional
            The same, to choose the best epoch by.

        Returns
        -------
        self
        """
        return super().fit(X, _carried(y, X_val, y_val))

    def fit_transform(
        self, X: Texts, y: Any = None, *, X_val: Texts | None = None, y_val: Any = None
    ) -> Floats:
        """Train, and return the texts' vectors.

        Parameters
        ----------
        X, y, X_val, y_val
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_texts, width), float32
        """
        return super().fit_transform(X, _carried(y, X_val, y_val))

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Texts) -> Floats:
        """Return the probabilities of `classes_`, if the objective is `Labels`.

        Parameters
        ----------
        X : iterable of str, of token lists or of trees
            The texts.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
        """
        state = state_of(self).but(normalize=False)
        vectors, model = encode(state, X), state.method._model
        weight, bias = (model.weights[f"objective.classes.{n}"] for n in ("weight", "bias"))
        return np.asarray(softmax(vectors @ weight.T + bias, axis=1))

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def predict(self, X: Texts) -> NDArray[Any]:
        """Return the likeliest labels, if the objective is `Labels`.

        Parameters
        ----------
        X : iterable of str, of token lists or of trees
            The texts.

        Returns
        -------
        ndarray of shape (n_texts,)
        """
        with pinned(self) as state:
            return np.asarray(state.method.classes_[self.predict_proba(X).argmax(axis=1)])

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def score(self, X: Texts, y: Any) -> float:
        """Return the accuracy, if the objective is `Labels`.

        Parameters
        ----------
        X : iterable of str, of token lists or of trees
            The texts.
        y : array-like of shape (n_texts,)
            Their labels.

        Returns
        -------
        float
        """
        return float(accuracy_score(y, self.predict(X)))

    def to_word_vectors(self) -> WordVectors:
        """Return a copy of the table with the trained rows.

        If the encoder is `Average`, `Additive` on that table gives the same vectors, on the
        compiled path and without PyTorch.

        Returns
        -------
        WordVectors
        """
        model = state_of(self).method._model
        matrix = np.array(model.table.matrix)
        matrix[model.rows] += model.weights["changes.weight"][:-1]
        parts = model.table._parts._replace(matrix=matrix)
        is_for_averaging = parts.for_averaging or isinstance(model.encoder, Average)
        return WordVectors._of(parts._replace(for_averaging=is_for_averaging))

    def set_params(self, **params: Any) -> Self:
        """Set parameters as scikit-learn does. An encoder or objective is replaced, not changed.

        Parameters
        ----------
        **params
            Such as ``n_epochs=3`` or ``encoder__dim=100``.

        Returns
        -------
        self
        """
        nested = {n: params.pop(n) for n in [*params] if n.startswith(("encoder__", "objective__"))}
        super().set_params(**params)
        for key, value in nested.items():
            owner, _, name = key.partition("__")
            part = _part(self, owner)
            if name not in part.get_params():
                raise ParameterError(f"{part} has no parameter {name!r}.")
            setattr(self, owner, replace(part, **{name: value}))
        return self

    def compose(self, words: Words) -> ArrayLike:
        """Compose one text, for a subclass that builds on the result. See `Composer.compose`."""
        return compose_one(self, words)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if _classifies(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _device(self) -> Any:
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError, TypeError) as error:
            raise ParameterError(f"PyTorch cannot use device={self.device!r}: {error}") from None

    def _configure(self) -> int:
        self._encoder: Encoder = _part(self, "encoder")
        self._encoder._check()
        _part(self, "objective")._check()
        for name, least in {"n_epochs": 0, "batch_size": 1, "patience": 1}.items():
            check_count(name, getattr(self, name), least)
        _checks.check_positive("learning_rate", self.learning_rate)
        _checks.check_flag("tune_words", self.tune_words)
        _checks.check_not_negative("word_decay", self.word_decay)
        _checks.check_share("validation_fraction", self.validation_fraction)
        _checks.check_seed(self.random_state)
        if isinstance(self._encoder, Average) and not self.tune_words:
            refuse("tune_words", False, "True for Average, which has nothing else to train")
        return int(self._encoder._width(self.vectors_.dim))

    def _passes(self) -> list[Pass]:
        hint = " Pass y too: the labels or second texts that its objective needs."
        return [Pass(self._train, hint=hint)]

    def _train(self, corpus: Corpus) -> None:
        y = corpus.y
        given = y if isinstance(y, _WithValidation) else None
        lesson = self._lesson(list(corpus), given.y if given else y)
        classes = _lessons.classes_of(lesson)
        seed = secrets.randbits(31) if self.random_state is None else int(self.random_state)
        if given:
            try:
                held_out = self._lesson(self._words_of(given.X_val), given.y_val)
            except InputError as error:
                raise InputError(f"In X_val and y_val: {error}") from None
            _lessons.check_held_out(held_out, classes)
        else:
            lesson, held_out = _lessons.hold_out(lesson, self.validation_fraction, seed)
        parts = self._encoder, _part(self, "objective"), self.vectors_, self.tune_words
        model = _lessons.untrained(lesson, *parts, 0 if classes is None else len(classes))
        settings = Settings(*(getattr(self, name) for name in Settings._fields))
        items = [_lessons.items_of(each, model, classes) for each in (lesson, held_out)]
        curves = train(model, items[0], items[1], settings._replace(device=self._device()), seed)
        self._model, (self.loss_curve_, self.validation_scores_) = model, curves
        if classes is not None:
            self.classes_ = classes

    def _split(self, batch: Batch) -> Tokens:
        return self._encoder._split(self._splitter, batch)

    def _words_of(self, texts: Texts) -> list[Words]:
        batches = map(self._split, Batches(texts))
        return [words for tokens in batches for words in each_text(tokens, self.vectors_)]

    def _lesson(self, texts: list[Words], y: Any) -> Lesson:
        whole = _part(self, "objective")._read(texts, y, self._words_of, self._encoder)
        if not (lesson := _lessons.usable(whole)).sides[0]:
            raise NoKnownWordError(
                f"None of the {len(texts):,} texts or pairs has known words, so there is nothing "
                "to learn or to check by. See coverage(texts), and check the table's language."
            )
        return lesson

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        texts = [words._batch for words in each_text(tokens, self.vectors_)]
        self._model.compose(texts, self._device(), out)

    def _export(self) -> dict[str, Any]:
        if "_model" not in vars(self):  # A subclass's learn has taken the place of training.
            return {}
        curves = {"losses": self.loss_curve_, "scores": self.validation_scores_}
        state = {name: np.array(curve, np.float64) for name, curve in curves.items()}
        return state | {"classes": getattr(self, "classes_", None)} | _stored.export(self._model)

    def _import(self, state: Exported) -> int:
        width = self._configure()
        epochs, classes = range(self.n_epochs + 1), state.values.get("classes")
        self.loss_curve_ = state.array("losses", np.float64, epochs).tolist()
        self.validation_scores_ = state.array("scores", np.float64, epochs).tolist()
        if classes is not None:
            self.classes_ = np.asarray(classes)
        parts = self._encoder, _part(self, "objective"), self.vectors_
        self._model = _stored.restore(state, *parts, 0 if classes is None else len(classes))
        return width


def _carried(y: Any, X_val: Texts | None, y_val: Any) -> Any:
    if X_val is None and y_val is not None:
        raise InputError("y_val needs X_val, the texts that it belongs to.")
    return y if X_val is None else _WithValidation(y, X_val, y_val)
