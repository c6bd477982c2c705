"""Users' own methods. The kept pickles name these classes, so they keep their names and place."""

import threading

import numpy as np

from compose import GEM, SIF, Composer
from compose.learned import Learned
from compose.structured import FullAdditive


class Private(Composer):
    """Keeps what it learns under names that the library's methods have used too."""

    scale: float = 1.0

    def learn(self, corpus, y):
        self.first_ = next(filter(None, corpus))
        self._weights = np.linspace(1, 2, len(self.vectors_) + 1)
        self._total = np.concatenate([words.vectors for words in corpus]).sum(axis=0)

    def compose(self, words):
        summed = self._weights[words.ids] @ words.vectors + self.first_.vectors[0]
        return self.scale * summed / self._total


class WithLength(SIF):
    """Builds on both of a method's steps."""

    def learn(self, corpus, y):
        super().learn(corpus, y)
        self.longest_ = max(map(len, corpus))

    def compose(self, words):
        return np.append(super().compose(words), len(words) / self.longest_)


class InsteadOfGEM(GEM):
    """Replaces both, so the method has learnt nothing."""

    def learn(self, corpus, y):
        self.longest_ = max(map(len, corpus))

    def compose(self, words):
        return words.vectors[0] / self.longest_


class Locked(SIF):
    """Leaves a lock out of its pickle in the usual way, which bypasses the library's own."""

    def __post_init__(self):
        self._lock = threading.Lock()

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state):
        vars(self).update(state, _lock=threading.Lock())


class Halved(FullAdditive):
    def compose(self, words):
        return super().compose(words)[::2]


class Doubled(Learned):
    n_epochs = 1

    def compose(self, words):
        return np.tile(super().compose(words), 2)
