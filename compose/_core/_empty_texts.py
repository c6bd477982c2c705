"""The report on texts that get a zero vector."""

from collections.abc import Callable

from compose._checks import brief, warn
from compose._core._coverage import tagged_keys
from compose._core._spelling import Spelling
from compose._core._state import State
from compose._types import Ids, Text
from compose.exceptions import ComposeWarning, EmptyTextError, EmptyTextWarning
from compose.text._interface import Batch
from compose.vectors._interface import DROPPED, UNKNOWN, Splitter, Tokens

_N_SHOWN = 5
_ZEROS = "the words' rows or weights are zero, cancel out, or are too small for float32."


class EmptyTexts:
    """Gathers the empty texts of a job, over any number of calls, and reports them once.

    Attributes
    ----------
    place : callable
        Turns a position in the call under way into the user's own `unit`, such as a line's number.
    """

    def __init__(
        self, state: State, unit: str = "position", source: str = "", on_command_line: bool = False
    ) -> None:
        self.place: Callable[[int], object] = str
        self.n_texts = self._n_empty = self._n_zeros = 0
        self._splitter, self._on_empty = state.splitter, state.method.on_empty
        self._unit, self._source = unit, source and f" of {source}"
        self._spell = ("--set {}={}" if on_command_line else '{}="{}"').format
        self._check = "Check --vectors." if on_command_line else "See coverage(texts)."
        self._places: list[str] = []
        self._zero_places: list[str] = []
        self._first: Text = ""
        self._spelling, self._unsampled = Spelling(state.table), list[Ids]()

    def add(self, tokens: Tokens) -> None:
        """Take note of a batch. Under ``on_empty="error"``, stop at the first empty text."""
        self.n_texts += len(tokens)
        # A lone text is not judged, since it may take the short cut, which checks nothing.
        self._unsampled.append(tokens.ids)
        while self.n_texts > 1 and self._unsampled:
            self._spelling.add(self._unsampled.pop(0))
        if self._on_empty == "ignore" or (tokens.first_empty is None and not tokens.zeros):
            return
        positions = ((tokens.lengths == 0).nonzero()[0] + tokens.start).tolist()
        if not self._n_empty:
            self._first = tokens.first_empty or ""
        self._n_empty += len(positions)
        self._n_zeros += len(tokens.zeros)
        for places, new in (self._places, positions), (self._zero_places, tokens.zeros):
            places += [str(self.place(at)) for at in new[: _N_SHOWN - len(places)]]
        if self._on_empty == "error":
            fault = f"has no known word: {self._cause()}" if positions else f"gives zeros: {_ZEROS}"
            raise EmptyTextError(
                f"The text at {self._unit} {(self._places + self._zero_places)[0]}{self._source} "
                f"{fault} To get a zero vector instead, pass "
                f"{self._spell('on_empty', 'warn')} or {self._spell('on_empty', 'ignore')}."
            )

    def report(self, warn: Callable[[str, type[ComposeWarning]], None] = warn) -> None:
        """Give the job's warnings, if they are due."""
        self._spelling.report(warn)
        faults = []
        if self._n_empty:
            faults += [self._count(self._n_empty, "no known word and", self._places), self._cause()]
        if self._n_zeros:
            faults += [self._count(self._n_zeros, "known words but", self._zero_places), _ZEROS]
        if faults:
            remedy = f"To silence this, pass {self._spell('on_empty', 'ignore')}."
            warn(" ".join([*faults, remedy]), EmptyTextWarning)

    def _count(self, count: int, words: str, places: list[str]) -> str:
        what = f"has {words} gets a zero vector, at {self._unit}"
        if count > 1:
            what = f"have {words} get zero vectors, at {self._unit}s"
        shown = ", ".join(places) + (", ..." if count > _N_SHOWN else "")
        return f"{count:,} of {self.n_texts:,} texts{self._source} {what} {shown}:"

    def _cause(self) -> str:
        text, splitter = self._first, self._splitter
        if not (text.strip() if isinstance(text, str) else text):
            return "the text is blank or missing." if self._n_empty == 1 else "the first is blank."
        batch = Batch(0, [text], isinstance(text, str))
        trace = splitter.trace(batch)
        if not len(trace.ids):
            return f"{brief(text)} holds no words."
        if (trace.ids == DROPPED).all():
            return f"{brief(text)} holds only stop words."
        if (trace.ids >= 0).any():
            return f"the texts that it was fitted on had none of the words of {brief(text)}."
        unknown = trace.words(trace.ids == UNKNOWN)[:_N_SHOWN]
        missing = f"the table lacks {', '.join(map(brief, unknown))}."
        lenient = Splitter(splitter.table)
        if len(lenient.split(Batch(0, [unknown], False)).ids):
            return f"{missing} Try {self._spell('case', 'auto')}."
        if advice := tagged_keys(splitter.table):
            return f"{missing} {advice}"
        if not len(lenient.split(Batch(0, [" ".join(unknown)], True)).ids):
            return f"{missing} Is it a table for this language? {self._check}"
        if isinstance(text, str):
            return f"{missing} Try {self._spell('tokenizer', 'auto')}."
        return f"{missing} A list inside the input is taken as tokens; pass a string to split it."
