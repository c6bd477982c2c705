"""The kinds of probing task that ask whether a sentence was changed.

A coin decides whether each sentence that could be changed is, so that the two classes differ in
the change alone.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from random import Random

from compose.evaluation._tasks._treebank import Treebank
from compose.evaluation._tasks._treebank_sampling import Example
from compose.text._interface import Tree, Word

_QUOTES = {'"', "“", "”", "„", "«", "»", "``", "''"}
_REPLACEMENTS_TRIED = 50


def bigram_shift(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Swap two neighbours that differ, of which neither is punctuation or the first word."""
    for tree in bank.usable:
        forms = tree.forms
        places = [
            at
            for at, (a, b) in enumerate(pairwise(tree.words))
            if at and "PUNCT" not in (a.upos, b.upos) and a.form.lower() != b.form.lower()
        ]
        if places and _QUOTES.isdisjoint(forms):
            if is_changed := rng.random() < 0.5:
                at = rng.choice(places)
                forms[at], forms[at + 1] = forms[at + 1], forms[at]
            yield Example(forms, "I" if is_changed else "O")


def odd_man_out(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Replace a noun or verb by one that is tagged alike and about as usual by its neighbours."""
    least, most = bank.scaled(50_000, 2, 40), bank.scaled(5000, 20, 400)

    def places(tree: Tree) -> list[int]:
        return [
            at
            for at, word in enumerate(tree.words[1:-1], 1)
            if word.upos in ("NOUN", "VERB") and least <= bank.counts[word.form.lower()] <= most
        ]

    # One entry an occurrence, so that replacements are as frequent as the words they replace.
    pools: dict[Hashable, list[str]] = defaultdict(list)
    for tree in bank.usable:
        for at in places(tree):
            pools[_tag(tree.words[at])].append(tree.words[at].form)
    bigrams = Counter(pair for tree in bank.trees for pair in pairwise(map(str.lower, tree.forms)))
    for tree in bank.usable:
        if not (choices := places(tree)):
            continue
        at, forms = rng.choice(choices), tree.forms
        before, old, after = map(str.lower, forms[at - 1 : at + 2])
        for form in rng.choices(pools[_tag(tree.words[at])], k=_REPLACEMENTS_TRIED):
            new = form.lower()
            # The old word's counts include this sentence, so one is added to the new word's.
            ratios = (
                (bigrams[before, new] + 1) / bigrams[before, old],
                (bigrams[new, after] + 1) / bigrams[old, after],
            )
            if new != old and all(0.5 <= ratio <= 2 for ratio in ratios):
                if is_changed := rng.random() < 0.5:
                    forms[at] = form
                yield Example(forms, "C" if is_changed else "O", forms[at].lower())
                break


def _tag(word: Word) -> Hashable:
    return word.upos, word.xpos, tuple(word.feats.items()), word.form[0].isupper()


def coordination_inversion(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Swap the two clauses round a sentence's only coordinating conjunction."""
    inside = Counter(form for tree in bank.trees for form in tree.forms[1:])

    def as_inside(clause: list[str]) -> list[str]:
        return [max(clause[0].lower(), clause[0], key=inside.__getitem__), *clause[1:]]

    for tree in bank.usable:
        if parts := _clauses(tree):
            first, joint, second, end = parts
            if is_changed := rng.random() < 0.5:
                first, second = second, first
            # Both classes are recased, or a capital would give the class away.
            forms = [*as_inside(first), *joint, *as_inside(second), *end]
            forms[0] = forms[0][0].upper() + forms[0][1:]
            longer = (len(first) > len(second)) - (len(first) < len(second))
            yield Example(forms, "I" if is_changed else "O", stratum=longer)


def _clauses(tree: Tree) -> list[list[str]] | None:
    """Cut a sentence into a clause, the conjunction with its comma, a clause, and the last mark."""
    words, forms = tree.words, tree.forms
    conjunctions = [at for at, word in enumerate(words) if word.upos == "CCONJ"]
    conjuncts = tree.children(tree.root, "conj")
    if len(conjuncts) != 1 or len(conjunctions) != 1 or not _QUOTES.isdisjoint(forms):
        return None
    (joint,), (other,) = conjunctions, conjuncts
    if tree.children(other, "cc") != [joint] or not tree.root < joint < other:
        return None
    if not all(tree.children(head, "nsubj", "csubj", "expl") for head in (tree.root, other)):
        return None
    content = [at for at, word in enumerate(words) if word.upos != "PUNCT"]
    second = [at for at in content if at >= joint]
    if second != [at for at in tree.subtree(other) if at in content] or len(second) < 2:
        return None
    if content[0] != 0 or content[0] == joint:
        return None
    first_end, second_start, second_end = content[-len(second) - 1] + 1, second[1], second[-1] + 1
    cuts = (0, first_end, second_start, second_end, len(words))
    return [forms[start:end] for start, end in pairwise(cuts)]
