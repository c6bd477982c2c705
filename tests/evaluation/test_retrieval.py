import json
import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import ndcg_score
from sklearn.preprocessing import normalize

from compose import Additive
from compose.evaluation import Tuned, evaluate, retrieval_task
from compose.evaluation._bm25 import BM25
from compose.evaluation._tasks import _retrieval_ranks
from compose.exceptions import ComposeError, ComposeWarning, InputError, ParameterError
from tests.inputs import lines, require_module, shared

METRICS = ["ndcg@10", "mrr@10", "recall@1", "recall@5", "recall@10", "recall@100"]
HEADER = "query-id\tcorpus-id\tscore\n"


class SearchRun:
    """Encodes with `encode(texts, role)`, and keeps what it is offered to tune on."""

    def __init__(self, encode, dot=False):
        self.encode, self.ranks_by_dot_product, self.tuning = encode, dot, None

    def file(self, path):
        return path

    def tune(self, score, on):
        self.tuning = score, on

    def encoder(self, texts, described_as):
        self.corpus = texts
        return self.encode

    def step(self, label):
        pass


def write(folder, documents, queries, **splits):
    (folder / "qrels").mkdir(parents=True, exist_ok=True)
    for name, texts in {"corpus": documents, "queries": queries}.items():
        records = [
            {"_id": key, **(text if isinstance(text, dict) else {"text": text})}
            for key, text in texts.items()
        ]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    for split, rows in splits.items():
        body = "".join("{}\t{}\t{}\n".format(*row) for row in rows)
        (folder / "qrels" / f"{split}.tsv").write_text(HEADER + body)
    return folder


def search(folder, queries, documents, grades, dot=False, form=np.asarray):
    """Score matrices of vectors, with a grade for each query and document."""
    names = [
        {f"{kind}{at}": str(at) for at in range(n)}
        for kind, n in zip("qd", grades.shape, strict=True)
    ]
    rows = [(f"q{q}", f"d{d}", g) for (q, d), g in np.ndenumerate(grades) if g or not d]
    task = retrieval_task(write(folder, names[1], names[0], test=rows))
    vectors = {"query": queries, "document": documents}
    run = SearchRun(lambda texts, role: form(vectors[role][list(map(int, texts))]), dot)
    return task.run(run).scores


def by_bm25(task):
    run = SearchRun(None, dot=True)
    run.encode = lambda texts, role: sparse.csr_array(
        getattr(BM25().fit(run.corpus), "encode_query" if role == "query" else "transform")(texts)
    )
    return task.run(run)


def assert_as_trec_eval(scores, qrels, similarities):
    measures = {"ndcg_cut.10", "recip_rank", "recall.1,5,10,100"}
    found = require_module("pytrec_eval").RelevanceEvaluator(qrels, measures).evaluate(similarities)
    names = ["ndcg_cut_10", "recip_rank", *(name.replace("@", "_") for name in METRICS[2:])]
    expected = np.array([[found[query][name] for query in sorted(qrels)] for name in names])
    expected[1, expected[1] < 0.1] = 0
    np.testing.assert_allclose([scores[metric] for metric in METRICS], expected, atol=1e-12)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(_retrieval_ranks, "_DOCUMENTS_AT_ONCE", 37)
    monkeypatch.setattr(_retrieval_ranks, "_QUERIES_AT_ONCE", 4)


@pytest.fixture
def folder(tmp_path):
    documents = {1: "hot tea", 2: {"title": "Café", "text": "black coffee"}, 3: "cold milk"}
    queries = {1: "tea", 2: "café", 3: "milk", 4: "unjudged"}
    return write(tmp_path / "Drinks", documents, queries, test=[(1, 1, 1), (2, 2, 2)])


def test_bm25_follows_lucenes_formula():
    model = BM25(k1=1.2, b=0.5).fit(["Tea tea milk", "milk", ""])
    scores = model.encode_query(["tea tea rum"]) @ model.transform(["Tea tea milk", "milk", ""]).T
    weight = np.log(1 + 2.5 / 1.5) * 2 / (2 + 1.2 * (0.5 + 0.5 * 3 / (4 / 3)))
    np.testing.assert_allclose(scores.toarray(), [[2 * weight, 0, 0]])
    assert model.transform(["", "rum"]).nnz == 0


