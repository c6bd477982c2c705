"""The maximum over the means of a text's windows."""

import numpy as np

from compose._checks import check_count
from compose._jit import kernel
from compose._simd import heed_interrupt
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._closed_form import ClosedForm
from compose.composers._whole_words import whole_words
from compose.vectors._interface import Tokens


class Hierarchical(ClosedForm):
    """Average every run of `window` words, and keep each dimension's maximum (Shen et al., 2018).

    This is SWEM-hier. A text of at most `window` words gets its plain mean. It needs no `fit`. The
    parameters that all methods share, from `vectors` to `verbose`, are described under `Composer`.

    Parameters
    ----------
    window : int, default=5
        How many consecutive known words are averaged.

    Examples
    --------
    >>> from compose import Hierarchical, WordVectors
    >>> table = WordVectors(["very", "hot", "tea"], [[0, 4], [2, 0], [4, 0]])
    >>> Hierarchical(table, window=2).encode("very hot tea")
    array([3., 2.], dtype=float32)
    """

    window: int = 5

    def _configure(self) -> int:
        check_count("window", self.window, 1)
        return self.vectors_.dim

    def _pool(self, tokens: Tokens, out: Floats) -> None:
        tokens = whole_words(tokens, self.vectors_)
        window, room = min(int(self.window), len(tokens.ids)), np.empty((2, self.vectors_.dim))
        _best_windows(*tokens.rows(self.vectors_), tokens.offsets, window, room, out)


@kernel()
def _best_windows(
    matrix: Floats, ids: Ids, offsets: Offsets, window: int, room: Doubles, out: Floats
) -> None:
    total, best = room[0], room[1]
    for text in range(len(out)):
        words = ids[offsets[text] : offsets[text + 1]]
        size = min(window, len(words))
        for column in range(len(total)):
            total[column] = 0
        for at, row in enumerate(words[:size]):
            heed_interrupt(at)
            for column in range(len(total)):
                total[column] += matrix[row, column]
        for column in range(len(total)):
            best[column] = total[column]
        for at in range(size, len(words)):
            heed_interrupt(at)
            enters, leaves = matrix[words[at]], matrix[words[at - size]]
            for column in range(len(total)):
                total[column] += np.float64(enters[column]) - leaves[column]
                best[column] = max(best[column], total[column])
        for column in range(len(total)):
            out[text, column] = best[column] / max(size, 1)
