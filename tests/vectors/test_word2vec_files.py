import pickle
import struct

import numpy as np
import pytest

from compose import WordVectors
from compose.exceptions import FormatError, MissingFileError, VocabularyWarning

ROWS = [b"cat " + struct.pack("<2f", 1, 2), "né ".encode() + struct.pack("<2f", -0.5, 4)]


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return WordVectors.load(tmp_path / "table", **options)

    return load


@pytest.mark.parametrize(
    "content",
    [
        "cat 1 2\nné -0.5 4\n",
        "2 2\ncat 1 2\nné -.5 4e0\n",
        "\ufeff2 2\r\ncat 1 2 \r\n\r\nné -0.5 4 \r\n\r\n",
        "\ufeffcat\t1\t2\nné\t-0.5\t4\n",
        "2 2\rcat 1 2\rné -0.5 4",
        "cat  1  2\r\nné -0.5 4\r\n".encode("utf-16"),
        "2 2\ncat 1 2\nné -0.5 4\n".encode("utf-16-be"),
        "2 2\ncat 1 2\nné -0.5 4\n".encode("utf-32"),
        b"2 2\n" + b"".join(ROWS),
        b"2 2\n" + b"\n".join(ROWS) + b"\n",
    ],
)
def test_forms_of_one_table(load, content):
    table = load(content)
    assert (table.words, table.matrix.tolist()) == (("cat", "né"), [[1, 2], [-0.5, 4]])
    assert load(content, limit=1).words == ("cat",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("just some words\n", "line 1: expected a word and its numbers"),
        ("a 1 2\nb 1\n", "line 2: expected 2 numbers, but found 1"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected 2 numbers, but found 3"),
        ("a 1 2\n\nb 1 x\n", "line 3: expected 2 numbers, but found 'x'"),
        ("a 1 2\nb 1 nan\n", "line 2: the vector of 'b' holds NaN"),
        ("a 1 2\nb 1 1e39\n", "line 2: .* too large"),
        ("a 1 2\nb 1 1_0\n", "found '1_0'"),
        ("a 1,5 2,5\n", "line 1"),
        ("a 1 2\n".encode("utf-16")[:-1], "starts as UTF-16, but is cut off"),
        ("1 3\na 1 2\n", "line 2: expected 3 numbers, but found 2"),
        ("1 999999999\na 1 2\n", "claims 999,999,999 dimensions"),
        pytest.param("a " + "1." * 2_500_000, "line 1 is longer than 4 MiB", id="long line"),
        ("0.5\t1.5\n2.5\t3.5\n", "has no words"),
        ("the 30\nof 20\n", "word counts"),
        ("a\t1\tNA\nb\t1\t2\n", "line 1: expected 2 numbers, but found 'NA'"),
        ("a\t1\t2\nb\tabout 1\t2\n", "line 2: expected 2 numbers, but found 3"),
        ("word 0 1 2\na 1.5 2 3\n", "as pandas writes"),
        ("a\t120\t0.1 0.2\n", "a count or an id"),
        ("a 0.1 x 0.3\n", "line 1: expected 3 numbers, but found 'x'"),
        (b"2 2\nhot dog " + ROWS[0][4:] + ROWS[1], "a space in the word before"),
        (b"2 2\nhot dog \0\0\x80?xyz>" + ROWS[1], "a space in that word"),
        ("<!DOCTYPE html>\n", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (
            b"1 2\ncat " + struct.pack("<2f", 1, float("nan")),
            "row 1: the vector of 'cat' holds NaN",
        ),
        ("3 1\na 1\nb 2\n", "announces 3 words, but the file ends after 2"),
        ("1 1\na 1\nb 2\n", "goes on at line 3"),
        ("999999999999 2\na 1 2\n", "ends after 1"),
        (b"2 2\n" + b"".join(ROWS)[:-1], "ends after 1"),
        (b"1 2\n" + b"".join(ROWS), "goes on"),
    ],
)
def test_damage_is_named(load, content, message):
    with pytest.raises(FormatError, match=message):
        load(content)


def test_words_that_are_not_utf8(load):
    with pytest.warns(VocabularyWarning, match="Windows-1252"):
        assert load(b"caf\xe9 1 2\n").words == ("café",)


def test_a_missing_file(tmp_path):
    with pytest.raises(MissingFileError, match=r"nothing\.txt"):
        WordVectors.load(tmp_path / "nothing.txt")


def test_pickling_by_path(load, tmp_path):
    (tmp_path / "counts").write_text("a 3\n")
    table = load("a" + " 1" * 999 + "\n", pickle_by="path", counts=tmp_path / "counts")
    stored = pickle.dumps(table)
    assert len(stored) < 1000
    assert pickle.loads(stored).counts.tolist() == [3]
    load("a" + " 2" * 999 + "\n")
    with pytest.raises(FormatError, match="not the one that was pickled"):
        pickle.loads(stored)


def test_odd_words(load):
    table = load("at a@b.c 1 2\n  3 4\nwindows 7\t5\t6\n1\u00a01/2 7 8\n\x85 9 0\n")
    assert table.words == ("at a@b.c", " ", "windows 7", "1\u00a01/2", "\x85")
    assert table.matrix[:, 0].tolist() == [1, 3, 5, 7, 9]


def test_repeated_words(load):
    with pytest.warns(VocabularyWarning, match="table: 2 of 5 rows"):
        table = load("5 1\na 1\na 2\nb 3\na 4\nc 5\n")
    assert (table.words, table.matrix.ravel().tolist()) == (("a", "b", "c"), [1, 3, 5])


def test_a_last_number_that_may_be_cut(load):
    with pytest.warns(VocabularyWarning, match="line 2: the file stops at '0.2'"):
        assert load("a 0.5 0.125 1 2 3\nb 1 2 3 4 0.2").dim == 5


def test_text_is_not_read_as_binary(load):
    with pytest.raises(FormatError, match="is text"):
        load("999 2\n" + "".join(f"w{n} 1.0 2.0\n" for n in range(999)), format="word2vec-binary")


def test_numbers_as_words_when_the_format_is_given(load):
    assert load("7 1 2\n8 3 4\n", format="glove").words == ("7", "8")


def binary(words, matrix):
    rows = (f"{word} ".encode() + row.tobytes() for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(rows)


@pytest.mark.parametrize("key", ["route 66", "a b", "a ", "new york city", "hot dog", "東京 都"])
@pytest.mark.parametrize("dim", [3, 10])
def test_a_binary_word_with_a_space_is_refused(load, key, dim):
    for seed in range(120):
        words = ["the", "cat", "elephant"]
        words.insert(seed % 4, key)
        matrix = np.random.default_rng(seed).normal(size=(4, dim)).astype("<f4")
        with pytest.raises(FormatError, match=r"a space in|goes on after"):
            load(binary(words, matrix))


def test_a_binary_word_with_a_space_is_named(load):
    matrix = np.full((3, 3), 0.1234, "<f4")
    matrix.view(np.uint8)[:, ::4] = 0x38
    with pytest.raises(FormatError, match="row 2 seems to be that of 'route 66'"):
        load(binary(["the", "route 66", "cat"], matrix))


@pytest.mark.parametrize("dim", [1, 2, 3, 50])
@pytest.mark.parametrize("scale", [1e-19, 1e-3, 1, 1e6])
def test_numbers_that_look_like_text_and_a_space_are_numbers(load, dim, scale):
    matrix = np.random.default_rng(0).normal(0, scale, (5000, dim)).astype("<f4")
    table = load(binary([f"w{row}" for row in range(5000)], matrix), format="word2vec-binary")
    assert (table.matrix == matrix).all()
