"""Score and time `explore.Index`, and time `duplicate_groups`, on the built-in table.

Usage: python benchmarks/search.py DATA
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import bm25s
import numpy as np
import pandas as pd
from scipy.stats import sem
from speed import seconds
from texts import sample
from threadpoolctl import threadpool_limits

import compose
from compose.evaluation._interface import BM25
from compose.explore import Index, duplicate_groups, nearest_texts

N_TEXTS, N_QUERIES, N_TURNS = 100_000, 1000, 5
MEAN = compose.Additive(normalize=True, on_empty="ignore")


def main() -> None:
    """Print Markdown tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    compose.warm_up()
    score(data)
    texts = sample(sorted(data.glob("train/sentences/*.txt")), N_TEXTS + N_QUERIES)
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            print(f"Threads of BLAS: {n_threads}")
            time_search(texts[:N_TEXTS], texts[N_TEXTS:])
    with threadpool_limits(1):
        time_the_rest(texts[:N_TEXTS])


def read_sets(data: Path) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Return texts and queries. A text is right for the queries of its `category`."""
    folder = data / "retrieval/xquad-en"
    passages, questions = (
        pd.read_json(folder / f"{name}.jsonl", lines=True, dtype=str).set_index("_id")
        for name in ("corpus", "queries")
    )
    answers = pd.read_csv(folder / "qrels/test.tsv", sep="\t", index_col=0, dtype=str)
    passages["category"], questions["category"] = passages.index, answers["corpus-id"]
    intents = (pd.read_csv(data / f"intents/banking77/{part}.csv") for part in ("train", "test"))
    return {"XQuAD": (passages, questions), "Banking77": tuple(intents)}


def ndcg(texts: pd.DataFrame, queries: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each ranking's nDCG@10 for each query."""
    weights = (bm25 := BM25()).fit_transform(texts.text)
    scores = (bm25.encode_query(queries.text) @ weights.T).toarray()
    found = {"BM25": np.argsort(-scores, kind="stable")[:, :10]}
    for name, lexical in {"Vectors": False, "Both": True}.items():
        hits = Index(MEAN, lexical).add(texts.text).search(queries.text, 10)
        found[name] = np.reshape([hit.position for hit in hits], (-1, 10))
    is_right = np.equal.outer(queries.category.to_numpy(str), texts.category.to_numpy(str))
    discounts = 1 / np.log2(np.arange(2, 12))
    ideal = discounts.cumsum()[is_right.sum(axis=1).clip(max=10) - 1]
    return {
        name: 100 * np.take_along_axis(is_right, rows, 1) @ discounts / ideal
        for name, rows in found.items()
    }


def score(data: Path) -> None:
    """Print the mean nDCG@10, and the lead of the lexical index with its 95% interval."""
    print("| | BM25 | Vectors | Both | Both - BM25 | Both - vectors |\n|---" + "|--:" * 5 + "|")
    for name, (texts, queries) in read_sets(data).items():
        gains = ndcg(texts, queries)
        leads = [gains["Both"] - gains[half] for half in ("BM25", "Vectors")]
        cells = [f"{each.mean():.1f}" for each in gains.values()]
        cells += [f"{lead.mean():+z.1f} ± {1.96 * sem(lead):.1f}" for lead in leads]
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def time_search(texts: list[str], queries: list[str]) -> None:
    """Time queries against a bare product with unit vectors."""
    vectors, query, few = MEAN.encode(texts), queries[0], MEAN.encode(queries)
    plain, lexical = (Index(MEAN, each).add(texts) for each in (False, True))
    compare(
        {
            "One query: `X @ q` and `argpartition`": lambda: np.argpartition(vectors @ few[0], -5),
            "`Index.search`": lambda: plain.search(query),
            "`nearest_texts(vectors=)`": lambda: nearest_texts(MEAN, query, texts, vectors=vectors),
            "`Index.search`, lexical": lambda: lexical.search(query),
        }
    )
    compare(
        {
            f"{N_QUERIES:,} queries: the same": lambda: np.argpartition(few @ vectors.T, -5),
            "`Index.search`": lambda: plain.search(queries),
            "`Index.search`, lexical": lambda: lexical.search(queries),
        }
    )


def time_the_rest(texts: list[str]) -> None:
    """Time building an index up to its first answer, and grouping."""

    def peer() -> None:
        tokens = bm25s.tokenize(texts, stopwords=None, token_pattern=r"\w+", show_progress=False)
        bm25s.BM25().index(tokens, show_progress=False)

    compare(
        {
            "Building: bm25s alone": peer,
            "`Index`": lambda: Index(MEAN).add(texts).search("dog"),
            "`Index`, lexical": lambda: Index(MEAN, True).add(texts).search("dog"),
        }
    )
    for name, some in {
        "10,000": texts[:10_000],
        "all": texts,
        "copies": ["Thanks!"] * N_TEXTS,
    }.items():
        start = time.perf_counter()
        n_kept = sum(member.keep for member in duplicate_groups(MEAN, some))
        print(f"duplicate_groups, {name}: {time.perf_counter() - start:.2f} s, keeps {n_kept:,}")


def compare(jobs: dict[str, Callable[[], object]]) -> None:
    """Run the jobs in turn, and print their median times, and ratios to the first."""
    turns = [[seconds(job) for job in jobs.values()] for _ in range(N_TURNS)]
    print("| | Milliseconds | Times the first row |\n|---|--:|--:|")
    for at, name in enumerate(jobs):
        taken, ratio = median(t[at] for t in turns), median(t[at] / t[0] for t in turns)
        print(f"| {name} | {1000 * taken:,.1f} | {ratio:.2f} |")
    print(flush=True)


if __name__ == "__main__":
    main()
