"""Train the learned composers on GloVe, and write docs/results/learned.md.

Usage: python benchmarks/learned.py GLOVE DATA [RUN...]

Each run has one thread and keeps its result in a file, so that runs can go side by side. With no
RUN, it makes those that are missing and writes the page.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template

import numpy as np
import torch
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits
from views import two_views

import compose
from compose import Additive, WordVectors
from compose.evaluation import evaluate
from compose.learned import Learned
from compose.structured import read_brackets

HERE = Path(__file__).parent
Row = dict[str, str]

# The sizes are what two cores can train in minutes. The rest are the presets' defaults.
LSTM = {"encoder__dim": 150, "encoder__dropout": 0.3}
CLASSIFIERS = {
    "dan": {},
    "bilstm-final": LSTM,
    "bilstm-mean": LSTM,
    "bilstm-max": LSTM,
    "bilstm-attention": LSTM,
    "self-attentive": LSTM | {"encoder__attention_dim": 100, "encoder__n_heads": 4},
    "s-lstm": {"encoder__dim": 64, "encoder__n_steps": 4},
}
SCHEDULES = {"sst2": {"n_epochs": 3}, "trec": {"n_epochs": 15, "batch_size": 32, "patience": 4}}
TREES = {"encoder__dim": 30, "encoder__dropout": 0.3, "n_epochs": 6, "patience": 2}


def lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """Return a file's lines."""
    return path.read_text(encoding).split("\n")[:-1]


def trec(data: Path) -> list[list[tuple[str, str]]]:
    """Return TREC's training and test questions, each with its class."""
    files = (data / f"senteval/TREC/{each}.label" for each in ("train_5500", "TREC_10"))
    return [
        [(line.partition(" ")[2], line.partition(":")[0]) for line in lines(file, "latin-1")]
        for file in files
    ]


def trained(
    name: str, glove: WordVectors, settings: dict, *data: object, **held: object
) -> tuple[Learned, Row]:
    """Fit a preset, and describe how that went."""
    model, start = (
        compose.make(name, glove, on_empty="ignore", **settings),
        time.process_time(),
    )
    scores = model.fit(*data, **held).validation_scores_
    return model, {
        "Model": f"`{name}`",
        "Settings": ", ".join(f"`{key}={value!r}`" for key, value in settings.items()),
        "Best epoch": f"{len(scores) - np.argmax(scores[::-1])} of {len(scores)}" if scores else "",
        "Held out": f"{100 * max(scores):.1f}" if scores else "",
        "CPU minutes": f"{(time.process_time() - start) / 60:.1f}",
    }


def accuracy(is_right: np.ndarray) -> str:
    """Return a percentage with its exact binomial interval."""
    low, high = binomtest(int(is_right.sum()), len(is_right)).proportion_ci()
    return f"{100 * is_right.mean():.1f} [{100 * low:.1f}, {100 * high:.1f}]"


def classify(name: str, task: str, glove: WordVectors, data: Path) -> Row:
    """Train on SST-2's phrases or TREC's questions, and score the model's own predictions."""
    if task == "sst2":
        files = (
            data / f"senteval/SST/binary/sentiment-{each}" for each in ("train", "test", "dev")
        )
        parts = [[line.split("\t") for line in lines(file)] for file in files]
    else:
        parts = trec(data)
    train, test, *dev = (list(zip(*part, strict=True)) for part in parts)
    held = dict(zip(("X_val", "y_val"), dev[0], strict=True)) if dev else {}
    settings = {"tokenizer": "whitespace"} | CLASSIFIERS[name] | SCHEDULES[task]
    model, row = trained(name, glove, settings, *train, **held)
    return row | {"Test": accuracy(model.predict(test[0]) == test[1])}


