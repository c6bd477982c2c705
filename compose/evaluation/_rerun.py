"""Repeat a recorded run, and say what has changed."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from compose._checks import as_path
from compose._terminal import printable
from compose._types import PathLike, Texts
from compose.evaluation._catalogue import MAKERS
from compose.evaluation._description import changes, remake
from compose.evaluation._evaluate import evaluate
from compose.evaluation._record import Record
from compose.evaluation._results import Results
from compose.evaluation._statistics import score
from compose.exceptions import ParameterError

_TOLERANCE = 1e-4  # of a score out of 100


def rerun(
    record: PathLike,
    encoders: Mapping[str, Any] | None = None,
    *,
    vectors: Any = None,
    data: PathLike | None = None,
    fit_on: PathLike | Texts | None = None,
    verbose: bool = True,
) -> tuple[Results, list[str]]:
    """Repeat a run from its record, which is left as it is.

    Parameters
    ----------
    record : str or path
        What `Results.save` or ``evaluate(record=...)`` wrote.
    encoders : mapping from str to encoder, optional
        Those that the record cannot make again: all but registered composers that were not fitted
        beforehand.
    vectors : optional
        The composers' table, if it has moved or did not come from a file.
    data : str or path, optional
        The data folder, if it has moved.
    fit_on : path or iterable of texts, optional
        The corpus, if the run had one that has moved or did not come from a file.
    verbose : bool, default=True
        Show progress.

    Returns
    -------
    results : Results
        Those of the new run.
    differences : list of str
        One line for each version, type, parameter, table, file or score that is not as recorded.
    """
    before = Record.read(as_path("record", record))
    settings, given = before.settings, dict(encoders or {})
    if extra := given.keys() - before.encoders:
        raise ParameterError(
            f"{record} has no encoder {min(extra)!r}, only {list(before.encoders)}."
        )
    made = {
        name: given[name] if name in given else remake(description, vectors)
        for name, description in before.encoders.items()
    }
    if lost := [name for name, encoder in made.items() if encoder is None]:
        raise ParameterError(
            f"{record} cannot make the encoder {lost[0]!r} again. In Python, pass it in: "
            f"rerun(record, {{{lost[0]!r}: encoder}}). If only its table is lacking, give vectors."
        )
    if fit_on is None:
        fit_on = "task" if settings.corpus is None else settings.corpus["path"]
    if fit_on is None:
        raise ParameterError(f"The run in {record} was fitted on a corpus. Pass that as fit_on.")
    results = evaluate(
        made,
        [_task(name, facts["recipe"]) for name, facts in before.tasks.items()],
        data=data or (before.data if before.data and Path(before.data).exists() else None),
        protocol=settings.protocol,  # type: ignore[arg-type]
        metric=settings.metric,
        aggregate=settings.aggregate,
        fit_on=fit_on,
        seed=settings.seed,
        n_resamples=settings.n_resamples,
        verbose=verbose,
    )
    return results, list(dict.fromkeys(map(printable, _differences(before, results._record))))


def _task(name: str, recipe: dict[str, Any] | None) -> Any:
    if recipe is None:
        return name
    return MAKERS[recipe["kind"]](**{key: value for key, value in recipe.items() if key != "kind"})


def _differences(old: Record, new: Record) -> Iterator[str]:
    for package, version in old.versions.items():
        if new.versions.get(package) != version:
            yield f"{package}: version {version} is now {new.versions.get(package)}"
    if old.settings.corpus and old.settings.corpus["sha256"] != (new.settings.corpus or {}).get(
        "sha256"
    ):
        yield "fit_on: the corpus has changed"
    for name, description in old.encoders.items():
        for what in changes(description, new.encoders[name]):
            yield f"{name}: {what} has changed"
    for (name, task), entry in old.entries.items():
        again, where = new.entries[name, task], f"{name} on {old.tasks[task]['title']}"
        files = again.files | again.own_files
        for file, checksum in (entry.files | entry.own_files).items():
            if files.get(file, checksum) != checksum:
                yield f"{file}: the data has changed"
        if entry.status != again.status:
            yield f"{where}: {entry.status} is now {again.status}"
        elif entry.outcome and again.outcome:
            for measure in entry.outcome.measures:
                one, other = score(entry.outcome, measure), score(again.outcome, measure)
                if not abs(one - other) <= _TOLERANCE:
                    yield f"{where}: {measure.metric} {one:.4f} is now {other:.4f}"
                    break
