"""Fit a composer. One driver of passes serves `fit`, `partial_fit` and fitting in partitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from compose._core._corpus import Corpus, Words
from compose._core._estimator import copy_of, parameters_of
from compose._core._state import (
    FIT,
    State,
    changed_since_fit,
    check_per_call,
    configured,
    method_of,
    replaced_by,
    set_fit,
    state_of,
)
from compose._types import Texts
from compose.exceptions import InputError, ParameterError
from compose.text._interface import Batches
from compose.vectors._interface import Tokens

if TYPE_CHECKING:
    from compose.composers import Composer


class NoKnownWordError(InputError):
    """No text of a corpus has a known word."""


class Pass(NamedTuple):
    """One reading of the corpus.

    `summarise` returns a float64 sum over the texts, which ``+`` merges with another part's, and
    `solve` sets the learnt attributes from the sum over all ``n_texts_`` texts. A method whose
    learning is no such sum does it all in `summarise`.
    """

    summarise: Callable[[Corpus], Any]
    solve: Callable[[Any], None] | None = None
    hint: str = ""  # ends the error that an unfitted composer raises
    refusal: str = ""  # why `partial_fit` cannot add to the sum, if so
    is_implicit: bool = False  # made before a subclass's `learn`, and not by its super().learn


@dataclass(frozen=True)
class Summary:
    """What one pass found in consecutive texts. It never holds the table."""

    total: Any = None
    n_texts: int = 0
    has_words: bool = False
    example: Tokens | None = None  # the first text with a known word

    def __add__(self, other: Summary) -> Summary:
        return Summary(
            other.total if self.total is None else self.total + other.total,
            self.n_texts + other.n_texts,
            self.has_words or other.has_words,
            self.example or other.example,
        )

    def require_words(self) -> None:
        """Refuse texts from which nothing can be learnt."""
        if not self.n_texts:
            raise InputError("There are no texts to fit on. Was the input a used-up iterator?")
        if not self.has_words:
            raise NoKnownWordError(
                f"None of the {self.n_texts:,} texts has a known word, so there is nothing to "
                "learn. See coverage(texts), and check the table's language, tokenizer and case."
            )


def summarise(corpus: Corpus, step: Pass | None = None) -> Summary:
    """Make a pass, or else only count the texts."""
    total = step and step.summarise(corpus)
    corpus.drain()
    return Summary(total, corpus.n_texts, bool(corpus.n_filled), corpus.example)


def solve(method: Composer, passes: list[Pass], summaries: Iterable[Summary]) -> None:
    """Learn from each pass's summary in turn. The next is asked for only after that."""
    for step, summary in zip(passes, summaries, strict=False):
        summary.require_words()
        method.n_texts_ = summary.n_texts
        if step.solve is not None:
            method._total = None if step.refusal else summary.total
            step.solve(summary.total)


def finish(composer: Composer, method: Composer, summary: Summary) -> None:
    """Give a composer its fit, with what any method learns of the texts."""
    method.n_texts_ = composer.n_texts_ = summary.n_texts
    composer.__dict__ = vars(composer) | {FIT: method}
    if summary.example is not None:
        State(composer).width(Words(method.vectors_, summary.example))


def corpus_of(method: Composer, batches: Batches) -> Corpus:
    """Return texts as a method splits them."""
    return Corpus(batches, method._split, method.vectors_, method.n_jobs, method.verbose)


@contextmanager
def fitting(
    composer: Composer, texts: Texts, y: Any, replay: bool
) -> Iterator[tuple[Composer, Corpus]]:
    """Yield a fitted copy and its corpus. The copy replaces the composer if the block succeeds."""
    batches, own = Batches(texts), composer._compose_class
    with (
        replaced_by(composer, configured(composer)) as twin,
        corpus_of(method_of(twin), batches) as corpus,
    ):
        corpus.replay = replay or own.learns
        learn(twin, corpus, y, implicit=True)
        twin.learn(corpus, y)
        if method_of(twin)._passes() and not own.composes and "n_texts_" not in vars(twin):
            raise InputError(f"{type(twin).__name__}.learn must call super().learn(corpus, y).")
        finish(twin, method_of(twin), summarise(corpus))
        yield twin, corpus


def learn(composer: Composer, texts: Iterable[Words], y: Any, implicit: bool = False) -> None:
    """Make the passes of a composer's method, over its corpus or over some texts of that."""
    if not any(step.is_implicit == implicit for step in method_of(composer)._passes()):
        return
    method = copy_of(state_of(composer).method, **parameters_of(composer))
    passes = method._passes()
    if not isinstance(texts, Corpus):
        with Corpus(enumerate(texts), _as_batch, method.vectors_) as corpus:
            return learn(composer, corpus, y)
    texts.y, texts.replay = y, texts.replay or len(passes) > 1
    solve(method, passes, (summarise(texts, step) for step in passes))
    set_fit(composer, method)


def _as_batch(numbered: tuple[int, Words]) -> Tokens:
    return replace(numbered[1]._batch, start=numbered[0])


def partial_fit(composer: Composer, texts: Texts) -> None:
    """Add texts to those that a composer has learnt from."""
    batches, twin = Batches(texts), copy_of(composer)
    check_per_call(twin)
    if FIT not in vars(twin):
        twin = configured(twin)
    elif changed := changed_since_fit(twin):
        raise ParameterError(
            f"{changed[0]} has changed since the earlier parts were fitted. Set it back, "
            "or start again with fit or with a clone."
        )
    method = State(twin).method
    passes = method._passes()
    if refusal := "".join(step.refusal for step in passes):
        raise ParameterError(refusal)
    earlier = Summary(method._total, vars(method).get("n_texts_", 0), method._total is not None)
    with replaced_by(composer, twin), corpus_of(method, batches) as corpus:
        fit_from(twin, method, [earlier + summarise(corpus, *passes)])


def fit_from(composer: Composer, method: Composer, summaries: Sequence[Summary]) -> None:
    """Fit from a summary for each of a method's passes, or from one count if it makes none."""
    solve(method, method._passes(), summaries)
    set_fit(composer, method)
    finish(composer, method, summaries[0])
