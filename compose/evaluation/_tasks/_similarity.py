"""STS12-16, the STS Benchmark and SICK, scored by cosine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from compose.evaluation._sources import STS_YEARS
from compose.evaluation._task import Measure, Outcome, Run, Task, cosines
from compose.evaluation._tasks._lines import lines, number, records
from compose.exceptions import FormatError

# What each protocol reports first.
PROTOCOLS = {
    "simcse": Measure("spearman", "pooled"),
    "senteval": Measure("pearson", "mean"),
    "arora2017": Measure("pearson", "mean"),
}
SUBSETS = {year: tuple(subsets) for year, (_, subsets) in STS_YEARS.items()}
SEVEN = (*(f"sts{year}" for year in SUBSETS), "stsb", "sick-r")
SICK_FILES = {"train": "train", "dev": "trial", "test": "test_annotated"}


class Pair(NamedTuple):
    """Two sentences and their rating."""

    left: str
    right: str
    score: float


def read_year(run: Run, year: int) -> dict[str, list[Pair]]:
    """Return the scored pairs of each subset. A blank gold line marks a pair that has no score."""
    subsets = {}
    for subset in SUBSETS[year]:
        inputs, gold = (
            run.file(f"STS/STS{year}-en-test/STS.{kind}.{subset}.txt") for kind in ("input", "gs")
        )
        pairs = records(inputs, _two_sentences, "two sentences with a tab between them")
        is_scored = [bool(line.strip()) for line in lines(gold)]
        if len(is_scored) < len(pairs) or any(is_scored[len(pairs) :]):
            raise FormatError(
                f"{gold} has {len(is_scored):,} lines, but {inputs.name} has {len(pairs):,} pairs."
            )
        scored = (pair for pair, keep in zip(pairs, is_scored, strict=False) if keep)
        scores = records(gold, number, "a score")
        subsets[subset] = [Pair(*pair, score) for pair, score in zip(scored, scores, strict=True)]
    return subsets


def read_pairs(
    path: Path, columns: tuple[int, ...], expected: str, *, header: bool = False
) -> list[Pair]:
    """Read the tab-separated `columns`, counted from 0, of two texts and their rating."""
    left, right, score = columns

    def parse(line: str) -> Pair:
        fields = line.split("\t")
        return Pair(fields[left], fields[right], number(fields[score]))

    return records(path, parse, expected, header=header)


def read_stsb(run: Run, split: str) -> list[Pair]:
    """Return the pairs of "train", "dev" or "test"."""
    path = run.file(f"STS/STSBenchmark/sts-{split}.csv")
    return read_pairs(path, (5, 6, 4), "a score and two sentences in columns 5 to 7")


def read_sick(run: Run, split: str) -> list[Pair]:
    """Return the pairs of "train", "dev" or "test"."""
    path = run.file(f"SICK/SICK_{SICK_FILES[split]}.txt")
    expected = "two sentences and a score in columns 2 to 4"
    return read_pairs(path, (1, 2, 3), expected, header=True)


def _two_sentences(line: str) -> tuple[str, str]:
    left, right, *_ = line.split("\t")
    return left, right


def score_by_cosine(run: Run, subsets: dict[str, list[Pair]]) -> Outcome:
    """Fit as the protocol says, and compare each pair."""
    every = [pair for pairs in subsets.values() for pair in pairs]
    if run.protocol == "arora2017":
        predicted = np.concatenate([_cosines_by_file(run, pairs) for pairs in subsets.values()])
    else:
        predicted = _cosines(run, every, "the scored sentences")
    aggregates = ("pooled", "mean", "weighted-mean")
    measures = [Measure(metric, how) for metric in ("spearman", "pearson") for how in aggregates]
    measures.sort(key=lambda measure: measure != PROTOCOLS[run.protocol])
    if len(subsets) > 1:
        metrics = ("spearman", "pearson")
        measures += [Measure(metric, subset=subset) for subset in subsets for metric in metrics]
    names = np.repeat(list(subsets), [len(pairs) for pairs in subsets.values()])
    return Outcome(np.array([pair.score for pair in every]), predicted, measures, names)


def _cosines(run: Run, pairs: list[Pair], scope: str) -> np.ndarray:
    left, right = [pair.left for pair in pairs], [pair.right for pair in pairs]
    encode = run.encoder(left + right, described_as=scope)
    return cosines(encode(left), encode(right))


def _cosines_by_file(run: Run, pairs: list[Pair]) -> np.ndarray:
    if not run.is_composer:  # Two fits would give it two sets of axes.
        return _cosines(run, pairs, "each scored file")
    sides = [pair.left for pair in pairs], [pair.right for pair in pairs]
    scope = "each side of each scored file"
    left, right = (run.encoder(side, described_as=scope)(side) for side in sides)
    if left.shape != right.shape:
        raise FormatError(
            'protocol="arora2017" fits on each side apart, which gives this encoder vectors that '
            "cannot be compared. Fit it beforehand, or use another protocol."
        )
    return cosines(left, right)


@dataclass(repr=False)
class Cosine(Task):
    """Rated pairs of sentences, in one or more subsets."""

    name: str
    title: str
    read: Callable[[Run], dict[str, list[Pair]]]
    citations: tuple[str, ...]
    method: str = "cosine"

    def __post_init__(self) -> None:
        self.caveat = "STS13 lacks its SMT subset." if self.name == "sts13" else ""

    def run(self, run: Run) -> Outcome:
        """Score one encoder."""
        return score_by_cosine(run, self.read(run))


TASKS: list[Task] = [
    *(
        Cosine(f"sts{year}", f"STS{year}", partial(read_year, year=year), (f"agirre20{year}",))
        for year in SUBSETS
    ),
    Cosine("stsb", "STS-B", lambda run: {"test": read_stsb(run, "test")}, ("cer2017",)),
    Cosine("sick-r", "SICK-R", lambda run: {"test": read_sick(run, "test")}, ("marelli2014",)),
    Cosine("stsb-dev", "STS-B dev", lambda run: {"dev": read_stsb(run, "dev")}, ("cer2017",)),
]
