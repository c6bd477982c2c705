"""Dependency trees from spaCy."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from compose._checks import brief, import_extra, refuse
from compose.exceptions import InputError, ParameterError
from compose.structured._tree import Tree, refuse_one_tree
from compose.text._interface import is_missing, items, one_column


def parse(texts: Iterable[Any], pipeline: Any = "en_core_web_sm") -> Iterator[Tree]:
    """Parse texts with spaCy, which the extra ``parse`` installs.

    Parameters
    ----------
    texts : iterable of str, or of spaCy Doc or Span
        A Doc or a Span must be parsed already, and is only converted. As for a composer, they can
        be one column of a data frame, and None and NaN are empty texts.
    pipeline : str, path or spacy.Language, default="en_core_web_sm"
        An installed pipeline that has a parser. It is loaded on meeting the first string.

    Returns
    -------
    iterator of Tree
        One for each text, so that they line up with labels. The root of each later sentence in a
        text hangs from the first, as ``parataxis``. An empty text is one empty token.
    """
    refuse_one_tree(texts)
    if isinstance(texts, str) or _is_span(texts):
        raise InputError(f"Expected several texts, but got {brief(texts)}. Wrap one in a list.")
    if not (isinstance(pipeline, str | os.PathLike) or hasattr(pipeline, "pipe")):
        refuse("pipeline", pipeline, "a spaCy pipeline, or its name or path")
    filled = ("" if is_missing(text) else text for text in items(one_column(texts)))
    return map(_convert, _documents(filled, pipeline))


def _documents(texts: Iterable[Any], pipeline: Any) -> Iterator[Any]:
    for are_strings, group in groupby(texts, lambda text: isinstance(text, str)):
        if are_strings:
            pipeline = pipeline if hasattr(pipeline, "pipe") else _load(pipeline)
            # spaCy would make a token of each line break.
            yield from pipeline.pipe(" ".join(text.split()) for text in group)
        else:
            yield from group


def _load(name: Any) -> Any:
    spacy = import_extra("spacy", "parse")
    try:
        return spacy.load(name, exclude=["ner"])
    except OSError as error:
        raise ParameterError(
            f"spaCy could not load the pipeline {name!r}. Check the name, or install it with: "
            f"python -m spacy download {name}"
        ) from error


def _is_span(value: object) -> bool:
    """Tell whether it is a Doc or a Span. A data frame's columns are not its type's attributes."""
    return hasattr(type(value), "doc") and hasattr(type(value), "ents")


def _convert(span: Any) -> Tree:
    if not _is_span(span):
        raise InputError(f"Expected a string, or a spaCy Doc or Span, but got {brief(span)}.")
    if not (tokens := list(span)):
        return Tree([""], [-1], ["punct"], tags=["PUNCT"], lemmas=[""])
    if not span.doc.has_annotation("DEP"):
        raise InputError(f"{brief(span.text)} is not parsed. Use a pipeline that has a parser.")
    parents = [token.head.i - tokens[0].i for token in tokens]
    labels = [token.dep_ for token in tokens]
    root, *others = (at for at, up in enumerate(parents) if up == at or not 0 <= up < len(tokens))
    parents[root], labels[root] = -1, "root"
    for at in others:
        parents[at], labels[at] = root, "parataxis"
    tags, lemmas = [token.pos_ for token in tokens], [token.lemma_ for token in tokens]
    return Tree(
        [token.text for token in tokens],
        parents,
        labels,
        tags=tags if any(tags) else None,
        lemmas=lemmas if any(lemmas) else None,
    )
