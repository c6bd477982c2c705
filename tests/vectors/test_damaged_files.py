"""A cut, corrupted or reordered file gives the table that it really holds, or our own error."""

import bz2
import gzip
import io
import lzma
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compose import WordVectors
from compose.exceptions import FormatError, VocabularyWarning
from tests.inputs import require_module

WORDS = ["the", "né", ". . .", "1990", "слово", "end"]
MATRIX = np.random.default_rng(0).normal(size=(6, 12)).round(4).astype(np.float32)
LINES = [
    f"{w} {' '.join(f'{x:.4f}' for x in v)}\n".encode() for w, v in zip(WORDS, MATRIX, strict=True)
]
RECORDS = [
    w.replace(" ", "").encode() + b" " + v.tobytes() for w, v in zip(WORDS, MATRIX, strict=True)
]
HEADER = b"6 12\n"
ROWS = {"text": LINES, "binary": RECORDS, "binary with breaks": [row + b"\n" for row in RECORDS]}


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("table.txt"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


PACKERS = {
    "gz": lambda x: gzip.compress(x, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": zipped,
}
PLAIN = {name: HEADER + b"".join(rows) for name, rows in ROWS.items()}
PACKED = {name: pack(PLAIN["text"]) for name, pack in PACKERS.items()}
FILES = [*PLAIN, *PACKED, "fasttext"]


def file(name):
    if name == "fasttext":
        return Path(require_module("gensim.test.utils").datapath("toy-model.bin")).read_bytes()
    return (PLAIN | PACKED)[name]


@pytest.fixture
def load(tmp_path):
    def load(content):
        """Return the table, or None if it is refused."""
        (tmp_path / "table").write_bytes(content)
        try:
            return WordVectors.load(tmp_path / "table")
        except FormatError as error:
            assert str(tmp_path / "table") in str(error)  # noqa: PT017
            return None

    return load


def splice(data, content, start=0):
    at = data.draw(st.integers(start, len(content) - 1))
    return (
        content[:at]
        + data.draw(st.binary(max_size=3))
        + content[at + data.draw(st.integers(0, 3)) :]
    )


@pytest.mark.parametrize("name", FILES)
def test_a_cut_anywhere(load, name):
    content = file(name)
    whole = load(content).fingerprint
    for end in range(0, len(content), 1 + len(content) // 700):
        table = load(content[:end])
        assert table is None or table.fingerprint == whole, end


def test_a_cut_without_a_header_keeps_whole_rows_only(load):
    content = b"".join(LINES)
    for end in range(len(LINES[0]), len(content)):
        if table := load(content[:end]):
            assert table.words == tuple(WORDS[: len(table)])
            assert (table.matrix == MATRIX[: len(table)]).all()


@pytest.mark.parametrize("name", PACKED)
@given(data=st.data())
def test_corruption_under_a_checksum(load, name, data):
    table = load(splice(data, file(name)))
    assert table is None or (table.words, table.matrix.tolist()) == (tuple(WORDS), MATRIX.tolist())


@pytest.mark.parametrize("name", PLAIN)
@settings(max_examples=400)
@given(data=st.data())
def test_corruption_without_one_stays_where_it_is(load, name, data):
    """A changed digit makes a valid file. But no row apart from those touched may change."""
    whole = load(file(name))
    with warnings.catch_warnings(action="ignore", category=VocabularyWarning):
        table = load(splice(data, file(name), len(HEADER)))
    if table is not None:
        intact = [word for word in whole if word in table and (table[word] == whole[word]).all()]
        assert (table.dim, len(table)) == (12, 6)
        assert len(intact) >= 4


@settings(max_examples=400)
@given(data=st.data())
def test_a_corrupt_fasttext_model_gives_no_other_error(load, data):
    with warnings.catch_warnings(action="ignore", category=VocabularyWarning):
        table = load(splice(data, file("fasttext")[:500]) + file("fasttext")[500:])
    assert table is None or (table.dim == 5 and np.isfinite(table.matrix).all())


@pytest.mark.parametrize("name", ROWS)
@given(order=st.permutations(range(7)))
def test_reordering(load, name, order):
    parts, whole = [HEADER, *ROWS[name]], load(file(name))
    table = load(b"".join(parts[at] for at in order))
    if order[0] == 0:
        assert table.words == tuple(whole.words[at - 1] for at in order[1:])
        assert (table.matrix == MATRIX[np.array(order[1:]) - 1]).all()
    else:
        assert table is None
