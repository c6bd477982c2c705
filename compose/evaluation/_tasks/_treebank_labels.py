"""The kinds of probing task that label a sentence as it stands."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from random import Random

from compose.evaluation._tasks._treebank import LONGEST, SHORTEST, Treebank
from compose.evaluation._tasks._treebank_sampling import Example
from compose.text._interface import Tree, Word

_BIN_ENDS = (8, 12, 16, 20, 25, 28)
_SMALLEST_CLASS = 40  # where there is a choice of classes
_TENSES = {"Pres": "PRES", "Past": "PAST"}
_NUMBERS = {"Sing": "NN", "Plur": "NNS"}


def sentence_length(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Label by the published bins."""
    for tree in bank.usable:
        yield Example(tree.forms, str(bisect_left(_BIN_ENDS, len(tree.words))))


def word_content(bank: Treebank, rng: Random) -> list[Example]:
    """Label by the one target word that occurs. Twice as many commoner words are passed over."""
    size = min(len(bank.usable) // 200, 1000)
    ranked = [form for form, _ in bank.counts.most_common()[2 * size :]]
    targets = set([form for form in ranked if len(form) >= 4 and form.isalpha()][:size])
    examples = []
    for tree in bank.usable:
        found = [form for form in map(str.lower, tree.forms) if form in targets]
        if len(found) == 1:
            examples.append(Example(tree.forms, found[0]))
    sizes = Counter(example.label for example in examples)
    return [example for example in examples if sizes[example.label] >= _SMALLEST_CLASS]


def tree_depth(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Label by dependency depth, with the same lengths in every class."""
    cells = Counter((max(tree.depths), len(tree.words)) for tree in bank.usable)
    lengths = range(SHORTEST, LONGEST + 1)

    def class_size(depths: range) -> int:
        return sum(min(cells[depth, length] for depth in depths) for length in lengths)

    enough = min(max(len(bank.usable) // 50, _SMALLEST_CLASS), 15_000)
    for width in range(8, 1, -1):
        depths = max((range(low, low + width) for low in range(2, LONGEST)), key=class_size)
        if class_size(depths) >= enough:
            break
    for tree in bank.usable:
        if (depth := max(tree.depths)) in depths:
            yield Example(tree.forms, str(depth), stratum=len(tree.words))


def top_constituents(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Label by the relations of the root and its dependents, from left to right."""
    tops = []
    for tree in bank.usable:
        top = sorted([tree.root, *tree.children(tree.root)])
        *relations, last = (tree.words[at].relation for at in top)
        if last == "punct" and "punct" not in relations:
            tops.append((tree, "_".join(relations)))
    sizes = Counter(top for _, top in tops)
    named = [top for top, size in sizes.most_common(19) if size >= _SMALLEST_CLASS]
    is_other_large = sum(sizes[top] for top in sizes if top not in named) >= _SMALLEST_CLASS
    for tree, label in tops:
        if label in named or is_other_large:
            yield Example(tree.forms, label if label in named else "OTHER")


def past_present(bank: Treebank, rng: Random) -> Iterator[Example]:
    """Label by the tense of the root, or of its finite auxiliary or copula."""
    for tree in bank.usable:
        verbs = [tree.words[at] for at in (tree.root, *tree.children(tree.root, "aux", "cop"))]
        finite = [
            verb
            for verb in verbs
            if verb.feats.get("VerbForm", "Fin" if "Tense" in verb.feats else "") == "Fin"
        ]
        yield from _by_feature(bank, tree, finite, "Tense", _TENSES)


def noun_number(relation: str, bank: Treebank, rng: Random) -> Iterator[Example]:
    """Label by the number of the common noun that has `relation` to the root."""
    for tree in bank.usable:
        nouns = [tree.words[at] for at in tree.children(tree.root, relation)]
        if all(noun.upos == "NOUN" for noun in nouns):
            yield from _by_feature(bank, tree, nouns, "Number", _NUMBERS)


def _by_feature(
    bank: Treebank, tree: Tree, words: list[Word], feature: str, labels: dict[str, str]
) -> Iterator[Example]:
    """Yield an example if there is just one word, and it is neither rare nor very common."""
    if len(words) == 1 and (label := labels.get(words[0].feats.get(feature, ""))):
        form = words[0].form.lower()
        if bank.scaled(100_000, 1, 100) <= bank.counts[form] <= bank.scaled(1000, 20, 5000):
            yield Example(tree.forms, label, form)
