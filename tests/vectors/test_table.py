import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from compose import GEM, SIF, Additive, Multiplicative, WordVectors
from compose.exceptions import InputError, ParameterError, VocabularyWarning
from tests.inputs import require_module

SENTENCES = [["the", "cat", "sat"], ["the", "cat"], ["the"] * 7, ["cat"] * 2]
SMALL = {"vector_size": 8, "min_count": 1, "workers": 1}


@pytest.fixture
def models():
    return require_module("gensim.models")


def test_a_table_is_a_read_only_copy():
    matrix = np.float32([[1, 2], [3, 4]])
    table = WordVectors(["a", "é\0"], matrix, {"a": 5})
    matrix[:] = 0
    assert table["e\u0301\0"].tolist() == [3, 4]
    assert (table.words, list(table), table.dim) == (("a", "é\0"), ["a", "é\0"], 2)
    assert table.counts.tolist() == [5, 0]
    assert "A" not in table
    assert 0 not in table
    assert copy.deepcopy(table) is table
    for array in (table.matrix, table.counts, pickle.loads(pickle.dumps(table)).matrix):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError):
        table.words = ()
    with pytest.raises(KeyError, match="no row for 'b'"):
        table["b"]


def test_the_fingerprint_covers_all_content():
    contents = [
        (["ab", "c"], [[1], [2]]),
        (["a", "bc"], [[1], [2]]),
        (["ab", "c"], [[1], [3]]),
        (["ab", "c"], [[1], [2]], [1, 1]),
    ]
    tables = [WordVectors(*content) for content in contents]
    assert len({table.fingerprint for table in tables}) == 4
    assert pickle.loads(pickle.dumps(tables[3])).fingerprint == tables[3].fingerprint


def test_a_repeated_word_keeps_its_first_row():
    with pytest.warns(VocabularyWarning, match=r"1 of 3 rows.*\['a'\]"):
        table = WordVectors(["a", "a", "b"], [[1], [2], [3]], [7, 8, 9])
    assert (table.words, table["b"].tolist(), table.counts.tolist()) == (("a", "b"), [3], [7, 9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (("ab", [[1], [2]]), "list of strings"),
        (({"a", "b"}, [[1], [2]]), "in the order of the rows"),
        (([], np.zeros((0, 2))), "at least one word"),
        ((["a", b"b"], [[1], [2]]), "word 1 is b'b'"),
        ((["a", "b"], [[1]]), r"each of 2 words.*\(1, 1\)"),
        ((["a", "b"], [1, 2]), "shape"),
        ((["a", "b"], [[1], [2, 3]]), "rectangular"),
        ((["a", "b"], [[1], [1j]]), "complex"),
        ((["a", "b"], [[1], [np.nan]]), r"'b' \(row 1\)"),
        ((["a", "b"], [[1e39], [1]]), r"'a' \(row 0\)"),
        ((["a", "b"], [[1], [2]], [1]), "one number for each"),
        ((["a", "b"], [[1], [2]], [1, -2]), "'b' has -2"),
        ((["a", "b"], [[1], [2]], [0, 0]), "above zero"),
    ],
)
def test_bad_content_is_named(content, message):
    with pytest.raises(InputError, match=message):
        WordVectors(*content)


@pytest.mark.parametrize(
    "train",
    [
        lambda models: models.Word2Vec(SENTENCES, **SMALL),
        lambda models: models.FastText(SENTENCES, bucket=50, **SMALL),
        lambda models: models.Doc2Vec(
            [models.doc2vec.TaggedDocument(words, [0]) for words in SENTENCES], **SMALL
        ),
    ],
)
def test_gensim_models_and_back(models, train):
    model = train(models)
    table = WordVectors.from_gensim(model)
    assert table.words == ("the", "cat", "sat")
    assert table.counts.tolist() == [9, 4, 1]
    assert_array_equal(table.matrix, model.wv.vectors)
    kv = table.to_gensim()
    assert type(kv) is type(model.wv)
    assert kv.get_vecattr("cat", "count") == 4
    assert kv.most_similar("cat") == model.wv.most_similar("cat")


