import copy
import json
import pickle
from enum import Enum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from compose import SIF, Additive, Whitening, WordVectors, _store
from compose.exceptions import FormatError, InputError, MissingFileError, ParameterError
from compose.explore import Index, nearest_texts
from tests.inputs import lines, require_module, shared

QUERIES = ["w1 w2", "w7", "w9 w9 w150"]


@pytest.fixture
def composer(table):
    return Additive(table, on_empty="ignore")


@pytest.fixture(params=[False, True], ids=["cosine", "lexical"])
def index(request, composer, texts):
    return Index(composer, request.param).add(texts)


def assert_same(found, expected):
    assert found
    assert [each[:4] for each in found] == [pytest.approx(each[:4], abs=1e-5) for each in expected]


def test_it_gives_the_rows_of_nearest_texts(composer, texts):
    texts = ["", None, "zzz", *texts, *texts]
    found = Index(composer).add(texts, [f"t{at}" for at in range(len(texts))]).search(QUERIES, 500)
    assert_same(found, nearest_texts(composer, QUERIES, texts, 500))
    assert all(hit.id == f"t{hit.position}" for hit in found)


@pytest.mark.parametrize("lexical", [False, True])
@given(steps=st.lists(st.lists(st.integers(0, 12), unique=True), max_size=8))
def test_after_any_changes_it_is_like_a_new_one(composer, texts, lexical, steps):
    index, held = Index(composer, lexical), []
    for keys in steps:
        gone, new = [key for key in keys if key in held], [key for key in keys if key not in held]
        held = [key for key in held if key not in gone] + new
        (index.remove(gone) if gone else index).add([texts[key] for key in new], new)
        fresh = Index(composer, lexical).add([texts[key] for key in held], held)
        assert (index.ids, len(index)) == (held, len(held))
        assert index.search(QUERIES, 4) == fresh.search(QUERIES, 4)


def test_default_ids_are_never_used_twice(composer):
    index = Index(composer).add(["w1", "w2"]).add("w3", np.int64(7)).add("w4", "7").remove(7)
    assert index.add(iter(["w5"])).ids == [0, 1, "7", 8]
    assert (7 in index, "7" in index) == (False, True)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, list])
def test_a_query_may_be_a_vector(composer, texts, form):
    index, vectors = Index(composer).add(texts), composer.encode(QUERIES)
    expected = [(QUERIES.index(hit.query), *hit[1:]) for hit in index.search(QUERIES)]
    assert index.search(form(vectors)) == expected
    assert index.search(form(vectors[0])) == expected[:5]


def test_queries_come_in_any_form_of_texts(index):
    expected = index.search(QUERIES)
    column = require_module("pandas").Series([np.nan, *QUERIES])
    for queries in ([np.nan, *QUERIES], column, map(str.split, QUERIES), np.array(QUERIES)):
        assert_same(index.search(queries), expected)
    rows = list(index._composer.encode(QUERIES))
    for vectors in (rows, type(column)(rows)):
        assert index.search(vectors) == index.search(np.array(rows)) != []
    assert index.search(column[:1].astype(float)) == index.search(np.array([])) == []
    assert index.search([]) == index.search("") == index.search(np.zeros(24)) == []


def test_lexical_scores_are_the_cosine_and_a_share_of_bm25(composer, texts):
    bm25 = require_module("bm25s").BM25(k1=1.5, b=0.75)
    bm25.index([text.split() for text in texts], show_progress=False)
    index = Index(composer, lexical=True).add(["", *texts], range(-1, len(texts)))
    for query in [*QUERIES, "w1 unseen w1"]:
        n_texts = np.array([sum(word in text.split() for text in texts) for word in query.split()])
        most = np.log(1 + (len(texts) - n_texts + 0.5) / (n_texts + 0.5)).sum()
        both = composer.similarity(query, texts)[0] + 1.5 * bm25.get_scores(query.split()) / most
        found = index.search(query, 10)
        assert [hit.id for hit in found] == np.argsort(-both)[:10].tolist()
        np.testing.assert_allclose([h.similarity for h in found], -np.sort(-both)[:10], atol=1e-4)


