"""The encoders that ignore word order: sums of words or of character n-grams."""

from collections.abc import Sequence

import numpy as np

from compose._checks import check_count, check_share, is_integer, refuse
from compose.learned._encoder import Encoded, Encoder, Group, layers_of, rows_for, sum_runs
from compose.learned._torch import Layers, nn, torch
from compose.text._interface import Batch, nfc
from compose.vectors._interface import Splitter, Tokens


class Average(Encoder):
    """The mean of the word vectors, which are all that is trained (Wieting et al., 2016)."""

    def _width(self, dim: int) -> int:
        return dim

    def _build(self, dim: int, n_symbols: int) -> Layers:
        return layers_of()

    def _encode(self, layers: Layers, group: Group) -> Encoded:
        return Encoded(sum_runs(group.vectors, group.lengths) / group.lengths[:, None])


class DeepAverage(Encoder):
    """The mean of the word vectors, through layers of rectified units (Iyyer et al., 2015).

    Parameters
    ----------
    dim : int, default=300
        The size of each layer.
    n_layers : int, default=3
        How many there are.
    word_dropout : float, default=0.3
        The chance that a word is left out in training. One is always kept.
    """

    dim: int = 300
    n_layers: int = 3
    word_dropout: float = 0.3

    def _check(self) -> None:
        check_count("dim", self.dim, 1)
        check_count("n_layers", self.n_layers, 1)
        check_share("word_dropout", self.word_dropout)

    def _width(self, dim: int) -> int:
        return self.dim

    def _build(self, dim: int, n_symbols: int) -> Layers:
        sizes = [dim] + [self.dim] * (self.n_layers - 1)
        return layers_of(dense=nn.ModuleList(nn.Linear(size, self.dim) for size in sizes))

    def _encode(self, layers: Layers, group: Group) -> Encoded:
        vectors, kept = group.padded()
        if layers.training:
            draws = torch.rand(kept.shape, device=kept.device).masked_fill(~kept, -1)
            kept = draws >= draws.amax(dim=1, keepdim=True).clamp(max=self.word_dropout)
        state = (vectors * kept[..., None]).sum(dim=1) / kept.sum(dim=1, keepdim=True)
        for layer in layers.dense:
            state = layer(state).relu()
        return Encoded(state)


class CharacterNgrams(Encoder):
    """``tanh(bias + the sum of the vectors of a text's character n-grams)`` (Wieting et al., 2016).

    The text is put in lower case, with one space at each end and between words. N-grams that
    training did not see are skipped, so all texts that have no others get ``tanh(bias)``. Only a
    blank text is empty. The table, `tokenizer`, `case`, `stop_words` and `coverage` play no part.

    Parameters
    ----------
    dim : int, default=300
        The size of the vectors.
    sizes : sequence of int, default=(2, 3, 4)
        The lengths of the n-grams.
    """

    dim: int = 300
    sizes: Sequence[int] = (2, 3, 4)

    def _check(self) -> None:
        check_count("dim", self.dim, 1)
        sizes = self.sizes if isinstance(self.sizes, Sequence) else ()
        if not (sizes and all(is_integer(size) and size > 0 for size in sizes)):
            refuse("sizes", self.sizes, "one or more integers above 0, such as (2, 3, 4)")

    def _width(self, dim: int) -> int:
        return self.dim

    def _build(self, dim: int, n_symbols: int) -> Layers:
        ngrams = rows_for(n_symbols, self.dim, 0.01)
        return layers_of(ngrams=ngrams, bias=nn.Parameter(torch.zeros(self.dim)))

    def _encode(self, layers: Layers, group: Group) -> Encoded:
        # Looking each n-gram up once keeps its gradient small.
        distinct, which = group.symbols.unique(return_inverse=True)  # type: ignore[no-untyped-call]
        starts = group.tensor(np.cumsum([0, *(len(each.symbols) for each in group.examples[:-1])]))
        sums = nn.functional.embedding_bag(which, layers.ngrams(distinct), starts, mode="sum")
        return Encoded((sums + layers.bias).tanh())

    def _split(self, splitter: Splitter, batch: Batch) -> Tokens:
        strings = (text if isinstance(text, str) else " ".join(text) for text in batch.texts)
        notes = [" ".join(nfc(text).lower().split()) for text in strings]
        # One token stands for each text that is not blank.
        offsets = np.cumsum([0, *map(bool, notes)])
        tokens = Tokens(batch.start, np.zeros(offsets[-1], np.int32), offsets, notes=notes)
        tokens.note_empty(batch)
        return tokens

    def _symbols(self, note: str) -> Sequence[str]:
        text = f" {note} "
        return [text[at : at + n] for n in self.sizes for at in range(len(text) - n + 1)]
