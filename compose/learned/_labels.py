"""The objectives that classify: a text, each node of its tree, or a pair of texts."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any

import numpy as np

from compose._checks import brief, check_count, check_flag, check_share
from compose._core import Words
from compose._types import Texts
from compose.exceptions import InputError
from compose.learned._encoder import Encoder, layers_of
from compose.learned._objective import Encode, Item, Lesson, Objective, check_aligned, refuse_y
from compose.learned._torch import Layers, Tensor, nn, torch


class Labels(Objective):
    """Predict each text's label with a softmax layer. `y` holds the labels.

    Without `y`, an encoder over constituency trees learns from the label on each of their nodes,
    as in the Stanford Sentiment Treebank. Early stopping goes by the accuracy on whole texts.

    Parameters
    ----------
    dropout : float, default=0.0
        The share of a text vector's entries that is zeroed in training.
    """

    dropout: float = 0.0

    def _check(self) -> None:
        check_share("dropout", self.dropout)

    def _read(
        self, texts: list[Words], y: Any, split: Callable[[Texts], list[Words]], encoder: Encoder
    ) -> Lesson:
        if y is not None:
            return Lesson([texts], _checked(self, texts, y))
        notes = (words._batch.note for words in texts)
        nodes = [(note and encoder._node_labels(note)) or () for note in notes]
        if not any(map(any, nodes)):
            raise refuse_y(self, y, "a label for each text, or a tree encoder and labelled trees")
        return Lesson([texts], [[label or None for label in labels] for labels in nodes])

    def _build(self, width: int, n_classes: int) -> Layers:
        return layers_of(classes=nn.Linear(width, n_classes))

    def _judge(
        self, layers: Layers, encode: Encode, items: Sequence[Item]
    ) -> tuple[Tensor, Tensor]:
        encoded = encode([item.sides[0] for item in items])
        on_nodes = any(len(item.classes) > 1 for item in items)
        vectors = encoded.nodes if on_nodes and encoded.nodes is not None else encoded.vectors
        scores = layers.classes(nn.functional.dropout(vectors, self.dropout, layers.training))
        loss, accuracy = _cross_entropy(scores, items)
        return loss + encoded.penalty, accuracy


class Inference(Objective):
    """Predict whether a premise entails a hypothesis (Conneau et al., 2017).

    The texts are the premises, and `y` holds a ``(hypothesis, label)`` for each, or is a data frame
    of those two columns. ``[u; v; |u - v|; u * v]`` goes through two hidden layers to the classes.
    Early stopping goes by accuracy.

    Parameters
    ----------
    dim : int, default=512
        The size of each hidden layer.
    nonlinear : bool, default=False
        Put tanh after each. InferSent's default is to do without.
    """

    dim: int = 512
    nonlinear: bool = False

    def _check(self) -> None:
        check_count("dim", self.dim, 1)
        check_flag("nonlinear", self.nonlinear)

    def _read(
        self, texts: list[Words], y: Any, split: Callable[[Texts], list[Words]], encoder: Encoder
    ) -> Lesson:
        rows = y.to_numpy() if hasattr(y, "columns") else y
        rows = list(rows) if isinstance(rows, Iterable) else [None]
        if not all(isinstance(row, tuple | list | np.ndarray) and len(row) == 2 for row in rows):
            raise refuse_y(self, y, "a (hypothesis, label) for each premise")
        labels = _checked(self, texts, [label for _, label in rows])
        return Lesson([texts, split([hypothesis for hypothesis, _ in rows])], labels)

    def _build(self, width: int, n_classes: int) -> Layers:
        hidden = nn.ModuleList([nn.Linear(4 * width, self.dim), nn.Linear(self.dim, self.dim)])
        return layers_of(hidden=hidden, classes=nn.Linear(self.dim, n_classes))

    def _judge(
        self, layers: Layers, encode: Encode, items: Sequence[Item]
    ) -> tuple[Tensor, Tensor]:
        encoded = encode([item.sides[side] for side in range(2) for item in items])
        u, v = encoded.vectors.chunk(2)
        state = torch.cat([u, v, (u - v).abs(), u * v], dim=1)
        for layer in layers.hidden:
            state = layer(state).tanh() if self.nonlinear else layer(state)
        loss, accuracy = _cross_entropy(layers.classes(state), items)
        return loss + encoded.penalty, accuracy


def _checked(objective: Objective, texts: list[Words], y: Any) -> list[list[Any]]:
    is_list = isinstance(y, Iterable) and not isinstance(y, str | Mapping | Set)
    labels = np.asarray(y if hasattr(y, "shape") or not is_list else list(y), object)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise refuse_y(objective, y, "one label for each text")
    check_aligned(texts, labels.tolist())
    for position, label in enumerate(labels):
        is_whole = isinstance(label, Real | np.bool_) and float(label).is_integer()
        if not (is_whole or isinstance(label, str)):
            raise InputError(
                f"The label at position {position} is {brief(label)}, but must name a class: a "
                "string or a whole number."
            )
    return [[label] for label in labels]


def _cross_entropy(scores: Tensor, items: Sequence[Item]) -> tuple[Tensor, Tensor]:
    """Return the loss over all labels, and the accuracy on each item's last."""
    classes = torch.as_tensor(
        np.concatenate([item.classes for item in items]), device=scores.device
    )
    total = nn.functional.cross_entropy(scores, classes, ignore_index=-1, reduction="sum")
    lasts = (np.cumsum([len(item.classes) for item in items]) - 1).tolist()
    is_right = scores[lasts].argmax(dim=1) == classes[lasts]
    return total / (classes >= 0).sum().clamp(min=1), is_right.float().mean()