def test_words_match_where_there_is_no_vector(composer):
    index = Index(composer, lexical=True).add(["w1", "part XK4411", "w2 cafe\u0301", "", "?"])
    assert [[hit.id for hit in index.search(q)] for q in ("xk4411", "Café", "q")] == [[1], [2], []]
    assert [hit.id for hit in index.search("w1")] == [0, 2]
    assert Index(composer, lexical=True).add(["?", ""]).search("w1") == []


def test_a_shared_article_does_not_outrank_the_meaning():
    texts = ["A recipe for soup", "The striker scored in the last minute", "Rain is forecast"]
    assert Index(Additive(), lexical=True).add(texts).search("a late goal")[0].id == 1


def test_both_halves_are_beaten_on_xquad():
    folder = shared("retrieval/xquad-en")
    corpus, queries = (
        {each["_id"]: each["text"] for each in map(json.loads, lines(folder / f"{name}.jsonl"))}
        for name in ("corpus", "queries")
    )
    answers = [line.split("\t")[:2] for line in lines(folder / "qrels" / "test.tsv")[1:]]

    def ndcg(lexical):
        index = Index(Additive(), lexical).add(corpus.values(), corpus)
        ids = [hit.id for hit in index.search([queries[key] for key, _ in answers], 10)]
        right = np.reshape(ids, (-1, 10)) == np.array(answers)[:, 1:]
        return 100 * (right @ (1 / np.log2(np.arange(2, 12)))).mean()

    assert [ndcg(False), ndcg(True)] == pytest.approx([91.9, 97.1], abs=0.1)  # BM25 has 95.8.


def test_ids_may_be_a_frame_or_an_enum(composer):
    frame = require_module("pandas").DataFrame
    index = Index(composer).add(frame(["w1", "w2", "w3"]), frame({"id": [0, 1, 2]}))
    assert index.remove(frame([1, 2])).add("w4", Enum("Key", {"A": "a"}, type=str).A).ids == [
        0,
        "a",
    ]
    with pytest.raises(InputError, match="integer or a string"):
        index.remove(frame([[0, 1]]))


def test_the_first_vectors_must_have_the_composers_width(composer):
    with pytest.raises(InputError, match="dimensions"):
        Index(composer).add([], vectors=[]).add("w1", vectors=[1, 2])


def test_texts_that_came_as_tokens_do_not_stop_a_save(tmp_path):
    strict = Additive(WordVectors(["?!"], [[1, 0]]), on_empty="error")
    Index(strict).add([["?!"]]).save(tmp_path)
    assert Index.load(tmp_path).search([["?!"]])[0].id == 0


def test_a_later_fit_does_not_reach_the_index(table, texts):
    sif = SIF(table).fit(texts)
    index = Index(sif).add(texts)
    before = index.search(QUERIES)
    sif.set_params(a=1, n_components=3).fit(texts[:60])
    assert index.search(QUERIES) == before
    index = Index(pipeline := make_pipeline(sif, Whitening(8)).fit(texts)).add(texts)
    before = index.search(QUERIES)
    pipeline.fit(texts[:60])
    assert index.search(QUERIES) == before
    with pytest.raises(NotFittedError):
        Index(SIF(table))


@pytest.mark.parametrize("largest_read", [0, 1 << 28], ids=["mapped", "read"])
def test_saving_keeps_everything(index, tmp_path, monkeypatch, largest_read):
    monkeypatch.setattr(_store, "LARGEST_READ", largest_read)
    index.add(["w1 \0\ud800\n茶", ["w2", "w3"], None], ["\ud800", 2**70, "007"]).remove(5)
    index.save(tmp_path / "index")
    Index.load(tmp_path / "index").save(tmp_path / "index")
    twins = Index.load(tmp_path / "index"), pickle.loads(pickle.dumps(index)), copy.copy(index)
    for twin in twins:
        assert twin.search(QUERIES, 200) == index.search(QUERIES, 200)
        assert twin.add("w4").remove(0).ids == [*index.ids[1:], 2**70 + 1]


