"""Time `transform` for every method that needs no labels, with its default parameters.

Usage: python benchmarks/methods.py VECTORS CORPUS.conllu TEXTS...
"""

import argparse
import warnings
from functools import partial
from itertools import islice
from pathlib import Path

from speed import seconds
from texts import sample
from threadpoolctl import threadpool_limits

import compose
from compose.exceptions import SignedTableWarning
from compose.learned import Learned
from compose.structured import read_conllu

# The slow and the wide get fewer texts.
FEWER = {"kintsch": 1000, "paragraph-vectors": 1000, "tensor-product": 1000}
PARSED = ("lexical-function", "full-additive", "discocat")


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path)
    parser.add_argument("corpus", type=Path, help="parsed sentences, to fit the grammar models on")
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    arguments = parser.parse_args()
    threadpool_limits(1)
    compose.warm_up()
    warnings.simplefilter("ignore", SignedTableWarning)
    texts, trees = (
        sample(arguments.texts, 50_000),
        list(islice(read_conllu(arguments.corpus), 10_000)),
    )
    print("| | Columns | Sentences a second |\n|---|--:|--:|")
    for name in compose.methods():
        composer = compose.make(name, arguments.vectors, on_empty="ignore")
        if isinstance(composer, Learned):
            continue
        composer.fit(trees if name in PARSED else texts[:2000])
        some = texts[: 1000 if name in PARSED else FEWER.get(name)]
        width = composer.transform(some[:9]).shape[1]
        best = seconds(partial(composer.transform, some))
        print(f"| {name} | {width:,} | {float(f'{len(some) / best:.2g}'):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
