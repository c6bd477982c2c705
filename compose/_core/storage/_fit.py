"""A fit as plain values: the one form that saved folders and pickles both hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compose._core._state import new_method
from compose._core.storage._exported import Exported
from compose._store import Store
from compose.vectors import WordVectors
from compose.vectors._interface import Splitter

if TYPE_CHECKING:
    from compose.composers import Composer

STORE = Store("composer", version=1)


def export_fit(method: Composer) -> dict[str, Any]:
    """Return all of a fit but its parameters and its table. docs/deployment.md lists the names."""
    return {
        "n_texts": vars(method).get("n_texts_"),
        "width": method._n_features_out,
        "stop_words": method._splitter.stop_words,  # "english", or the user's list, may change.
        "state": {name: value for name, value in method._export().items() if value is not None},
    }


def import_fit(
    composer: Composer,
    parameters: Mapping[str, Any],
    table: WordVectors,
    fit: Mapping[str, Any],
    *,
    checked: bool = True,
) -> Composer:
    """Undo `export_fit`. If it is to be `checked`, a value that is wrong raises ValueError."""
    splitter = Splitter(table, parameters["tokenizer"], parameters["case"], fit["stop_words"])
    method, own = new_method(composer, parameters, splitter), composer._compose_class
    if (n_texts := Exported(fit, checked, checked).integer("n_texts", 0)) is not None:
        method.n_texts_ = n_texts
    # A subclass that replaces both steps may have left the method with nothing learnt.
    state = Exported(fit["state"], checked and not (own.learns and own.composes), checked)
    is_blank = not (state.values or state.is_whole) and method._passes()
    method._width = method._configure() if is_blank else method._import(state)
    width = Exported(fit, is_whole=False).integer("width", 1)
    method._n_features_out = width if own.composes else method._width
    if width not in (None, method._n_features_out):
        raise ValueError(f"width is {width}, but the method gives {method._width}")
    return method
