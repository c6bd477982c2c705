"""The results of a run, in every form."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from compose._checks import as_path, check_choice, import_extra
from compose._terminal import printable
from compose._types import Doubles, PathLike
from compose.evaluation import _statistics, _writers
from compose.evaluation._caption import caption, fitted_on
from compose.evaluation._catalogue import AVERAGE
from compose.evaluation._citations import BIBTEX
from compose.evaluation._metrics import LOWER_IS_BETTER, METRICS
from compose.evaluation._record import Entry, Record
from compose.evaluation._table import Cell, Row, Table
from compose.evaluation._task import AGGREGATES, Measure, Outcome
from compose.evaluation._tasks._captions import DIRECTED_METRICS
from compose.evaluation._tasks._similarity import SEVEN

_AVERAGE_TITLE = "STS average"
_PROTOCOL_CITATIONS = {
    "simcse": "gao2021",
    "senteval": "conneau2018senteval",
    "arora2017": "arora2017",
}


def check_view(metric: str | None, aggregate: str | None) -> None:
    """Check the settings that choose which of a task's measures is shown."""
    if metric is not None:
        check_choice("metric", metric, (*METRICS, *DIRECTED_METRICS), "None")
    if aggregate is not None:
        check_choice("aggregate", aggregate, AGGREGATES, "None")


