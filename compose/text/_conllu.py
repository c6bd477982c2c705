"""Read dependency trees in CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from compose._checks import brief
from compose._types import PathLike
from compose.exceptions import FormatError
from compose.text._lines import find_lines
from compose.text._request import Request
from compose.text._source import Source, open_source

_NOT_IN_TREE = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword token, or an empty node
_HEAD = re.compile(r"[0-9]{1,9}")


class Word(NamedTuple):
    """A syntactic word. `head` is its head's position from 0, or -1 for the root."""

    form: str
    lemma: str
    upos: str
    xpos: str
    feats: Mapping[str, str]
    head: int
    deprel: str

    @property
    def relation(self) -> str:
        """The relation without its subtype: "nsubj" for "nsubj:pass"."""
        return self.deprel.partition(":")[0]


class Tree(NamedTuple):
    """A sentence's words, the position of its root, and each word's depth, 1 for the root."""

    words: tuple[Word, ...]
    root: int
    depths: tuple[int, ...]

    @property
    def forms(self) -> list[str]:
        """The words as they are spelt."""
        return [word.form for word in self.words]

    def children(self, head: int, *relations: str) -> list[int]:
        """Return the positions of a word's dependents, or of those with one of `relations`."""
        return [
            at
            for at, word in enumerate(self.words)
            if word.head == head and (not relations or word.relation in relations)
        ]

    def subtree(self, head: int) -> list[int]:
        """Return the positions of a word and of all below it, in order."""
        found = [head]
        for at in found:
            found.extend(self.children(at))
        return sorted(found)


def read_conllu(path: PathLike, request: Request | None = None) -> Iterator[Tree]:
    """Yield the basic tree of each sentence in a file, which may be compressed.

    Comments, multiword tokens, empty nodes and the last two columns are left out.

    Raises
    ------
    FormatError
        If a line is not CoNLL-U, a sentence is not one tree, or there is no sentence.
    """
    with open_source(Path(path)) as source:
        words: list[Word] = []
        numbers: list[int] = []
        is_empty = True
        for number, line in enumerate(find_lines(source, request).read(), 1):
            if not (line := line.strip()):
                if words:
                    yield _tree(source, words, numbers)
                words, numbers = [], []
            elif line[0] != "#" and (word := _word(source, number, line, len(words) + 1)):
                words.append(word)
                numbers.append(number)
                is_empty = False
        if words:
            yield _tree(source, words, numbers)
        if is_empty:
            raise FormatError(f"{source.name} holds no sentence.")


def _word(source: Source, number: int, line: str, position: int) -> Word | None:
    fields = line.split("\t")
    if " " in line:
        fields = [field.strip(" ") for field in fields]
    if len(fields) != 10:
        raise source.fault(
            number, f"is not CoNLL-U, which has 10 columns with tabs between them: {brief(line)}."
        )
    label, form, lemma, upos, xpos, feats, head, deprel = fields[:8]
    if label != str(position):
        if _NOT_IN_TREE.fullmatch(label):
            return None
        hint = " A blank line must end each sentence." if label == "1" else ""
        raise source.fault(number, f"has the ID {brief(label)} where {position} is due.{hint}")
    if not form:
        raise source.fault(number, "has no word in column 2.")
    if not _HEAD.fullmatch(head):
        raise source.fault(
            number, f"has {brief(head)} in column 7, where a parsed sentence has its head's ID."
        )
    try:
        return Word(form, lemma, upos, xpos, _features(feats), int(head) - 1, deprel)
    except ValueError:
        raise source.fault(
            number, f"has {brief(feats)} in column 6, not features such as Case=Nom|Number=Sing."
        ) from None


@lru_cache(maxsize=4096)
def _features(field: str) -> Mapping[str, str]:
    pairs = [] if field in ("_", "") else field.split("|")
    return MappingProxyType(dict(pair.split("=", 1) for pair in pairs))


def _tree(source: Source, words: list[Word], numbers: list[int]) -> Tree:
    below: list[list[int]] = [[] for _ in range(len(words) + 1)]  # The last list is for head -1.
    for at, word in enumerate(words):
        if word.head >= len(words):
            raise source.fault(
                numbers[at],
                f"has the head {word.head + 1}, but the sentence ends at word {len(words)}.",
            )
        below[word.head].append(at)
    roots = below[-1]
    if len(roots) != 1:
        raise source.fault(
            numbers[0], f"starts a sentence with {len(roots)} roots. One word must have head 0."
        )
    depths = [0] * len(words)
    reached = [(roots[0], 1)]
    for at, depth in reached:
        depths[at] = depth
        reached.extend((child, depth + 1) for child in below[at])
    if 0 in depths:
        raise source.fault(numbers[depths.index(0)], "has a chain of heads that runs in a circle.")
    return Tree(tuple(words), roots[0], tuple(depths))
