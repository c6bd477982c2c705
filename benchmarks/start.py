"""Time a new process to its first vector, and the plain path that gives it.

Usage: python benchmarks/start.py TEXTS...
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import peers
from speed import seconds
from texts import each, sample

from compose import Additive, WordVectors

TURNS = 9
FIRST = "import compose; {}compose.Additive().encode('a noisy dog')"


def run(script: str, cache: Path) -> float:
    """Return the seconds that a new process takes."""
    began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    return time.perf_counter() - began


def main() -> None:
    """Print a Markdown table, and two rates."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    texts = sample(parser.parse_args().texts, 2000)
    with TemporaryDirectory() as scratch:
        empty, warm, theirs = (Path(scratch, name) for name in ("empty", "warm", "model2vec"))
        peers.model2vec(WordVectors.load("mini-en-1"), strip_accents=True).save_pretrained(theirs)
        load = f"from model2vec import StaticModel; StaticModel.from_pretrained({str(theirs)!r})"
        jobs = {
            "`import sklearn.base`": ("import sklearn.base", empty),
            "The first vector, with no cache": (FIRST.format(""), empty),
            "The first vector, with cached kernels": (FIRST.format(""), warm),
            "The same after `warm_up()`": (FIRST.format("compose.warm_up(); "), warm),
            "model2vec's first vector, on the same table": (f"{load}.encode('a noisy dog')", empty),
        }
        run(FIRST.format("compose.warm_up(); "), warm)
        turns = [[run(*job) for job in jobs.values()] for _ in range(TURNS)]
        print("| A new process | Seconds | Times the import |\n|---|--:|--:|")
        for at, name in enumerate(jobs):
            own, ratio = median(turn[at] for turn in turns), median(t[at] / t[0] for t in turns)
            print(f"| {name} | {own:.2f} | {ratio:.2f} |")

        os.environ["NUMBA_CACHE_DIR"], mean = str(empty), Additive(on_empty="ignore")
        bulk = len(texts) / seconds(lambda: mean.transform(texts))
        singly = len(texts) / seconds(lambda: each(mean.encode, texts))
    assert "numba" not in sys.modules
    print(f"\nThe plain path takes {bulk:,.0f} sentences a second, or {singly:,.0f} one a call.")


if __name__ == "__main__":
    main()
