"""A network's weights as NumPy arrays, and the PyTorch modules that are made from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from compose._forks import cached_property
from compose._types import Floats, Ids
from compose.learned._encoder import Encoded, Encoder, Example, Group, layers_of, rows_for
from compose.learned._objective import Objective
from compose.learned._torch import Layers, torch
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens

_TOKENS_AT_ONCE = 4096


@dataclass(eq=False)
class Model:
    """All that was learnt. Only `rows` of the table are trained, as changes to their vectors."""

    encoder: Encoder
    objective: Objective
    table: WordVectors
    rows: Ids
    symbols: list[str]
    n_classes: int
    weights: dict[str, Floats] = field(default_factory=dict)
    _on_device: dict[Any, Layers] = field(default_factory=dict, init=False)

    def build(self) -> Layers:
        """Make the modules, with random weights."""
        dim = self.table.dim
        return layers_of(
            changes=rows_for(len(self.rows), dim, 0),
            encoder=self.encoder._build(dim, len(self.symbols)),
            objective=self.objective._build(self.encoder._width(dim), self.n_classes),
        )

    def outline(self) -> Layers:
        """Make the modules without weights, and without drawing random numbers."""
        with torch.device("meta"):
            return self.build()

    def trained(self, device: Any) -> Layers:
        """Return the modules with `weights`, ready for use."""
        if device not in self._on_device:
            layers = self.outline()
            tensors = {
                name: torch.tensor(each, device=device) for name, each in self.weights.items()
            }
            layers.load_state_dict(tensors, assign=True)
            self._on_device[device] = layers.eval()
        return self._on_device[device]

    def example(self, tokens: Tokens) -> Example:
        """Turn one text's tokens and symbols into numbers."""
        places = np.searchsorted(self.rows, tokens.ids)
        places[self._rows_and_end[places] != tokens.ids] = len(self.rows)
        named = self.encoder._symbols(tokens.note)
        numbers = [self._numbers.get(symbol, len(self.symbols)) for symbol in named]
        return Example(tokens, places, np.array(numbers, np.int64))

    def encode(self, layers: Layers, examples: Sequence[Example], decay: float = 0) -> Encoded:
        """Apply the encoder. `decay` penalises the changes to the words that occur."""
        device, rows = layers.changes.weight.device, (e.tokens.rows(self.table) for e in examples)
        vectors = torch.as_tensor(
            np.concatenate([matrix[ids] for matrix, ids in rows]), device=device
        )
        if not len(self.rows):
            return self.encoder._encode(layers.encoder, Group(examples, vectors))
        places, which = np.unique(np.concatenate([e.places for e in examples]), return_inverse=True)
        changes = layers.changes(torch.as_tensor(places, device=device))
        vectors = vectors + changes.index_select(0, torch.as_tensor(which, device=device))
        encoded = self.encoder._encode(layers.encoder, Group(examples, vectors))
        if not decay:
            return encoded
        return encoded._replace(penalty=encoded.penalty + decay / 2 * changes.square().sum())

    def compose(self, texts: Sequence[Tokens], device: Any, out: Floats) -> None:
        """Fill a row for each text, with zeros for an empty one."""
        layers, out[:] = self.trained(device), 0
        for group in _groups([len(text.ids) for text in texts]):
            with torch.inference_mode():
                encoded = self.encode(layers, [self.example(texts[at]) for at in group])
            out[group] = encoded.vectors.cpu().numpy()

    @cached_property
    def _rows_and_end(self) -> Ids:
        return np.append(self.rows, -1)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}


def _groups(lengths: list[int]) -> Iterator[list[int]]:
    """Yield the positions of texts of about the same length, but for the empty ones."""
    group: list[int] = []
    for at in sorted(np.flatnonzero(lengths).tolist(), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[at] > _TOKENS_AT_ONCE:
            yield group
            group = []
        group.append(at)
    if group:
        yield group
