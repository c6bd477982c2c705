"""Train the presets that need no task's labels, and write docs/results/pretraining.md.

Usage: python benchmarks/pretraining.py GLOVE DATA WORDNET [RUN...]

Each run has one thread and keeps its result in a file, so that runs can go side by side. With no
RUN, it makes those that are missing and writes the page.
"""

import argparse
import json
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np
import torch
from corpora import Corpora, Pairs, Parts
from learned import HERE, Row, accuracy, markdown, trained, trec
from sklearn.pipeline import make_union
from threadpoolctl import threadpool_limits
from views import two_views

import compose
from compose import Additive, WordVectors
from compose.evaluation import evaluate
from compose.learned import Biattentive, Images
from compose.structured import parse


class Run(NamedTuple):
    """A preset, its data, its settings, and whether to shuffle the signal away as a control."""

    preset: str
    data: str
    settings: dict
    shuffle: bool = False


def decoder(prefix: str = "objective") -> dict:
    """Return a small decoder's settings."""
    return {f"{prefix}__{name}": n for name, n in {"word_dim": 64, "n_words": 2000}.items()}


# The sizes are what one core trains in minutes.
QUICK = {"learning_rate": 2e-3, "batch_size": 64, "patience": 2}
SKIP = QUICK | decoder() | {"encoder__dim": 128, "n_epochs": 5, "tune_words": False}
FAST = {"objective__n_words": 5000, "n_epochs": 8, "patience": 2}
INVERTIBLE = QUICK | {"encoder__dim": 150, "batch_size": 128, "n_epochs": 5}
CAPTIONS = QUICK | {"encoder__dim": 128, "n_epochs": 12}
GENSEN = {
    k: v
    for t in ("context", "german", "french", "parse")
    for k, v in decoder(f"objective__{t}").items()
}
RUNS = {
    "skip-thought": Run("skip-thought", "documents", SKIP, True),
    "bi-skip": Run(
        "skip-thought", "documents", SKIP | {"encoder__dim": 64, "encoder__bidirectional": True}
    ),
    "quick-thoughts": Run(
        "quick-thoughts",
        "documents",
        QUICK | {"encoder__dim": 64, "batch_size": 200, "n_epochs": 8},
        True,
    ),
    "fastsent": Run("fastsent", "documents", FAST, True),
    "fastsent+ae": Run("fastsent", "documents", FAST | {"objective__autoencode": True}),
    "invertible": Run("invertible", "documents", INVERTIBLE, True),
    "bijective": Run("invertible", "documents", INVERTIBLE | {"encoder__n_couplings": 2}),
    "sdae": Run("sdae", "documents", QUICK | decoder() | {"encoder__dim": 256, "n_epochs": 4}),
    "byte-mlstm": Run(
        "byte-mlstm",
        "documents",
        QUICK | {"encoder__dim": 192, "learning_rate": 5e-3, "n_epochs": 3},
    ),
    "dictrep": Run(
        "dictrep",
        "definitions",
        {"n_epochs": 10, "learning_rate": 5e-3, "batch_size": 256, "patience": 2},
    ),
    "cove": Run("cove", "translations", QUICK | decoder() | {"encoder__dim": 96, "n_epochs": 3}),
    "hconvnet": Run(
        "hconvnet",
        "inference",
        {"encoder__dim": 96, "objective__dim": 128, "n_epochs": 6, "patience": 2},
    ),
    "cap2img": Run("cap2img", "images", CAPTIONS, True),
    "cap2cap": Run("cap2cap", "images", CAPTIONS | decoder(), True),
    "cap2both": Run("cap2both", "images", CAPTIONS | decoder("objective__captions"), True),
    "dt-rnn": Run("dt-rnn", "trees", QUICK | {"objective": Images(), "tune_words": False}, True),
    "gensen": Run(
        "gensen",
        "gensen",
        QUICK | GENSEN | {"encoder__dim": 64, "objective__inference__dim": 128, "n_epochs": 3},
    ),
    "use-transformer": Run(
        "use-transformer",
        "use",
        {
            "encoder__dim": 128,
            "encoder__n_layers": 2,
            "encoder__n_heads": 4,
            "objective__inference__dim": 128,
            "learning_rate": 5e-4,
            "n_epochs": 4,
        },
    ),
    "use-dan": Run(
        "use-dan",
        "use",
        {
            "encoder__n_buckets": 20_000,
            "objective__inference__dim": 128,
            "learning_rate": 5e-4,
            "n_epochs": 4,
        },
    ),
}


def tasks_of(corpora: Corpora, name: str) -> dict[str, Parts]:
    """Return the data of each of a run's tasks, or under "" that of its only one."""
    if name == "trees":
        return {
            "": tuple(
                [*zip(parse([x for x, _ in p]), [y for _, y in p], strict=True)]
                for p in corpora.images()
            )
        }
    if name not in ("gensen", "use"):
        return {"": getattr(corpora, name)()}
    tasks = {"context": corpora.documents(), "inference": corpora.inference()}
    if name == "use":
        return tasks | {"reply": corpora.questions()}
    (german, german_test), (french, french_test) = map(corpora.translations, ("de", "fr"))
    others = {"german": (german[:7000], german_test), "french": (french[-7000:], french_test)}
    return tasks | others | {"parse": corpora.parses()}


