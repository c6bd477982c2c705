"""Inputs from outside the repository. A missing one skips a test, or in CI fails it."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from scipy.stats import spearmanr

ROOT = Path(__file__).parents[1]
STS_SETS = ["STS12", "STS13", "STS14", "STS15", "STS16", "STS-B", "SICK-R"]


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def require(path):
    if not path.exists():
        missing(path)
    return path


def require_module(name):
    if find_spec(name.partition(".")[0]) is None:
        missing(name)
    return import_module(name)


def shared(name):
    return require(ROOT.parent / "shared" / "data" / name)


def lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def write_word2vec(table, path, binary=False):
    rows = [
        row.tobytes() if binary else " ".join(map(str, row)).encode() + b"\n"
        for row in table.matrix
    ]
    records = (word.encode() + b" " + row for word, row in zip(table.words, rows, strict=True))
    path.write_bytes(f"{len(table)} {table.dim}\n".encode() + b"".join(records))


@cache
def sts(name):
    """Return the left sentences, the right ones and the scores of a set's scored pairs."""
    if name == "SICK-R":
        rows = [line.split("\t") for line in lines(shared("senteval/SICK/SICK_test_annotated.txt"))]
        pairs = [row[1:4] for row in rows[1:]]
    elif name.startswith("STS-B"):
        split = "dev" if name.endswith("dev") else "test"
        path = shared(f"senteval/STS/STSBenchmark/sts-{split}.csv")
        pairs = [(row[5], row[6], row[4]) for row in (line.split("\t") for line in lines(path))]
    else:
        pairs = []
        for gold in sorted(shared(f"senteval/STS/{name}-en-test").glob("STS.gs.*.txt")):
            inputs = lines(gold.with_name(gold.name.replace(".gs.", ".input.")))
            scored = zip(inputs, lines(gold), strict=True)
            pairs += [(*line.split("\t")[:2], score) for line, score in scored if score.strip()]
    left, right, scores = zip(*pairs, strict=True)
    return list(left), list(right), list(map(float, scores))


def sts_score(composer, name, correlation=spearmanr):
    """Fit on both sides of a set's pairs, and correlate their cosines with the scores."""
    left, right, scores = sts(name)
    cosines = composer.fit(left + right).similarity_pairwise(left, right)
    return 100 * correlation(cosines, scores).statistic
