"""``compose-vectors evaluate``."""

from __future__ import annotations

import inspect
import sys
import warnings
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compose._atomic import new_file
from compose._checks import check_choice, refuse
from compose._registry import find, make, methods
from compose._terminal import printable_lines
from compose.cli._options import Encoding, Vectors, note, parse_setting
from compose.exceptions import ComposeError, ParameterError, TaskWarning

if TYPE_CHECKING:
    from collections.abc import Iterator

    from compose.composers import Composer
    from compose.evaluation import Results

_FORMATS = ("text", "markdown", "latex", "csv", "bibtex")
_SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".bib": "bibtex"}


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def evaluate(
    vectors: Vectors = None,
    method_names: Annotated[
        str | None,
        _option(
            "--methods",
            metavar="A,B",
            help=f"Any of {', '.join(methods())}. By default, additive,sif,gem.",
        ),
    ] = None,
    tasks: Annotated[
        str | None,
        _option(
            metavar="A,B",
            help="Tasks such as stsb, or the groups sts (the default), heads, transfer, phrases, "
            "probing and glue.",
        ),
    ] = None,
    pairs: Annotated[
        list[Path] | None,
        _option(metavar="CSV", help="Your own rated pairs of texts. Repeatable."),
    ] = None,
    labels: Annotated[
        list[Path] | None, _option(metavar="CSV", help="Your own labelled texts. Repeatable.")
    ] = None,
    columns: Annotated[
        str | None,
        _option(metavar="A,B", help="Their columns: LEFT,RIGHT,SCORE or TEXT,LABEL."),
    ] = None,
    encoding: Encoding = None,
    treebank: Annotated[
        list[Path] | None,
        _option(metavar="CONLLU", help="Generate probing tasks from this file. Repeatable."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        _option(
            "--set",
            metavar="NAME=VALUE",
            help="A parameter of each method that has it, or of one, as in sif.a=1e-4. Repeatable.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        _option(metavar="FOLDER", help="Data in SentEval's layout. By default, it is downloaded."),
    ] = None,
    protocol: Annotated[
        str | None, _option(metavar="NAME", help="simcse (the default), senteval or arora2017.")
    ] = None,
    metric: Annotated[
        str | None, _option(metavar="NAME", help="Show this metric, such as pearson or f1.")
    ] = None,
    aggregate: Annotated[
        str | None, _option(metavar="NAME", help="pooled, mean, weighted-mean or item-means.")
    ] = None,
    fit_on: Annotated[
        Path | None, _option(metavar="TEXTS", help="Fit once on this file, not on each task.")
    ] = None,
    seed: Annotated[
        int | None, _option(metavar="N", help="For folds and resampling. By default, 1111.")
    ] = None,
    record: Annotated[
        Path | None,
        _option(metavar="JSON", help="Record the run here as it goes, or resume it from here."),
    ] = None,
    rerun: Annotated[
        Path | None, _option(metavar="JSON", help="Repeat a recorded run, and report differences.")
    ] = None,
    compare: Annotated[
        str | None, _option(metavar="A,B", help="Print paired tests of two methods instead.")
    ] = None,
    format: Annotated[
        str | None, _option(metavar="NAME", help=f"One of {', '.join(_FORMATS)}.")
    ] = None,
    out: Annotated[
        Path | None, _option("--out", "-o", metavar="FILE", help="Write here, not to the terminal.")
    ] = None,
    intervals: Annotated[bool, typer.Option(help="Show 95% intervals.")] = True,
    coverage: Annotated[bool, typer.Option(help="Show known and built words' shares.")] = True,
) -> None:
    """Score methods on the classical tasks, and print a table for a paper."""
    from compose import evaluation
    from compose.cli._overwriting import check_not_input
    from compose.evaluation._interface import inputs

    format = format or _SUFFIXES.get(out.suffix.lower() if out else "", "text")
    check_choice("--format", format, ("text",) if compare else _FORMATS)
    check_not_input(
        out, [record, rerun, fit_on, *(pairs or ()), *(labels or ()), *(treebank or ())]
    )
    check_not_input(out, [vectors, *(parse_setting(setting)[1] for setting in settings or ())])
    options = {"protocol": protocol, "metric": metric, "aggregate": aggregate, "seed": seed}
    options = {name: value for name, value in options.items() if value is not None}
    shared: dict[str, Any] = {"data": data, "verbose": sys.stderr.isatty()}
    differences: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=TaskWarning))
        target = out and stack.enter_context(new_file(out))
        if rerun is None:
            composers = _composers(method_names or "additive,sif,gem", vectors, settings or [])
            pair = compare and _pair(compare, list(composers))
            own = _own_tasks(pairs or [], labels or [], columns, encoding, treebank or [])
            chosen = [tasks or ([] if own else "sts"), own]
            shared |= options | {"fit_on": fit_on or "task", "record": record}
            with _one_message():
                results = evaluation.evaluate(composers, chosen, **shared)
        elif options or any(
            [method_names, tasks, pairs, labels, treebank, settings, record, encoding]
        ):
            raise ParameterError(
                "--rerun takes the methods, tasks and settings from its record. Beside it, only "
                "--vectors, --data and --fit-on say where things have moved to."
            )
        else:
            if out:
                check_not_input(out, inputs(evaluation.Results.load(rerun)._record))
            with _one_message():
                results, differences = evaluation.rerun(
                    rerun, vectors=vectors, fit_on=fit_on, **shared
                )
            pair = compare and _pair(compare, list(results._record.encoders))
        check_not_input(out, inputs(results._record))  # Only now are the data's files known.
        text = (
            _comparison(results, *pair) if pair else _render(results, format, intervals, coverage)
        )
        if target:
            target.write_text(text, "utf-8", newline="")
        else:  # Piped CSV is data, and keeps its names exactly.
            is_data = format == "csv" and not sys.stdout.isatty()
            sys.stdout.write(text if is_data else printable_lines(text))
    if out or pair or format != "text":
        for line in results._notes():
            note(line)
    if rerun is not None:
        note(
            "\n".join([f"Differences from {rerun}:", *differences])
            if differences
            else "No differences."
        )
    if differences or any(entry.status == "failed" for entry in results._record.entries.values()):
        raise typer.Exit(1)


