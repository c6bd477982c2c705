import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compose.evaluation._latex import escape
from compose.evaluation._table import Cell, Row, Table
from compose.evaluation._writers import to_csv, to_html, to_latex, to_markdown, to_text
from tests.inputs import require_module

WRITERS = [to_text, to_markdown, to_latex, to_html]
TABLE = Table(
    ["STS12", "SNLI"],
    [
        Row("SIF", "the task", [Cell(56.234, (54.1, 58.3), 0.987, True), Cell(70.0)]),
        Row("mine", "nothing", [Cell(-3.5, (-6, -0.001)), Cell(None, problem="failed")]),
    ],
    "Spearman × 100.",
    ["mine failed on SNLI."],
)
AWKWARD = [
    "a|b \\| c\\",
    "<script>alert(1)</script> &amp;",
    "**bold** _it_ `code` ~~gone~~ $x$",
    "[link](there) ![image](here)",
    "# heading",
    "1. first",
    "- item",
    "> quote",
    "---",
]


def saying(text):
    return Table([text], [Row(text, text, [Cell(1.0)])], text, [text])


@pytest.mark.parametrize("write", WRITERS)
def test_every_part_is_shown(write):
    written = write(TABLE, intervals=True, coverage=True)
    parts = ["STS12", "SIF", "56.23", "[54.10, 58.30]", "(98.7", "Fitted on", "the task"]
    parts += ["Spearman", "mine failed on SNLI.", "bootstrap", "coverage", ", 0.00]"]
    assert [part for part in parts if part not in written] == []


@pytest.mark.parametrize("write", WRITERS)
def test_intervals_and_coverage_go_with_their_explanations(write):
    assert not re.search(r"54\.10|bootstrap", write(TABLE, intervals=False, coverage=True))
    assert not re.search(r"98\.7|coverage", write(TABLE, intervals=True, coverage=False))


@pytest.mark.parametrize(
    ("write", "best"),
    [
        (to_text, r"([\d.]+)\*"),
        (to_markdown, r"\*\*(.*?)\*\*"),
        (to_latex, r"\\textbf\{(.*?)\}"),
        (to_html, "<strong>(.*?)</strong>"),
    ],
)
def test_only_the_best_is_marked(write, best):
    assert re.findall(best, write(TABLE, intervals=True)) == ["56.23"]


def test_only_full_coverage_reads_as_full():
    cells = [Cell(1.0, coverage=share) for share in (0.0, 0.99999, 1.0)]
    written = to_markdown(Table(["a", "b", "c"], [Row("x", "", cells)], "", []))
    assert re.findall(r"[\d.]+%", written) == ["0.0%", "99.9%", "100.0%"]


@pytest.mark.parametrize("write", WRITERS)
def test_known_and_built_words_stand_apart(write):
    cells = [
        Cell(1.0, coverage=total, built=built) for total, built in [(0.9, 0.2), (1, 1), (1, 0)]
    ]
    table = Table(["a", "b", "c"], [Row("x", "", cells)], "", [])
    written = " ".join(write(table).replace("\\", "").split())
    parts = ["(70.0% + 20.0%)", "(0.0% + 100.0%)", "(100.0%)", "known words + words built"]
    assert [part for part in parts if part not in written] == []
    assert "older record" not in written
    assert not re.search(r"\d\\?%|built", write(table, coverage=False))


@pytest.mark.parametrize("write", WRITERS)
def test_control_characters_are_removed(write):
    assert write(saying("a\x1b\x07\x9b\u202e\udc80b\r\n\n\tc")) == write(saying("ab c"))


def test_scores_line_up_in_a_terminal():
    assert to_text(TABLE, width=80).split("\n")[:4] == [
        "Encoder           STS12     SNLI  Fitted on",
        "-------  --------------  -------  ---------",
        "SIF      56.23* (98.7%)   70.00   the task",
        "mine     -3.50           failed   nothing",
    ]


def test_wide_characters_take_two_columns():
    rows = [Row(name, "", [Cell(1.0)]) for name in ("模型", "cafe\u0301")]
    lines = to_text(Table(["x"], rows, "", [])).split("\n")
    assert lines[2:4] == ["模型     1.00", "cafe\u0301     1.00"]


def test_many_columns_go_on_in_blocks_that_fit_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    cells = [Cell(n + 0.25, (n, n + 1), 0.5) for n in range(30)]
    rows = [Row("mine", "the training folds " * 9, cells)]
    table = Table([f"task{n}" for n in range(30)], rows, "word " * 99, [])
    written = to_text(table, intervals=True)
    assert max(map(len, written.split("\n"))) <= 80
    assert re.findall(r"(\d+)\.25", written) == [str(n) for n in range(30)]
    assert written.count("\nmine ") == written.count("Encoder") > 1


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_renders_text_as_text(text):
    renderer = require_module("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    page = ElementTree.fromstring(f"<div>{renderer.render(to_markdown(saying(text)))}</div>")
    assert [element.text for element in page.iter()].count(text) == 5
    assert {e.tag for e in page.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td", "p"}


@pytest.mark.parametrize("text", AWKWARD)
def test_html_holds_text_as_text(text):
    page = ElementTree.fromstring(to_html(saying(text)))
    assert [element.text for element in page.iter()].count(text) == 5


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a_b & 5% #1 ${}", r"a\_b \& 5\% \#1 \$\{\}"),
        ("\\x~^", r"\textbackslash{}x\textasciitilde{}\textasciicircum{}"),
        ("<|>", r"\textless{}\textbar{}\textgreater{}"),
        ("--data", "-{}-data"),
        ("× α", r"\ensuremath{\times} \ensuremath{\alpha}"),
        ("é e\u0301 ß", r"\'{e} \'{e} \ss{}"),
        ("R²", r"R\textsuperscript{2}"),
        ("模", "{[}U+6A21{]}"),
    ],
)
def test_latex_escapes(text, escaped):
    assert to_latex(saying(text)).count(escaped) == 5


@pytest.mark.parametrize("name", ["[CLS]", "*new", "  [CLS]", "\x00 *new", "(a)"])
def test_no_latex_row_starts_with_what_would_be_an_argument(name):
    row = to_latex(saying(name)).partition("\\midrule")[2]
    assert row.lstrip().startswith("{")


@given(st.text())
def test_escaped_latex_is_ascii_with_balanced_braces(text):
    escaped = escape(text)
    bare = re.sub(r"\\.", "", escaped)
    assert escaped.isascii()
    assert bare.count("{") == bare.count("}")
    assert not set(bare) & set("&%$#_^~")


def test_every_latex_row_has_every_column():
    written = to_latex(TABLE, intervals=True)
    assert r"\begin{tabular}{lrrl}" in written
    assert [line.count("&") for line in written.split("\n") if line.endswith(r"\\")] == [3] * 5
    assert re.findall(r"\\(?:begin|end)\{table\}", written) == [r"\begin{table}", r"\end{table}"]


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    rows = [
        {"name": "=1+1", "score": np.float64(-0.1234567890123)},
        {"name": 'a,"b"', "score": float("nan"), "@more": "c\rd"},
        {"name": " +x", "score": None},
    ]
    assert list(csv.reader(io.StringIO(to_csv(rows), newline=""))) == [
        ["name", "score", "'@more"],
        ["'=1+1", "-0.1234567890123", ""],
        ['a,"b"', "", "c\rd"],
        ["' +x", "", ""],
    ]
    assert to_csv([]) == ""
