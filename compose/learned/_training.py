"""The one training loop."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from compose._forks import Lock
from compose._types import Floats
from compose.exceptions import DivergenceError
from compose.learned._model import Model
from compose.learned._objective import Item
from compose.learned._torch import Layers, nn, torch

# Texts are sorted by length within this many batches: little padding, and new company each epoch.
_BATCHES_SORTED = 50
_LONGEST_GRADIENT = 5.0
# A loss this many times the lowest so far, or 1 if that is more, has diverged.
_DIVERGED = 1000
# PyTorch has one generator for the whole process.
_seeded = Lock()


class Settings(NamedTuple):
    """`Learned`'s parameters of the same names."""

    n_epochs: int
    batch_size: int
    learning_rate: float
    word_decay: float
    patience: int
    device: Any
    verbose: bool


def train(
    model: Model, items: list[Item], held_out: list[Item], settings: Settings, seed: int
) -> tuple[list[float], list[float]]:
    """Set the model's weights to the best epoch's. Return each epoch's loss and held-out score."""
    device, rng = settings.device, np.random.default_rng(seed)
    others = [] if device.type == "cpu" else [device]
    with (
        _seeded.held(),
        torch.random.fork_rng(others, device_type=device.type),
        torch.enable_grad(),
    ):
        torch.default_generator.manual_seed(seed)
        if others:
            state = torch.Generator(device).manual_seed(seed).get_state()
            getattr(torch, device.type).set_rng_state(state, device)
        trainer, losses, scores = _Trainer(model, settings), list[float](), list[float]()
        model.weights = trainer.weights()
        checks = _batches(held_out, settings.batch_size, rng)
        for epoch in range(settings.n_epochs):
            label = f"Epoch {epoch + 1}" + (f", held out {scores[-1]:.3f}" if scores else "")
            batches = _batches(items, settings.batch_size, rng)
            steps = tqdm(batches, label, unit=" batches", disable=not settings.verbose)
            losses.append(sum(trainer.step(batch) * len(batch) for batch in steps) / len(items))
            if checks:
                scores.append(
                    sum(trainer.score(each) * len(each) for each in checks) / len(held_out)
                )
            # The latest of equals, since accuracy stays flat while a model is still starting out.
            best = epoch - int(np.argmax(scores[::-1])) if scores else epoch
            if best == epoch:
                model.weights = trainer.weights()
            elif epoch - best >= settings.patience:
                break
    return losses, scores


class _Trainer:
    """Adam, in its sparse form for the layers of which a batch touches only a few rows."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._rate = model, settings.learning_rate
        self._layers: Layers = model.build().to(settings.device, torch.float32)
        self._encode = partial(model.encode, self._layers, decay=settings.word_decay)
        sparse = [each.weight for each in self._layers.modules() if isinstance(each, nn.Embedding)]
        self._dense = [p for p in self._layers.parameters() if not any(p is q for q in sparse)]
        self._optimisers: list[Any] = [torch.optim.SparseAdam(sparse, self._rate)]
        if self._dense:
            self._optimisers.append(torch.optim.Adam(self._dense, self._rate, fused=True))
        self._ceiling = math.inf

    def step(self, batch: Sequence[Item]) -> float:
        """Learn from a batch, and return its loss."""
        self._layers.train().zero_grad()
        loss, _ = self._model.objective._judge(self._layers.objective, self._encode, batch)
        if not (value := loss.item()) < self._ceiling:
            raise self._diverged(f"the loss reached {value:.3g}")
        self._ceiling = min(self._ceiling, _DIVERGED * max(value, 1))
        loss.backward()  # type: ignore[no-untyped-call]
        if self._dense:
            nn.utils.clip_grad_norm_(self._dense, _LONGEST_GRADIENT)
        for optimiser in self._optimisers:
            optimiser.step()
        return value

    def score(self, batch: Sequence[Item]) -> float:
        """Return the objective's score on a batch."""
        layers = self._layers.eval()
        with torch.no_grad():
            return self._model.objective._judge(layers.objective, self._encode, batch)[1].item()

    def weights(self) -> dict[str, Floats]:
        """Return a copy of the weights."""
        state = self._layers.state_dict()
        if not all(tensor.isfinite().all() for tensor in state.values()):
            raise self._diverged("the weights are no longer finite")
        return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}

    def _diverged(self, how: str) -> DivergenceError:
        return DivergenceError(
            f"Training diverged: {how}. Lower learning_rate, which is {self._rate:g}, or scale "
            "the table down."
        )


def _batches(items: list[Item], size: int, rng: np.random.Generator) -> list[list[Item]]:
    """Deal items into batches of about the same length, in random order."""
    shuffled, batches = [items[at] for at in rng.permutation(len(items))], []
    for start in range(0, len(items), size * _BATCHES_SORTED):
        pool = shuffled[start : start + size * _BATCHES_SORTED]
        pool.sort(key=lambda item: max(len(side.places) for side in item.sides))
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    return [batches[at] for at in rng.permutation(len(batches))]
