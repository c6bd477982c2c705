import subprocess
import sys
import zipfile

import pytest

from compose import exceptions
from compose._checks import warn
from compose._terminal import lay_out
from compose.text import read_texts
from tests.inputs import ROOT


@pytest.mark.parametrize("text", ["[bold]a[/bold]", "[/]", ":smile:", "\\[a]", "http://a.b"])
def test_text_stays_text_whatever_the_terminal(monkeypatch, text):
    monkeypatch.setenv("FORCE_COLOR", "1")
    row, rule = "  ".join([text] * 3), "  ".join(["-" * len(text)] * 3)
    assert lay_out([[text] * 3] * 2, 80).split("\n") == [row, rule, row]


def test_control_characters_are_spelt_out():
    laid_out = lay_out([["a", "b", "c"], ["\x1b[2J", "1\x07", "\u202e\t\n"]], 80)
    assert laid_out.split("\n")[2] == r"\x1b[2J  1\x07  \u202e\t\n"


@pytest.mark.parametrize("width", [1, 12, 40, 300])
def test_no_figure_is_cut(monkeypatch, width):
    for name, value in {"COLUMNS": "5", "LINES": "2", "TERM": "dumb", "FORCE_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)
    figures = [f"-{n}234.5678 [1234.00, 1235.00]" for n in range(1, 9)]
    laid_out = lay_out([["name", *"abcdefgh", ""], ["mine", *figures, "note"]], width)
    assert [laid_out.count(figure) for figure in figures] == [1] * 8


def test_wide_characters_align_in_every_column():
    assert lay_out([["模型", "点", "z"], ["a", "1.00", "語"]], 80).split("\n") == [
        "模型    点  z",
        "----  ----  --",
        "a     1.00  語",
    ]


def test_rich_is_imported_only_for_a_table():
    script = "import sys, compose.cli, compose._terminal; sys.exit('rich' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


RAW, SPELT = "a\x1b[2J\x07\x9b\u202e\rb", r"a\x1b[2J\x07\x9b\u202e\rb"


@pytest.mark.parametrize("name", exceptions.__all__)
def test_no_message_holds_a_control_character(name):
    kind = getattr(exceptions, name)
    if issubclass(kind, Warning):
        with pytest.warns(kind) as caught:
            warn(f"Before\n{RAW}", kind)
        assert str(caught[0].message) == f"Before\n{SPELT}"
    else:
        assert SPELT in str(kind(f"Before\n{RAW}"))


def test_the_members_of_a_zip_are_listed_safely(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "texts.zip", "w") as archive:
        for name in (RAW, "two\nlines"):
            archive.writestr(name, "hot tea")
    with pytest.raises(exceptions.FormatError) as caught:
        list(read_texts(path))
    assert rf"one of {SPELT}, two\nlines, as in" in str(caught.value)
    assert str(caught.value).isprintable()
