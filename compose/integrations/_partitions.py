"""What a worker does with one partition. Its tasks share one composer, so none changes it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compose import _core
from compose._checks import brief, import_extra
from compose._core import EmptyTexts, Summary
from compose._types import Floats, Texts
from compose.composers import Composer
from compose.exceptions import ComposeWarning, EmptyTextError, InputError
from compose.text._interface import Batches


def merge(*parts: Summary) -> Summary:
    """Add up the parts of one pass, from left to right."""
    return sum(parts, Summary())


def summarise(composer: Composer, texts: Texts, number: int, *earlier: Summary) -> Summary:
    """Make the next pass over a partition, given what the earlier ones found in all of them."""
    if not all(summary.has_words for summary in earlier):  # The client refuses this corpus.
        return Summary()
    method = _core.copy_of(_core.state_of(composer).method)
    passes = method._passes()
    _core.solve(method, passes, earlier)
    with _naming(number), _core.corpus_of(method, Batches(texts)) as corpus:
        return _core.summarise(corpus, passes[len(earlier)] if passes else None)


def encode(composer: Composer, texts: Texts, number: int) -> Floats:
    """Return a partition's vectors."""
    state = _core.state_of(composer)
    with _naming(number):
        vectors = _core.encode(state, texts, empty=(empty := EmptyTexts(state)))
    # A plain warning would stay in a worker's log.
    warn = import_extra("distributed", "dask").warn
    empty.report(lambda message, kind: warn(f"In partition {number}: {message}", kind))
    return vectors


def rereadable(texts: Texts) -> Texts:
    """Store a partition that is an iterator, which a first pass would use up."""
    return list(texts) if isinstance(texts, Iterator) else texts


def watch_for_lists(texts: Any) -> Any:
    """Pass a frame's partition on, with a warning if Dask has turned token lists into strings."""
    first = texts.head(1).to_numpy().ravel()
    if len(first) and isinstance(first[0], str) and re.fullmatch(r"""\[['"].*['"]\]""", first[0]):
        import_extra("distributed", "dask").warn(
            f"The text {brief(first[0])} looks like a token list that Dask has made a string. Keep "
            "token lists in a bag, or set Dask's dataframe.convert-string to False.",
            ComposeWarning,
        )
    return texts


@contextmanager
def _naming(number: int) -> Iterator[None]:
    """Say which partition an error's position counts from."""
    try:
        yield
    except InputError as error:
        kind = EmptyTextError if isinstance(error, EmptyTextError) else InputError
        raise kind(f"In partition {number}: {error}") from error
