"""A composer's pickle: its attributes as they are, but for the fit, which is exported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compose._core._fit import FIT, PER_CALL, UNDER_WAY, Fit, library_class, settled
from compose._core._state import kept_stand_in
from compose._core.storage._exported import Exported
from compose._core.storage._exporting import STORE, export_fit, import_fit
from compose.exceptions import FormatError
from compose.vectors import WordVectors
from compose.vectors._interface import keyed_vectors, resolve

if TYPE_CHECKING:
    from compose.composers import Composer


def to_pickle(composer: Composer, attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes to pickle.

    The table itself replaces a gensim object, whose matrix would be stored twice, and a path that
    an unfitted composer has been working from.
    """
    if UNDER_WAY in (attributes := dict(attributes)):
        attributes = dict(settled(composer))
        attributes.pop(UNDER_WAY, None)
    given, fit = attributes.get("vectors"), attributes.get(FIT)
    if fit is None and given is not None and (twin := kept_stand_in(composer, attributes)):
        attributes["vectors"] = twin.vectors_
    elif keyed_vectors(given) is not None:
        if fit is None:
            attributes["vectors"] = resolve(given)
        elif given is fit.parameters["vectors"]:
            attributes["vectors"] = fit.method.vectors_
    return attributes


def reduce_fit(fit: Fit) -> tuple[Any, ...]:
    """Return how to make a fit again."""
    method, table = fit.method, fit.method.vectors_
    parameters = {name: vars(method)[name] for name in PER_CALL if name in vars(method)}
    parameters |= fit.parameters
    if keyed_vectors(parameters["vectors"]) is not None:
        parameters["vectors"] = table
    exported = export_fit(method, fit.own_width)
    return restore_fit, (STORE.version, library_class(method), parameters, table, exported)


# Pickles name this function, so it keeps its name and its place.
def restore_fit(
    version: int,
    base: type[Composer],
    parameters: dict[str, Any],
    table: WordVectors,
    exported: dict[str, Any],
) -> Fit:
    """Undo `reduce_fit`. A pickle can run any code, so checking its arrays would protect nobody."""
    if version > STORE.version:
        raise FormatError(
            f"This {base.__name__} was pickled in format version {version}, but this release "
            f"reads up to version {STORE.version}. Upgrade compose-vectors."
        )
    state = Exported(exported["state"], is_whole=False, checks_arrays=False)
    return import_fit(base, parameters, table, exported, state)
