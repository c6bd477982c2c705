import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from compose import SIF, Additive, Whitening, WordVectors, explore
from compose.exceptions import InputError, ParameterError
from compose.explore import _duplicates, near_duplicates, nearest_texts, nearest_words
from compose.vectors import _nearest
from tests.inputs import require_module


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_duplicates, "SIDE", 17)
    monkeypatch.setattr(_nearest, "_ROWS", 17)
    monkeypatch.setattr(_nearest, "_COSINES", 100)


@pytest.fixture
def composer(table):
    return Additive(table, on_empty="ignore")


def test_nearest_texts_agree_with_all_cosines(composer, texts):
    queries = ["w1 w2", "w7"]
    cosines = cosine_similarity(composer.encode(queries), composer.encode(texts))
    found = nearest_texts(composer, queries, iter(texts), 20)
    best = np.argsort(-cosines)[:, :20]
    expected = [
        (query, at, texts[at]) for query, row in zip(queries, best, strict=True) for at in row
    ]
    assert [(each.query, each.position, each.text) for each in found] == expected
    expected = np.take_along_axis(cosines, best, 1).ravel()
    np.testing.assert_allclose([each.similarity for each in found], expected, atol=1e-6)


def test_any_encoder_reads_each_text_once(composer, texts):
    seen = []
    encoder = SimpleNamespace(encode=lambda some: seen.extend(some) or composer.encode(some))
    found = nearest_texts(encoder, ["w1", "w2"], texts)
    assert seen == ["w1", "w2", *texts]
    seen.clear()
    assert nearest_texts(encoder, ["w1", "w2"], texts, vectors=composer.encode(texts)) == found
    assert seen == ["w1", "w2"]


def test_empty_texts_are_neither_neighbours_nor_duplicates(composer):
    texts = ["", None, "zzz", ["w1"], "zzz", "w1"]
    assert [each.position for each in nearest_texts(composer, ["zzz", "w2"], texts)] == [3, 5]
    assert near_duplicates(composer, texts, -1) == [(3, 5, 1, "w1", "w1")]
    assert near_duplicates(None, ["", " ", "a"], vectors=np.ones((3, 2))) == []
    assert nearest_texts(composer, "w1", []) == nearest_texts(composer, [], texts) == []
    assert near_duplicates(composer, []) == []


def test_equals_come_in_order_across_blocks(composer):
    assert [each.position for each in nearest_texts(composer, "w2", ["w1"] * 50, 20)] == [
        *range(20)
    ]


@pytest.mark.parametrize("n", [1, 5, 70, 1100, 10**9])
def test_a_long_ranking_is_exact_and_keeps_equals_in_order(composer, n):
    words, kinds = [f"w{number}" for number in range(50)], np.arange(3000) % 50
    cosines = cosine_similarity(composer.encode(["w1 w2"]), composer.encode(words))[0]
    found = nearest_texts(composer, "w1 w2", words * 60, n)
    best = np.argsort(-cosines[kinds], kind="stable")[:n]
    assert [each.position for each in found] == best.tolist()


@pytest.mark.parametrize("threshold", [-1, 0.3, 0.7])
def test_duplicates_agree_with_all_cosines(composer, texts, threshold):
    cosines = cosine_similarity(composer.encode(texts).astype(float))
    expected = {(a, b) for a, b in np.argwhere(cosines >= threshold).tolist() if a < b}
    found = near_duplicates(composer, texts, threshold)
    assert len(found) == len(expected) > 0
    assert {pair[:2] for pair in found} == expected
    descending = sorted((cosines[pair] for pair in expected), reverse=True)
    np.testing.assert_allclose([pair.similarity for pair in found], descending, atol=1e-9)


def test_a_threshold_of_one_finds_the_same_words_in_any_order(composer, texts):
    texts = [text for text in texts if " " in text]
    found = near_duplicates(composer, texts + [text.split()[::-1] for text in texts], 1)
    assert [pair[:2] for pair in found] == [(at, at + len(texts)) for at in range(len(texts))]


def test_too_many_pairs_stop_the_search(composer):
    assert len(near_duplicates(composer, ["w1"] * 5, max_pairs=10)) == 10
    with pytest.raises(ParameterError, match="More than 10 pairs"):
        near_duplicates(composer, ["w1"] * 100_000, max_pairs=10)


def test_nearest_words_read_a_component(table, texts):
    sif = SIF(table, n_components=2).fit(texts)
    best = np.argsort(-cosine_similarity(sif.components_, table.matrix))[:, :3]
    expected = [(row, table.words[at]) for row in (0, 1) for at in best[row]]
    assert [(each.query, each.word) for each in nearest_words(sif, sif.components_, 3)] == expected


