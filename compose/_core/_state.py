"""What one call sees of a composer: one fitted state, from start to end.

A fit is kept in one attribute, as an instance of the library's own class, which is called the
method. Its parameters stay as they were at the fit. Only it has private attributes, and only its
hooks are called, so a user's subclass is free to use any private name.

Nothing here is changed in place. A fit works on a copy, and takes the composer's place whole.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from sklearn import exceptions

from compose._checks import check_choice, check_flag, is_integer, refuse
from compose._core._corpus import Words, compose_each, compose_text
from compose._core._estimator import changed_since, copy_of, parameters_of
from compose._types import Floats
from compose.exceptions import ComposeError
from compose.vectors._interface import Splitter, Tokens, resolve

if TYPE_CHECKING:
    from compose._core._weighting import Weighting
    from compose.composers import Composer

C = TypeVar("C", bound="Composer")

FIT = "_compose_fit"
# The parameters that can be changed without fitting again.
PER_CALL = ("normalize", "on_empty", "n_jobs", "verbose", "device")
_LONGEST_WATCHED = 1000

# By a composer's id: its attributes as they were, and the state that was made from them.
_kept: dict[int, tuple[dict[str, Any], State, object]] = {}


class NotFittedError(ComposeError, exceptions.NotFittedError):  # type: ignore[misc]
    """A composer that learns from texts was used before `fit`."""


class State:
    """A composer that is ready for use, out of the reach of later changes to it.

    Attributes
    ----------
    composer : Composer
        A copy, on which a subclass's own `compose` is called.
    method : Composer
        The fit, with the composer's public fitted attributes and its `PER_CALL` parameters.
    pool : callable
        Composes a batch.
    """

    def __init__(self, composer: Composer) -> None:
        self.composer, self._fit = composer, vars(composer)[FIT]
        settings = {name: getattr(composer, name) for name in PER_CALL if name in vars(self._fit)}
        self.method: Composer = copy_of(self._fit, **learnt(composer), **settings)
        self.splitter: Splitter = self._fit._splitter
        self.table = self.method.vectors_ = self.splitter.table
        self.reads_texts = self.method._compose_class.splits
        self._has_own_compose = composer._compose_class.composes
        self.pool: Callable[[Tokens, Floats], None] = (
            partial(compose_each, composer) if self._has_own_compose else self.method._pool
        )
        self.shortcuts: list[Any] = []  # those that no thread is using

    @property
    def weighting(self) -> Weighting | None:
        """What takes a text's vector apart, if that is a weighted sum."""
        return None if self._has_own_compose else self.method._weighting()

    @property
    def known_width(self) -> int | None:
        """The length of a vector, unless a subclass's `compose` has yet to show it."""
        return self._fit._n_features_out  # type: ignore[no-any-return]

    def width(self, example: Words | None = None) -> int:
        """Return the length of a vector. If need be, compose a real text or the first words."""
        if self.known_width is not None:
            return self.known_width
        ids = np.arange(8, dtype=np.int32) % len(self.table)
        words = example or Words(self.table, Tokens(0, ids, np.array([0, 8])))
        width = len(compose_text(self.composer, words))
        if example:
            self._fit._n_features_out = width
        return width

    def but(self, **settings: Any) -> State:
        """Return the same with other values for some `PER_CALL` parameters."""
        return State(copy_of(self.composer, **settings))


def state_of(composer: Composer) -> State:
    """Return a composer's state. One that has nothing to learn needs no fit, and is not changed."""
    if (state := kept_state(composer)) is not None:
        return state
    twin, key = copy_of(composer), id(composer)
    before = dict(vars(twin))
    check_per_call(twin)
    if FIT not in before:
        before = {name: _watched(value) for name, value in before.items()}
        if not learns(twin):
            twin = configured(twin)
        if learns(twin):  # What a method needs can depend on the table.
            hint = "".join(step.hint for step in method_of(twin)._passes()[-1:])
            raise NotFittedError(
                f"This {type(composer).__name__} learns from texts and is not fitted yet. "
                f"Call fit(texts) or fit_transform(texts) first.{hint}"
            )
    state = State(twin)
    _kept[key] = before, state, weakref.ref(composer, partial(_kept.pop, key))
    return state


