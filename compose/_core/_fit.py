"""A composer's fit, which it keeps in one attribute, and how one fit takes the place of another.

The hooks are called on an instance of the library's own class, called the method: for a user's
subclass of SIF, a plain SIF. Its parameters stay as they were at the fit. Only it has private
attributes, so a subclass is free to use any private name.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import get_ident
from typing import TYPE_CHECKING, Any

from compose._checks import check_choice, check_flag, is_integer, refuse
from compose._core._estimator import parameters_of
from compose.vectors._interface import Splitter, resolve

if TYPE_CHECKING:
    from compose.composers import Composer

FIT = "_compose_fit"
# Set while a fit is being replaced: the thread that does so, and the attributes as they were.
UNDER_WAY = "_compose_under_way"
# The parameters that can be changed without fitting again.
PER_CALL = ("normalize", "on_empty", "n_jobs", "verbose", "device")


@dataclass(eq=False)
class Fit:
    """What a composer has learnt. A new fit makes a new one, and never changes this method."""

    method: Composer
    parameters: dict[str, Any]  # those that it depends on, a subclass's own too
    own_width: int | None = None  # of a subclass's `compose`, once a real text has shown it
    kept: Any = field(default=None, init=False)  # by `state_of`

    def __reduce__(self) -> tuple[Any, ...]:
        from compose._core.storage._pickling import reduce_fit

        return reduce_fit(self)


def library_class(composer: Composer) -> type[Composer]:
    """Return the library's own class that a composer is, or is built on."""
    return next(base for base in type(composer).__mro__ if base.__module__.startswith("compose."))


def overrides(composer: Composer, name: str) -> bool:
    """Tell whether a user's class has its own `compose` or `learn`.

    This is not settled when the class is made: cloudpickle and decorators add methods later.
    """
    return getattr(type(composer), name) is not getattr(library_class(composer), name)


def new_method(
    base: type[Composer], parameters: Mapping[str, Any], splitter: Splitter | None = None
) -> Composer:
    """Return an instance of one of the library's classes, with those parameters that it has."""
    method = object.__new__(_concrete(base))
    method.__dict__ = {
        name: parameters[name] for name in parameters.keys() & base.__dataclass_fields__
    }
    method._total = None
    if splitter is not None:
        method._splitter, method.vectors_ = splitter, splitter.table
    return method


def new_splitter(composer: Composer) -> Splitter:
    """Open the table, and check the parameters that say how to find its words."""
    table = resolve(composer.vectors)
    return Splitter(table, composer.tokenizer, composer.case, composer.stop_words)


def new_fit(composer: Composer) -> Fit:
    """Check a composer's parameters, and set up all that needs no texts."""
    parameters = parameters_of(composer)
    method = new_method(library_class(composer), parameters)
    check_per_call(method)
    method._splitter = new_splitter(method)
    method.vectors_ = method._splitter.table
    method._width = method._configure()
    return Fit(method, without_per_call(parameters))


def without_per_call(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters that a fit depends on."""
    return {name: value for name, value in parameters.items() if name not in PER_CALL}


def method_of(composer: Composer) -> Composer:
    """Return the method of a composer's fit. Without one, it has only the parameters."""
    fit = settled(composer).get(FIT)
    return fit.method if fit else new_method(library_class(composer), parameters_of(composer))


def learns(composer: Composer) -> bool:
    """Tell whether a composer, with its parameters, learns from a corpus. This opens no table."""
    return overrides(composer, "learn") or bool(method_of(composer)._passes())


def settled(composer: Composer) -> dict[str, Any]:
    """Return a composer's attributes: while another thread replaces its fit, as they were."""
    attributes = composer.__dict__
    if (under_way := attributes.get(UNDER_WAY)) and under_way[0] != get_ident():
        return under_way[1]  # type: ignore[no-any-return]
    # A subclass's own __setstate__ may have taken an old pickle as it came.
    if "_fitted_with" in attributes and FIT not in attributes:
        from compose._core.storage._old_pickles import translate

        attributes = composer.__dict__ = translate(library_class(composer), attributes)
    return attributes


def set_fit(composer: Composer, fit: Fit) -> dict[str, Any]:
    """Give a composer a fit and its public attributes, in one step. Return all its attributes."""
    others = {name: value for name, value in vars(composer).copy().items() if not is_learnt(name)}
    composer.__dict__ = attributes = others | learnt(vars(fit.method)) | {FIT: fit}
    return attributes


@contextmanager
def replacing(composer: Composer) -> Iterator[None]:
    """Hide the block's changes to a composer from other threads' calls, and undo them if it fails.

    A subclass's `learn` must run on the user's own object, to which its helpers may be bound.
    """
    before = settled(composer)
    composer.__dict__ = before | {UNDER_WAY: (get_ident(), before)}
    try:
        yield
    except BaseException:
        composer.__dict__ = dict(before)
        raise
    if UNDER_WAY not in before:
        composer.__dict__.pop(UNDER_WAY, None)


def learnt(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the public fitted attributes."""
    return {name: value for name, value in dict(attributes).items() if is_learnt(name)}


def is_learnt(name: str) -> bool:
    """Tell whether a name is that of a public fitted attribute."""
    return name.endswith("_") and name[0] != "_"


def check_per_call(composer: Composer) -> None:
    """Check the shared parameters that take effect at once."""
    check_flag("normalize", composer.normalize)
    check_choice("on_empty", composer.on_empty, ("warn", "ignore", "error"))
    if not (composer.n_jobs is None or (is_integer(composer.n_jobs) and composer.n_jobs)):
        refuse("n_jobs", composer.n_jobs, "None or an integer other than 0")
    if not is_integer(composer.verbose):
        check_flag("verbose", composer.verbose)


@cache
def _concrete(base: type[Composer]) -> type[Composer]:
    """Return a class that can have instances. `Composer` itself stands for the default hooks."""
    members = {"compose": None, "__module__": ""}
    return type(base.__name__, (base,), members) if inspect.isabstract(base) else base
