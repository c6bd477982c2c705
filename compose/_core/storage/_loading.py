"""Open a saved composer."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compose._atomic import recover
from compose._checks import as_path, check_exists, check_flag
from compose._core._fit import FIT, check_per_call, learnt, set_fit
from compose._core.storage import _saved_table, _saved_tokenizer
from compose._core.storage._exporting import STORE, import_checked
from compose._core.storage._saving import OUTPUT_CONFIG
from compose._core.storage._values import from_json
from compose._registry import find, methods
from compose._store import Arrays, Content
from compose._types import PathLike
from compose.exceptions import ComposeError, FormatError, ParameterError
from compose.vectors import WordVectors

if TYPE_CHECKING:
    from compose.composers import Composer


def load(
    folder: PathLike,
    *,
    vectors: Any = None,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
    verify: bool = True,
) -> Composer:
    """Open a composer that `Composer.save` wrote. Nothing in the folder is run or imported.

    Parameters
    ----------
    folder : str or path
        The folder. If it holds a method of your own, `register` that first.
    vectors : WordVectors, gensim vectors or model, or path, optional
        The table, if it was left out, or to share one that is open already. It must have the
        fingerprint of the one that was saved.
    tokenizer : callable, optional
        The tokenizer, if that was a callable. It must split some sample texts as that one did.
    verify : bool, default=True
        Check all of the folder. With False, only the size and ends of an array over 256 MiB are
        checked, so that it opens at once.

    Returns
    -------
    Composer
        Fitted if the saved one was. Its `vectors` is the table itself, or None for the built-in.

    Examples
    --------
    >>> import tempfile
    >>> from compose import Additive, WordVectors, load
    >>> table = WordVectors(["hot", "tea"], [[3, 0], [1, 2]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Additive(table, average=False).save(folder)
    ...     load(folder).encode("hot tea")
    array([4., 2.], dtype=float32)
    """
    folder = as_path("folder", folder)
    check_flag("verify", verify)
    recover(folder)
    check_exists(folder, "saved composer")
    content = STORE.read(folder, verify)
    try:
        return _build(folder, content, vectors, tokenizer, verify)
    except ComposeError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise STORE.damaged(folder, error) from error


def _build(folder: Path, content: Content, vectors: Any, tokenizer: Any, verify: bool) -> Composer:
    arrays, settings, _ = content
    method = _method(folder, settings["method"])
    parameters = _decode_each(settings["parameters"], arrays)
    declared = inspect.signature(method).parameters
    if settings["tokenizer"] is not None:
        parameters["tokenizer"] = declared["tokenizer"].default if tokenizer is None else tokenizer
        _saved_tokenizer.check(folder, settings["tokenizer"], parameters["tokenizer"])
    elif tokenizer is not None and tokenizer != parameters["tokenizer"]:
        raise ParameterError(
            f"The composer in {folder} was saved with tokenizer={parameters['tokenizer']!r}, and "
            "another would change its vectors. Leave tokenizer out."
        )
    required = {name for name in declared if declared[name].default is inspect.Parameter.empty}
    if odd := (parameters.keys() - declared.keys()) | (required - {"vectors", *parameters}):
        raise FormatError(
            f"The composer in {folder} and the class {method.__name__} differ in the parameter "
            f"{min(odd)!r}. Load it with the release, and the definition, that saved it."
        )
    table = _saved_table.recover(folder, content, vectors, verify)
    is_default = vectors is None and settings["table"]["kind"] == "built-in"
    composer = method(**parameters, vectors=None if is_default else table)
    try:
        _restore(composer, table, arrays, settings)
    except ParameterError as error:
        raise STORE.damaged(folder, str(error).rstrip(".")) from None
    return composer


def _method(folder: Path, name: str) -> type[Composer]:
    if name not in methods():
        raise FormatError(
            f"The composer in {folder} uses the method {name!r}, which is not registered. If it is "
            f"your own, first import the module that holds @compose.register({name!r}). "
            "Otherwise upgrade compose-vectors."
        )
    return find(name)


def _restore(
    composer: Composer, table: WordVectors, arrays: Arrays, settings: dict[str, Any]
) -> None:
    check_per_call(composer)
    reserved = {*composer.get_params(deep=False), "vectors_", FIT}
    if (exported := settings["fit"]) is not None:
        exported = exported | {"state": _decode_each(exported["state"], arrays)}
        set_fit(composer, fit := import_checked(composer, table, exported))
        reserved |= learnt(vars(fit.method)).keys()
    attributes = _decode_each(settings["attributes"], arrays)
    if clashes := attributes.keys() & reserved:
        raise ValueError(f"an attribute would replace {min(clashes)}")
    composer.__dict__ = {**vars(composer), **attributes}
    if settings["output"] is not None:
        setattr(composer, OUTPUT_CONFIG, {"transform": settings["output"]})


def _decode_each(stored: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    return {name: from_json(value, arrays) for name, value in stored.items()}