def recursive(name: str, glove: WordVectors, data: Path) -> Row:
    """Train on five classes at every node. A root is positive if classes 3 and 4 beat 0 and 1."""
    folder = data / "train/sst_trees"
    train, dev, test = (list(read_brackets(folder / f"{n}.txt")) for n in ("train", "dev", "test"))
    model, row = trained(name, glove, TREES, train, X_val=dev)
    gold, odds = np.array([int(tree.labels[tree.root]) for tree in test]), model.predict_proba(test)
    is_positive = odds[:, 3:].sum(axis=1) > odds[:, :2].sum(axis=1)
    binary = accuracy((is_positive == (gold > 2))[gold != 2])
    return row | {"Five classes": accuracy(odds.argmax(axis=1) == gold), "Binary": binary}


def against(model: Learned, other: object, tasks: str, task: str, data: Path) -> Row:
    """Score a trained encoder and a baseline by `evaluate`, and take their paired difference."""
    results = evaluate({"model": model, "other": other}, tasks, data=data)
    scores = results.to_frame().set_index(["task", "encoder"]).loc[task]
    gap = results.compare("model", "other").iloc[-1]
    return {
        "Score": "{score:.1f} [{low:.1f}, {high:.1f}]".format(**scores.loc["model"]),
        "Baseline": f"{scores.loc['other', 'score']:.1f}",
        "Difference": "{difference:.1f} [{low:.1f}, {high:.1f}]".format(**gap),
    }


def infersent(glove: WordVectors, data: Path) -> Row:
    """Train on SICK's training pairs, and score the frozen encoder on SICK-E."""
    parts = []
    for name in ("train", "trial"):
        rows = [line.split("\t") for line in lines(data / f"senteval/SICK/SICK_{name}.txt")[1:]]
        parts += [[row[1] for row in rows], [(row[2], row[4].strip()) for row in rows]]
    settings = {"encoder__dim": 256, "n_epochs": 12}
    model, row = trained("infersent", glove, settings, *parts[:2], X_val=parts[2], y_val=parts[3])
    return row | against(model, Additive(glove), "sick-e", "sick-e", data)


def paraphrase(name: str, glove: WordVectors, data: Path) -> Row:
    """Train on the PPDB pairs, and score by cosine on the seven STS sets."""
    rows = (line.split("|||")[:2] for line in lines(data / "train/ppdb/ppdb_train.txt"))
    pairs = list(zip(*rows, strict=True))
    settings = {"n_epochs": 60} | ({"word_decay": 1e-4} if name == "paragram" else {})
    model, row = trained(name, glove, settings, *pairs)
    start = (
        Additive(glove) if name == "paragram" else trained(name, glove, {"n_epochs": 0}, *pairs)[0]
    )
    del row["Held out"]
    return row | against(model, start, "sts", "sts-average", data)


TABLES: dict[str, dict[str, Callable[[WordVectors, Path], Row]]] = {
    **{task: {n: partial(classify, n, task) for n in CLASSIFIERS} for task in SCHEDULES},
    "trees": {name: partial(recursive, name) for name in ("rntn", "mv-rnn")},
    "sick": {"infersent": infersent},
    "ppdb": {name: partial(paraphrase, name) for name in ("paragram", "charagram")},
}


def markdown(rows: list[Row]) -> str:
    """Lay out rows, with any settings last."""
    names = sorted(rows[0], key="Settings".__eq__)
    cells = [names, ["---"] * len(names), *([row[name] for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def main() -> None:
    """Make the runs that were asked for."""
    runs = {f"{table}.{name}": run for table in TABLES for name, run in TABLES[table].items()}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("glove", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", help=", ".join(runs))
    parser.add_argument("--records", type=Path, default=Path("build/learned"))
    arguments = parser.parse_args()
    arguments.records.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    threadpool_limits(1)
    glove, rows = WordVectors.load(arguments.glove), {}
    for name in arguments.runs or runs:
        if not (record := arguments.records / f"{name}.json").exists():
            record.write_text(json.dumps(runs[name](glove, arguments.data)))
        rows[name] = json.loads(record.read_text())
    if not arguments.runs:
        tables = {t: two_views(markdown([rows[f"{t}.{n}"] for n in TABLES[t]])) for t in TABLES}
        page = Template((HERE / "results-learned.md.in").read_text("utf-8")).substitute(tables)
        (HERE.parent / "docs/results/learned.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main()
