"""Read the evaluation sets' files, which no CSV dialect or `str.splitlines` gets right."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from compose._checks import brief
from compose.exceptions import FormatError

T = TypeVar("T")


def lines(path: Path) -> list[str]:
    """Return all lines. A file that is not UTF-8 is Latin-1, and only LF ends a line."""
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def records(
    path: Path, parse: Callable[[str], T], expected: str, *, header: bool = False
) -> list[T]:
    """Parse each line that is not blank. `expected` describes one, for the error."""
    parsed = []
    numbered = [(number, line) for number, line in enumerate(lines(path), 1) if line.strip()]
    for number, line in numbered[header:]:
        try:
            parsed.append(parse(line))
        except (ValueError, LookupError):
            raise FormatError(
                f"{path}, line {number:,}: expected {expected}, but found {brief(line)}."
            ) from None
    if not parsed:
        raise FormatError(f"{path} is empty.")
    return parsed


def number(field: str) -> float:
    """Parse a finite number."""
    value = float(field)
    if not math.isfinite(value):
        raise ValueError(field)
    return value