def kept_state(composer: Composer) -> State | None:
    """Return the state that an earlier call made, if no attribute has changed since."""
    try:
        before, state, _ = _kept[id(composer)]
        return state if before == composer.__dict__ else None
    except Exception:  # There is none, or an array has been replaced, and == is ambiguous.
        return None


def needs_fit(composer: Composer) -> bool:
    """Tell whether a composer has to be fitted before it can be used."""
    try:
        state_of(composer)
    except NotFittedError:
        return True
    return False


def learns(composer: Composer) -> bool:
    """Tell whether a composer, with its parameters, learns from a corpus. This opens no table."""
    return composer._compose_class.learns or bool(method_of(composer)._passes())


def method_of(composer: Composer) -> Composer:
    """Return a composer's fit. Without one, return its method with only the parameters."""
    return vars(composer).get(FIT) or new_method(composer, parameters_of(composer))


def new_method(
    composer: Composer, parameters: Mapping[str, Any], splitter: Splitter | None = None
) -> Composer:
    """Return an instance of the library's class that a composer is, or is built on."""
    method = object.__new__(composer._compose_class.method)
    method.__dict__ = {**parameters, "_total": None}
    if splitter is not None:
        method._splitter, method.vectors_ = splitter, splitter.table
    return method


def new_splitter(composer: Composer) -> Splitter:
    """Open the table, and check the parameters that say how to find its words."""
    return Splitter(
        resolve(composer.vectors), composer.tokenizer, composer.case, composer.stop_words
    )


def configured(composer: C) -> C:
    """Return a copy that has forgotten any fit, and is set up as far as it can be without texts."""
    twin = copy_of(composer)
    check_per_call(twin)
    for name in [name for name in vars(twin) if _is_learnt(name) or is_cached(twin, name)]:
        delattr(twin, name)
    method = new_method(twin, parameters_of(twin), new_splitter(twin))
    method._width = method._configure()
    method._n_features_out = None if twin._compose_class.composes else method._width
    set_fit(twin, method)
    return twin


def set_fit(composer: Composer, method: Composer) -> None:
    """Give a composer a fit, and show its public attributes."""
    composer.__dict__ = vars(composer) | learnt(method) | {FIT: method}


@contextmanager
def replaced_by(composer: C, twin: C) -> Iterator[C]:
    """Yield `twin`, whose attributes become the composer's in one step if the block succeeds."""
    yield twin
    composer.__dict__ = twin.__dict__
    _kept.pop(id(composer), None)


def learnt(composer: Composer) -> dict[str, Any]:
    """Return the public fitted attributes."""
    attributes = vars(composer).items()
    return {name: value for name, value in attributes if _is_learnt(name) and value is not None}


def fitted_with(composer: Composer) -> dict[str, Any]:
    """Return the parameters that a fit depends on, as they were then."""
    then = vars(method_of(composer))
    return {
        name: then[name]
        for name in parameters_of(composer)
        if name not in PER_CALL and name in then
    }


def changed_since_fit(composer: Composer) -> list[str]:
    """Name the parameters that a composer's fit no longer follows."""
    return changed_since(composer, fitted_with(composer))


def check_per_call(composer: Composer) -> None:
    """Check the shared parameters that take effect at once."""
    check_flag("normalize", composer.normalize)
    check_choice("on_empty", composer.on_empty, ("warn", "ignore", "error"))
    if not (composer.n_jobs is None or (is_integer(composer.n_jobs) and composer.n_jobs)):
        refuse("n_jobs", composer.n_jobs, "None or an integer other than 0")
    if not is_integer(composer.verbose):
        check_flag("verbose", composer.verbose)


def is_cached(composer: Composer, name: str) -> bool:
    """Tell whether an attribute is the result of a `cached_property`."""
    return isinstance(getattr(type(composer), name, None), cached_property)


def _is_learnt(name: str) -> bool:
    return name.endswith("_") and name[0] != "_"


def _watched(value: Any) -> Any:
    """Copy a list that is short enough to compare on every call, so that edits to it show."""
    is_short = isinstance(value, dict | list | set) and len(value) <= _LONGEST_WATCHED
    return copy(value) if is_short else value
