"""Time the methods against their peers, on the same texts and table, from raw strings.

Usage: python benchmarks/speed.py VECTORS TEXTS... [--chart PNG]
"""

import argparse
import os
import random
import re
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import chart
import numpy as np
import peers
from threadpoolctl import threadpool_limits

from compose import GEM, SIF, Additive, Composer, Multiplicative, WordVectors
from compose._core import method_of
from compose.exceptions import SignedTableWarning
from compose.text._input import Batches

Jobs = dict[str, Callable[[], object]]

TURN = 1.5  # seconds
QUIET = {"on_empty": "ignore"}
TO_CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ",
)


def sample(files: list[Path], count: int) -> list[str]:
    """Return shuffled lines, lying in memory in order, as if read from one file."""
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    random.Random(0).shuffle(lines)
    return "\n".join(lines[:count]).split("\n")


def report(title: str, n_texts: int, rivals: Jobs, ours: Jobs, rounds: int) -> dict[str, float]:
    """Run the jobs in turn, so that a slow spell of the machine falls on all, and keep the best.

    Within its turn a job repeats, since a virtual machine is slow to hand out memory at first.
    """
    times = dict.fromkeys(rivals | ours, np.inf)
    for _ in range(rounds):
        for name, job in (rivals | ours).items():
            began = time.perf_counter()
            while (start := time.perf_counter()) < began + TURN:
                job()
                times[name] = min(times[name], time.perf_counter() - start)
    fastest = min(times[name] for name in rivals)
    print(f"\n| {title} | Texts a second | Against the fastest peer |\n|---|--:|--:|")
    for name, seconds in times.items():
        rate = float(f"{n_texts / seconds:.3g}")
        print(f"| {name} | {rate:,.0f} | {fastest / seconds:.2f} |", flush=True)
    return {name: n_texts / seconds for name, seconds in times.items()}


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
    batches = [method_of(composer)._splitter.split(batch) for batch in Batches(texts)]

    def pool() -> None:
        out = np.empty((len(texts), composer.vectors_.dim), np.float32)
        for tokens in batches:
            method_of(composer)._pool(tokens, out[tokens.start : tokens.start + len(tokens)])

    return pool


def each(encode: Callable[[str], object], texts: list[str]) -> None:
    """Make one call for each text, as a server does."""
    for text in texts:
        encode(text)


def main() -> None:
    """Print Markdown tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path, help="a table of lower-case words")
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to draw the first table")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    threadpool_limits(1)
    warnings.simplefilter("ignore", SignedTableWarning)
    table, texts = WordVectors.load(arguments.vectors), sample(arguments.texts, arguments.count)
    table = WordVectors(*peers.without_punctuation(table))
    show = partial(report, rounds=arguments.rounds)

    def against(title: str, mean: Additive, texts: list, **encoders: peers.Encoder) -> None:
        ours = {"`Additive`": partial(mean.transform, texts)}
        show(title, len(texts), checked(mean, texts, encoders), ours)

    mean, model2vec = Additive(table, **QUIET).fit([]), peers.model2vec(table).encode
    usual = {"model2vec": model2vec, "CountVectorizer": peers.count_vectorizer(table)}
    ours: Jobs = {"The floor: pooling ready ids": floor(mean, texts)}
    ours["`Additive`, two threads"] = partial(Additive(table, n_jobs=2, **QUIET).transform, texts)
    for method in (Additive, Multiplicative, SIF, GEM):
        fitted = method(table, **QUIET).fit(texts[:5000])
        ours[f"`{method.__name__}.transform`"] = partial(fitted.transform, texts)
    ours |= {f"`{method.__name__}.fit`": partial(method(table).fit, texts) for method in (SIF, GEM)}
    rivals = checked(mean, texts, usual | {"gensim": peers.gensim(table)})
    rates = show("Sentences", len(texts), rivals, ours)
    if arguments.chart:
        drawn = {name: rate for name, rate in rates.items() if ".fit" not in name}
        chart.draw(drawn, [name for name in ours if "floor" not in name], arguments.chart)

    gem, few = GEM(table, **QUIET).fit(texts[:5000]), texts[:1000]
    twin = checked(gem, few, {"GEM in plain NumPy": peers.numpy_gem(gem)})
    show("GEM", len(few), twin, {"`GEM.transform`": partial(gem.transform, few)})

    documents = [" ".join(texts[at : at + 27]) for at in range(0, len(texts), 27)]
    against("Documents of 300 words", mean, [d for d in documents if d.isascii()], **usual)
    lists = [re.findall(r"\w+", text.lower()) for text in texts]
    against(
        "Token lists", mean, lists, CountVectorizer=peers.count_vectorizer(table, is_split=True)
    )
    calls = {
        "model2vec": model2vec,
        "`Additive.encode`": mean.encode,
        "`Additive.encode`, never fitted": Additive(table, **QUIET).encode,
        "`SIF.encode`": SIF(table, **QUIET).fit(texts[:5000]).encode,
        "`GEM.encode`": gem.encode,
    }
    singly = {name: partial(each, call, texts[:20_000]) for name, call in calls.items()}
    show("One sentence a call", len(texts[:20_000]), {"model2vec": singly.pop("model2vec")}, singly)

    spelt = {word.translate(TO_CYRILLIC): row for row, word in enumerate(table.words)}
    cyrillic = WordVectors(spelt.keys(), table.matrix[list(spelt.values())])
    respelt = [text.translate(TO_CYRILLIC) for text in texts]
    mean_in_cyrillic, peer = Additive(cyrillic, **QUIET), peers.model2vec(cyrillic).encode
    latin = {"`Additive`, in Latin letters": partial(mean.transform, texts)}
    rates = show(
        "The sentences in Cyrillic letters",
        len(texts),
        checked(mean_in_cyrillic, respelt, {"model2vec": peer}),
        {"`Additive`": partial(mean_in_cyrillic.transform, respelt)} | latin,
    )
    growth = len("".join(respelt).encode()) / len("".join(texts).encode())
    ratio = growth * rates["`Additive`"] / rates["`Additive`, in Latin letters"]
    print(f"\nIn bytes a second, Cyrillic runs at {ratio:.2f} times the rate of Latin.")

    built_in = WordVectors.load("mini-en-1")
    peer = peers.model2vec(built_in, strip_accents=True).encode
    against("The sentences on the built-in table", Additive(**QUIET), texts, model2vec=peer)


if __name__ == "__main__":
    main()
