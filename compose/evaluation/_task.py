"""What a task is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from compose._terminal import printable
from compose._types import Doubles
from compose.exceptions import InputError

Matrix = Any  # a NumPy array or a SciPy sparse array, with one row for each text
# An encoder that is ready for use. It returns a finite vector for each text.
Encode = Callable[[Sequence[str]], Matrix]

# The ways to combine a task's items, and what a caption calls them.
AGGREGATES = {
    "pooled": "over all items",
    "mean": "mean over subsets",
    "weighted-mean": "mean over subsets, weighted by size",
    "item-means": "against mean ratings",
}

_ENTRIES_AT_ONCE = 1 << 22


class UnavailableError(InputError):
    """The data is sound, but there is too little of it for a task."""


class Measure(NamedTuple):
    """A way to score a task's items.

    `aggregate` is one of:

    - "pooled": one value over all items;
    - "mean", "weighted-mean": the mean of the subsets' values, plain or by their sizes;
    - "item-means": one value over the units, each with the mean of its gold values.
    """

    metric: str  # a key of `_metrics.METRICS`
    aggregate: str = "pooled"
    subset: str | None = None  # score only this subset


@dataclass
class Outcome:
    """An encoder's predictions on a task, from which scores, intervals and tests all follow."""

    gold: Doubles  # ratings, or labels as numbers
    predicted: Doubles  # the same, or for a ranking the rank from 1
    measures: list[Measure]  # The first is the one that tables show.
    subsets: NDArray[np.str_] | None = None  # each item's file, fold or direction
    units: NDArray[np.int64] | None = (
        None  # Items of one unit, such as a pair's ratings, go together.
    )
    details: dict[str, Any] = field(default_factory=dict)  # for the record, such as the chosen C


class Run(Protocol):
    """What a task may use while it scores one encoder."""

    is_composer: bool  # so that its axes are the table's, whatever it is fitted on

    @property
    def protocol(self) -> str:
        """One of "simcse", "senteval" and "arora2017"."""

    @property
    def seed(self) -> int:
        """For all that is random."""

    @property
    def refits(self) -> bool:
        """Whether `encoder` fits anew on each call. If not, vectors can be reused across folds."""

    def file(self, name: str | Path) -> Path:
        """Find a data file, and record its checksum.

        A string is a path in SentEval's layout, such as "MR/rt-polarity.pos"; a `Path` is the
        user's own file. If there is none, this raises `MissingFileError`, and the task is reported
        as unavailable.
        """

    def encoder(self, texts: Sequence[str], y: Any = None, *, described_as: str) -> Encode:
        """Return the encoder. One that has to be fitted on the task is fitted on `texts`.

        `described_as` completes "fitted on ...", as in "the training folds".
        """

    def step(self, label: str, /) -> None:
        """Show what is being done, such as "fold 3 of 10"."""


class Task(ABC):
    """A data set, and the way in which it is scored.

    Attributes
    ----------
    name : str
        In lower case, such as "sts12". It is unique within a run.
    title : str
        For tables, such as "STS12".
    method : str
        A phrase for captions that says how vectors become predictions, such as "cosine". Anything
        that a reader must know, such as that scores are not comparable with published ones, goes
        here too.
    caveat : str
        A sentence for captions about this task's data, if one is needed.
    citations : tuple of str
        Keys of `_citations.BIBTEX`.
    """

    name: str
    title: str
    method: str
    citations: tuple[str, ...] = ()
    caveat: str = ""

    @abstractmethod
    def run(self, run: Run) -> Outcome:
        """Score one encoder. The items come in the same order for every encoder."""

    def recipe(self) -> dict[str, Any] | None:
        """For a task of the user's own, return what makes it again, in a form that JSON can hold.

        That is ``{"kind": NAME, **arguments}``, where NAME is a key of `_catalogue.MAKERS`.
        """
        return None

    def __repr__(self) -> str:
        return printable(f"<Task {self.name}: {self.method}>")


def cosines(left: Matrix, right: Matrix) -> Doubles:
    """Return the cosine of each pair of rows, or 0 if either is zero."""
    step = max(_ENTRIES_AT_ONCE // max(left.shape[1], 1), 1)
    if left.shape[0] > step and isinstance(left, np.ndarray):
        blocks = (slice(at, at + step) for at in range(0, len(left), step))
        return np.concatenate([cosines(left[block], right[block]) for block in blocks])
    left, right = left.astype(np.float64), right.astype(np.float64)
    dots, squares_a, squares_b = (
        np.asarray((a * b).sum(axis=1)) for a, b in ((left, right), (left, left), (right, right))
    )
    lengths = np.sqrt(squares_a * squares_b)
    result: Doubles = np.divide(dots, lengths, out=np.zeros(len(dots)), where=lengths > 0)
    # Pairs that an encoder cannot tell apart must tie, and not be ranked by rounding error.
    return result.round(9)


def side_by_side(*blocks: Matrix) -> Matrix:
    """Join matrices by columns."""
    return sparse.hstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.hstack(blocks)
