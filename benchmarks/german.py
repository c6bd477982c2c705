"""Write docs/results/german.md: a distilled German table, beside lexical models and its teacher.

Usage: python benchmarks/german.py DATA
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from string import Template

import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from threadpoolctl import threadpool_limits
from views import two_views

from compose import Additive, WordVectors, warm_up
from compose.building import distill
from compose.evaluation import evaluate, pairs_task, retrieval_task
from compose.evaluation._task import bare
from compose.evaluation._tasks._lines import lines

HERE = Path(__file__).parent
TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def megabytes(folder: Path) -> str:
    """Return the size of a folder's files."""
    return f"{sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f}"


def cost_of_distilling(texts: Path, table: Path, cache: Path) -> dict[str, str]:
    """Run the command on one thread, with none of the teacher's outputs kept."""
    shutil.rmtree(cache, ignore_errors=True)
    command = [sys.executable, "-m", "compose", "vectors", "distill", texts, "--teacher", TEACHER]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([*command, "-o", table, "--cache", cache], env=one_thread, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "minutes": f"{(usage.ru_utime + usage.ru_stime) / 60:.0f}",
        "memory": f"{usage.ru_maxrss * 1024 / 1e9:.1f}",  # Linux counts in KiB.
        "kept": megabytes(cache),
    }


def rate(encode: Callable[[list[str]], object], texts: list[str]) -> str:
    """Return the texts encoded in a second of CPU time on one thread, at best, to two digits."""
    with threadpool_limits(1):
        seconds = min(
            timeit.repeat(lambda: encode(texts), timer=time.process_time, number=1, repeat=3)
        )
    return f"{float(f'{len(texts) / seconds:.2g}'):,.0f}"


def n_shared(pairs: pd.DataFrame, captions: Path) -> int:
    """Count the pairs in which a sentence is one of the captions."""
    return pairs.map(bare).isin(set(map(bare, lines(captions)))).any(axis=1).sum()


def main() -> None:
    """Distil and score, unless that is already recorded, and fill in the page."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--records", type=Path, default=Path("build"), help="where runs resume from"
    )
    data, records = vars(parser.parse_args()).values()
    records.mkdir(exist_ok=True)
    captions, folder = data / "train/multi30k/train.de", records / "german"
    xquad, cache = data / "retrieval/xquad-de", records / "german-teacher"
    if not (cost := records / "german-cost.json").exists():
        cost.write_text(json.dumps(cost_of_distilling(captions, folder, cache)))
    passages = pd.read_json(xquad / "corpus.jsonl", lines=True).text
    more = [sentence for each in passages for sentence in re.split(r"(?<=[.!?]) ", each)]
    if not (wider := records / "german-wider").exists():
        distill(TEACHER, [*lines(captions), *more], cache=cache).save(wider)

    pairs = pd.read_csv(data / "multilingual/stsb-de-test.csv", names=["left", "right", "score"])
    originals = lines(data / "senteval/STS/STSBenchmark/sts-test.csv")  # in the same order
    english = pd.DataFrame(line.split("\t") for line in originals)
    genres = pairs.groupby(english[0].str.removeprefix("main-").str.title())
    tasks = [
        pairs_task(pairs, name="STS-B de"),
        *(pairs_task(rows, name=genre) for genre, rows in genres),
        retrieval_task(xquad, name="XQuAD de"),
    ]
    table, teacher = WordVectors.load(folder), SentenceTransformer(TEACHER, device="cpu")
    german = Additive(table, normalize=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    encoders = {
        "German table": german,
        "Character tf-idf": characters,
        "Union": make_union(german, characters),
        "Wider table": (widened := Additive(wider, normalize=True)),
        "Wider union": make_union(widened, characters),
        "BM25": "bm25",
        "Built-in English table": Additive(),
        "Teacher": teacher,
    }
    results = evaluate(encoders, tasks, record=records / "german.json")
    sentences = [*pairs.left, *pairs.right]
    warm_up(german)
    page = json.loads(cost.read_text()) | {
        "scores": two_views(results.to_markdown().partition("\n\n")[0]),
        "n_more": f"{len(more):,}",
        "n_captions": f"{len(lines(captions)):,}",
        "n_pairs": f"{len(pairs):,}",
        "shared_de": n_shared(pairs[["left", "right"]], captions),
        "shared_en": n_shared(english[[5, 6]], captions.with_suffix(".en")),
        "n_rows": f"{len(table):,}",
        "dim": table.dim,
        "disk": megabytes(folder),
        "in_memory": f"{table.matrix.nbytes / 1e6:.0f}",
        "teacher_in_memory": f"{sum(each.nbytes for each in teacher.parameters()) / 1e6:.0f}",
        "teacher_cut": teacher.max_seq_length,
        "rate": rate(german.encode, sentences),
        "teacher_rate": rate(teacher.encode, sentences),
    }
    template = Template((HERE / "results-german.md.in").read_text("utf-8"))
    (HERE.parent / "docs/results/german.md").write_text(template.substitute(page), "utf-8")


if __name__ == "__main__":
    main()