@contextmanager
def _one_message() -> Iterator[None]:
    """Report any error of a run that gave no score as a failed task's note would."""
    try:
        yield
    except (ComposeError, OSError):
        raise
    except Exception as error:
        raise ComposeError(f"{type(error).__name__}: {error}") from error


def _composers(names: str, vectors: str | None, settings: list[str]) -> dict[str, Composer]:
    from compose._core import new_fit

    params: dict[str, dict[str, Any]] = {name.strip().lower(): {} for name in names.split(",")}
    known = {name: inspect.signature(find(name)).parameters for name in params}
    for setting in settings:
        key, value = parse_setting(setting)
        only, _, key = key.rpartition(".")
        takers = [
            name for name in params if key in known[name] and only in ("", name.replace("-", "_"))
        ]
        if not takers or key == "vectors":
            refuse("--set", setting, f"a parameter of {' or '.join(params)}")
        for name in takers:
            params[name][key] = value
    composers = {name: make(name, vectors, **{"n_jobs": -1} | params[name]) for name in params}
    for composer in composers.values():
        new_fit(composer)  # A wrong value is the user's mistake, not a failed task.
    return {type(composer).__name__: composer for composer in composers.values()}


def _own_tasks(
    pairs: list[Path],
    labels: list[Path],
    columns: str | None,
    encoding: str | None,
    treebank: list[Path],
) -> list[Any]:
    from compose.evaluation import labels_task, pairs_task, probing_tasks

    if encoding is not None and not (pairs or labels):
        raise ParameterError("--encoding describes the files of --pairs and --labels. Add one.")
    names = [name.strip() for name in columns.split(",")] if columns else []
    if names and (bool(pairs), bool(labels), len(names)) not in (
        (True, False, 3),
        (False, True, 2),
    ):
        refuse("--columns", columns, "three names with --pairs, or two with --labels")
    of_pairs = dict(zip(("left", "right", "score"), names, strict=False))
    of_labels = dict(zip(("text", "label"), names, strict=False))
    return [
        *(pairs_task(path, encoding=encoding, **of_pairs) for path in pairs),
        *(labels_task(path, encoding=encoding, **of_labels) for path in labels),
        *(probing_tasks(*treebank) if treebank else ()),
    ]


def _pair(compare: str, names: list[str]) -> list[str]:
    spelt = {name.lower(): name for name in names}
    asked = [name.strip().lower() for name in compare.split(",")]
    if len(asked) != 2 or not set(asked) <= set(spelt):
        refuse("--compare", compare, f"two of {', '.join(spelt)}, with a comma between them")
    return [spelt[name] for name in asked]


def _comparison(results: Results, a: str, b: str) -> str:
    rows = results._comparison(a, b)
    width = max(len(f"{a} - {b}"), *(len(row[0]) for row in rows), 0)
    lines = [f"{f'{a} - {b}':{width}}  difference       95% interval       p  test"]
    lines += [
        f"{task:{width}}  {difference:+10.2f}  [{low:+7.2f},{high:+7.2f}]  {p:6.4f}  {test}"
        for task, difference, low, high, p, test in rows
    ]
    return "\n".join(lines) + "\n"


def _render(results: Results, format: str, intervals: bool, coverage: bool) -> str:
    options = {} if format in ("csv", "bibtex") else {"intervals": intervals, "coverage": coverage}
    text: str = getattr(results, f"to_{format}")(**options)
    return text if text.endswith("\n") else f"{text}\n"
