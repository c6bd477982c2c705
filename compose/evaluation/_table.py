"""Results as a table of encoders by tasks, ready to be written in any format."""

from dataclasses import dataclass
from typing import NamedTuple


class Cell(NamedTuple):
    """One encoder on one task. Without a score, `problem` says why: "unavailable" or "failed"."""

    score: float | None
    interval: tuple[float, float] | None = None  # 95%
    coverage: float | None = None  # the share of words that the table knows or can build
    is_best: bool = False  # in its column, among two or more; ties at two decimals all are
    problem: str | None = None
    built: float | None = None  # the part of `coverage` that was built, if the record tells


class Row(NamedTuple):
    """One encoder."""

    name: str
    fitted_on: str
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    """All strings are plain text, and may come from users: a writer escapes them."""

    columns: list[str]
    rows: list[Row]
    caption: str
    notes: list[str]  # why cells have no score
