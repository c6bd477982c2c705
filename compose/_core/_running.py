"""From texts to rows: batches are split and composed on threads, straight into the result."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from compose._core._corpus import Corpus, Words, first_filled, progress
from compose._core._empty_texts import EmptyTexts
from compose._core._fit import FIT
from compose._core._output import Output, check_out
from compose._core._shortcut import Shortcut
from compose._core._state import State, method_state, state_of
from compose._core._weighting import RowWeights
from compose._jit import kernels_in_use
from compose._threads import Threads
from compose._types import Floats, Texts
from compose.exceptions import InputError
from compose.text._interface import Batch, Batches
from compose.vectors._interface import Tokens, normalise

if TYPE_CHECKING:
    from compose.composers import Composer


def encode(
    state: State, texts: Texts, out: Floats | None = None, empty: EmptyTexts | None = None
) -> Floats:
    """Return a row for each text. A caller who passes `empty` reports on the empty texts itself."""
    is_one = type(texts) is list and len(texts) == 1 and type(texts[0]) is str
    if is_one and out is None and empty is None and not state.method.verbose:
        return encode_one(state, texts[0])[np.newaxis].copy()  # type: ignore[index]
    batches, found = Batches(texts), empty or EmptyTexts(state)
    with Threads(1 if batches.n_texts == 1 else state.method.n_jobs) as threads:
        is_light = isinstance(state.weighting(), RowWeights)
        each = batches.large(threads.count) if is_light else iter(batches)
        vectors = _fill(state, each, batches.n_texts, threads, found, out)
    if empty is None:
        found.report()
    return vectors


def encode_corpus(state: State, corpus: Corpus) -> Floats:
    """Return a row for each text that has just been fitted on, without splitting it again."""
    empty = EmptyTexts(state)
    vectors = _fill(state, corpus.replayed(), corpus.n_texts, corpus.threads, empty)
    empty.report()
    return vectors


def encode_one(state: State, text: str) -> Floats:
    """Take the short cut, which is far quicker. `encode` takes all that needs a message."""
    if len(text) <= state.longest_at_once:
        try:
            shortcut = state.shortcuts.pop()
        except IndexError:  # This is the first call, or other threads have them all.
            shortcut = kernels_in_use() and Shortcut(state)
        if shortcut:
            vector: Floats | None = shortcut.encode(state, text)
            state.shortcuts.append(shortcut)
            if vector is not None:
                return vector
    return np.asarray(encode(state, (text,))[0])


def encode_one_or_several(state: State, texts: str | Texts, out: Floats | None) -> Floats:
    """Return a vector for a string, and a matrix for anything else."""
    if not isinstance(texts, str):
        return encode(state, texts, out)
    vector = encode_one(state, texts)
    if out is None:
        return vector
    check_out(out, len(vector))
    out[:] = vector
    return out


def unit_vectors(state: State, arguments: dict[str, str | Texts]) -> list[Floats]:
    """Return a matrix for each of a call's arguments, by name, with one warning for them all."""
    empty, matrices = EmptyTexts(state), []
    for name, texts in arguments.items():
        empty.place = f"{{}} of {name}".format if name else str
        matrices.append(encode(state, several(texts), empty=empty))
        normalise(matrices[-1])
    empty.report()
    return matrices


def compose_one(composer: "Composer", words: Words) -> Floats:
    """Return the method's own vector for one text, for a subclass that builds on it."""
    # A fit's worker threads come here too, and must see that fit.
    attributes = composer.__dict__
    state = method_state(attributes) if FIT in attributes else state_of(composer)
    tokens, out = words._batch, np.empty((1, state.method._width), np.float32)
    if words._table is not state.table and words._table.fingerprint != state.table.fingerprint:
        tokens = state.method._split(Batch(0, [words.tokens], all_strings=False))
    state.method._pool(tokens, out)
    return np.asarray(out[0])


def several(texts: str | Texts) -> Texts:
    """Make a list of a lone string."""
    return [texts] if isinstance(texts, str) else texts


def _fill(
    state: State,
    batches: Iterator[Batch | Tokens],
    n_texts: int | None,
    threads: Threads,
    empty: EmptyTexts,
    out: Floats | None = None,
) -> Floats:
    """Compose batches, after splitting those that are not split yet."""
    method = state.method

    def split(batch: Batch | Tokens) -> Tokens:
        return batch if isinstance(batch, Tokens) else method._split(batch)

    def work(batch: Batch | Tokens) -> Tokens:
        tokens, rows = split(batch), output.rows(batch.start, len(batch))
        if not state.pool(tokens, rows):
            tokens = replace(tokens, zeros=_check(state, tokens, rows))
        if method.normalize:
            normalise(rows)
        return tokens

    example = None
    if state.known_width is None and (first := next(batches, None)):
        tokens = split(first)
        batches, example = chain([tokens], batches), first_filled(tokens, state.table)
    output, n_done = Output(n_texts, state.width(example), out), 0
    for tokens in progress(threads.map(work, batches), n_texts, "Composing", method.verbose):
        empty.add(tokens)
        n_done += len(tokens)
    return output.finish(n_done)


def _check(state: State, tokens: Tokens, rows: Floats) -> list[int]:
    """Refuse rows that are not finite. Return the positions of texts that have words, yet zeros."""
    if not np.isfinite(rows).all():
        bad = np.isfinite(rows).all(axis=1).argmin()
        raise InputError(
            f"{state.name} gave NaN or a number too large for float32 for "
            f"the text at position {tokens.start + bad}."
        )
    suspects = ((rows[:, 0] == 0) & (tokens.lengths > 0)).nonzero()[0]
    return [tokens.start + at for at in suspects.tolist() if not rows[at].any()]
