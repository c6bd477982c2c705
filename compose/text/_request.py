"""What the user asks of a file of texts, and the columns that answer it."""

from codecs import lookup
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from compose._checks import brief, refuse, suggest
from compose.exceptions import FormatError, ParameterError

FORMATS = ("text", "csv", "tsv", "jsonl", "parquet")
USUAL_COLUMN = "text"

# A record is its line (in Parquet, its row) counting from 1, its text, and its id or None.
Record: TypeAlias = tuple[int, str, Any]
Reader: TypeAlias = Callable[[], Iterator[Record]]


class Request(NamedTuple):
    """The options of `read_texts`, or of a command."""

    column: str | None = None
    header: bool | None = None
    format: str | None = None
    id_column: str | None = None
    on_command_line: bool = False
    encoding: str | None = None

    def spell(self, option: str, value: str | bool) -> str:
        """Write an option as this user would type it."""
        if not self.on_command_line:
            return f"{option}={value!r}"
        if isinstance(value, bool):
            return f"--{option}" if value else f"--no-{option}"
        flag = "input-format" if option == "format" else option
        return f"--{flag} {value if value.isalnum() else repr(value)}"

    def choose(self, names: Sequence[str], file: str) -> tuple[int, int | None]:
        """Return the positions, among a file's columns, of the texts and of the ids."""
        if self.column is not None:
            text_at = _find(self.column, names, file)
        elif len(names) == 1:
            text_at = 0
        elif matches(USUAL_COLUMN, names):
            text_at = _find(USUAL_COLUMN, names, file)
        else:
            raise ParameterError(
                f"{file} has the columns {listed(names)}. Say which holds the texts, with "
                f"{self.spell('column', 'NAME')}."
            )
        return text_at, None if self.id_column is None else _find(self.id_column, names, file)


def check_encoding(name: str, value: Any) -> None:
    """Require None, or the name of a codec that files of text can be written in."""
    with suppress(LookupError, TypeError, ValueError):
        # Encoding fails for "hex" and its like. Those for host names cannot read a file in parts.
        if value is None or ("a".encode(value) and lookup(value).name not in ("idna", "punycode")):
            return
    refuse(name, value, "the name of a text encoding, such as 'utf-8' or 'cp1251'")


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Return where `wanted` is among `names`: as typed, or else but for case and spacing."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    return exact or [at for at, name in enumerate(names) if _fold(name) == _fold(wanted)]


def listed(names: Sequence[str]) -> str:
    """Write the names of columns for a message."""
    return ", ".join(map(brief, names[:20])) + (", ..." if len(names) > 20 else "")


def _fold(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _find(wanted: str, names: Sequence[str], file: str) -> int:
    found = matches(wanted, names)
    if not found:
        raise ParameterError(
            f"{file} has no column {wanted!r}, only {listed(names)}.{suggest(wanted, names)}"
        )
    if len(found) > 1:
        raise FormatError(f"{file} has {len(found)} columns named {wanted!r}. Rename all but one.")
    return found[0]
