"""The objective that draws paraphrases together."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from compose._checks import check_positive
from compose._core import Words
from compose._types import Texts
from compose.exceptions import InputError
from compose.learned._encoder import Encoder, layers_of
from compose.learned._objective import Encode, Item, Lesson, Objective, check_aligned, refuse_y
from compose.learned._torch import Layers, Tensor, nn, torch


class Paraphrase(Objective):
    """Bring a text closer to its paraphrase than to others in the batch (Wieting et al., 2016).

    `y` holds the paraphrases. Each side of a pair adds ``max(0, margin - cos(pair) + cos(other))``
    to the loss, with the nearest text of any other pair. Early stopping goes by that loss.

    Parameters
    ----------
    margin : float, default=0.4
        How much closer the pair should be.
    """

    margin: float = 0.4

    def _check(self) -> None:
        check_positive("margin", self.margin)

    def _read(
        self, texts: list[Words], y: Any, split: Callable[[Texts], list[Words]], encoder: Encoder
    ) -> Lesson:
        if not isinstance(y, Iterable):
            raise refuse_y(self, y, "a paraphrase for each text")
        try:
            paraphrases = split(y)
        except InputError as error:
            raise InputError(f"y must hold a paraphrase for each text. {error}") from None
        check_aligned(texts, paraphrases)
        return Lesson([texts, paraphrases])

    def _build(self, width: int, n_classes: int) -> Layers:
        return layers_of()

    def _judge(
        self, layers: Layers, encode: Encode, items: Sequence[Item]
    ) -> tuple[Tensor, Tensor]:
        encoded = encode([item.sides[side] for side in range(2) for item in items])
        units = nn.functional.normalize(encoded.vectors)
        cosines, pairs = units @ units.T, torch.arange(len(items), device=units.device).repeat(2)
        nearest = cosines.masked_fill(pairs[:, None] == pairs, -1).amax(dim=1)
        own = cosines.diagonal(len(items)).repeat(2)
        loss = (self.margin - own + nearest).relu().sum() / len(items)
        return loss + encoded.penalty, -loss
