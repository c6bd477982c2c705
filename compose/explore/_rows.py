"""A list of named tuples that prints as a table."""

import html
import shutil
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from compose._terminal import lay_out, printable

R = TypeVar("R", bound=NamedTuple)

_MOST_ROWS, _LONGEST_TEXT = 40, 200


class Rows(list[R]):
    """Named tuples, which ``pandas.DataFrame`` takes as they are."""

    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return type(self)(found) if isinstance(at, slice) else found

    def __repr__(self) -> str:
        return f"{self._as_text(self[:_MOST_ROWS])}\n{self._rest()}".rstrip() if self else "[]"

    def _repr_html_(self) -> str | None:
        if not self:
            return None
        header = _html_row("th", self[0]._fields)
        rows = [header, *(_html_row("td", row) for row in self[:_MOST_ROWS])]
        # Without these classes, a notebook would set text between dollar signs as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>{self._rest()}'

    def _as_text(self, rows: list[R]) -> str:
        return as_table(rows[0]._fields, rows)

    def _rest(self) -> str:
        return f"... and {len(self) - _MOST_ROWS:,} more" if len(self) > _MOST_ROWS else ""


def as_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Lay values out for the terminal. Only the last column has room for a text."""
    grid = [list(header), *(list(map(cell, row)) for row in rows)]
    return lay_out(grid, shutil.get_terminal_size((100, 24)).columns)


def cell(value: object) -> str:
    """Write a cosine to four places, and a text so that it is safe to print."""
    return f"{value:z.4f}" if isinstance(value, float) else printable(str(value), _LONGEST_TEXT)


def _html_row(tag: str, values: Iterable[object]) -> str:
    cells = (f'<{tag} style="text-align: left">{html.escape(cell(v))}</{tag}>' for v in values)
    return f"<tr>{''.join(cells)}</tr>"
