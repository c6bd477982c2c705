"""Write a table of results for a terminal, a README, a paper, a notebook or a spreadsheet."""

import csv
import html
import io
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from compose import _terminal
from compose.evaluation import _latex
from compose.evaluation._table import Cell, Table
from compose.text._interface import as_text

_NAME, _FITTED_ON = "Encoder", "Fitted on"

# Control characters, marks that reorder text, and surrogates, which cannot be encoded.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#@]|^[-+=:]|:(?=\S)|(?<=www)\.")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


class _Shown(NamedTuple):
    """A cell's parts as text. Those that are absent, or not asked for, are empty."""

    score: str
    interval: str
    coverage: str
    is_best: bool

    @property
    def extras(self) -> str:
        """What follows the score, with a space before each part."""
        return "".join(f" {part}" for part in (self.interval, self.coverage) if part)


class _Sheet(NamedTuple):
    """A table whose text has been escaped for one format."""

    header: list[str]
    rows: list[tuple[str, list[_Shown], str]]
    caption: str
    notes: list[str]

    def grid(self, write: Callable[[_Shown], str]) -> list[list[str]]:
        """Return the rows under the header, with each cell as `write` gives it."""
        return [[name, *map(write, cells), fitted_on] for name, cells, fitted_on in self.rows]


def to_text(
    table: Table, *, intervals: bool = False, coverage: bool = True, width: int | None = None
) -> str:
    """Return aligned columns, in as many blocks as it takes to fit `width` or the terminal."""
    width = width or shutil.get_terminal_size((100, 24)).columns
    sheet = _sheet(table, str, intervals, coverage)
    has_best = any(cell.is_best for _, cells, _ in sheet.rows for cell in cells)
    grid = sheet.grid(
        lambda cell: cell.score + ("*" if cell.is_best else " " * has_best) + cell.extras
    )
    # Pad what follows the scores to one length, so that they line up.
    for column, cells in enumerate(zip(*(cells for _, cells, _ in sheet.rows), strict=True), 1):
        longest = max(len(cell.extras) for cell in cells)
        for row, cell in zip(grid, cells, strict=True):
            row[column] += " " * (longest - len(cell.extras))
    notes = ["* Best in its column."] * has_best + sheet.notes
    return _paragraphs(
        _terminal.lay_out([sheet.header, *grid], width),
        _terminal.paragraph(sheet.caption, width),
        "\n".join(_terminal.paragraph(note, width) for note in notes),
    )


def to_markdown(table: Table, *, intervals: bool = False, coverage: bool = True) -> str:
    """Return a pipe table with the best scores in bold, then the caption and notes."""
    sheet = _sheet(table, _escape_markdown, intervals, coverage)
    grid = sheet.grid(lambda c: (f"**{c.score}**" if c.is_best else c.score) + c.extras)
    alignment = [":--", *["--:"] * len(table.columns), ":--"]
    lines = (f"| {' | '.join(row)} |" for row in (sheet.header, alignment, *grid))
    return _paragraphs("\n".join(lines), sheet.caption, *sheet.notes)