def test_an_empty_index_is_saved_too(composer, tmp_path):
    Index(composer).save(tmp_path)
    assert Index.load(tmp_path).search("w1") == []
    assert Index.load(tmp_path).add("w1").search("w2")[0].id == 0


def test_another_encoder_is_passed_to_load_and_checked(composer, texts, tmp_path):
    pipeline = make_pipeline(composer, Whitening(24)).fit(texts)
    index = Index(pipeline).add(["zzz", *texts])
    assert 0 not in [hit.id for hit in index.search("w1", 500)]
    with pytest.raises(ParameterError, match="include_composer=False"):
        index.save(tmp_path)
    index.save(tmp_path, include_composer=False)
    assert Index.load(tmp_path, composer=pipeline).search(QUERIES) == index.search(QUERIES)
    with pytest.raises(ParameterError, match="without its composer"):
        Index.load(tmp_path)
    for other in (composer, lambda some: np.ones((len(some), 3))):
        with pytest.raises(ParameterError, match="other vectors"):
            Index.load(tmp_path, composer=other)


def test_a_failed_save_leaves_the_old_one(index, tmp_path, monkeypatch):
    index.save(tmp_path / "index")
    monkeypatch.setattr(_store, "save_array", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        copy.copy(index).add("w1").save(tmp_path / "index")
    assert Index.load(tmp_path / "index").ids == index.ids
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


@pytest.mark.parametrize("name", ["notes.txt", "composer/notes.txt"])
def test_saving_deletes_nothing_else(index, tmp_path, name):
    index.save(tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        index.save(tmp_path)


def test_a_wrong_folder_is_named(index, tmp_path):
    index.save(tmp_path)
    with pytest.raises(MissingFileError, match="no saved index"):
        Index.load(tmp_path / "none")
    with pytest.raises(FormatError, match="not a saved index"):
        Index.load(tmp_path / "composer")
    (tmp_path / "vectors.npy").write_bytes(b"")
    with pytest.raises(FormatError, match=r"damaged: vectors\.npy"):
        Index.load(tmp_path)
    (tmp_path / "index.json").write_text('{"format": "compose-index", "version": 2}')
    with pytest.raises(FormatError, match="Upgrade"):
        Index.load(tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.add(["w1", "w2"], ["a"]), "2 texts, but 1 ids"),
        (lambda index: index.add(["w1", "w2"], ["a", "a"]), "'a' would name two"),
        (lambda index: index.add(["w1", "w2"], ["a", 3]), "3 would name two"),
        (lambda index: index.add(["w1", "w2"], [1.0, np.nan]), "integer or a string"),
        (lambda index: index.add(["w1", "w2"], {"a", "b"}), "set has no order"),
        (lambda index: index.add("w1", b"a"), "integer or a string"),
        (lambda index: index.add(["w1", 5]), "position 1"),
        (lambda index: index.add("w1", vectors=[1, 2]), "dimensions"),
        (lambda index: index.remove([1, "2"]), "no text with the id '2'"),
        (lambda index: index.search([1.0, 2.0]), "dimensions"),
        (lambda index: index.search(np.full(24, np.nan)), "NaN"),
    ],
)
def test_a_mistake_changes_nothing(index, call, message):
    before = index.search(QUERIES, 200)
    with pytest.raises(InputError, match=message):
        call(index)
    assert index.search(QUERIES, 200) == before


def test_ids_print_safely(composer):
    found = Index(composer).add("w1", "<b>\x1b").search("w1")
    assert ("\x1b" in repr(found), "<b>" in found._repr_html_()) == (False, False)
