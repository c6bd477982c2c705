import gzip

import pytest

from compose import Additive, WordVectors
from compose.cli._overwriting import check_not_input
from compose.exceptions import FormatError, InputError
from compose.vectors import _converted
from tests.inputs import require_module, write_word2vec

VECTORS = "0.5\t1\t2\n-3\t4e0\t5\n6\t7\t8\n"
WORDS = "the\nnew york\n1990\n"
EXPECTED = ("the", "new york", "1990"), [[0.5, 1, 2], [-3, 4, 5], [6, 7, 8]]


@pytest.fixture
def load(tmp_path):
    def load(vectors=VECTORS, words=WORDS, names=("vecs.tsv", "meta.tsv"), **options):
        for name, content in zip(names, (vectors, words, words), strict=False):
            pack = gzip.compress if name.endswith(".gz") else bytes
            (tmp_path / name).write_bytes(pack(content.encode()))
        table = WordVectors.load(tmp_path / names[0], **options)
        return table.words, table.matrix.tolist()

    return load


@pytest.mark.parametrize(
    "names",
    [
        ("vecs.tsv", "meta.tsv"),
        ("vectors.tsv", "metadata.tsv"),
        ("tensors.tsv", "metadata.tsv"),
        ("word2vec.v2_tensor.tsv", "word2vec.v2_metadata.tsv"),
        ("Vecs (1).TSV", "Meta (1).TSV"),
        ("embeddings.tsv.gz", "labels.txt"),
    ],
)
def test_names_of_a_pair(load, names, tmp_path):
    (tmp_path / "other_metadata.tsv").write_text("a\nb\nc\n")
    assert load(names=names) == EXPECTED


@pytest.mark.parametrize(
    "words",
    [
        "\ufeffthe\r\n\r\nnew york \r\n1990\r\n\r\n",
        "the\t\nnew york\t\n1990\t",
        '"word "\t"n"\n"the"\t3\n"new york"\t2\n"1990"\t1\n',
        "Word\nthe\nnew york\n1990\n",
        "Word\tFrequency\nthe\t3\nnew york\t2\n1990\t1\n",
        "\tlabel\tword\n0\tx\tthe\n1\tx\tnew york\n2\ty\t1990\n",
    ],
)
def test_forms_of_the_words(load, words):
    assert load(words=words) == EXPECTED


def test_words_that_look_like_something_else(load):
    assert load(words='\n[UNK]\n"\n')[0] == ("", "[UNK]", '"')
    assert load(words='"a"\n""""\n"b ""c"""\n')[0] == ("a", '"', 'b "c"')
    assert load(words="word\nlabel\n \n")[0] == ("word", "label", " ")


def test_a_limit(load):
    assert load(limit=1) == (("the",), [[0.5, 1, 2]])


def test_the_pair_that_gensim_writes(table, tmp_path):
    write_word2vec(table, tmp_path / "table.txt")
    script = require_module("gensim.scripts.word2vec2tensor")
    script.word2vec2tensor(str(tmp_path / "table.txt"), str(tmp_path / "mine"))
    loaded = WordVectors.load(tmp_path / "mine_tensor.tsv")
    assert (loaded.words, loaded.matrix.tolist()) == (table.words, table.matrix.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["vecs.tsv"]}, "^(?!.*glove).* put its file of words beside it"),
        ({"names": ["vecs.tsv", "meta.tsv", "words.txt"]}, "could be in any of"),
        ({"words": "the\ncat\n\n"}, r"3 vectors, but meta\.tsv has 2 words"),
        ({"words": WORDS + "cat\n", "limit": 1}, "has 4 words"),
        ({"words": ""}, "has 0 words"),
        ({"words": "the\t3\nof\t2\ncat\t1\n"}, "does not say which holds the words"),
        ({"vectors": "0.5\t1\n2\n3\t4\n"}, "line 2: expected 2 numbers, but found 1"),
        ({"vectors": "0.5\t1\n2\tnan\n3\t4\n"}, "line 2: .* NaN"),
        ({"vectors": "0\t1\t2\n" + VECTORS, "words": "0\n" + WORDS}, "as pandas writes"),
        ({"vectors": "n/a\t1\n0.5\t2\n1.5\t3\n"}, "line 1: .* found 'n/a'"),
        ({"vectors": "", "format": "projector"}, "is empty"),
    ],
)
def test_faults_are_named(load, options, message):
    with pytest.raises(FormatError, match=message):
        load(**options)


def test_whole_numbers_in_the_first_column_may_be_ids(load):
    vectors = "7\t0.5\t1\n8\t2\t3\n9\t4\t5\n"
    with pytest.raises(FormatError, match=r'format="glove".* format="projector"'):
        load(vectors)
    assert load(vectors, format="projector")[1][0] == [7, 0.5, 1]


def test_new_words_are_noticed(load, tmp_path, monkeypatch):
    monkeypatch.setattr(_converted, "_SMALLEST", 0)
    load()
    assert Additive(tmp_path / "vecs.tsv").encode("the").tolist() == [0.5, 1, 2]
    (tmp_path / "meta.tsv").write_text("a\nb\nthe\n")
    assert Additive(tmp_path / "vecs.tsv").encode("the").tolist() == [6, 7, 8]


def test_a_command_does_not_overwrite_the_words(load, tmp_path):
    load()
    with pytest.raises(InputError, match="would overwrite"):
        check_not_input(tmp_path / "meta.tsv", [tmp_path / "vecs.tsv"])
