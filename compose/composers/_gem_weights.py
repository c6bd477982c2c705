"""GEM as a weighted sum: its kernel, and the room for a batch or for one text at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from compose._core import Summands, Words, bind_weighted_sum, weighted_sum
from compose._jit import bind, constant, kernel, locked
from compose._simd import LANES, aligned_zeros, heed_interrupt, narrow, padded, store_part
from compose._types import Doubles, Floats, Ids, Offsets
from compose.composers._gem_directions import GROUP, choose, number_distinct, project
from compose.composers._gem_windows import Projected, Stretch, fill_stretch, word_terms
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens

# Words are weighed this many at a time.
_STRETCH = 256
# A bound call keeps room for a text of this many words. The room grows with the square of the
# window, as far as the text fills that, so under a wide window it is kept for fewer.
_LONGEST_BOUND, _WIDE = 512, 48
_ZERO = constant(0)


@dataclass(frozen=True)
class WordWeights:
    """What `RowWeights` is to other methods. Weights and removed directions depend on the text."""

    components: Floats
    singular_values: Doubles
    window: int
    n_removed: int

    def pool(self, table: WordVectors, tokens: Tokens, out: Floats) -> bool:
        """Fill one row for each text of a batch. Return True only if they are finite."""
        words = *tokens.rows(table), tokens.offsets
        arguments, found = self._prepare(*words, int(tokens.lengths.max()))
        _weigh(*arguments)
        return weighted_sum(*words, out, **found)

    def bind(
        self, table: WordVectors, ids: Ids, offsets: Offsets, out: Floats
    ) -> Callable[[], bool]:
        """Return a call of `pool` on one text, whose words are yet to be written to the arrays."""
        longest = _LONGEST_BOUND if self.window < _WIDE else _WIDE
        words, ends = (table.matrix, ids[:longest], offsets), offsets.data
        arguments, found = self._prepare(*words, longest)
        weigh = bind(_weigh, *arguments)
        add_up = bind_weighted_sum(*words, out, **found)

        def pool() -> bool:
            if ends[1] > longest:
                return self.pool(table, Tokens(0, ids[: ends[1]], offsets), out)
            weigh()
            return add_up()

        return pool

    def __call__(self, words: Words) -> Summands:
        """Take one text's vector apart."""
        tokens, terms = words._batch, np.empty((3, len(words)))
        arguments, found = self._prepare(
            *tokens.rows(words._table), tokens.offsets, len(words), terms
        )
        _weigh(*arguments)
        named = dict(zip(("novelty", "significance", "uniqueness"), terms, strict=True))
        return Summands.of(words, found["weights"], self.components[found["chosen"][0]], **named)

    def _prepare(
        self, matrix: Floats, ids: Ids, offsets: Offsets, longest: int, terms: Doubles | None = None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Make room for texts of up to `longest` words.

        Return the arguments of `_weigh`, and the options of `weighted_sum` that it will fill in.
        """
        (count, dim), n_distinct = self.components.shape, min(len(ids), len(matrix))
        values, width = np.array(self.singular_values, np.float64), padded(count, GROUP)
        columns, scores = (aligned_zeros(n, width, dtype=np.float32) for n in (dim, 3))
        columns[:, :count], scores[0, :count] = self.components.T, values / values.max(initial=0)
        weights, local = np.empty(len(ids), np.float32), np.empty(len(ids), np.int32)
        chosen = np.empty((len(offsets) - 1, min(self.n_removed, count)), np.int32)
        projections = np.empty((n_distinct, width), np.float32)
        size = 2 * max(min(self.window, longest - 1), 0) + 1
        n_slots = padded(min(len(ids), _STRETCH) + size + LANES)
        room = Stretch(
            aligned_zeros(size, n_slots),
            np.zeros(n_slots, np.int32),
            np.empty(n_slots),
            aligned_zeros(1 << min(size, longest).bit_length(), padded(dim)),
            np.ones(LANES),
            aligned_zeros(size, size, LANES),
        )
        arguments = (
            locked(matrix),
            locked(ids),
            np.empty(2 << n_distinct.bit_length(), np.int32),
            np.empty(n_distinct, np.int32),
            columns,
            scores,
            np.zeros((2, count), np.int32),
            Projected(locked(offsets), local, projections, values, chosen, self.n_removed),
            room,
            weights,
            np.empty((3, 0)) if terms is None else terms,
        )
        found = {"weights": weights, "directions": self.components, "chosen": chosen}
        return arguments, found | {"average": False}


@kernel()
def _weigh(
    matrix: Floats,
    ids: Ids,
    slots: Ids,
    distinct: Ids,
    columns: Floats,
    scores: Floats,
    ranking: Ids,
    words: Projected,
    room: Stretch,
    weights: Floats,
    terms: Doubles,
) -> None:
    """Write each text's chosen components, each word's weight, and `terms` if that has room."""
    offsets, local, projections, _, chosen, _ = words
    ids, text = ids[: offsets[-1]], _ZERO
    project(matrix, distinct[: number_distinct(ids, slots, local, distinct)], columns, projections)
    for each in range(len(chosen)):
        choose(projections, local[offsets[each] : offsets[each + 1]], scores, ranking, chosen[each])
    for start in range(0, len(ids), _STRETCH):
        heed_interrupt((start - offsets[text]) // _STRETCH << 12)  # every 16 of a text's stretches
        stop = min(start + _STRETCH, len(ids))
        text = fill_stretch(room, matrix, ids, offsets, text, start, stop)
        for word in range(start, stop, LANES):
            novelty, significance, uniqueness = word_terms(room, words, word, start)
            store_part(weights, (word,), narrow(novelty + significance + uniqueness))
            if terms.size:
                store_part(terms, (0, word), novelty)
                store_part(terms, (1, word), significance)
                store_part(terms, (2, word), uniqueness)
