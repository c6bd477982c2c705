"""Write a composer to a folder, in the format that docs/deployment.md describes."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compose._atomic import check_replaceable
from compose._checks import as_path
from compose._core._estimator import changed_since, copy_of, parameters_of
from compose._core._state import (
    FIT,
    State,
    changed_since_fit,
    check_per_call,
    is_cached,
    kept_state,
    learnt,
)
from compose._core.storage import _saved_table, _saved_tokenizer
from compose._core.storage._fit import STORE, export_fit, import_fit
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
    method = name_of(type(composer))
    check_replaceable(folder, STORE.marker)
    state, composer = kept_state(composer), copy_of(composer)
    check_per_call(composer)
    is_fitted, tokenizer = FIT in vars(composer), composer.tokenizer
    if is_fitted and (changed := changed_since_fit(composer)):
        raise ParameterError(
            f"{changed[0]} has changed since this {type(composer).__name__} was fitted, so what it "
            "learnt no longer matches its parameters. Set it back, or fit again, before saving."
        )
    state = State(composer) if is_fitted else state
    table = resolve(composer.vectors) if state is None else state.table
    fit = export_fit(state.method) if state and is_fitted else None
    restored = {FIT, *learnt(_reopened(composer, table, fit))} if fit else set()
    arrays: Arrays = {}
    settings = {
        "method": method,
        "parameters": _parameters(composer, arrays),
        "tokenizer": _saved_tokenizer.describe(tokenizer) if callable(tokenizer) else None,
        "output": vars(composer).get(OUTPUT_CONFIG, {}).get("transform"),
        "fit": fit and fit | {"state": {k: to_json(v, arrays) for k, v in fit["state"].items()}},
        "attributes": _attributes(composer, restored, arrays),
    }
    table_arrays, settings["table"] = _saved_table.describe(table, include_vectors)
    STORE.write(folder, arrays | table_arrays, settings)


def _parameters(composer: Composer, arrays: Arrays) -> dict[str, Any]:
    """Store all but the table, a callable tokenizer, and a default that is code."""
    stored, parameters = {}, composer.get_params(deep=False)
    declared = inspect.signature(type(composer)).parameters
    ours = parameters.keys() & composer._compose_class.method.__dataclass_fields__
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
    known = {*parameters, *restored, OUTPUT_CONFIG} | set(fresh) - set(
        changed_since(composer, fresh)
    )
    stored = {}
    for name, value in vars(composer).items():
        if name in known or is_cached(composer, name):
            continue
        try:
            stored[name] = to_json(value, arrays)
        except (UnstorableError, RecursionError) as error:
            raise InputError(
                f"{method.__name__}.{name} {_cause(error)}. Keep what is learnt in {_STORABLE}, "
                "and build anything else from them in compose(); or use pickle."
            ) from None
    return stored


def _reopened(composer: Composer, table: WordVectors, fit: dict[str, Any]) -> Composer:
    """Return the fit as it would be loaded. What would not load is refused now."""
    try:
        return import_fit(composer, parameters_of(composer), table, fit)
    except ValueError as error:
        raise InputError(
            f"This {type(composer).__name__} cannot be saved: {error}. Fit it again, and keep what "
            "you derive from its fitted attributes under other names."
        ) from None


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "contains itself, so it cannot be saved"
    return f"is or holds a value of type {error}, which cannot be saved"
