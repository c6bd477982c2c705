"""Time the methods against their peers, on the same texts and table, from raw strings.

Usage: python benchmarks/speed.py VECTORS TEXTS... [--chart PNG]
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from statistics import median

import chart
import numpy as np
import peers
import pyarrow as pa
from texts import TO_CYRILLIC, each, in_documents, in_tokens, respelt, sample
from threadpoolctl import threadpool_limits

from compose import GEM, SIF, Additive, Composer, Multiplicative, PowerMean, WordVectors, warm_up
from compose._core import method_of
from compose.exceptions import SignedTableWarning
from compose.text._input import Batches

Jobs = dict[str, Callable[[], object]]

TURN = 1.0  # seconds
QUIET = {"on_empty": "ignore"}


def anew(composer: Composer, texts: object) -> Callable[[], object]:
    """Return a job for a copy of a composer, so that it gains nothing from the words met before."""
    return lambda: deepcopy(composer).transform(texts)


def seconds(job: Callable[[], object]) -> float:
    """Take a turn. The job repeats, since a virtual machine is slow to hand out memory at first."""
    times: list[float] = []
    while sum(times) < TURN or len(times) < 2:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def report(title: str, n_texts: int, rivals: Jobs, ours: Jobs, rounds: int) -> dict[str, float]:
    """Run the jobs in turn, so that a slow spell of the machine falls on all, and take medians."""
    turns = [{name: seconds(job) for name, job in (rivals | ours).items()} for _ in range(rounds)]
    rates = {name: n_texts / median(turn[name] for turn in turns) for name in turns[0]}
    fastest = max(rivals, key=rates.__getitem__)
    print(f"\n| {title} | Texts a second | Against the fastest peer |\n|---|--:|--:|")
    for name, rate in rates.items():
        ratio = median(turn[fastest] / turn[name] for turn in turns)
        print(f"| {name} | {float(f'{rate:.3g}'):,.0f} | {ratio:.2f} |", flush=True)
    return rates


def checked(composer: Composer, texts: list, encoders: dict[str, peers.Encoder]) -> Jobs:
    """Return the peers' jobs, if they agree. Their rules for rare characters differ a little."""
    some = texts[:5000]
    ours = composer.transform(some)
    for name, encode in encoders.items():
        error = np.abs(encode(some) - ours).max(axis=1)
        agree = np.mean(error <= 1e-4 * np.abs(ours).max(axis=1))
        if agree < 0.98:
            raise SystemExit(f"{name} agrees on only {agree:.1%} of the texts.")
    return {name: partial(encode, texts) for name, encode in encoders.items()}


def floor(composer: Additive, texts: list[str]) -> Callable[[], None]:
    """Return a job that pools ready ids into a new matrix."""
    batches = [method_of(composer)._splitter.split(batch) for batch in Batches(texts).large(1)]

    def pool() -> None:
        out = np.empty((len(texts), composer.vectors_.dim), np.float32)
        for tokens in batches:
            method_of(composer)._pool(tokens, out[tokens.start : tokens.start + len(tokens)])

    return pool


def main() -> None:
    """Print Markdown tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path, help="a table of lower-case words")
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="where to draw the first table")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    threadpool_limits(1)
    warm_up()
    warnings.simplefilter("ignore", SignedTableWarning)
    table, texts = WordVectors.load(arguments.vectors), sample(arguments.texts, arguments.count)
    table = WordVectors(*peers.without_punctuation(table))
    show = partial(report, rounds=arguments.rounds)

    def against(title: str, mean: Additive, texts: list, **encoders: peers.Encoder) -> None:
        ours = {"`Additive`": anew(mean, texts)}
        show(title, len(texts), checked(mean, texts, encoders), ours)

    mean, model2vec = Additive(table, **QUIET).fit([]), peers.model2vec(table).encode
    usual = {"model2vec": model2vec, "CountVectorizer": peers.count_vectorizer(table)}
    ours: Jobs = {"The floor: pooling ready ids": floor(mean, texts)}
    ours["`Additive`, two threads"] = anew(Additive(table, n_jobs=2, **QUIET).fit([]), texts)
    ours["`Additive`, from an Arrow column"] = anew(mean, pa.array(texts))
    for method in (Additive, Multiplicative, SIF, PowerMean, GEM):
        fitted = method(table, **QUIET).fit(texts[:5000])
        ours[f"`{method.__name__}.transform`"] = anew(fitted, texts)
    ours |= {f"`{method.__name__}.fit`": partial(method(table).fit, texts) for method in (SIF, GEM)}
    rivals = checked(mean, texts, usual | {"gensim": peers.gensim(table)})
    rates = show("Sentences", len(texts), rivals, ours)
    if arguments.chart:
        drawn = {name: rate for name, rate in rates.items() if ".fit" not in name}
        chart.draw(drawn, [name for name in ours if "floor" not in name], arguments.chart)

    gem, few = GEM(table, **QUIET).fit(texts[:5000]), texts[:1000]
    twin = checked(gem, few, {"GEM in plain NumPy": peers.numpy_gem(gem)})
    show("GEM", len(few), twin, {"`GEM.transform`": partial(gem.transform, few)})

    against("Documents of 300 words", mean, in_documents(texts), **usual)
    lists = in_tokens(texts)
    against(
        "Token lists", mean, lists, CountVectorizer=peers.count_vectorizer(table, is_split=True)
    )
    calls = {
        "model2vec": model2vec,
        "`Additive.encode`": mean.encode,
        "`Additive.encode`, never fitted": Additive(table, **QUIET).encode,
        "`Additive.transform` of one": lambda text: mean.transform([text]),
        "`SIF.encode`": SIF(table, **QUIET).fit(texts[:5000]).encode,
        "`GEM.encode`": gem.encode,
    }
    singly = {name: partial(each, call, texts[:20_000]) for name, call in calls.items()}
    show("One sentence a call", len(texts[:20_000]), {"model2vec": singly.pop("model2vec")}, singly)

    cyrillic, in_cyrillic = respelt(table, texts, TO_CYRILLIC)
    mean_in_cyrillic, peer = Additive(cyrillic, **QUIET).fit([]), peers.model2vec(cyrillic).encode
    latin = {"`Additive`, in Latin letters": anew(mean, texts)}
    rates = show(
        "The sentences in Cyrillic letters",
        len(texts),
        checked(mean_in_cyrillic, in_cyrillic, {"model2vec": peer}),
        {"`Additive`": anew(mean_in_cyrillic, in_cyrillic)} | latin,
    )
    growth = len("".join(in_cyrillic).encode()) / len("".join(texts).encode())
    ratio = growth * rates["`Additive`"] / rates["`Additive`, in Latin letters"]
    print(f"\nIn bytes a second, Cyrillic runs at {ratio:.2f} times the rate of Latin.")

    mean = Additive(**QUIET).fit([])
    rivals = checked(
        mean, texts, {"model2vec": peers.model2vec(mean.vectors_, strip_accents=True).encode}
    )
    ours = {"The floor: pooling ready ids": floor(mean, texts), "`Additive`": anew(mean, texts)}
    show("The sentences on the built-in table", len(texts), rivals, ours)


if __name__ == "__main__":
    main()
