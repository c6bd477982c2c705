"""Time this checkout against another, such as a release, and against model2vec.

Usage: python benchmarks/release.py OTHER_CHECKOUT VECTORS TEXTS... [--only REGEX]

Each checkout has a process of its own. They take turns, and a ratio is the median over the turns.
"""

import argparse
import os
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from statistics import median

import peers
from texts import TO_CYRILLIC, TO_HAN, each, in_documents, in_tokens, respelt, sample
from threadpoolctl import threadpool_limits

import compose
from compose import GEM, SIF, Additive, PowerMean, WordVectors

Job = Callable[[], Callable[[], object]]  # It returns what is timed.


def jobs(vectors: Path, texts: list[str]) -> dict[str, Job]:
    """Name the jobs. In bulk, each turn has a new copy of its composer, which has met no word."""
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    table = WordVectors(*peers.without_punctuation(WordVectors.load(vectors)))
    mean, sif, gem, power = (
        kind(table).fit(texts[:5000]) for kind in (Additive, SIF, GEM, PowerMean)
    )
    built_in, both_cores = Additive().fit([]), Additive(table, n_jobs=2).fit([])
    cyrillic, in_cyrillic = respelt(table, texts, TO_CYRILLIC)
    han, in_han = respelt(table, texts[:20_000], TO_HAN)
    theirs = peers.model2vec(table).encode
    theirs_built_in = peers.model2vec(built_in.vectors_, strip_accents=True).encode

    def bulk(composer: compose.Composer, texts: object = texts) -> Job:
        return lambda: partial(deepcopy(composer).transform, texts)

    def singly(encode: Callable[[str], object], count: int = 20_000) -> Job:
        return lambda: partial(each, encode, texts[:count])

    return {
        "Additive, built-in": bulk(built_in),
        "Additive": bulk(mean),
        "SIF": bulk(sif),
        "GEM": bulk(gem),
        "PowerMean": bulk(power),
        "Additive, two threads": bulk(both_cores),
        "Additive, built-in, two threads": bulk(Additive(n_jobs=2).fit([])),
        "documents": bulk(mean, in_documents(texts)),
        "token lists": bulk(mean, in_tokens(texts)),
        "Cyrillic": bulk(Additive(cyrillic).fit([]), in_cyrillic),
        "Han": bulk(Additive(han).fit([]), in_han),
        "Han, built-in": bulk(built_in, in_han),
        "longest match": bulk(Additive(table, tokenizer="longest").fit([]), texts[:50_000]),
        "pyarrow": bulk(mean, pa.array(texts)),
        "pandas": bulk(mean, pd.Series(texts, dtype="string[pyarrow]")),
        "Polars": bulk(mean, pl.Series(texts)),
        "SIF.fit": lambda: partial(SIF(table).fit, texts),
        "idf fit": lambda: partial(Additive(table, weights="idf").fit, texts),
        "GEM.fit": lambda: partial(GEM(table).fit, texts[:30_000]),
        "Additive.encode": singly(mean.encode),
        "SIF.encode": singly(sif.encode),
        "GEM.encode": singly(gem.encode, 3000),
        "transform of one": singly(lambda text: mean.transform([text]), 3000),
        "model2vec": lambda: partial(theirs, texts),
        "model2vec, built-in": lambda: partial(theirs_built_in, texts),
        "model2vec.encode": singly(theirs),
    }


def serve(arguments: argparse.Namespace) -> None:
    """List the jobs, then time each that standard input names."""
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    getattr(compose, "warm_up", int)()
    named = jobs(arguments.vectors, sample(arguments.texts, arguments.count))
    print("|".join(named), flush=True)
    for line in sys.stdin:
        job, start = named[line.strip()](), time.perf_counter()
        job()
        print(time.perf_counter() - start, flush=True)


def seconds(process: subprocess.Popen, name: str) -> float:
    """Give a process a turn."""
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def peer_of(name: str) -> str:
    """Return the job of this checkout that another is set against."""
    if name.endswith(", two threads"):
        return name.removesuffix(", two threads")
    if name in ("pyarrow", "pandas", "Polars"):
        return "Additive"
    if name == "Additive, built-in":
        return "model2vec, built-in"
    if name in ("Additive.encode", "SIF.encode"):
        return "model2vec.encode"
    return "model2vec" if name in ("Additive", "SIF", "GEM") else ""


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="the folder that holds the other's compose")
    parser.add_argument("vectors", type=Path, help="a table of lower-case words")
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--turns", type=int, default=11)
    parser.add_argument("--only", default="", help="a regular expression for the jobs' names")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve(arguments)
    ours, other = (
        subprocess.Popen(
            [sys.executable, *sys.argv, "--serve"],
            env=os.environ | {"PYTHONPATH": str(root), "RAYON_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for root in (Path(__file__).parents[1], arguments.other)
    )
    names, _ = (process.stdout.readline().strip().split("|") for process in (ours, other))
    print("| Job | Seconds | Times the other's speed | Times that of |\n|---|--:|--:|---|")
    for name in names:
        if name.startswith("model2vec") or not re.search(arguments.only, name):
            continue
        sides = [(ours, name), (other, name), *([(ours, peer)] if (peer := peer_of(name)) else [])]
        turns = [
            {side: seconds(*side) for side in sides[:: (-1) ** turn]}
            for turn in range(arguments.turns + 1)
        ][1:]  # The first compiles.
        ratios = [median(turn[side] / turn[ours, name] for turn in turns) for side in sides[1:]]
        own, against = median(turn[ours, name] for turn in turns), f"{peer}: {ratios[-1]:.2f}"
        print(f"| {name} | {own:.3f} | {ratios[0]:.2f} | {peer and against} |", flush=True)


if __name__ == "__main__":
    main()
