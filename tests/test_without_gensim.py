"""From Python 3.14 on, gensim is an extra."""

import pickle
import subprocess
import sys

import pytest

import compose
from compose import ParagraphVectors, WordVectors
from compose.exceptions import MissingExtraError
from tests.inputs import ROOT, write_word2vec

COMMAND = r'This needs gensim.*pip install "\.\[gensim\]"'


@pytest.fixture
def no_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)


def test_converting_and_its_own_files_name_the_extra(no_gensim, table, tmp_path):
    with pytest.raises(MissingExtraError, match=COMMAND):
        table.to_gensim()
    (tmp_path / "table.kv").write_bytes(pickle.dumps(None))
    with pytest.raises(MissingExtraError, match=COMMAND):
        WordVectors.load(tmp_path / "table.kv")


def test_paragraph_vectors_name_the_extra_before_reading_a_corpus(no_gensim, table, texts):
    corpus = iter(texts)
    with pytest.raises(MissingExtraError, match=COMMAND):
        ParagraphVectors(table).fit(corpus)
    assert list(corpus) == texts


def test_saved_paragraph_vectors_name_the_extra_when_used(no_gensim):
    saved = compose.load(ROOT / "tests/stored/composer-1/paragraph-vectors")
    with pytest.raises(MissingExtraError, match=COMMAND):
        saved.transform(saved.vectors_.words)


@pytest.mark.parametrize(("version", "is_said"), [((3, 13, 9), False), ((3, 14, 0), True)])
def test_the_error_says_where_gensim_has_no_wheels(no_gensim, table, monkeypatch, version, is_said):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", version)
        with pytest.raises(MissingExtraError) as raised:
            table.to_gensim()
    assert ("may need Python 3.13" in str(raised.value)) == is_said


def test_nothing_else_imports_it(table, tmp_path):
    write_word2vec(table, tmp_path / "table.txt")
    write_word2vec(table, tmp_path / "table.bin", binary=True)
    (tmp_path / "glove.txt").write_text("hot 1 2\ntea 3 4\n")
    script = """
import pathlib, sys
sys.modules["gensim"] = None
from tools.api_reference import compose, public_names
public_names()
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
print(*(len(compose.WordVectors.load(file)) for file in files))
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=ROOT, text=True)
    assert output.split() == ["2", "200", "200"]
