"""Score several encoders on several tasks."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any, Literal

from tqdm import tqdm

from compose._checks import (
    as_path,
    check_choice,
    check_count,
    check_exists,
    check_flag,
    refuse,
    warn,
)
from compose._terminal import printable
from compose._types import PathLike, Text, Texts
from compose.evaluation._catalogue import select
from compose.evaluation._data import Data
from compose.evaluation._description import describe
from compose.evaluation._encoder import Encoder
from compose.evaluation._record import Entry, Record, Settings, current_versions
from compose.evaluation._results import Results, check_view
from compose.evaluation._resume import Recorder
from compose.evaluation._run import TaskRun
from compose.evaluation._task import Task, UnavailableError
from compose.evaluation._tasks._similarity import PROTOCOLS
from compose.exceptions import DownloadError, MissingFileError, TaskWarning
from compose.text import read_texts
from compose.text._interface import Batches


def evaluate(
    encoders: Any,
    tasks: Any = "sts",
    *,
    data: PathLike | None = None,
    protocol: Literal["simcse", "senteval", "arora2017"] = "simcse",
    metric: str | None = None,
    aggregate: str | None = None,
    fit_on: PathLike | Texts = "task",
    seed: int = 1111,
    n_resamples: int = 1000,
    record: PathLike | None = None,
    verbose: bool = True,
) -> Results:
    """Score encoders on the classical tasks.

    A task that fails, or whose data is absent, gives a warning and an empty cell, and the others
    go on. If none gives a score, the first error is raised.

    Parameters
    ----------
    encoders : mapping from str to encoder, or one encoder, or a list
        An encoder is a composer, any scikit-learn transformer, an object with ``encode``, or a
        function from a list of texts to a matrix. One that is fitted is used as given. Any other
        is cloned, and fitted as `fit_on` says.
    tasks : str, task, or list of these, default="sts"
        Names of tasks or groups (see `task_names`), or what `pairs_task`, `labels_task`,
        `probing_tasks` and `caption_task` return.
    data : str or path, optional
        A folder in SentEval's layout. By default the one that ``COMPOSE_DATA`` names; without
        that, data is downloaded on first use.
    protocol : {"simcse", "senteval", "arora2017"}, default="simcse"
        For the similarity tasks. ``"simcse"``: Spearman over a year's pooled pairs, with one fit a
        data set. ``"senteval"``: Pearson, the mean over subsets, and trained heads for STS-B and
        SICK-R. ``"arora2017"``: Pearson, the mean over subsets, and one fit for each file, which
        for a composer is one for each side.
    metric : str, optional
        Show this metric, such as ``"pearson"`` or ``"f1"``, on the tasks that have it. For
        caption ranking a direction may come first, as in ``"caption-to-image/recall@5"``.
    aggregate : {"pooled", "mean", "weighted-mean", "item-means"}, optional
        Combine subsets or ratings in this way, on the tasks that allow it.
    fit_on : "task", path or iterable of texts, default="task"
        ``"task"`` does as the papers do: the unlabelled sentences being scored for similarity, and
        the training part for classification. Otherwise a corpus, or a file of texts, for one fit.
    seed : int, default=1111
        For folds, trained heads and resampling.
    n_resamples : int, default=1000
        For bootstrap intervals and tests.
    record : str or path, optional
        A JSON file that is saved after every task. If it exists, the run resumes from it, and
        computes only what is missing or has changed. It says on standard error how much it reused.
    verbose : bool, default=True
        Show progress.

    Returns
    -------
    Results
    """
    check_choice("protocol", protocol, PROTOCOLS)
    check_view(metric, aggregate)
    check_count("seed", seed, 0)
    if seed >= 2**32:
        refuse("seed", seed, "below 2**32")
    check_count("n_resamples", n_resamples, 100)
    check_flag("verbose", verbose)
    chosen = select(tasks, protocol)
    files = Data(data or os.environ.get("COMPOSE_DATA") or None)
    named = {name: Encoder(given) for name, given in _by_name(encoders).items()}
    corpus, summary = _corpus(fit_on)
    run = Record(
        Settings(protocol, metric, aggregate, int(seed), int(n_resamples), summary),
        data=None if files.folder is None else str(files.folder),
        encoders={name: describe(each) for name, each in named.items()},
        tasks={task.name: _describe_task(task) for task in chosen},
        versions=current_versions(),
    )
    recorder = None if record is None else Recorder(run, as_path("record", record), files)

    errors: dict[tuple[str, str], Exception] = {}
    with tqdm(
        total=len(named) * len(chosen), unit=" tasks", leave=False, disable=not verbose
    ) as bar:
        for name, encoder in named.items():
            for task in chosen:
                if (name, task.name) not in run.entries:
                    bar.set_description(printable(f"{name} on {task.title}"))
                    entry = Entry(name, task.name)
                    try:
                        if encoder.needs_fit and corpus is not None:
                            encoder = encoder.fitted(
                                corpus, None, f"a corpus of {len(corpus):,} texts"
                            )
                        TaskRun(entry, encoder, files, run.settings, bar.set_postfix_str).score(
                            task
                        )
                    except Exception as error:
                        errors[name, task.name] = error
                        is_absent = isinstance(
                            error, MissingFileError | DownloadError | UnavailableError
                        )
                        entry.status = "unavailable" if is_absent else "failed"
                        entry.message = (
                            str(error) if is_absent else f"{type(error).__name__}: {error}"
                        )
                    run.entries[name, task.name] = entry
                    if recorder is not None:
                        recorder.save(entry)
                bar.set_postfix_str("", refresh=False)
                bar.update()
    if len(errors) == len(run.entries):
        raise next(iter(errors.values()))
    results = Results(run)
    if errors:
        warn(" ".join(results._notes()), TaskWarning)
    return results


def _by_name(encoders: Any) -> dict[str, Any]:
    if isinstance(encoders, Mapping):
        pairs = [(str(name), given) for name, given in encoders.items()]
    else:
        listed = encoders if isinstance(encoders, list | tuple) else [encoders]
        pairs = [(getattr(given, "__name__", type(given).__name__), given) for given in listed]
    if not pairs or len(dict(pairs)) < len(pairs):
        refuse("encoders", encoders, "one or more with different names, as in {'SIF': SIF()}")
    return dict(pairs)


def _corpus(fit_on: Any) -> tuple[list[Text] | None, dict[str, Any] | None]:
    """Return the texts to fit on, unless each task has its own, and a summary for the record."""
    if isinstance(fit_on, str) and fit_on == "task":
        return None, None
    path = None
    if isinstance(fit_on, str | os.PathLike):
        check_exists(path := as_path("fit_on", fit_on).absolute(), "file of texts for fit_on")
        fit_on = read_texts(path)
    texts = [text for batch in Batches(fit_on) for text in batch.texts]
    digest = hashlib.sha256(json.dumps(texts, default=vars).encode()).hexdigest()
    return texts, {"path": path and str(path), "n_texts": len(texts), "sha256": digest}


def _describe_task(task: Task) -> dict[str, Any]:
    recipe = json.loads(json.dumps(task.recipe(), default=str))
    facts = {"title": task.title, "method": task.method, "citations": list(task.citations)}
    return facts | {"caveat": task.caveat, "recipe": recipe}
