"""A composer's pickle: its attributes as they are, but for the fit, which is exported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compose._core._estimator import parameters_of
from compose._core._state import FIT, kept_state, learnt
from compose._core.storage._fit import STORE, export_fit, import_fit
from compose._core.storage._old_pickles import translate
from compose.exceptions import FormatError
from compose.vectors._interface import keyed_vectors, resolve

if TYPE_CHECKING:
    from compose.composers import Composer


def to_pickle(composer: Composer, attributes: dict[str, Any]) -> dict[str, Any]:
    """Return what to pickle in the place of a composer's attributes."""
    attributes = dict(attributes)
    # The table itself replaces a gensim object, whose matrix would be stored twice, and a path
    # that an unfitted composer has been working from.
    given = attributes.get("vectors")
    is_gensim = keyed_vectors(given) is not None
    if (method := attributes.get(FIT)) is None:
        if given is not None and (state := kept_state(composer)) is not None:
            attributes["vectors"] = state.table
        elif is_gensim:
            attributes["vectors"] = resolve(given)
        return attributes
    then = {name: vars(method)[name] for name in parameters_of(composer) if name in vars(method)}
    if keyed_vectors(then["vectors"]) is not None:
        attributes["vectors"] = method.vectors_ if given is then["vectors"] else given
        then["vectors"] = method.vectors_
    fit = {"version": STORE.version, "parameters": then, "table": method.vectors_}
    return attributes | {FIT: fit | export_fit(method)}


def from_pickle(composer: Composer, attributes: dict[str, Any]) -> dict[str, Any]:
    """Undo `to_pickle`, of this release or of an earlier one."""
    attributes = translate(composer, attributes)
    if (fit := attributes.get(FIT)) is None:
        return attributes
    if fit["version"] > STORE.version:
        raise FormatError(
            f"This {type(composer).__name__} was pickled in format version {fit['version']}, but "
            f"this release reads up to version {STORE.version}. Upgrade compose-vectors."
        )
    # A pickle can run any code, so checking its values would protect nobody.
    method = import_fit(composer, fit["parameters"], fit["table"], fit, checked=False)
    return learnt(method) | attributes | {FIT: method}