def test_more_training_reaches_the_next_fit_but_not_the_last(models):
    model = models.Word2Vec(SENTENCES, **SMALL)
    before, fitted = model.wv["cat"].copy(), Additive(model).fit([])
    model.wv.vectors += 1
    assert_array_equal(fitted.encode("cat"), before)
    assert_array_equal(fitted.fit([]).encode("cat"), before + 1)


def test_when_gensims_matrix_is_shared(models):
    kv = models.Word2Vec(SENTENCES, **SMALL).wv

    def is_shared(**options):
        return np.shares_memory(WordVectors.from_gensim(kv, **options).matrix, kv.vectors)

    assert (is_shared(), is_shared(copy=False), kv.vectors.flags.writeable) == (False, True, True)
    kv.vectors.setflags(write=False)
    assert (is_shared(), is_shared(copy=True)) == (True, False)
    with pytest.raises(ParameterError, match="gensim's KeyedVectors"):
        WordVectors.from_gensim({"a": [1]})


def test_the_empty_row_that_gensim_leaves_for_a_repeat_is_dropped(models, tmp_path):
    (tmp_path / "v.txt").write_text("4 1\na 1\na 2\nb 3\nc 4\n")
    table = WordVectors.from_gensim(
        models.KeyedVectors.load_word2vec_format(str(tmp_path / "v.txt"))
    )
    assert (table.words, table.matrix.ravel().tolist()) == (("a", "b", "c"), [1, 3, 4])
    assert table.counts is None


@pytest.mark.parametrize("method", [Additive, Multiplicative, SIF, GEM])
def test_every_method_treats_a_built_word_as_a_rare_row(models, method):
    model = models.FastText(SENTENCES, bucket=50, **SMALL)
    words = ["the", "cat", "sat", "cats", "mat"]
    listed = WordVectors(words, [model.wv[word] for word in words], [9, 4, 1, 0, 0])
    texts = ["the Cats sat", "mat", "cat sat the mat", "cats cats"] * 3
    composer = pickle.loads(pickle.dumps(method(model).fit(texts)))
    assert_allclose(composer.transform(texts), method(listed).fit_transform(texts), atol=1e-5)
    assert composer.coverage("the cats").built == 0.5


def test_counts_in_a_series_go_by_its_labels():
    counts = pd.Series(["the", "the", "the", "cat", "cat", "dog"]).value_counts()
    assert WordVectors(["cat", "dog", "the"], np.eye(3), counts).counts.tolist() == [2, 1, 3]
    assert WordVectors(["cat", "dog"], np.eye(2), pd.Series([5, 7])).counts.tolist() == [5, 7]


def test_counts_that_case_variants_inherit_are_not_added_up():
    table = WordVectors(["the", "The", "THE"], np.eye(3), {"the": 900, "cat": 100})
    assert SIF(table, a=0.1, n_components=0).encode("the")[0] == pytest.approx(0.1)


def test_a_selection_of_invented_counts_is_still_invented():
    require_module("gensim")
    kv = WordVectors(
        [f"w{n}" for n in range(900)], np.ones((900, 1)), range(900, 0, -1)
    ).to_gensim()
    some = kv.vectors_for_all(kv.index_to_key[::3], copy_vecattrs=True)
    assert WordVectors.from_gensim(some).counts is None


def test_a_fasttext_table_survives_gensims_own_save(models, tmp_path):
    model = models.FastText(SENTENCES, bucket=50, **SMALL)
    WordVectors.from_gensim(model).to_gensim().save(str(tmp_path / "kv"))
    words = ["cat", "cats"]
    assert_allclose(
        models.KeyedVectors.load(str(tmp_path / "kv"))[words], model.wv[words], atol=1e-6
    )


def test_a_pickle_holds_the_table_in_use(table, tmp_path):
    require_module("gensim")
    kv = table.to_gensim()
    fitted = Additive(kv).fit([])
    kv.vectors += 1
    assert (
        pickle.loads(pickle.dumps(fitted)).partial_fit([]).vectors.fingerprint == table.fingerprint
    )
    kv.save_word2vec_format(str(tmp_path / "table.txt"))
    unfitted = Additive(tmp_path / "table.txt")
    expected, stored = unfitted.encode("w1"), pickle.dumps(unfitted)
    (tmp_path / "table.txt").unlink()
    assert_array_equal(pickle.loads(stored).encode("w1"), expected)
