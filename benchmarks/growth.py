"""Time inputs that could cost the square of their size, at a size and at ten times that size.

Usage: python benchmarks/growth.py [--only WORD]

It needs the extra `learned`. Times are the process's CPU time, and the best of three.
"""

import argparse
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import compose
from compose import Additive, PowerMean
from compose.exceptions import InputError
from compose.explore import nearest_texts
from compose.structured import Tree

Call = Callable[[], object]
WORDS = ["old", "red", "small", "dog", "house", "river", "music"]


def words(n: int) -> list[str]:
    """Return `n` known words."""
    return np.random.default_rng(n).choice(WORDS, n).tolist()


def chain(n: int) -> Tree:
    """Make a noun with a chain of `n` modifiers, each the head of the one before."""
    return Tree([*words(n), "dog"], [*range(1, n + 1), -1], ["amod"] * n + ["root"])


def comb(n: int) -> Tree:
    """Make a constituency tree that is `n` deep."""
    parents = [n + 1, *range(n + 1, 2 * n + 1), *range(n + 2, 2 * n + 1), -1]
    return Tree(words(n + 1), parents, [""] * len(parents), kind="constituency")


def marks(n: int) -> Call:
    """Compose a letter with `n` pairs of combining marks."""
    return lambda: Additive().transform(["a" + "\u0301\u0316" * n])


def composing(name: str, tree: Callable[[int], Tree], n: int) -> Call:
    """Compose one tree."""
    return partial(compose.make(name).fit([tree(2), tree(3)] * 5, [0, 1] * 5).transform, [tree(n)])


def training(name: str, tree: Callable[[int], Tree], n: int) -> Call:
    """Train for one step, on that tree and a small one."""
    composer = compose.make(name, n_epochs=1, validation_fraction=0)
    return partial(composer.fit, [tree(n), tree(2)], [0, 1])


def ranking(n: int) -> Call:
    """Rank all of `n` texts."""
    vectors = np.random.default_rng(0).normal(size=(n, len(Additive().encode("dog"))))
    return partial(nearest_texts, Additive(), words(10), words(n), n, vectors=vectors.astype("f"))


def explaining(composer: compose.Composer, n: int) -> Call:
    """Explain two texts of `n` words, and lay the result out."""
    texts = " ".join(words(n)), " ".join(words(n)[::-1])
    return lambda: str(composer.explain(*texts))


CASES: list[tuple[str, Callable[[int], Call], int]] = [
    ("Pairs of combining marks on one letter", marks, 40_000),
    ("Depth of a tree, MV-RNN", partial(composing, "mv-rnn", comb), 1000),
    ("Depth of a tree, RNTN", partial(composing, "rntn", comb), 1000),
    ("Depth of a tree, DT-RNN", partial(composing, "dt-rnn", chain), 1000),
    ("Depth of a tree, training MV-RNN", partial(training, "mv-rnn", comb), 1000),
    ("Depth of a tree, training DT-RNN", partial(training, "dt-rnn", chain), 1000),
    ("Texts that `nearest_texts` ranks for ten queries", ranking, 10_000),
    ("Modifiers of one noun, `DisCoCat`", partial(composing, "discocat", chain), 20_000),
    ("Words in each text, printing `explain`", partial(explaining, Additive()), 2000),
    ("The same by leave-one-out, `PowerMean`", partial(explaining, PowerMean()), 1000),
]


def seconds(call: Call) -> str:
    """Time a call, unless it is refused."""
    try:
        return f"{min(timeit.repeat(call, timer=time.process_time, repeat=3, number=1)):.3f}"
    except InputError:
        return "refused"


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="WORD", help="the rows that hold this")
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    compose.warm_up()
    torch.set_num_threads(1)  # Threads that wait would count as work.
    threadpool_limits(1)
    print("| Input | Size | Seconds | At ten times the size |\n|---|--:|--:|--:|")
    for title, case, n in CASES:
        if only in title:
            print(f"| {title} | {n:,} | {seconds(case(n))} | {seconds(case(10 * n))} |", flush=True)


if __name__ == "__main__":
    main()
