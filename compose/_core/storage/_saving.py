"""Write a composer to a folder, in the format that docs/reference/storage.md describes."""

from __future__ import annotations

import inspect
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compose._atomic import check_replaceable
from compose._checks import as_path
from compose._core._estimator import changed_since, with_attributes
from compose._core._fit import FIT, check_per_call, learnt, library_class, settled
from compose._core._state import kept_stand_in, method_state
from compose._core.storage import _saved_table, _saved_tokenizer
from compose._core.storage._exporting import STORE, export_fit, import_checked
from compose._core.storage._values import UnstorableError, to_json
from compose._registry import name_of
from compose._store import Arrays
from compose.exceptions import InputError, ParameterError
from compose.vectors import WordVectors
from compose.vectors._interface import is_file, read_counts, resolve

if TYPE_CHECKING:
    from compose.composers import Composer

OUTPUT_CONFIG = "_sklearn_output_config"  # where scikit-learn's set_output keeps its choice

_STORABLE = "NumPy arrays, numbers, strings, None, and plain lists, tuples, sets and dicts of those"


def save(composer: Composer, folder: Path, include_vectors: bool) -> None:
    """Do the work of `Composer.save`."""
    name = name_of(type(composer))
    check_replaceable(folder, STORE.marker)
    attributes = settled(composer).copy()
    fit, tokenizer = attributes.get(FIT), composer.tokenizer
    ready = None if fit else kept_stand_in(composer, attributes)
    composer = with_attributes(composer, attributes)
    check_per_call(composer)
    if fit and (changed := changed_since(attributes, fit.parameters)):
        raise ParameterError(
            f"{changed[0]} has changed since this {type(composer).__name__} was fitted, so what it "
            "learnt no longer matches its parameters. Set it back, or fit again, before saving."
        )
    table = fit.method.vectors_ if fit else ready.vectors_ if ready else resolve(composer.vectors)
    arrays: Arrays = {}
    exported, restored = None, set[str]()
    if fit:
        exported = export_fit(method_state(attributes).method, fit.own_width)
        restored = _restored(composer, table, exported)
        exported["state"] = {key: to_json(each, arrays) for key, each in exported["state"].items()}
    settings = {
        "method": name,
        "parameters": _parameters(composer, arrays),
        "tokenizer": _saved_tokenizer.describe(tokenizer) if callable(tokenizer) else None,
        "output": vars(composer).get(OUTPUT_CONFIG, {}).get("transform"),
        "fit": exported,
        "attributes": _attributes(composer, restored, arrays),
    }
    table_arrays, settings["table"] = _saved_table.describe(table, include_vectors)
    STORE.write(folder, arrays | table_arrays, settings)


def _parameters(composer: Composer, arrays: Arrays) -> dict[str, Any]:
    """Store all but the table, a callable tokenizer, and a default that is code."""
    stored, parameters = {}, composer.get_params(deep=False)
    declared = inspect.signature(type(composer)).parameters
    ours = parameters.keys() & library_class(composer).__dataclass_fields__
    # A fit has turned a file into weights. Before that, a loaded composer would need its content.
    if "frequencies" in ours and FIT not in vars(composer) and is_file(parameters["frequencies"]):
        parameters["frequencies"] = read_counts(as_path("frequencies", parameters["frequencies"]))
    if "device" in ours:
        parameters["device"] = str(parameters["device"])
    for name, value in parameters.items():
        if name == "vectors" or (name == "tokenizer" and callable(value)):
            continue
        try:
            stored[name] = to_json(value, arrays, loosely=name in ours)
        except (UnstorableError, RecursionError) as error:
            if value is not declared[name].default:
                raise ParameterError(
                    f"The parameter {name} {_cause(error)}. Give it as one of: {_STORABLE}."
                ) from None
    return stored


def _attributes(composer: Composer, restored: set[str], arrays: Arrays) -> dict[str, Any]:
    """Store what a user's code has set, unless the constructor or loading brings it back."""
    method, parameters = type(composer), composer.get_params(deep=False)
    fresh = vars(method(**parameters))
    unchanged = set(fresh) - set(changed_since(vars(composer), fresh))
    known = {*parameters, *restored, *unchanged, OUTPUT_CONFIG}
    stored = {}
    for name, value in vars(composer).items():
        if name in known or isinstance(getattr(method, name, None), cached_property):
            continue
        try:
            stored[name] = to_json(value, arrays)
        except (UnstorableError, RecursionError) as error:
            raise InputError(
                f"{method.__name__}.{name} {_cause(error)}. Keep what is learnt in {_STORABLE}, "
                "and build anything else from them in compose(); or use pickle."
            ) from None
    return stored


def _restored(composer: Composer, table: WordVectors, exported: Any) -> set[str]:
    """Name the attributes that loading brings back. What would not load is refused now."""
    try:
        return {FIT, *learnt(vars(import_checked(composer, table, exported).method))}
    except ValueError as error:
        raise InputError(
            f"This {type(composer).__name__} cannot be saved: {error}. Fit it again, and keep what "
            "you derive from its fitted attributes under other names."
        ) from None


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "contains itself, so it cannot be saved"
    return f"is or holds a value of type {error}, which cannot be saved"
