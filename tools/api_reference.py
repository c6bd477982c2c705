"""Write docs/reference/api.md, and a page for each module, from signatures and docstrings."""

import inspect
import pkgutil
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import compose
from compose import Composer

FOLDER = Path(__file__).parents[1] / "docs/reference"

_INTRODUCTION = """\
# API reference

Every public name, under the shortest path that imports it. `help(name)` adds details and examples.
`python tools/api_reference.py` writes these pages."""
_COMPOSERS = """\
In a signature, `...` stands for the keyword parameters of [`Composer`](compose.md#composer), whose
methods every composer has too."""
_SHARED = inspect.signature(Composer).parameters


def public_modules(module: ModuleType = compose) -> Iterator[ModuleType]:
    """Yield a module if it has an ``__all__``, and then those below it that do."""
    if hasattr(module, "__all__"):
        yield module
    for name in sorted(each.name for each in pkgutil.iter_modules(getattr(module, "__path__", []))):
        if not name.startswith("_"):
            yield from public_modules(import_module(f"{module.__name__}.{name}"))


def public_names() -> dict[ModuleType, dict[str, Any]]:
    """Return what each module exports by name, less what an earlier module does."""
    seen, found = [], {}
    for module in public_modules():
        for name in sorted(module.__all__, key=lambda name: (name != "Composer", name)):
            if (value := getattr(module, name)) not in seen:
                seen.append(value)
                found.setdefault(module, {})[name] = value
    return found


def members(cls: type) -> dict[str, Any]:
    """Return the public methods and properties that the library gives a class."""
    found = {}
    for base in reversed(_own_bases(cls)):
        for name, member in vars(base).items():
            function = getattr(member, "__func__", member)
            is_code = inspect.isfunction(function) or is_property(member)
            is_shared = _is_composer(cls) and name in vars(Composer)
            if is_code and not name.startswith("_") and not is_shared:
                found[name] = function
    return found


def is_property(member: Any) -> bool:
    """Tell whether a member is read rather than called."""
    return isinstance(member, property | cached_property)


def is_exception(value: Any) -> bool:
    """Tell whether something is the class of an error or a warning."""
    return isinstance(value, type) and issubclass(value, BaseException)


def parameters(value: Any) -> list[inspect.Parameter]:
    """Return what a caller passes, without annotations."""
    listed = inspect.signature(value).parameters.values()
    return [p.replace(annotation=p.empty) for p in listed if p.name not in ("self", "cls")]


def section(value: Any, title: str) -> list[tuple[list[str], str, str]]:
    """Return the names, the type and the description of each entry under a docstring's title."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(value.__doc__ or ""), flags=re.M)
    body = dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")
    entries = []
    for head, description in re.findall(r"^(\S.*)((?:\n(?: .*)?$)*)", body, re.M):
        names, _, kind = " ".join(head.split()).partition(" : ")
        entries.append((names.split(", "), kind, description))
    return entries


def described(value: Any, title: str = "Parameters") -> set[str]:
    """Return the names under a title, in a function's docstring or those of a class's bases."""
    owners = _own_bases(value) if isinstance(value, type) else [value]
    entries = [entry for owner in owners for entry in section(owner, title)]
    return {name.lstrip("\\*") for names, _, _ in entries for name in names}


def is_result(value: Any) -> bool:
    """Tell whether a class is only received: it lists attributes alone, or is built privately."""
    if not isinstance(value, type) or described(value):
        return False
    return bool(described(value, "Attributes")) or all(p.name[0] == "_" for p in parameters(value))


def render() -> dict[str, str]:
    """Return the index and the modules' pages, by their paths under FOLDER."""
    pages = {"api.md": [_INTRODUCTION]}
    for module, names in public_names().items():
        path = f"api/{module.__name__}.md"
        links = ", ".join(_link(path, name, value) for name, value in names.items())
        pages["api.md"] += [f"## {module.__name__}", _summary(module), links]
        pages[path] = list(_page(module, names))
    return {path: "\n\n".join(filter(None, blocks)) + "\n" for path, blocks in pages.items()}


