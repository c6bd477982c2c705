"""The layer that SentEval's similarity head and its caption ranking both train."""

import numpy as np
from scipy import sparse

from compose._types import Floats
from compose.evaluation._task import Matrix

_RATE, _BETA1, _BETA2, _EPSILON = 1e-3, 0.9, 0.999, 1e-8


class Affine:
    """An affine map with the state of its optimiser. Start and settings are PyTorch's defaults."""

    def __init__(self, n_inputs: int, dim: int, rng: np.random.Generator) -> None:
        # The last row is the bias.
        self.weights = (rng.uniform(-1, 1, (n_inputs + 1, dim)) / n_inputs**0.5).astype(np.float32)
        self._mean, self._square = np.zeros_like(self.weights), np.zeros_like(self.weights)
        self._steps = 0

    def descend(self, gradient: Floats) -> None:
        """Take a step of Adam."""
        self._steps += 1
        self._mean += (1 - _BETA1) * (gradient - self._mean)
        self._square += (1 - _BETA2) * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - _BETA2**self._steps)) + _EPSILON
        self.weights -= _RATE / (1 - _BETA1**self._steps) * self._mean / spread


def as_float32(x: Matrix) -> Matrix:
    """Give inputs the precision of the weights."""
    if sparse.issparse(x):
        return sparse.csr_array(x, dtype=np.float32)
    return np.asarray(x, np.float32)