def x_and_y(tasks: dict[str, Pairs]) -> tuple[list, object]:
    """Join the tasks' texts, and give each task a column."""
    rows = [(task, x, y) for task, pairs in tasks.items() for x, y in pairs]
    columns = {task: [y if own == task else None for own, _, y in rows] for task in tasks}
    return [x for _, x, _ in rows], columns.get("", columns)


def own_scores(model, tests: dict[str, Pairs]) -> dict[str, float]:
    """Score a model on each of its tasks apart."""
    texts, y = x_and_y(tests)
    names = [name for name, _ in getattr(model.objective or model._default_objective, "tasks", [])]
    columns = y if isinstance(y, dict) else dict.fromkeys(names, y)
    ys = {name: dict.fromkeys(names) | {name: columns[name]} for name in names} or {"": y}
    return {name: model.score(texts, own) for name, own in ys.items()}


def frozen(model, data: Path) -> Row:
    """Score a frozen encoder by cosine on STS-B, and by logistic regression on TREC."""
    scores = evaluate(model, ["stsb", "trec"], data=data, verbose=False).to_frame().score
    return {"STS-B": f"{scores[0]:.1f}", "TREC": f"{scores[1]:.1f}"}


def pretrain(name: str, glove: WordVectors, corpora: Corpora, records: Path) -> dict:
    """Train a preset and its controls, and keep the model."""
    run = RUNS[name]
    tasks = tasks_of(corpora, run.data)
    train, tests = ({task: parts[at] for task, parts in tasks.items()} for at in range(2))
    texts, y = x_and_y(train)
    model, row = trained(run.preset, glove, run.settings, texts, y)
    model.save(records / name, include_vectors=False)
    start = trained(run.preset, glove, run.settings | {"n_epochs": 0}, texts, y)[0]
    models = {"Trained": model, "Untrained": start}
    if run.shuffle:
        shuffled = [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]
        models["Shuffled"] = trained(run.preset, glove, run.settings, shuffled, y)[0]
    scores = {key: own_scores(each, tests) for key, each in models.items()}
    sizes = {task: len(pairs) for task, pairs in train.items()}
    if run.data == "trees":  # It would have to be given trees.
        return {"row": row, "scores": scores, "sizes": sizes}
    return {"row": row | frozen(model, corpora.data), "scores": scores, "sizes": sizes}


def others(glove: WordVectors, corpora: Corpora, records: Path) -> dict:
    """Score the mean, the two Skip-Thought models together, and the classifier that reads CoVe."""
    uni, bi, cove = (
        compose.load(records / n, vectors=glove) for n in ("skip-thought", "bi-skip", "cove")
    )
    both = make_union(*(each.set_params(normalize=True) for each in (uni, bi)))
    rows = {"The mean": Additive(glove), "Combine-skip": both}
    found = {"frozen": [{"Model": name} | frozen(rows[name], corpora.data) for name in rows]}
    train, test = (list(zip(*part, strict=True)) for part in trec(corpora.data))
    for name, context in {"GloVe": None, "GloVe and CoVe": cove.to_context()}.items():
        settings = {"encoder": Biattentive(dim=64, context=context), "tune_words": False}
        model, _ = trained("learned", glove, settings, *train)
        found[name] = accuracy(model.predict(test[0]) == test[1])
    return found


def page(results: dict[str, dict]) -> str:
    """Fill the template."""
    extra, own, transfer = results.pop("others"), [], []
    for name, result in results.items():
        row, scores = result["row"] | {"Model": f"`{name}`"}, result["scores"]
        for task in scores["Trained"]:
            n_texts = result["sizes"].get(task, result["sizes"].get(""))
            keys = ("Trained", "Untrained", "Shuffled")
            cells = {key: f"{scores[key][task]:.3f}" if key in scores else "" for key in keys}
            own.append({"Model": row["Model"], "Task": task, "Texts": f"{n_texts:,}"} | cells)
        keys = ("Model", "STS-B", "TREC", "Best epoch", "CPU minutes", "Settings")
        transfer.append({key: row.get(key, "") for key in keys})
    mean, both = (dict.fromkeys(transfer[0], "") | row for row in extra["frozen"])
    rows = [mean, *transfer[:2], both, *transfer[2:]]
    tables = {"own": markdown(own), "frozen": two_views(markdown(rows))}
    template = Template((HERE / "results-pretraining.md.in").read_text("utf-8"))
    return template.substitute(tables, plain=extra["GloVe"], cove=extra["GloVe and CoVe"])


def main() -> None:
    """Make the runs that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("glove", "data", "wordnet"):
        parser.add_argument(name, type=Path)
    parser.add_argument("runs", nargs="*", help=", ".join(names := [*RUNS, "others"]))
    parser.add_argument("--records", type=Path, default=Path("build/pretraining"))
    arguments = parser.parse_args()
    arguments.records.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    threadpool_limits(1)
    compose.warm_up()
    corpora, results = Corpora(arguments.data, arguments.wordnet), {}
    given = WordVectors.load(arguments.glove), corpora, arguments.records
    for name in arguments.runs or names:
        if not (record := arguments.records / f"{name}.json").exists():
            record.write_text(
                json.dumps(pretrain(name, *given) if name in RUNS else others(*given))
            )
        results[name] = json.loads(record.read_text())
    if not arguments.runs:
        (HERE.parent / "docs/results/pretraining.md").write_text(page(results), "utf-8")


if __name__ == "__main__":
    main()