def test_bm25_keeps_vowel_signs_in_their_words():
    assert BM25().fit(["किताब, कुतुब"]).vectorizer_.vocabulary_.keys() == {"किताब", "कुतुब"}


def test_bm25_refuses_what_it_cannot_use():
    for parameters in ({"k1": -1}, {"b": 1.5}, {"b": "high"}):
        with pytest.raises(ParameterError, match=f"{next(iter(parameters))} must be"):
            BM25(**parameters).fit(["tea"])
    with pytest.raises(InputError, match="no word"):
        BM25().fit(["", "- ?"])


def test_xquad_gives_the_known_scores():
    task = retrieval_task(shared("retrieval/xquad-en"))
    frame = evaluate({"mean": Additive(), "BM25": BM25()}, task, verbose=False).to_frame()
    assert frame.score.round(1).tolist() == [91.9, 95.8]


def test_real_data_is_scored_as_by_trec_eval():
    root, encode = shared("retrieval/xquad-en"), Additive().encode
    documents, queries = (
        {record["_id"]: record["text"] for record in map(json.loads, lines(root / name))}
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    qrels = {q: {d: int(g)} for q, d, g in map(str.split, lines(root / "qrels/test.tsv")[1:])}
    left, right = (normalize(encode(list(t.values())).astype(float)) for t in (queries, documents))
    rows = [dict(zip(documents, row, strict=True)) for row in (left @ right.T).tolist()]
    outcome = retrieval_task(root).run(SearchRun(lambda texts, role: encode(texts)))
    assert_as_trec_eval(outcome.scores, qrels, dict(zip(queries, rows, strict=True)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dot", [False, True])
def test_grades_are_scored_as_by_trec_eval(tmp_path, small_tiles, form, dot):
    rng = np.random.default_rng(0)
    queries, documents = rng.normal(size=(10, 5)), rng.normal(size=(300, 5)).astype(np.float32)
    documents[7] = 0
    similarities = queries @ (documents if dot else normalize(documents.astype(float))).T
    grades = rng.integers(-1, 4, (10, 300)) * (rng.random((10, 300)) < 0.1 + 0.05 * similarities)
    grades[3] = 0
    qrels, run = (
        {f"q{q}": {f"d{d}": v for d, v in enumerate(row)} for q, row in enumerate(m.tolist())}
        for m in (grades, similarities)
    )
    assert_as_trec_eval(search(tmp_path, queries, documents, grades, dot, form), qrels, run)


def test_ties_are_scored_as_by_scikit_learn(tmp_path, small_tiles):
    rng = np.random.default_rng(0)
    queries, documents = 1.0 * rng.integers(0, 2, (10, 6)), 1.0 * rng.integers(0, 2, (200, 6))
    grades = rng.integers(0, 4, (10, 200)) * (rng.random((10, 200)) < 0.3)
    expected = [
        ndcg_score([g], [documents @ q], k=10) for g, q in zip(grades, queries, strict=True)
    ]
    scores = search(tmp_path, queries, documents, grades, dot=True)
    np.testing.assert_allclose(scores["ndcg@10"], expected)


@pytest.mark.parametrize("n_above", [0, 3, 7, 97])
def test_ties_get_the_mean_over_their_orders(tmp_path, small_tiles, n_above):
    tied, discounts = [0, 2, 0, 1, 0, 0], 1 / np.log2(np.arange(2, 12))
    orders = np.array([[0] * n_above + [*order, 3, 0, 0, 0] for order in permutations(tied)])
    ranks = (orders > 0).argmax(axis=1) + 1
    expected = [orders[:, :10] @ discounts / (discounts[:3] @ [3, 2, 1]), (ranks <= 10) / ranks]
    expected += [(orders[:, :k] > 0).sum(axis=1) / 3 for k in (1, 5, 10, 100)]
    documents = np.array([[9.0] * n_above + [5] * 6 + [4, 3, 2, 1]]).T
    scores = search(tmp_path, np.ones((1, 1)), documents, orders[:1], dot=True)
    assert list(scores) == METRICS
    np.testing.assert_allclose(np.ravel(list(scores.values())), np.mean(expected, axis=1))


@pytest.mark.parametrize("scale", [0, 1e-6, 1e6])
@pytest.mark.parametrize("dot", [False, True])
def test_a_constant_encoder_scores_chance(tmp_path, small_tiles, scale, dot):
    vectors = np.tile(scale * np.random.default_rng(0).normal(size=301), (250, 1))
    scores = search(tmp_path, vectors[:5], vectors, np.eye(250, dtype=int)[::62], dot)
    np.testing.assert_allclose(scores["recall@100"], 100 / 250)
    np.testing.assert_allclose(scores["mrr@10"], (1 / np.arange(1, 11)).sum() / 250)


def test_copies_tie_even_if_the_encoder_is_noisy(tmp_path):
    task = retrieval_task(write(tmp_path, {1: "tea", 2: "tea"}, {"q": "?"}, test=[("q", 2, 1)]))
    rng = np.random.default_rng(0)
    outcome = task.run(SearchRun(lambda texts, role: rng.normal(size=(len(texts), 3))))
    assert outcome.scores["recall@1"].tolist() == [0.5]


def test_memory_is_that_of_a_tile(monkeypatch):
    monkeypatch.setattr(_retrieval_ranks, "_DOCUMENTS_AT_ONCE", 1000)
    monkeypatch.setattr(_retrieval_ranks, "_QUERIES_AT_ONCE", 10)
    vectors, rows = np.ones((40_000, 32), np.float32), np.arange(40_000)
    tracemalloc.start()
    _retrieval_ranks.count_rivals(vectors[:50], vectors, rows, [[0]] * 50, [-1] * 50, False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.nbytes / 4


def test_titles_count_and_only_judged_queries_are_scored(folder):
    task = retrieval_task(folder)
    outcome = by_bm25(task)
    assert (task.title, task.name, outcome.texts) == ("Drinks", "drinks", [("tea",), ("café",)])
    assert outcome.predicted.tolist() == [1, 1]  # though each answer has its query's id


@pytest.mark.parametrize(
    ("own", "grade", "recall"),
    [({"title": "Drinks", "text": "Hot tea!"}, 0, 1), ("hot hot tea", 0, 0), ("hot tea", 1, 0.5)],
)
def test_only_a_querys_own_copy_is_left_out(tmp_path, own, grade, recall):
    write(tmp_path, {1: own, 2: "tea", 3: "rum"}, {1: "hot tea"}, test=[(1, 2, 1), (1, 1, grade)])
    assert by_bm25(retrieval_task(tmp_path)).scores["recall@1"].tolist() == [recall]


def test_missing_documents_count_as_not_found(folder):
    (folder / "qrels/test.tsv").write_text(HEADER + "1\t1\t1\n1\tgone\t1\n2\tgone\t1\n")
    with pytest.warns(ComposeWarning, match="lacks 1 of its 2 relevant .* 'gone'"):
        task = retrieval_task(folder)
    assert by_bm25(task).scores["recall@100"].tolist() == [0.5, 0]
    assert "not found" in task.caveat


def test_tuning_never_sees_a_scored_query(folder):
    def tuned_on(split):
        run = SearchRun(lambda texts, role: np.ones((len(texts), 2)))
        retrieval_task(folder, split=split).run(run)
        return run.tuning and (run.tuning[0](run).texts, run.tuning[1])

    assert tuned_on("test") is None
    (folder / "qrels/train.tsv").write_text(HEADER + "1\t1\t1\n3\t3\t1\n")
    assert tuned_on("test") == ([("milk",)], "the train queries")
    (folder / "qrels/dev.tsv").write_text(HEADER + "1\t1\t1\n")
    assert tuned_on("dev") == ([("milk",)], "the train queries")
    with pytest.raises(InputError, match=r"dev\.tsv is scored in test\.tsv"):
        tuned_on("test")


def test_the_recipe_makes_the_task_again(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "qrels/test.tsv").rename(folder / "qrels/dev.tsv")
    recipe = retrieval_task(".", split="dev").recipe()
    assert recipe.pop("kind") == "retrieval"
    assert recipe == {"folder": str(folder), "split": "dev", "name": "Drinks-dev"}
    assert retrieval_task(**recipe).name == "drinks-dev"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("qrels/test.tsv", 'Score;Doc ID;qid\r\n1.0;"1";1\r\n;;\r\n2;2; 2\r\n1;1;1', "utf-8-sig"),
        ("queries.jsonl", '{"id": "2", "Text": "café"}\n\n{"_id": 1, "text": "tea"}', "utf-16"),
    ],
)
def test_files_as_people_save_them(folder, name, content, encoding):
    (folder / name).write_bytes(content.encode(encoding))
    assert by_bm25(retrieval_task(folder)).predicted.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("qrels/test.tsv", "", "is empty"),
        ("qrels/test.tsv", "1\t1\t1\n", "line 1 holds '1', '1', '1'. Begin the file with a header"),
        ("qrels/test.tsv", HEADER + "1\t1\tyes\n", "line 2 has the score 'yes'"),
        ("qrels/test.tsv", HEADER + "1\t\t1\n", "line 2 has an empty cell"),
        ("qrels/test.tsv", HEADER + "9\t1\t1\n", "query '9', which queries.jsonl lacks"),
        ("qrels/test.tsv", HEADER + "1\t1\t1\n1\t1\t0\n", "line 3 gives '1' a second score"),
        ("qrels/test.tsv", HEADER + "1\td1\t1\n", "no document .* such as '1'"),
        ("corpus.jsonl", "\n", "is empty"),
        ("corpus.jsonl", '{"_id": 1, "text": "a', "line 1 .*Unterminated .* cut off"),
        ("corpus.jsonl", '[{"_id": 1, "text": "a"}]', "a JSON array, not a JSON object"),
        ("corpus.jsonl", '{"_id": 1, "body": "a"}', "no field 'text', only '_id', 'body'"),
        ("corpus.jsonl", '{"_id": 1, "text": ["a"]}', "not a string"),
        ("corpus.jsonl", '{"_id": null, "text": "a"}', "'_id' is empty"),
        ("queries.jsonl", '{"_id": 1, "text": "a"}\n{"_id": "1", "text": "b"}', "a second text"),
    ],
)
def test_faults_show_when_the_task_is_made(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(ComposeError, match=f"{name}.*{message}"):
        retrieval_task(folder)


def test_mistaken_arguments_are_named(folder):
    for arguments, message in [
        ({"folder": folder.with_name("Drink")}, "Did you mean 'Drinks'"),
        ({"folder": folder / "corpus.jsonl"}, "Name an unpacked folder"),
        ({"folder": folder, "split": "dev"}, "qrels: test; got 'dev'"),
        ({"folder": folder, "split": None}, "split must be"),
        ({"folder": folder, "name": " "}, "name must be"),
    ]:
        with pytest.raises(ComposeError, match=message):
            retrieval_task(**arguments)
    with pytest.raises(InputError, match="documents 3 dimensions and queries 2"):
        retrieval_task(folder).run(SearchRun(lambda texts, role: np.eye(len(texts))))


def test_a_resume_notices_new_queries_to_tune_on(tmp_path):
    documents, queries = {"d": "hot tea", "e": "tax law"}, {"q": "tea", "r": "tax"}
    write(tmp_path, documents, queries, test=[("q", "d", 1)])
    tuned, record = Tuned("tfidf", {"binary": [True]}), tmp_path / "run.json"
    assert "not tuned" in evaluate(tuned, retrieval_task(tmp_path), record=record).caption
    (tmp_path / "qrels/dev.tsv").write_text("query-id\tcorpus-id\tscore\nr\te\t1\n")
    assert "on the dev queries" in evaluate(tuned, retrieval_task(tmp_path), record=record).caption
