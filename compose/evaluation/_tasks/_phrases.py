"""Similarity of short phrases, scored by cosine."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from compose.evaluation._task import Measure, Outcome, Run, Task, cosines
from compose.evaluation._tasks._lines import lines, number, records
from compose.evaluation._tasks._similarity import Pair, read_pairs
from compose.exceptions import FormatError, MissingFileError

_ML2010_TYPES = ("adjectivenouns", "compoundnouns", "verbobjects")


class Layout(NamedTuple):
    """A file with one rating a row. The phrases are templates over the names of its columns."""

    columns: str
    left: str
    right: str

    def parse(self, line: str) -> dict[str, str]:
        """Name a row's fields."""
        row = dict(zip(self.columns.split(), line.split(), strict=True))
        # GS2011 has one rating of 0 on its scale of 1 to 7. It counts among its 2,500.
        if not 0 <= number(row["rating"]) <= 7 or row.get("type") not in (None, *_ML2010_TYPES):
            raise ValueError(line)
        return row


_ML2010 = "participant type group a1 a2 b1 b2 rating"
_SUBJECT_VERB = Layout(
    "participant verb noun landmark rating hilo", "{noun} {verb}", "{noun} {landmark}"
)
_IN_ORDER = Layout(_ML2010, "{a1} {a2}", "{b1} {b2}")
_OBJECT_FIRST = Layout(_ML2010, "{a2} {a1}", "{b2} {b1}")
_TRANSITIVE = Layout(
    "participant verb subject object landmark rating hilo",
    "{subject} {verb} {object}",
    "{subject} {landmark} {object}",
)
_WITH_ADJECTIVES = Layout(
    "sentence annotator adjective1 subject landmark verb adjective2 object rating",
    "{adjective1} {subject} {verb} {adjective2} {object}",
    "{adjective1} {subject} {landmark} {adjective2} {object}",
)
_TWO_SENTENCES = Layout(
    "annotator subject1 verb1 object1 subject2 verb2 object2 rating",
    "{subject1} {verb1} {object1}",
    "{subject2} {verb2} {object2}",
)


def read_ratings(
    run: Run, files: tuple[str, ...], layout: Layout, of_type: str | None = None
) -> list[Pair]:
    """Return a pair for each rating in the first of `files` that exists."""
    path = _find(run, *files)
    first = next((line.split() for line in lines(path) if line.strip()), [])
    has_header = not any(field[0].isdigit() for field in first)
    if layout is _TWO_SENTENCES and len(first) == 7:  # Hashimoto's copy names no annotator.
        layout = layout._replace(columns=layout.columns.removeprefix("annotator "))
    expected = f"the columns '{layout.columns}', with a rating from 0 to 7"
    rows = records(path, layout.parse, expected, header=has_header)
    if of_type and not (rows := [row for row in rows if row["type"] == of_type]):
        raise FormatError(f"{path} has no rows of the type {of_type!r}.")
    return [
        Pair(layout.left.format_map(row), layout.right.format_map(row), float(row["rating"]))
        for row in rows
    ]


def read_bird(run: Run) -> list[Pair]:
    """Return BiRD's pairs, each of which has one score."""
    expected = "two terms in columns 2 and 3 and a score in column 7, with tabs between"
    return read_pairs(run.file("phrases/BiRD.txt"), (1, 2, 6), expected, header=True)


def _find(run: Run, usual: str, *others: str) -> Path:
    try:
        return run.file(f"phrases/{usual}")
    except MissingFileError:
        for name in others:
            with suppress(MissingFileError):
                return run.file(f"phrases/{name}")
        raise


@dataclass(repr=False)
class Phrases(Task):
    """Pairs of phrases, each with one or more ratings."""

    name: str
    title: str
    read: Callable[[Run], list[Pair]]
    citations: tuple[str, ...]
    measures: tuple[Measure, ...] = (Measure("spearman"), Measure("spearman", "item-means"))
    method: str = "cosine"

    def run(self, run: Run) -> Outcome:
        """Score one encoder. It sees each pair once, however many people rated it."""
        ratings = self.read(run)
        pairs: dict[tuple[str, str], int] = {}
        units = np.array([pairs.setdefault((a, b), len(pairs)) for a, b, _ in ratings], np.int64)
        left, right = map(list, zip(*pairs, strict=True))
        encode = run.encoder(left + right, described_as="the scored phrases")
        predicted = cosines(encode(left), encode(right))
        gold = np.array([rating.score for rating in ratings])
        details = {"pairs": len(pairs), "ratings": len(ratings)}
        return Outcome(gold, predicted[units], list(self.measures), units=units, details=details)


def _rated(
    title: str, citation: str, layout: Layout, *files: str, of_type: str | None = None
) -> Task:
    read = partial(read_ratings, files=files, layout=layout, of_type=of_type)
    return Phrases(title.lower(), title, read, (citation,))


TASKS: list[Task] = [
    _rated("ML2008", "mitchell2008", _SUBJECT_VERB, "ML2008.txt"),
    _rated("ML2010-AN", "mitchell2010", _IN_ORDER, "ML2010.txt", of_type="adjectivenouns"),
    _rated("ML2010-NN", "mitchell2010", _IN_ORDER, "ML2010.txt", of_type="compoundnouns"),
    _rated("ML2010-VO", "mitchell2010", _OBJECT_FIRST, "ML2010.txt", of_type="verbobjects"),
    _rated("ML2010-SVO", "kartsaklis2013emnlp", _TWO_SENTENCES, "emnlp2013_ml.txt"),
    _rated("GS2011", "grefenstette2011", _TRANSITIVE, "GS2011data.txt"),
    _rated("GS2012", "grefenstette2015", _WITH_ADJECTIVES, "GS2012data.txt"),
    _rated("KS2013", "kartsaklis2013conll", _WITH_ADJECTIVES, "KS2013-CoNLL.txt"),
    _rated(
        "KS2014",
        "kartsaklis2014",
        _TWO_SENTENCES,
        *("KS2014_ratings.txt", "KS2014.txt", "emnlp2013_turk.txt"),
    ),
    Phrases("bird", "BiRD", read_bird, ("asaadi2019",), (Measure("pearson"), Measure("spearman"))),
]
