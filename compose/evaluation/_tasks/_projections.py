"""Project images and captions into one space, by SentEval's ranking loss."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compose._types import Flags, Floats, Offsets
from compose.evaluation._task import Matrix
from compose.evaluation._tasks._affine import Affine

_MARGIN, _N_FALSE, _BATCH = 0.2, 30, 128
_MOST_EPOCHS, _PATIENCE = 21, 3


class Split(NamedTuple):
    """Vectors of images, and of the same number of captions for each, in the images' order."""

    images: Floats
    captions: Matrix

    @property
    def per_image(self) -> int:
        """The number of captions that each image has."""
        return int(self.captions.shape[0]) // len(self.images)


class Projection(Affine):
    """An affine map followed by scaling to unit length."""

    def __call__(self, x: Matrix) -> tuple[Floats, Floats]:
        """Return the unit vectors, and a column of their lengths before scaling."""
        projected = x @ self.weights[:-1] + self.weights[-1]
        lengths = np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-12)
        return projected / lengths, lengths


class Space(NamedTuple):
    """The two projections."""

    of_images: Projection
    of_captions: Projection

    def gradients(self, images: Floats, captions: Matrix, is_false: Flags) -> list[Floats]:
        """Return the margin loss's gradient by each projection's weights.

        The rows of `images` and `captions` are true pairs. `is_false[i, j]` says that pair j
        gives pair i a false image and a false caption.
        """
        (u, u_lengths), (v, v_lengths) = self.of_images(images), self.of_captions(captions)
        scores = u @ v.T
        floor = scores.diagonal()[:, np.newaxis] - _MARGIN
        by_caption, by_image = (is_false & (side > floor) for side in (scores, scores.T))
        slopes = by_caption.astype(np.float32) + by_image.T
        np.fill_diagonal(slopes, -by_caption.sum(axis=1) - by_image.sum(axis=1))
        return [
            _to_weights(images, u, u_lengths, slopes @ v),
            _to_weights(captions, v, v_lengths, slopes.T @ u),
        ]

    def ranks(self, split: Split, fold_size: int) -> tuple[Offsets, Offsets]:
        """Rank each image's best caption, and each caption's image, within whole folds.

        Ranks count from 1. A tie counts against the true answer.
        """
        size, each = min(fold_size, len(split.images)), split.per_image
        owners = np.arange(size).repeat(each)
        of_captions, of_images = [], []
        for start in range(0, len(split.images) - size + 1, size):
            images, _ = self.of_images(split.images[start : start + size])
            captions, _ = self.of_captions(split.captions[start * each : (start + size) * each])
            scores = images @ captions.T
            own = owners, np.arange(size * each)
            true = scores[own]
            scores[own] = -np.inf
            best = true.reshape(size, each).max(axis=1, keepdims=True)
            of_captions.append(1 + (scores >= best).sum(axis=1))
            of_images.append(1 + (scores >= true).sum(axis=0))
        return np.concatenate(of_captions), np.concatenate(of_images)


def _to_weights(x: Matrix, units: Floats, lengths: Floats, slopes: NDArray[np.floating]) -> Floats:
    """Carry a gradient by the unit vectors back through the scaling and the affine map."""
    inner = (slopes - units * (slopes * units).sum(axis=1, keepdims=True)) / lengths
    return np.vstack([x.T @ inner, inner.sum(axis=0)])


def fit_space(
    train: Split, dev: Split, dim: int, fold_size: int, seed: int, step: Callable[[str], None]
) -> tuple[Space, int]:
    """Return the projections whose six recalls on `dev` have the greatest sum, and their epoch."""
    rng = np.random.default_rng(seed)
    space = Space(*(Projection(x.shape[1], dim, rng) for x in train))
    best, best_epoch, best_score, misses = space, 0, -1.0, 0
    for epoch in range(1, _MOST_EPOCHS + 1):
        step(f"epoch {epoch}")
        order = rng.permutation(train.captions.shape[0])
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            owners = batch // train.per_image
            gradients = space.gradients(train.images[owners], train.captions[batch], _false(owners))
            for projection, gradient in zip(space, gradients, strict=True):
                projection.descend(gradient)
        score = sum(float(np.mean(r <= k)) for r in space.ranks(dev, fold_size) for k in (1, 5, 10))
        if score > best_score:
            best, best_epoch, best_score = copy.deepcopy(space), epoch, score
        elif (misses := misses + 1) > _PATIENCE:
            break
    return best, best_epoch


def _false(owners: Offsets) -> Flags:
    """Take the next 30 pairs of a shuffled batch as false, unless they show the same image."""
    places = np.arange(len(owners))
    ahead = (places - places[:, np.newaxis]) % len(owners)
    is_false: Flags = (ahead <= _N_FALSE) & (owners != owners[:, np.newaxis])
    return is_false
