import numpy as np
import pytest

from compose import SIF, WordVectors
from compose.exceptions import FormatError
from compose.vectors._count_files import read_counts


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "counts").write_bytes(content.encode())
        return read_counts(tmp_path / "counts")

    return read


@pytest.mark.parametrize(
    "content",
    [
        "the 1200500\nof 1200\ncat 30\n",
        "the\t1 200 500\nof\t1 200\ncat\t30\n",
        "the 1\u00a0200\u00a0500\nof 1\u202f200\ncat\u300030\n",
        "the 1'200'500\nof 1'200\ncat 30\n",
        "the 1,200,500\nof 1,200\ncat 30\n",
        "the\t1.200.500\nof\t1.200\ncat\t30\n",
        "\ufeffWord\tFrequency\t\r\n the \t1200500\t\r\n\t\t\r\nof\t\t1.2e3\r\ncat 30.0",
        "word,count\nthe,1200500\nof, 1200\n,\ncat,30\n",
        '"the","1,200,500"\n"of","1,200"\n"cat","30"\n',
        '"the"\t"1200500"\n"of"\t"1200"\n"cat"\t"30"\n',
        '"the" 1200500\n"of" 1200\n"cat" 30\n',
        "the;1 200 500\nof;1 200\ncat;30\n",
    ],
)
def test_forms_of_one_list(read, content):
    assert read(content) == {"the": 1_200_500, "of": 1200, "cat": 30}


def test_words_that_look_like_something_else(read):
    words = ["count", ",", ";", '"', "7", "1,000", "10\u00a0000", "new york", "route 66", ". . ."]
    assert read("".join(f"{word} 40\n" for word in words)) == dict.fromkeys(words, 40)
    assert read("7 400\n") == {"7": 400}
    assert read("route 66\t400\nnew york\t3\n") == {"route 66": 400, "new york": 3}
    assert read("the 0.125\nof 1.250\n") == {"the": 0.125, "of": 1.25}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("of 3\ncat 2\nthe 1 200 500\n", "line 3: .* with a tab between"),
        ("of\t3\nthe\t100\t0.05\n", "line 2: .* Keep only the word and its count"),
        ("the\tDET\t100\n", "line 1: .* Keep only"),
        ("1\tthe\t100\n", "line 1: .* Keep only"),
        ("the,100,5\nof,50,4\n", "line 1: .* Keep only"),
        ("the 100 0.05\n", "line 1: .* Keep only"),
        ("1 the 100\n2 of 50\n", "line 1: .* Keep only"),
        ("the DET 100\nof ADP 50\n", "line 1: .* Keep only"),
        ("the 0,05\nof 0,03\n", "line 1"),
        ("the\t100 50\n", "line 1: .* a number such as"),
        ("of 300\nthe 1.200\n", "line 2: .* thousands or decimals"),
        ("of 300\nthe 1,200\n", "line 2: .* thousands or decimals"),
        ("the many\nof 3\n", "line 1"),
        ("the 3\nof\n", "line 2"),
        ("the 3\nof -1\n", "line 2"),
        ("word count\n", "no count above zero"),
        ("", "no count above zero"),
    ],
)
def test_what_is_ambiguous_is_named(read, content, message):
    with pytest.raises(FormatError, match=message):
        read(content)


def test_sif_gives_the_commonest_word_the_least_weight(tmp_path):
    (tmp_path / "counts").write_text("the\t1 200 500\ncat\t900\n")
    table = WordVectors(["the", "cat"], np.eye(2))
    sif = SIF(table, frequencies=tmp_path / "counts", n_components=0)
    expected = 1e-3 / (1e-3 + np.array([1_200_500, 900]) / 1_201_400)
    assert sif.fit(["the cat"]).transform(["the", "cat"]).diagonal() == pytest.approx(expected)
