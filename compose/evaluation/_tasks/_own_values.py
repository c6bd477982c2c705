"""Turn the cells of the user's file into scores or classes."""

import re
from collections import Counter

from compose._checks import brief
from compose.evaluation._tasks._lines import number
from compose.evaluation._tasks._own_columns import Columns
from compose.exceptions import FormatError
from compose.text._interface import nfc

_FEWEST_OF_A_CLASS = 3  # one to test on, and two for the inner folds
_WITH_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MISSING = ("n/a", "#n/a", "nan", "null", "\\n")


def parse_scores(columns: Columns) -> list[float]:
    """Return the scores. A comma is a decimal mark if the column shows that it must be."""
    name, source = columns.names["score"], columns.source
    cells = [cell.replace("\N{MINUS SIGN}", "-") for cell in columns.cells["score"]]
    has_commas = not any("." in cell for cell in cells) and any(
        _WITH_COMMA.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in cells
    )
    scores = []
    for line, cell in zip(columns.lines, cells, strict=True):
        try:
            scores.append(number(cell.replace(",", ".") if has_commas else cell))
        except ValueError:
            raise source.fault(
                line,
                f"has {brief(cell)} in column {name!r}. Write each score as a plain number, such "
                "as 3.5, with no unit and no separator of thousands.",
            ) from None
    if len(set(scores)) < 2:
        raise FormatError(
            f"Every score in column {name!r} of {source.name} is {scores[0]:g}, so there is "
            "nothing to correlate."
        )
    return scores


def parse_labels(columns: Columns) -> tuple[list[int], list[str]]:
    """Return each row's class as a number, and the classes in the order in which they appear."""
    name, source = columns.names["label"], columns.source
    labels = [nfc(cell) for cell in columns.cells["label"]]
    counts, spellings = Counter(labels), dict[str, str]()
    for line, label in zip(columns.lines, labels, strict=True):
        found = f"has {brief(label)} in column {name!r}"
        if label.casefold() in _MISSING:
            raise source.fault(
                line, f"{found}, which marks a missing label. Remove the row, or rename the class."
            )
        if (first := spellings.setdefault(_meaning(label), label)) != label:
            raise source.fault(
                line, f"{found}, but an earlier line has {brief(first)}. Spell each class one way."
            )
    for line, label in zip(columns.lines, labels, strict=True):
        if counts[label] < _FEWEST_OF_A_CLASS:
            raise source.fault(
                line,
                f"has {brief(label)} in column {name!r}, a class of {counts[label]} row(s). Nested "
                f"folds need {_FEWEST_OF_A_CLASS} of each. Add rows, or merge or remove the class.",
            )
    if len(counts) < 2:
        raise FormatError(
            f"Every label in column {name!r} of {source.name} is {brief(labels[0])}, so there is "
            "nothing to tell apart."
        )
    codes = {label: code for code, label in enumerate(counts)}
    return [codes[label] for label in labels], list(counts)


def _meaning(label: str) -> str:
    """Return what "Good" and "good", or "1" and "1.0", have in common."""
    whole = re.fullmatch(r"(-?\d+)[.,]0+", label)
    return whole[1] if whole else " ".join(label.casefold().split())
