"""Each pair of words' part of a cosine, multiplied out only as far as it is asked for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compose._types import Doubles


class Factors(NamedTuple):
    """Each word's part of its text's unit vector, for two texts. Pickles name this class."""

    first: Doubles
    second: Doubles


class Contributions:
    """A field that may be given `Factors`, and makes their matrix when it is first read."""

    def __get__(self, explanation: Any, owner: Any = None) -> Doubles | None:
        if explanation is None:
            return None  # The field's default.
        fields = vars(explanation)
        if isinstance(held := fields["contributions"], Factors):
            fields["contributions"] = held.first @ held.second.T
        matrix: Doubles | None = fields["contributions"]
        return matrix

    def __set__(self, explanation: Any, value: Factors | Doubles | None) -> None:
        vars(explanation)["contributions"] = value


def has_pairs(explanation: Any) -> bool:
    """Tell whether there are contributions, without making them."""
    return explanation.other is not None and vars(explanation)["contributions"] is not None


def pairs_among(explanation: Any, rows: Sequence[int], columns: Sequence[int]) -> Doubles:
    """Return some rows and columns of the contributions, without making the others."""
    if isinstance(held := vars(explanation)["contributions"], Factors):
        return held.first[rows] @ held.second[columns].T
    return np.asarray(held[np.ix_(rows, columns)])