class Results:
    """The scores that `evaluate` returns. Printing them gives a table.

    Scores are out of 100, apart from ranks. Intervals are 95% percentile bootstrap intervals over
    a task's items. If the run has all seven STS sets by cosine, their mean is the task
    ``"sts-average"``.

    Attributes
    ----------
    caption : str
        What a paper has to say about how the scores were made.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._replicates: dict[tuple[str, str], Doubles] = {}

    @classmethod
    def load(
        cls, path: PathLike, *, metric: str | None = None, aggregate: str | None = None
    ) -> Self:
        """Open a saved run.

        Parameters
        ----------
        path : str or path
            What `save` or ``evaluate(record=...)`` wrote.
        metric, aggregate : str, optional
            Show these, as in `evaluate`, in place of those that the run showed.

        Returns
        -------
        Results
        """
        check_view(metric, aggregate)
        record = Record.read(as_path("path", path))
        was = record.settings
        record.settings = replace(
            was, metric=metric or was.metric, aggregate=aggregate or was.aggregate
        )
        return cls(record)

    def save(self, path: PathLike) -> None:
        """Write the run as JSON: versions, parameters, seed, checksums, scores and predictions.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        self._record.write(as_path("path", path))

    @property
    def caption(self) -> str:
        """The metrics, and each encoder's method, table, tokenizer, frequency source and fit."""
        return printable(self._caption())

    def to_frame(self, *, all_metrics: bool = False) -> Any:
        """Return a pandas DataFrame with one row for each encoder and task.

        Parameters
        ----------
        all_metrics : bool, default=False
            Add rows, without intervals, for the tasks' other metrics, aggregates and subsets.

        Returns
        -------
        DataFrame
            With the columns encoder, task, metric, aggregate, subset, score, low, high, coverage,
            n_items, fitted_on, status, known and built. The last two are the shares of words that
            have a row and that were built from pieces, and coverage is their sum.
        """
        return import_extra("pandas", "pandas").DataFrame(list(self._rows(all_metrics)))

    def to_csv(self, *, all_metrics: bool = False) -> str:
        """Return what `to_frame` holds as CSV, in which no name can be taken for a formula.

        Parameters
        ----------
        all_metrics : bool, default=False
            Add rows for the tasks' other metrics, aggregates and subsets.

        Returns
        -------
        str
        """
        return _writers.to_csv(list(self._rows(all_metrics)))

    def to_text(self, *, intervals: bool = True, coverage: bool = True) -> str:
        """Return the table, with its caption, for a terminal.

        Parameters
        ----------
        intervals, coverage : bool, default=True
            Show these beside each score.

        Returns
        -------
        str
        """
        return _writers.to_text(self._table(intervals), intervals=intervals, coverage=coverage)

    def to_markdown(self, *, intervals: bool = True, coverage: bool = True) -> str:
        """Return the table in Markdown, with the best scores in bold.

        Parameters
        ----------
        intervals, coverage : bool, default=True
            As for `to_text`.

        Returns
        -------
        str
        """
        return _writers.to_markdown(self._table(intervals), intervals=intervals, coverage=coverage)

    def to_latex(self, *, intervals: bool = True, coverage: bool = True) -> str:
        """Return the table in LaTeX, for booktabs, with the best scores in bold.

        Parameters
        ----------
        intervals, coverage : bool, default=True
            As for `to_text`.

        Returns
        -------
        str
        """
        return _writers.to_latex(self._table(intervals), intervals=intervals, coverage=coverage)

    def to_bibtex(self) -> str:
        """Return BibTeX for the methods, the data and the protocol.

        Returns
        -------
        str
        """
        record = self._record
        composers = (each.get("composer", {}) for each in record.encoders.values())
        used = [facts for task, facts in record.tasks.items() if self._outcomes(task)]
        keys = [key for each in (*composers, *used) for key in each.get("citations", ())]
        if not record.tasks.keys().isdisjoint(SEVEN):
            keys.append(_PROTOCOL_CITATIONS[record.settings.protocol])
        return "\n\n".join(BIBTEX[key].strip() for key in dict.fromkeys(keys)) + "\n"

    def compare(self, a: str, b: str) -> Any:
        """Test, task by task, whether two encoders differ on the same items.

        The interval comes from a paired bootstrap. So does the p-value, except for accuracy, which
        gets McNemar's exact test. P-values are not corrected for the number of tasks.

        Parameters
        ----------
        a, b : str
            The names of two encoders.

        Returns
        -------
        DataFrame
            For each task on which both have a score: task, difference (a less b), low, high,
            p_value and test.
        """
        columns = ["task", "difference", "low", "high", "p_value", "test"]
        return import_extra("pandas", "pandas").DataFrame(self._comparison(a, b), columns=columns)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return _writers.to_html(self._table(intervals=True), intervals=True, coverage=True)

    def _caption(self) -> str:
        tasks = [task for task in self._record.tasks if self._outcomes(task)]
        return caption(self._record, {task: self._measure(task) for task in tasks})

    def _comparison(self, a: str, b: str) -> list[tuple[str, float, float, float, float, str]]:
        for name in (a, b):
            check_choice("An encoder's name", name, self._record.encoders)
        rows = []
        for task in self._tasks():
            one, other = self._score(a, task), self._score(b, task)
            statuses = {self._entry(name, task).status for name in (a, b)}
            if one is None or other is None or statuses != {"done"}:
                continue
            differences = self._resampled(a, task) - self._resampled(b, task)
            if self._measure(task).metric == "accuracy":
                outcomes = self._outcomes(task)
                test = _statistics.mcnemar_p(outcomes[a], outcomes[b]), "McNemar"
            else:
                test = _statistics.bootstrap_p(differences), "paired bootstrap"
            rows.append((task, one - other, *_statistics.interval(differences), *test))
        return rows

    def _tasks(self) -> list[str]:
        """Return the tasks in order, with the average after the last of its seven."""
        tasks = list(self._record.tasks)
        if set(SEVEN) <= set(tasks):
            tasks.insert(max(map(tasks.index, SEVEN)) + 1, AVERAGE)
        return tasks

    def _entry(self, name: str, task: str) -> Entry:
        if task == AVERAGE:
            parts = [self._entry(name, each) for each in SEVEN]
            status = next((part.status for part in parts if part.status != "done"), "done")
            return Entry(name, task, status, fitted_on=fitted_on(parts))
        return self._record.entries.get((name, task)) or Entry(name, task, "not run")

    def _outcomes(self, task: str) -> dict[str, Outcome]:
        entries = (self._entry(name, task) for name in self._record.encoders)
        return {entry.encoder: entry.outcome for entry in entries if entry.outcome}

    def _measure(self, task: str) -> Measure:
        """Return the task's first measure, or the one nearest to it that the settings ask for."""
        outcomes = self._outcomes(SEVEN[0] if task == AVERAGE else task)
        measures, settings = next(iter(outcomes.values())).measures, self._record.settings
        first = measures[0]
        direction, _, metric = (settings.metric or "").rpartition("/")
        subset = direction if any(each.subset == direction for each in measures) else first.subset

        def distance(measure: Measure) -> tuple[bool, ...]:
            asked = measure.metric != metric, measure.aggregate != settings.aggregate
            usual = (mine != its for mine, its in zip(measure, first, strict=True))
            return measure.subset != subset, *asked, *usual

        return min(measures, key=distance)

    def _score(self, name: str, task: str) -> float | None:
        if task == AVERAGE:
            scores: list[Any] = [self._score(name, each) for each in SEVEN]
            return None if None in scores else float(np.mean(scores))
        outcome = self._entry(name, task).outcome
        return None if outcome is None else _statistics.score(outcome, self._measure(task))

    def _resampled(self, name: str, task: str) -> Doubles:
        if (name, task) not in self._replicates:
            settings = self._record.settings
            if task == AVERAGE:
                values = np.mean([self._resampled(name, each) for each in SEVEN], axis=0)
            else:
                scored = self._outcomes(task)[name], self._measure(task)
                values = _statistics.replicates(*scored, task, settings.seed, settings.n_resamples)
            self._replicates[name, task] = values
        return self._replicates[name, task]

    def _rows(self, all_metrics: bool) -> Iterator[dict[str, Any]]:
        for name in self._record.encoders:
            for task in self._tasks():
                entry, score = self._entry(name, task), self._score(name, task)
                row: dict[str, Any] = {"encoder": name, "task": task}
                row |= dict.fromkeys([*Measure._fields, "score", "low", "high"])
                row |= {
                    "coverage": entry.coverage,
                    "n_items": entry.outcome and len(entry.outcome.gold),
                }
                row |= {"fitted_on": entry.fitted_on, "status": entry.status}
                row |= {"known": entry.known, "built": entry.built}
                if score is None:
                    yield row
                    continue
                shown, (low, high) = (
                    self._measure(task),
                    _statistics.interval(self._resampled(name, task)),
                )
                yield row | shown._asdict() | {"score": score, "low": low, "high": high}
                if all_metrics and (outcome := entry.outcome):
                    for measure in (each for each in outcome.measures if each != shown):
                        yield (
                            row | measure._asdict() | {"score": _statistics.score(outcome, measure)}
                        )

    def _table(self, intervals: bool) -> Table:
        names, tasks = list(self._record.encoders), self._tasks()
        columns = [self._column(task, intervals) for task in tasks]
        rows = [
            Row(name, fitted_on(self._entry(name, task) for task in tasks), list(cells))
            for name, *cells in zip(names, *columns, strict=True)
        ]
        titles = [
            _AVERAGE_TITLE if task == AVERAGE else self._record.tasks[task]["title"]
            for task in tasks
        ]
        return Table(titles, rows, self._caption(), self._notes())

    def _column(self, task: str, intervals: bool) -> list[Cell]:
        scores = {name: self._score(name, task) for name in self._record.encoders}
        shown = [round(score, 2) for score in scores.values() if score is not None]
        best = None
        if len(shown) > 1:
            best = min(shown) if self._measure(task).metric in LOWER_IS_BETTER else max(shown)
        cells = []
        for name, score in scores.items():
            entry = self._entry(name, task)
            if score is None:
                cells.append(Cell(None, problem=entry.status))
            else:
                interval = _statistics.interval(self._resampled(name, task)) if intervals else None
                is_best = round(score, 2) == best
                cells.append(Cell(score, interval, entry.coverage, is_best, built=entry.built))
        return cells

    def _notes(self) -> list[str]:
        """Say why cells have no score or an outdated one, once for each task and cause."""
        names = defaultdict(list)
        for entry in self._record.entries.values():
            if entry.status != "done":
                names[entry.task, entry.status, entry.message].append(entry.encoder)
        verbs = {"failed": "failed", "outdated": "has an outdated score"}
        return [
            f"{self._record.tasks[task]['title']} "
            + (f"{verbs[status]} for {', '.join(each)}" if status in verbs else "is unavailable")
            + f": {message}"
            for (task, status, message), each in names.items()
        ]
