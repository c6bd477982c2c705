"""The sentences and counts from which probing tasks are generated."""

from collections import Counter
from collections.abc import Iterable

from compose.evaluation._tasks._treebank_sampling import bag
from compose.text._interface import Tree

SHORTEST, LONGEST = 5, 28


class Treebank:
    """Distinct sentences, and how often their words occur.

    Attributes
    ----------
    trees : list of Tree
        Every distinct sentence.
    usable : list of Tree
        Those of 5 to 28 words, none of which holds a space.
    counts : Counter
        Of lower-case forms, in `trees`.
    n_words : int
        The sum of `counts`.
    """

    def __init__(self, trees: Iterable[Tree]) -> None:
        self.trees = list({bag(tree.forms): tree for tree in trees}.values())
        self.usable = [
            tree
            for tree in self.trees
            if SHORTEST <= len(tree.words) <= LONGEST and " ".join(tree.forms).split() == tree.forms
        ]
        self.counts = Counter(word.form.lower() for tree in self.trees for word in tree.words)
        self.n_words = self.counts.total()

    def scaled(self, one_in: int, least: int, published: int) -> int:
        """Return a frequency that grows with the treebank, up to the published threshold."""
        return min(max(self.n_words // one_in, least), published)
