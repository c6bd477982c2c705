"""PyTorch, imported when first used, so that models can be named and configured without it."""

from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from compose._checks import import_extra

__all__ = ["Layers", "Tensor", "nn", "torch"]


@cache
def _imported(name: str) -> ModuleType:
    module = import_extra(name, "learned")
    # PyTorch's first such function in a process now and then rounds differently if several
    # threads share it, so that seeded training would not repeat. This one has one thread.
    import_extra("torch", "learned").ones(1, device="cpu").sqrt()
    return module


class _Lazy:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that inspect a module ask for these.
            raise AttributeError(name)
        setattr(self, name, getattr(_imported(self._module), name))
        return vars(self)[name]


# A module whose attributes are the layers that a part has built.
Layers = Any

if TYPE_CHECKING:
    import torch
    from torch import Tensor, nn
else:
    torch, nn, Tensor = _Lazy("torch"), _Lazy("torch.nn"), Any
