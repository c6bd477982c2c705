"""What one call sees of a composer: one fitted state, from start to end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import replace
from operator import is_
from typing import TYPE_CHECKING, Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from sklearn import exceptions

from compose._core._corpus import Words, compose_each, compose_text
from compose._core._estimator import changed_since, copy_of, with_attributes
from compose._core._fit import (
    FIT,
    PER_CALL,
    Fit,
    check_per_call,
    learns,
    learnt,
    method_of,
    new_fit,
    set_fit,
    settled,
)
from compose._types import Floats
from compose.exceptions import ComposeError
from compose.vectors._interface import Tokens

if TYPE_CHECKING:
    from compose._core._weighting import Weighting
    from compose.composers import Composer

C = TypeVar("C", bound="Composer")

_LONGEST_WATCHED = 1000
_stand_ins: WeakKeyDictionary[Composer, Any] = WeakKeyDictionary()
_pin: ContextVar[tuple[Composer, State] | None] = ContextVar("pin", default=None)


class NotFittedError(ComposeError, exceptions.NotFittedError):  # type: ignore[misc]
    """A composer that learns from texts was used before `fit`."""


class State:
    """A fit that is ready for use, out of the reach of later changes to its composer.

    Attributes
    ----------
    method : Composer
        A copy of the fit's, with the composer's `PER_CALL` parameters and public fitted attributes.
    """

    def __init__(self, method: Composer) -> None:
        self.method, self.name = method, type(method).__name__
        self.splitter, self.table = method._splitter, method.vectors_
        self.reads_texts = sum("_split" in vars(base) for base in type(method).__mro__) > 1
        self.longest_at_once = -1 if self.reads_texts else self.splitter.longest_at_once
        self.known_width: int | None = method._width
        self.shortcuts: list[Any] = []  # those that no thread is using
        self.own_shortcuts: list[Any] = []

    def pool(self, tokens: Tokens, out: Floats) -> bool | None:
        """Compose a batch. True means that the rows are finite, and zero only for empty texts."""
        return self.method._pool(tokens, out)

    def weighting(self) -> Weighting | None:
        """Return what takes a text's vector apart, if that is a weighted sum."""
        return self.method._weighting()

    def width(self, example: Words | None = None) -> int:
        """Return the length of a vector. If need be, compose a real text or the first words."""
        return self.known_width or self._try(self.method, example)

    def but(self, **settings: Any) -> Self:
        """Return the same with other values for some `PER_CALL` parameters."""
        twin = copy(self)
        twin.method = copy_of(self.method, **settings)
        return twin

    def _try(self, composer: Composer, example: Words | None) -> int:
        ids = np.arange(8, dtype=np.int32) % len(self.table)
        words = example or Words(self.table, Tokens(0, ids, np.array([0, 8])))
        return len(compose_text(composer, words))


class _OwnState(State):
    """The state of a user's class that has its own `compose`."""

    def __init__(self, state: State, composer: Composer, attributes: dict[str, Any]) -> None:
        vars(self).update(vars(state), name=type(composer).__name__, shortcuts=state.own_shortcuts)
        self._composer, self._attributes = composer, attributes
        self.known_width = attributes[FIT].own_width

    def pool(self, tokens: Tokens, out: Floats) -> None:
        # That runs on the user's own object. A fit gives the object a new dictionary first, so if
        # one has begun, the batch is composed again on another object that has the old one.
        composer, attributes = self._composer, self._attributes
        try:
            if composer.__dict__ is attributes:
                compose_each(composer, tokens, out)
        except Exception:
            if composer.__dict__ is attributes:
                raise
        if composer.__dict__ is not attributes:
            compose_each(with_attributes(composer, attributes), tokens, out)

    def weighting(self) -> None:
        return None

    def width(self, example: Words | None = None) -> int:
        width = self.known_width or self._try(self._composer, example)
        if example:
            self.known_width = self._attributes[FIT].own_width = width
        return width


def state_of(composer: Composer) -> State:
    """Return a composer's state. One that has nothing to learn needs no fit, and is not changed."""
    if (pin := _pin.get()) and pin[0] is composer:
        return pin[1]
    attributes = settled(composer)
    if FIT not in attributes:
        composer = _stand_in(composer, attributes)
        attributes = composer.__dict__
    return state_in(composer, attributes)


@contextmanager
def pinned(composer: Composer) -> Iterator[State]:
    """Give all of this thread's calls in the block one state, for a job that makes several."""
    token = _pin.set((composer, state := state_of(composer)))
    try:
        yield state
    finally:
        _pin.reset(token)


def state_in(composer: Composer, attributes: dict[str, Any]) -> State:
    """Return the state that some attributes of a fitted composer give."""
    state = method_state(attributes)
    if type(composer).compose is type(state.method).compose:
        return state
    return _OwnState(state, composer, attributes)


def method_state(attributes: dict[str, Any]) -> State:
    """Return the state of the library's own method, which is kept until what it follows changes."""
    fit: Fit = attributes[FIT]
    if kept := fit.kept:
        size, names, values, state = kept
        if size == len(attributes) and all(map(is_, values, map(attributes.get, names))):
            return state  # type: ignore[no-any-return]
    now, own = attributes.copy(), vars(fit.method)
    followed = {name: now[name] for name in PER_CALL if name in now and name in own} | learnt(now)
    check_per_call(method := copy_of(fit.method, **followed | {"vectors_": fit.method.vectors_}))
    state = State(method)
    fit.kept = len(now), tuple(followed), tuple(followed.values()), state
    return state


def frozen(composer: C) -> C:
    """Return a copy that is ready for use, and whose width is settled."""
    attributes = settled(composer)
    if FIT not in attributes:
        attributes = _stand_in(composer, attributes).__dict__
    twin = with_attributes(composer, dict(attributes))
    twin.__dict__[FIT] = replace(attributes[FIT], own_width=state_of(twin).width())
    return twin


def needs_fit(composer: Composer) -> bool:
    """Tell whether a composer has to be fitted before it can be used."""
    try:
        state_of(composer)
    except NotFittedError:
        return True
    return False


def kept_stand_in(composer: C, attributes: dict[str, Any]) -> C | None:
    """Return the copy that an earlier call made of an unfitted composer, if it still holds."""
    before, twin = _stand_ins.get(composer, ({}, None))
    is_current = len(before) == len(attributes) and (
        all(map(is_, before.values(), attributes.values())) or not changed_since(attributes, before)
    )
    return twin if is_current else None


def _stand_in(composer: C, attributes: dict[str, Any]) -> C:
    """Return a prepared copy of an unfitted composer, kept until one of its attributes changes."""
    if (twin := kept_stand_in(composer, attributes)) is not None:
        return twin
    twin = with_attributes(composer, attributes.copy())
    before = {name: _watched(value) for name, value in vars(twin).items()}
    check_per_call(twin)
    if not learns(twin):
        set_fit(twin, new_fit(twin))
    if learns(twin):  # What a method needs can depend on the table.
        hint = "".join(step.hint for step in method_of(twin)._passes()[-1:])
        raise NotFittedError(
            f"This {type(composer).__name__} learns from texts and is not fitted yet. "
            f"Call fit(texts) or fit_transform(texts) first.{hint}"
        )
    _stand_ins[composer] = before, twin
    return twin


def _watched(value: Any) -> Any:
    """Copy a list that is short enough to compare on every call, so that edits to it show."""
    is_short = isinstance(value, dict | list | set) and len(value) <= _LONGEST_WATCHED
    return copy(value) if is_short else value
