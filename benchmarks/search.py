"""Score and time `explore.Index`, and time `duplicate_groups`, on the built-in table.

Usage: python benchmarks/search.py BEIR_FOLDER TEXTS...
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import bm25s
import numpy as np
from speed import seconds
from texts import sample
from threadpoolctl import threadpool_limits

import compose
from compose.evaluation import evaluate, retrieval_task
from compose.explore import Index, duplicate_groups, nearest_texts

N_TEXTS, N_QUERIES, N_TURNS = 100_000, 1000, 5
MEAN = compose.Additive(normalize=True, on_empty="ignore")


def main() -> None:
    """Print Markdown tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a retrieval set with one answer a query")
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    arguments = parser.parse_args()
    compose.warm_up()
    score(arguments.folder)
    texts = sample(arguments.texts, N_TEXTS + N_QUERIES)
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            print(f"Threads of BLAS: {n_threads}")
            time_search(texts[:N_TEXTS], texts[N_TEXTS:])
    with threadpool_limits(1):
        time_the_rest(texts[:N_TEXTS])


def score(folder: Path) -> None:
    """Print nDCG@10 of each ranking, and the interval of the lexical index's lead over it."""
    corpus, queries = (
        {each["_id"]: each["text"] for each in map(json.loads, path.read_bytes().splitlines())}
        for path in (folder / "corpus.jsonl", folder / "queries.jsonl")
    )
    lines = (folder / "qrels" / "test.tsv").read_text("utf-8").splitlines()[1:]
    answers = np.array([line.split("\t")[:2] for line in lines])
    asked, gains = [queries[key] for key in answers[:, 0]], {}
    for lexical in (False, True):
        hits = Index(MEAN, lexical).add(corpus.values(), corpus).search(asked, 10)
        is_right = np.reshape([hit.id for hit in hits], (-1, 10)) == answers[:, 1:]
        gains[lexical] = 100 * is_right @ (1 / np.log2(np.arange(2, 12)))
    print(evaluate({"BM25": "bm25"}, retrieval_task(folder)))
    for lexical, each in gains.items():
        print(f"lexical={lexical}: {each.mean():.1f} ± {1.96 * each.std() / len(each) ** 0.5:.1f}")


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
