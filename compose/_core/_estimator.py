"""Parameters as dataclass fields, under scikit-learn's rules for estimators."""

import inspect
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

T = TypeVar("T")

_LONGEST_SHOWN = 10


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Estimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer of texts, each of whose subclasses is a dataclass with a `vectors` field."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in inspect.get_annotations(cls):
            if name.endswith("_"):
                raise TypeError(
                    f"{cls.__name__}.{name} is annotated in the class body, which would make it "
                    "a parameter. Set learnt attributes in learn() instead."
                )
        # A new default for an inherited parameter needs no annotation.
        inherited = getattr(cls, "__dataclass_fields__", {})
        presets = {name: inherited[name].type for name in inherited if name in vars(cls)}
        cls.__annotations__ = presets | inspect.get_annotations(cls)
        if "vectors" in presets:
            cls.vectors = field(default=cls.vectors, kw_only=False)
        dataclass(kw_only=True, repr=False, eq=False)(cls)
        for parameter in inspect.signature(cls.__init__).parameters.values():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise TypeError(
                    f"{cls.__name__}.__init__ takes {parameter}, whose values clone() would lose. "
                    "Drop __init__ and list the parameters as fields, such as `power: float = 2`."
                )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would make a deep copy of a gensim model.
        twin: Self = BaseEstimator.__sklearn_clone__(copy_of(self, vectors=None))
        twin.vectors = self.vectors
        return twin

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        long = {
            name: _Abbreviated(value)
            for name, value in parameters_of(self).items()
            if _is_long(value) and name != "vectors"
        }
        twin = copy_of(self, **long)
        return str(BaseEstimator.__repr__(twin, N_CHAR_MAX))


def parameters_of(estimator: Estimator) -> dict[str, Any]:
    """Return what ``get_params(deep=False)`` does, without inspecting a signature."""
    return {field.name: getattr(estimator, field.name) for field in fields(estimator)}


def changed_since(now: Mapping[str, Any], before: Mapping[str, Any]) -> list[str]:
    """Name the attributes that now have another value."""
    return [name for name, value in before.items() if not _same(now.get(name), value)]


def copy_of(estimator: T, /, **changes: Any) -> T:
    """Return a shallow copy, taken in one step, with some attributes changed."""
    return with_attributes(estimator, vars(estimator) | changes)


def with_attributes(estimator: T, attributes: dict[str, Any]) -> T:
    """Return another object of the same class, whose dictionary is `attributes`."""
    twin = object.__new__(type(estimator))
    twin.__dict__ = attributes
    return twin


class _Abbreviated:
    def __init__(self, value: Sized) -> None:
        self._text = f"<{type(value).__name__} of {len(value):,} items>"

    def __repr__(self) -> str:
        return self._text


def _is_long(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str) and len(value) > _LONGEST_SHOWN


def _same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    try:
        return type(one) is type(other) and bool(one == other)
    except ValueError:  # Two arrays or Series, which have no single truth value.
        if isinstance(one, np.ndarray):
            return np.array_equal(one, other)
        return hasattr(one, "equals") and bool(one.equals(other))
