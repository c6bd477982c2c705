"""Composers on other libraries' engines. Each module needs its own extra."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name not in ("bertopic", "dask", "keybert", "langchain", "model2vec", "mteb", "senteval"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
