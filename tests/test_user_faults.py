"""The twelve kinds of fault that users of such tools report most, each with its right value."""

import pickle
import socket
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from compose import GEM, SIF, Additive, Multiplicative, WordVectors
from compose._core import _corpus
from compose.exceptions import EmptyTextWarning, InputError, SmallCorpusWarning
from tests.inputs import require_module, write_word2vec

SMALL = WordVectors(["US", "us", "helps", "cat"], np.diag([3, 6, 9, 1]))


@pytest.fixture
def table_file(table, tmp_path):
    write_word2vec(table, tmp_path / "table.txt")
    return tmp_path / "table.txt"


@pytest.mark.parametrize(
    ("text", "params", "cause"),
    [
        ("", {}, "blank or missing"),
        ("?!", {}, "holds no words"),
        ("zzqx", {}, "the table lacks 'zzqx'. Is it a table for this language"),
        ("Cat", {"case": "exact"}, 'Try case="auto"'),
        ("cat!", {"tokenizer": "whitespace"}, 'Try tokenizer="auto"'),
        (["cat helps"], {}, "taken as tokens"),
        ("us", {"stop_words": "english"}, "only stop words"),
    ],
)
def test_1_nothing_to_embed(text, params, cause):
    with pytest.warns(EmptyTextWarning, match=cause):
        assert Additive(SMALL, normalize=True, **params).transform([text]).tolist() == [[0] * 4]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("cat", "one string"),
        (b"cat", "bytes"),
        (None, "NoneType"),
        (Path("texts.txt"), "the path"),
        ({"text": ["cat"]}, "dict"),
        ([[b"cat"]], "Token 0 of the text at position 0 .* Decode it"),
        (["cat", ["cat", None]], "Token 1 of the text at position 1"),
        (["cat", b"cat"], "position 1 .* Decode it"),
        (["cat", "cat", 1.5], r"position 2 is 1\.5 \(float\)"),
        (np.arange(3), "position 0"),
        (np.zeros((1, 1, 1)), "shape"),
        (pd.DataFrame({"a": ["cat"], "b": ["us"]}), r"2 columns \(\['a', 'b'\]\)"),
    ],
)
def test_2_wrong_shapes_of_input(given, message):
    for call in (Additive(SMALL).transform, Additive(SMALL).fit):
        with pytest.raises(InputError, match=message):
            call(given)


def test_2_a_row_for_each_text():
    frame = pd.DataFrame({"helps": ["cat", "us"]})
    for given in (frame, ["cat", "us"], [["cat"], ["us"]]):
        assert Additive(SMALL).transform(given).tolist() == [[0, 0, 0, 1], [0, 6, 0, 0]]
    with pytest.raises(InputError, match="position 0 it returned 'cat'"):
        Additive(SMALL, tokenizer=str.lower).transform(frame)


def test_3_case_and_punctuation_fit_the_vocabulary():
    assert Additive(SMALL).encode("US helps us.").tolist() == [1, 2, 3, 0]
    coverage = SIF(SMALL, stop_words=["the"]).coverage(["US helps the UK.", "UK EU", None])
    assert (coverage.known, coverage.built, coverage.unknown) == (0.4, 0, 0.6)
    assert (coverage.n_tokens, coverage.n_texts, coverage.n_empty) == (5, 3, 2)
    assert coverage.commonest_unknown == [("UK", 2), ("EU", 1)]


def test_4_invented_counts_are_not_frequencies(table, table_file, texts):
    kv = require_module("gensim.models").KeyedVectors.load_word2vec_format(str(table_file))
    assert kv.expandos["count"][-3:].tolist() == [3, 2, 1]
    assert SIF(kv).fit(texts).frequency_source_ == "corpus"
    assert SIF(table.to_gensim()).fit(texts).frequency_source_ == "table"


def test_4_frequency_order_is_checked(glove):
    def source(words):
        table = WordVectors(words, np.ones((len(words), 1)))
        return SIF(table, n_components=0).fit([words[:9]]).frequency_source_

    words = list(glove.words[:50_000])
    assert source(words) == source(words[:2000]) == "zipf"
    shuffled = np.random.default_rng(0).permutation(words).tolist()
    for other in (shuffled, sorted(words), sorted(words, key=len), words[::-1]):
        assert source(other) == "corpus"


