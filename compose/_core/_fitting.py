"""Fit a composer. One driver of passes serves `fit`, `partial_fit` and fitting in partitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from compose._core._corpus import Corpus, Words
from compose._core._coverage import tagged_keys
from compose._core._estimator import changed_since, copy_of, parameters_of
from compose._core._fit import (
    FIT,
    Fit,
    learnt,
    method_of,
    new_fit,
    overrides,
    replacing,
    set_fit,
    settled,
)
from compose._core._state import State, method_state, state_in, state_of
from compose._forks import Lock
from compose._types import Texts
from compose.exceptions import InputError, ParameterError
from compose.text._interface import Batches
from compose.vectors import WordVectors
from compose.vectors._interface import Tokens

if TYPE_CHECKING:
    from compose.composers import Composer

_adding = Lock()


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

    def require_words(self, table: WordVectors) -> None:
        """Refuse texts from which nothing can be learnt."""
        if not self.n_texts:
            raise InputError("There are no texts to fit on. Was the input a used-up iterator?")
        if not self.has_words:
            advice = "See coverage(texts), and check the table's language, tokenizer and case."
            raise NoKnownWordError(
                f"None of the {self.n_texts:,} texts has a known word, so there is nothing to "
                f"learn. {tagged_keys(table) or advice}"
            )


def summarise(corpus: Corpus, step: Pass | None = None) -> Summary:
    """Make a pass, or else only count the texts."""
    total = step and step.summarise(corpus)
    corpus.drain()
    return Summary(total, corpus.n_texts, bool(corpus.n_filled), corpus.example)


def solve(method: Composer, passes: list[Pass], summaries: Iterable[Summary]) -> None:
    """Learn from each pass's summary in turn. The next is asked for only after that."""
    for step, summary in zip(passes, summaries, strict=False):
        summary.require_words(method.vectors_)
        method.n_texts_ = summary.n_texts
        if step.solve is not None:
            method._total = None if step.refusal else summary.total
            step.solve(summary.total)


def corpus_of(method: Composer, batches: Batches) -> Corpus:
    """Return texts as a method splits them."""
    return Corpus(batches, method._split, method.vectors_, method.n_jobs, method.verbose)


@contextmanager
def fitting(
    composer: Composer, texts: Texts, y: Any, replay: bool
) -> Iterator[tuple[State, Corpus]]:
    """Fit a composer, and yield its state and corpus. If the block fails, it stays as it was."""
    batches, fit, learns = Batches(texts), new_fit(composer), overrides(composer, "learn")
    with corpus_of(fit.method, batches) as corpus:
        corpus.replay = replay or learns
        passes = [step for step in fit.method._passes() if step.is_implicit or not learns]
        _make_passes(fit.method, passes, corpus, y)
        with replacing(composer):
            if learns:
                fit = _own_learning(composer, fit, corpus, y)
            yield _finish(composer, fit, summarise(corpus)), corpus


def learn(composer: Composer, texts: Iterable[Words], y: Any) -> None:
    """Make the method's passes for a subclass's `learn`, over the corpus or some of its texts."""
    if all(step.is_implicit for step in method_of(composer)._passes()):
        return
    method = state_of(composer).method
    # The subclass may have chosen a parameter from the texts.
    method = copy_of(method, **{name: getattr(composer, name) for name in parameters_of(method)})
    with ExitStack() as stack:
        if not isinstance(texts, Corpus):
            texts = stack.enter_context(Corpus(enumerate(texts), _as_batch, method.vectors_))
        _make_passes(method, method._passes(), texts, y)
    set_fit(composer, replace(vars(composer)[FIT], method=method))


def partial_fit(composer: Composer, texts: Texts) -> None:
    """Add texts to those that a composer has learnt from."""
    batches, fit = Batches(texts), _resumed(composer) or new_fit(composer)
    passes = fit.method._passes()
    if refusal := "".join(step.refusal for step in passes):
        raise ParameterError(refusal)
    with corpus_of(fit.method, batches) as corpus:
        part = summarise(corpus, *passes)
    with _adding.held():  # Another thread may have added a part meanwhile.
        if (latest := _resumed(composer)) and not changed_since(latest.parameters, fit.parameters):
            fit = latest
        total, n_texts = fit.method._total, vars(fit.method).get("n_texts_", 0)
        fit_from(composer, fit, [Summary(total, n_texts, has_words=total is not None) + part])


def fit_from(composer: Composer, fit: Fit, summaries: Sequence[Summary]) -> None:
    """Fit from a summary for each of a method's passes, or from one count if it makes none."""
    solve(fit.method, fit.method._passes(), summaries)
    with replacing(composer):
        _finish(composer, fit, summaries[0])


def _make_passes(method: Composer, passes: list[Pass], corpus: Corpus, y: Any) -> None:
    corpus.y, corpus.replay = y, corpus.replay or len(passes) > 1
    solve(method, passes, (summarise(corpus, step) for step in passes))


def _own_learning(composer: Composer, fit: Fit, corpus: Corpus, y: Any) -> Fit:
    """Call a subclass's `learn`, and return the fit as that leaves it."""
    set_fit(composer, fit)
    composer.learn(corpus, y)
    method = copy_of(method_of(composer), **learnt(vars(composer)))
    if method._passes() and not overrides(composer, "compose") and "n_texts_" not in vars(method):
        raise InputError(f"{type(composer).__name__}.learn must call super().learn(corpus, y).")
    return replace(fit, method=method)


def _resumed(composer: Composer) -> Fit | None:
    """Return a copy of a composer's fit, if it has one, to add to."""
    if (fit := (attributes := settled(composer)).get(FIT)) is None:
        return None
    method = method_state(attributes).method
    if changed := changed_since(attributes, fit.parameters):
        raise ParameterError(
            f"{changed[0]} has changed since the earlier parts were fitted. Set it back, "
            "or start again with fit or with a clone."
        )
    return Fit(copy_of(method), fit.parameters, fit.own_width)


def _finish(composer: Composer, fit: Fit, summary: Summary) -> State:
    fit.method.n_texts_ = summary.n_texts
    state = state_in(composer, set_fit(composer, fit))
    if summary.example is not None:
        state.width(Words(state.table, summary.example))
    return state


def _as_batch(numbered: tuple[int, Words]) -> Tokens:
    return replace(numbered[1]._batch, start=numbered[0])
