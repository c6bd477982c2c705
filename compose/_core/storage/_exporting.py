"""A fit as plain values: the one form that saved folders and pickles both hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compose._checks import warn
from compose._core._estimator import parameters_of
from compose._core._fit import Fit, library_class, new_method, overrides, without_per_call
from compose._core.storage._exported import Exported
from compose._store import Store
from compose.exceptions import VocabularyWarning
from compose.vectors import WordVectors
from compose.vectors._interface import WORD_START, Splitter

if TYPE_CHECKING:
    from compose.composers import Composer

STORE = Store("composer", version=1)


def export_fit(method: Composer, own_width: int | None = None) -> dict[str, Any]:
    """Return all of a fit but its parameters and its table. The docs list the names."""
    return {
        "n_texts": vars(method).get("n_texts_"),
        "width": own_width,
        "stop_words": method._splitter.stop_words,  # "english", or the user's list, may change.
        "state": {name: value for name, value in method._export().items() if value is not None},
    } | ({"marks": True} if method._splitter.marks else {})


def import_fit(
    base: type[Composer],
    parameters: Mapping[str, Any],
    table: WordVectors,
    exported: Mapping[str, Any],
    state: Exported,
) -> Fit:
    """Undo `export_fit`, given its "state". A value that is wrong raises ValueError."""
    settings = parameters["tokenizer"], parameters["case"], exported["stop_words"]
    splitter = Splitter(table, *settings, may_mark="marks" in exported)
    if splitter.needs_marks and not splitter.marks:
        warn(
            f"This {base.__name__} was fitted by a release that took the word-inner rows of a "
            f"SentencePiece table, and still takes them. Fit it again for the {WORD_START} rows.",
            VocabularyWarning,
        )
    method, shared = new_method(base, parameters, splitter), Exported(exported, is_whole=False)
    if (n_texts := shared._replace(is_whole=state.is_whole).integer("n_texts", 0)) is not None:
        method.n_texts_ = n_texts
    # A subclass that replaces both steps may have left the method with nothing learnt.
    is_blank = not (state.values or state.is_whole) and method._passes()
    method._width = method._configure() if is_blank else method._import(state)
    return Fit(method, without_per_call(parameters), shared.integer("width", 1))


def import_checked(composer: Composer, table: WordVectors, exported: Mapping[str, Any]) -> Fit:
    """Return the fit that a folder holds for a composer, with every value checked."""
    composes = overrides(composer, "compose")
    state = Exported(exported["state"], not (composes and overrides(composer, "learn")))
    fit = import_fit(library_class(composer), parameters_of(composer), table, exported, state)
    if not composes and fit.own_width not in (None, fit.method._width):
        raise ValueError(f"width is {fit.own_width}, but the method gives {fit.method._width}")
    return fit