@pytest.mark.parametrize("method", [Additive, Multiplicative, SIF, GEM])
def test_5_company_does_not_change_a_row(method, table, texts):
    composer = method(table).fit(texts)
    assert_array_equal(composer.transform(texts[:1]), composer.transform(texts[:2])[:1])


def test_6_a_tiny_fit_warns_and_its_remedy_works(table):
    pair = ["w150 w151 w152", "w150 w151 w153"]
    with pytest.warns(SmallCorpusWarning, match='only 2 texts.*common="table"'):
        assert SIF(table).fit(pair).similarity(*pair) == pytest.approx(-1)
    assert SIF(table, common="table").similarity(*pair) > 0.4


def test_7_removal_on_every_path():
    table = WordVectors(["x", "y"], [[1, 0], [2, 1]])
    sif = SIF(table, frequencies={"y": 0, "other": 1}).fit(["x"] * 10)
    assert sif.components_.tolist() == [[1, 0]]
    assert sif.transform(["y", ["y"], "y " * 200]).tolist() == [[0, 1]] * 3
    assert sif.encode("y").tolist() == [0, 1]
    assert clone(sif).partial_fit(["x"] * 10).encode("y").tolist() == [0, 1]
    assert_allclose(GEM(table, normalize=True).fit(["x"] * 10).encode("y"), [0, 1])


@pytest.mark.parametrize("n_words", [600, 1_000_000])
def test_8_every_word_counts(n_words):
    table = WordVectors(["a", "b"], [[0.1, 0], [0, 1]])
    total = Additive(table, average=False).encode("a " * (n_words - 1) + "b")
    assert_allclose(total, [0.1 * (n_words - 1), 1], rtol=1e-6)


def test_9_a_token_with_spaces(tmp_path):
    (tmp_path / "glove.txt").write_text(". . . 1 2\ncat 3 4\n")
    assert Additive(tmp_path / "glove.txt").transform([[". . ."]]).tolist() == [[1, 2]]


def test_10_no_network(table_file, texts, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert SIF(table_file).fit_transform(texts).shape == (120, 24)


@pytest.mark.parametrize("form", ["table", "path", "gensim"])
def test_11_folds_and_pickles_share_one_table(form, texts, tmp_path):
    words = [f"w{row}" for row in range(5000)]
    table = WordVectors(words, np.random.default_rng(0).normal(size=(5000, 64)))
    write_word2vec(table, tmp_path / "table.bin", binary=True)
    vectors = tmp_path / "table.bin" if form == "path" else table
    if form == "gensim":
        require_module("gensim")
        vectors = table.to_gensim()
    pipeline = make_pipeline(SIF(vectors), DummyClassifier())
    assert clone(pipeline)[0].vectors is vectors
    folds = cross_validate(pipeline, texts, [0, 1] * 60, cv=5, return_estimator=True)["estimator"]
    assert len({id(fold[0].vectors_) for fold in folds}) == 1
    stored = pickle.dumps([pipeline, *folds])
    assert len(stored) < 1.5 * table.matrix.nbytes
    (tmp_path / "table.bin").unlink()
    assert_array_equal(pickle.loads(stored)[1][0].transform(texts), folds[0][0].transform(texts))


def test_11_fitting_a_stream_holds_none_of_it(table, texts, monkeypatch):
    monkeypatch.setattr(_corpus, "_SPOOL_IN_MEMORY", 1000)
    sif = SIF(table, frequencies="corpus").fit(texts)
    peaks = []
    for repeats in (200, 2000):
        tracemalloc.start()
        clone(sif).fit(text for _ in range(repeats) for text in texts)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_12_repr_is_short(table):
    sif = SIF(table, a=0.01, frequencies=dict.fromkeys(map(str, range(100_000)), 1))
    assert " ".join(repr(sif).split()) == (
        "SIF(a=0.01, frequencies=<dict of 100,000 items>, "
        "vectors=<WordVectors: 200 words, 24 dimensions>)"
    )
    assert len(repr(make_pipeline(sif))) < 1000
