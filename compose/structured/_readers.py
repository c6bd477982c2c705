"""Read trees from files."""

import re
from collections.abc import Iterator
from pathlib import Path

from compose._checks import as_path, brief
from compose._types import PathLike
from compose.exceptions import FormatError
from compose.structured._tree import Tree
from compose.text._interface import Request, Source, check_encoding, find_lines, locate, open_source
from compose.text._interface import Tree as Sentence
from compose.text._interface import read_conllu as read_sentences

# Only ASCII spaces separate: the sentiment treebank has no-break spaces inside its tokens.
_PART = re.compile(r"[()]|[^()\s]+", re.ASCII)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def read_conllu(path: PathLike, *, encoding: str | None = None) -> Iterator[Tree]:
    """Read dependency trees in CoNLL-U, one at a time.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed. Multiword tokens and empty nodes are left out.
    encoding : str, optional
        The name of any of Python's text codecs, such as ``"cp1251"``. By default UTF-8, UTF-16,
        UTF-32 and Windows-1252 are recognised.

    Returns
    -------
    iterator of Tree
        With tags and lemmas where the file has them. A word without a lemma is its own.

    Raises
    ------
    FormatError
        On reaching a line that is not CoNLL-U, or a sentence that is not one tree.
    """
    return map(_from_conllu, read_sentences(*_checked(path, encoding)))


def read_brackets(path: PathLike, *, encoding: str | None = None) -> Iterator[Tree]:
    r"""Read constituency trees in the Penn Treebank's brackets, one at a time.

    A tree may span lines. In ``(NN dog)`` the label is the token's own; a word that shares its
    brackets has the label ``""``. Unlabelled brackets around a whole tree are dropped. ``-LRB-``
    and its kin become brackets, and ``\/`` and ``\*`` lose the backslash. Traces
    such as ``(-NONE- *T*-1)`` stay, as tokens.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed.
    encoding : str, optional
        The name of any of Python's text codecs, such as ``"cp1251"``. By default UTF-8, UTF-16,
        UTF-32 and Windows-1252 are recognised.

    Returns
    -------
    iterator of Tree
        Each phrase is numbered after its children.

    Raises
    ------
    FormatError
        On reaching brackets that are empty or do not match, or text outside them.
    """
    return _bracketed(*_checked(path, encoding))


def _checked(path: PathLike, encoding: str | None) -> tuple[Path, Request]:
    check_encoding("encoding", encoding)
    locate(found := as_path("path", path))
    return found, Request(encoding=encoding)


def _from_conllu(sentence: Sentence) -> Tree:
    forms, lemmas, tags, _, _, heads, relations = zip(*sentence.words, strict=True)
    n_blank = lemmas.count("_") + lemmas.count("")
    if n_blank:
        pairs = zip(forms, lemmas, strict=True)
        lemmas = tuple(form if lemma in ("_", "") else lemma for form, lemma in pairs)
    has_lemmas = n_blank < len(forms) or set(forms) == {"_"}
    return Tree._of(
        tokens=forms,
        parents=heads,
        labels=relations,
        tags=None if tags.count("_") == len(tags) else tags,
        lemmas=lemmas if has_lemmas else None,
    )


def _bracketed(path: Path, request: Request) -> Iterator[Tree]:
    with open_source(path) as source:
        builder, first_line = _Builder(source), 0
        for number, line in enumerate(find_lines(source, request).read(), 1):
            for part in _PART.findall(line):
                if not builder.unclosed:
                    first_line = number
                if (tree := builder.add(part, number)) is not None:
                    yield tree
                    builder = _Builder(source)
        if builder.unclosed:
            raise source.fault(first_line, "starts a tree that lacks a closing bracket.")
        if not first_line:
            raise FormatError(f"{source.name} holds no tree.")


class _Builder:
    """One tree as it is read. Until its tokens are counted, phrase k has the number ``~k``."""

    def __init__(self, source: Source) -> None:
        self.unclosed: list[list[int]] = []  # the children so far of each open bracket
        self._source, self._previous = source, ""
        self._open_labels: list[str] = []
        self._tokens: list[str] = []
        self._token_labels: list[str] = []
        self._phrases: list[tuple[str, list[int]]] = []

    def add(self, part: str, line: int) -> Tree | None:
        """Take a bracket, a label or a word, and return the tree if that completes it."""
        previous, self._previous = self._previous, part
        if part == "(":
            self.unclosed.append([])
            self._open_labels.append("")
        elif not self.unclosed:
            raise self._source.fault(
                line, f"has {brief(part)} outside any tree. A tree looks like (NP (DT a) (NN dog))."
            )
        elif part == ")":
            self._close(line, after_word=previous != ")")
            return None if self.unclosed else self._tree()
        elif previous == "(":
            self._open_labels[-1] = part
        else:
            self.unclosed[-1].append(len(self._tokens))
            self._tokens.append(_BRACKETS.get(part, part).replace("\\/", "/").replace("\\*", "*"))
            self._token_labels.append("")
        return None

    def _close(self, line: int, after_word: bool) -> None:
        label, children = self._open_labels.pop(), self.unclosed.pop()
        if not children:
            raise self._source.fault(line, f"has ({label}), brackets that hold no word.")
        node = children[0]
        if len(children) == 1 and after_word:
            self._token_labels[node] = label
        elif label or self.unclosed or len(children) > 1:
            node = ~len(self._phrases)
            self._phrases.append((label, children))
        if self.unclosed:
            self.unclosed[-1].append(node)

    def _tree(self) -> Tree:
        n_tokens = len(self._tokens)
        parents = [-1] * (n_tokens + len(self._phrases))
        for node, (_, children) in enumerate(self._phrases, n_tokens):
            for child in children:
                parents[child if child >= 0 else n_tokens + ~child] = node
        labels = (*self._token_labels, *(label for label, _ in self._phrases))
        return Tree._of(
            tokens=tuple(self._tokens), parents=tuple(parents), labels=labels, kind="constituency"
        )