def test_zero_vectors_have_no_words():
    table = WordVectors(["pad", "up"], [[0, 0], [0, 1]])
    assert nearest_words(Additive(table), [[0, 0], [0, -2]]) == [(1, -1, "up")]


def test_results_print_safely_and_make_a_frame(composer):
    found = near_duplicates(composer, ["w1 <b>\x1b"] * 12)
    assert ("\x1b" in repr(found), repr(found).endswith("... and 26 more")) == (False, True)
    assert "<b>" not in found._repr_html_()
    assert "&lt;b&gt;" in found._repr_html_()
    assert pickle.loads(pickle.dumps(found)) == found
    frame = require_module("pandas").DataFrame(found)
    assert list(frame) == ["position", "other_position", "similarity", "text", "other_text"]
    assert len(frame) == 66


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: nearest_texts(c, "w1", "w2"), InputError, "one string"),
        (lambda c: nearest_texts(c, "w1", ["w2"], 0), ParameterError, "n must"),
        (lambda c: nearest_texts("w1", "w1", ["w2"]), ParameterError, "An encoder must"),
        (lambda c: nearest_texts(c, "w1", ["w2"], vectors=[[1, 2]]), InputError, "dimensions"),
        (lambda c: nearest_texts(c, "w1", ["w2"], vectors=[[np.inf] * 24]), InputError, "NaN"),
        (
            lambda c: nearest_texts(c, "w0", [*"ab", 5], 1, vectors=c.encode(["w1", "w2", "w0"])),
            InputError,
            "position 2",
        ),
        (lambda c: near_duplicates(c, ["w2"], vectors=np.eye(2)), InputError, "2 rows"),
        (lambda c: near_duplicates(c, ["w2"], vectors=[[np.nan]]), InputError, "NaN"),
        (lambda c: near_duplicates(c, ["w2"], vectors=sparse.eye(1)), InputError, "sparse"),
        (lambda c: near_duplicates(c, ["w2"], 95), ParameterError, "from -1 to 1"),
        (lambda c: nearest_words(c, "w1"), InputError, "numbers"),
        (lambda c: nearest_words(c, [1, 2]), InputError, "24 dimensions"),
        (lambda c: nearest_words("glove.txt", [1]), ParameterError, "table must"),
    ],
)
def test_mistakes(composer, call, error, message):
    with pytest.raises(error, match=message):
        call(composer)


def test_texts_without_known_words_stay_out_after_whitening(table, texts):
    pipeline = make_pipeline(Additive(table, on_empty="ignore"), Whitening(5)).fit(texts)
    found = explore.near_duplicates(pipeline, ["zzz", "yyy", "w1", "w1"])
    assert [(pair.position, pair.other_position) for pair in found] == [(2, 3)]
    assert repr(found[:1]) == repr(found)


@pytest.mark.parametrize("queries", [["w1"], ["w1", "w2"]])
def test_the_length_of_a_given_vector_does_not_count(composer, texts, queries):
    scales = 2.0 ** np.resize([-120, -70, 0, 70, 120], (len(texts), 1))
    found = nearest_texts(composer, queries, texts, 9, vectors=composer.encode(texts) * scales)
    assert found == [pytest.approx(each) for each in nearest_texts(composer, queries, texts, 9)]


def test_blank_texts_do_not_crowd_out_others(composer, texts):
    vectors = composer.encode([*texts, "w1", "w2"])
    found = nearest_texts(composer, texts[0], [" "] * len(texts) + ["a", "b"], 1, vectors=vectors)
    assert [each.text for each in found] == [
        "ab"[composer.similarity(texts[0], ["w1", "w2"]).argmax()]
    ]


def test_vectors_in_the_place_of_texts_are_named(composer, texts):
    with pytest.raises(InputError, match="got vectors of 24 columns"):
        nearest_texts(composer, "w1", composer.encode(texts))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_series_is_searched_by_position(composer, texts, dtype):
    listed, vectors = [None, *texts], composer.encode([texts[0], *texts])
    series = require_module("pandas").Series(listed, range(len(listed), 0, -1), dtype)
    found = nearest_texts(composer, texts[0], series, vectors=vectors)
    assert found[0].position == 1
    assert found == nearest_texts(composer, texts[0], listed, vectors=vectors)


def test_a_collection_with_an_array_method_is_no_series(composer, texts):
    corpus = type("Corpus", (list,), {"array": np.array})(texts)
    found = nearest_texts(composer, "w1", corpus, vectors=composer.encode(texts))
    assert found == nearest_texts(composer, "w1", texts)


def test_a_bad_text_in_a_series_is_named_by_position(composer):
    series = require_module("pandas").Series(["a", "b", 5], [2, 1, 0])
    with pytest.raises(InputError, match="position 2"):
        nearest_texts(composer, "w0", series, 1, vectors=composer.encode(["w1", "w2", "w0"]))