def _own_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "compose"]


def _page(module: ModuleType, names: dict[str, Any]) -> Iterator[str]:
    yield f"# {module.__name__}"
    yield f"{_summary(module)} The [API reference](../api.md) lists the other modules."
    if any(map(_is_composer, names.values())):
        yield _COMPOSERS
    errors = [_error(value) for value in names.values() if is_exception(value)]
    yield _table(["Class", "Derives from", "Meaning"], errors)
    for name, value in names.items():
        if not is_exception(value):
            yield from _entry(name, value)


def _is_composer(value: Any) -> bool:
    return isinstance(value, type) and value is not Composer and issubclass(value, Composer)


def _entry(name: str, value: Any) -> Iterator[str]:
    yield f"## {name}"
    if not is_result(value):
        yield f"```pyi\n{_wrapped(_signature(name, value))}\n```"
    yield _summary(value)
    for title in ("Parameter", "Attribute"):
        yield _table([title, "Type", "Meaning"], _rows(value, f"{title}s"))
    if isinstance(value, type):
        rows = [
            (f"`{name if is_property(member) else _signature(name, member)}`", _summary(member))
            for name, member in members(value).items()
        ]
        yield _table(["Member", "Meaning"], rows)
    for names, kind, text in section(value, "Returns"):
        yield f"Returns: {_prose(kind or ', '.join(names))}. {_prose(text)}".strip()


def _rows(value: Any, title: str) -> Iterator[tuple[str, str, str]]:
    """Yield a docstring's entries, with those of any private base that it inherits."""
    bases = _own_bases(value)[1:] if isinstance(value, type) else []
    seen: set[str] = set()
    for owner in [value, *(base for base in bases if base is not Composer)]:
        for names, kind, text in section(owner, title):
            if not seen.issuperset(names):
                seen.update(names)
                yield ", ".join(f"`{name}`" for name in names), _prose(kind), _prose(text)


def _signature(name: str, value: Any) -> str:
    listed = parameters(value)
    if _is_composer(value):
        shared = {name: parameter.default for name, parameter in _SHARED.items()}
        own = [p for p in listed[1:] if (p.name, p.default) not in shared.items()]
        return f"{name}{str(inspect.Signature([listed[0], *own]))[:-1]}, ...)"
    return name + str(inspect.Signature(listed))


def _wrapped(signature: str) -> str:
    """Break a long signature between its parameters."""
    lines = [""]
    for piece in re.split(r"(?<=,) (?=\*|\w+=|\.\.\.)", signature):
        if lines[-1] and len(lines[-1]) + len(piece) > 80:
            lines.append("   ")
        lines[-1] += f" {piece}"
    return "\n".join(lines).strip()


def _error(cls: type) -> tuple[str, str, str]:
    bases = ", ".join(f"`{base.__name__}`" for base in cls.__bases__)
    return f"`{cls.__name__}`", bases, _summary(cls)


def _summary(value: Any) -> str:
    return _prose(inspect.cleandoc(value.__doc__ or "").partition("\n\n")[0])


def _prose(text: str) -> str:
    """Put text on one line, and escape what Markdown would take for markup outside code."""
    parts = " ".join(text.replace("``", "`").split()).split("`")
    parts[::2] = [re.sub(r"([*<\[$])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _link(path: str, name: str, value: Any) -> str:
    return f"[`{name}`]({path})" if is_exception(value) else f"[`{name}`]({path}#{name.lower()})"


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    top = ["| " + " | ".join(header) + " |", "|---" * len(header) + "|"]
    return "\n".join(top + lines) if lines else ""


if __name__ == "__main__":
    for path, page in render().items():
        (FOLDER / path).write_text(page, encoding="utf-8")