def to_latex(table: Table, *, intervals: bool = False, coverage: bool = True) -> str:
    """Return a `table` environment for booktabs, in ASCII, with the best scores in bold.

    Intervals go on a line of their own, to keep the table narrow.
    """
    sheet = _sheet(table, _latex.escape, intervals, coverage)

    def small(part: str) -> str:
        return part and r"{\scriptsize " + part.replace("%", r"\%").replace("-", "$-$") + "}"

    def score(cell: _Shown) -> str:
        text = re.sub("^-", r"$-$", cell.score)
        text = rf"\textbf{{{text}}}" if cell.is_best else text
        return f"{text} {small(cell.coverage)}".rstrip()

    def line(row: list[str]) -> str:
        # booktabs' rules would take a parenthesis that follows them for an argument.
        return "    " + re.sub(r"^\(", "{(}", " & ".join(row)) + r" \\"

    body = []
    for row, (_, cells, _) in zip(sheet.grid(score), sheet.rows, strict=True):
        body.append(line(row))
        if any(cell.interval for cell in cells):
            body.append(line(["", *(small(cell.interval) for cell in cells), ""]))
    notes = [rf"    \par {note}" for note in sheet.notes]
    lines = [
        r"% Needs \usepackage{booktabs}. With \usepackage{graphicx}, a wide table shrinks to fit.",
        r"\begin{table}",
        r"  \centering",
        r"  \providecommand{\resizebox}[3]{#3}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{l{'r' * len(table.columns)}l}}",
        r"    \toprule",
        line(sheet.header),
        r"    \midrule",
        *body,
        r"    \bottomrule",
        r"  \end{tabular}}",
        *([r"  \par\smallskip{\footnotesize\raggedright", *notes, r"  \par}"] if notes else []),
        rf"  \caption{{{sheet.caption}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def to_html(table: Table, *, intervals: bool = False, coverage: bool = True) -> str:
    """Return a fragment for a notebook or a page, with the best scores in bold."""
    sheet = _sheet(table, html.escape, intervals, coverage)
    left, right = 'style="text-align: left"', 'style="text-align: right; white-space: nowrap"'

    def score(cell: _Shown) -> str:
        text = f"<strong>{cell.score}</strong>" if cell.is_best else cell.score
        return text + (cell.extras and f"<small>{cell.extras}</small>")

    def line(row: list[str], tag: str, scope: str) -> str:
        name, *cells, fitted_on = row
        scores = "".join(f"<{tag} {right}>{cell}</{tag}>" for cell in cells)
        first = f'<th scope="{scope}" {left}>{name}</th>'
        return f"<tr>{first}{scores}<{tag} {left}>{fitted_on}</{tag}></tr>"

    lines = [
        # The classes keep a notebook from setting what lies between two $ as mathematics.
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">',
        "<table>",
        f'<caption style="caption-side: bottom; text-align: left">{sheet.caption}</caption>',
        f"<thead>{line(sheet.header, 'th', 'col')}</thead>",
        "<tbody>",
        *(line(row, "td", "row") for row in sheet.grid(score)),
        "</tbody>",
        "</table>",
        *(f"<p><small>{note}</small></p>" for note in sheet.notes),
        "</div>",
    ]
    return "\n".join(lines) + "\n"


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return a header and a line for each row. Numbers keep every digit; None and NaN are empty."""
    keys = list(dict.fromkeys(key for row in rows for key in row))

    def line(values: Sequence[Any]) -> str:
        # Only a writer that ends its lines in CRLF quotes a field that holds a lone CR.
        text = io.StringIO()
        csv.writer(text).writerow(as_text(value) if value == value else None for value in values)
        return text.getvalue().removesuffix("\r\n") + "\n"

    lines = [line(keys), *(line([row.get(key) for key in keys]) for row in rows)] if keys else []
    return "".join(lines).encode("utf-8", "backslashreplace").decode()


def _sheet(table: Table, escape: Callable[[str], str], intervals: bool, coverage: bool) -> _Sheet:
    def clean(text: str) -> str:
        return escape(_UNPRINTABLE.sub("", " ".join(text.split())).strip())

    def show(cell: Cell) -> _Shown:
        if cell.score is None:
            return _Shown(clean(cell.problem or "n/a"), "", "", False)
        bounds = cell.interval if intervals else None
        return _Shown(
            f"{cell.score:z.2f}",
            "" if bounds is None else "[{:z.2f}, {:z.2f}]".format(*bounds),
            _shares(cell) if coverage else "",
            cell.is_best,
        )

    rows = [(clean(r.name), [show(c) for c in r.cells], clean(r.fitted_on)) for r in table.rows]
    shown = [cell for _, cells, _ in rows for cell in cells]
    key = []
    if any(cell.interval for cell in shown):
        key.append("In brackets: the 95% bootstrap interval.")
    if coverage:
        key += _key_to_shares([cell for row in table.rows for cell in row.cells])
    notes = [clean(note) for note in (" ".join(key), *table.notes) if note]
    return _Sheet(
        [_NAME, *map(clean, table.columns), _FITTED_ON], rows, clean(table.caption), notes
    )


def _shares(cell: Cell) -> str:
    """Write the share of known words, and that of built ones if there are any."""
    if cell.coverage is None:
        return ""
    shares = [cell.coverage - cell.built, cell.built] if cell.built else [cell.coverage]
    # Only all of the words read as 100%.
    return f"({' + '.join(f'{each if each == 1 else min(each, 0.999):.1%}' for each in shares)})"


def _key_to_shares(cells: list[Cell]) -> list[str]:
    built = [cell.built for cell in cells if cell.coverage is not None]
    if not built:
        return []
    meaning = "known words + words built from pieces" if any(built) else "known words"
    key = [f"In parentheses: vocabulary coverage, as {meaning}."]
    return key + ["From an older record, a lone share includes built words."] * (None in built)


def _escape_markdown(text: str) -> str:
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", text))
    return html.escape(escaped, quote=False)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
