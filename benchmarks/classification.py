"""Write docs/results/classification.md: tf-idf, the vectors and their union, as features.

Usage: python benchmarks/classification.py DATA
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from scipy.stats import t
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from compose import Additive
from compose.evaluation._data import Data
from compose.evaluation._tasks._examples import Example
from compose.evaluation._tasks._transfer_files import read_polar, read_trec

HERE = Path(__file__).parent
FEW, DRAWS, FOLDS = 200, 10, 5
WORDS = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
CHARACTERS = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
VECTORS = Additive(normalize=True, on_empty="ignore")
FEATURES = {
    "Tf-idf": WORDS,
    "Vectors": VECTORS,
    "Union": make_union(VECTORS, WORDS),
    "Two tf-idfs": make_union(CHARACTERS, WORDS),
}

Split = tuple[pd.DataFrame, pd.DataFrame]  # train and test, with the columns text and category


def read_sets(folder: Path) -> dict[str, list[Split]]:
    """Return each set's own split, or its folds if it has none."""

    def frame(examples: list[Example]) -> pd.DataFrame:
        rows = [(text, label) for (text,), label in examples if text.strip()]
        return pd.DataFrame(rows, columns=["text", "category"])

    def folds(rows: pd.DataFrame) -> list[Split]:
        parts = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(rows, rows.category)
        return [(rows.iloc[train], rows.iloc[test]) for train, test in parts]

    data, parts = Data(folder), ("train", "test")
    return {
        "Banking77": [tuple(pd.read_csv(folder / f"intents/banking77/{p}.csv") for p in parts)],
        "CR": folds(frame(read_polar(data, "cr"))),
        "TREC": [tuple(frame(read_trec(data, part)) for part in parts)],
        "MR": folds(frame(read_polar(data, "mr"))),
    }


def drawn(splits: list[Split], seed: int) -> list[Split]:
    """Keep a few of each split's training texts, with the classes in proportion."""
    return [
        (train_test_split(rows, train_size=FEW, stratify=rows.category, random_state=seed)[0], test)
        for rows, test in splits
    ]


def hits(features: object, splits: list[Split]) -> np.ndarray:
    """Return 100 for each test text that is classified rightly, and 0 for the others."""
    model = make_pipeline(features, LinearSVC(random_state=0))
    right = [
        model.fit(train.text, train.category).predict(test.text) == test.category
        for train, test in splits
    ]
    return 100.0 * np.concatenate(right)


def margin(scores: np.ndarray) -> float:
    """Return half the 95% interval of the mean of a matrix of draws by test texts."""
    means = [each for each in (scores.mean(axis=0), scores.mean(axis=1)) if len(each) > 1]
    return np.linalg.norm([t.ppf(0.975, len(m) - 1) * m.std(ddof=1) / len(m) ** 0.5 for m in means])


def table(columns: Iterable[str], rows: dict[str, Iterable[str]]) -> str:
    """Return a Markdown table."""
    head = [f"| | {' | '.join(columns)} |", "|---" + "|--:" * len(list(columns)) + "|"]
    return "\n".join(head + [f"| {name} | {' | '.join(cells)} |" for name, cells in rows.items()])


def tables(scores: dict[str, dict[str, np.ndarray]]) -> tuple[str, str]:
    """Return the accuracies by set and features, and the union's lead over the other features."""

    def accuracy(of: dict[str, np.ndarray], name: str) -> str:
        mean, best = of[name].mean(), max(each.mean() for each in of.values())
        return f"**{mean:.1f}**" if round(mean, 1) == round(best, 1) else f"{mean:.1f}"

    def lead(of: dict[str, np.ndarray], name: str) -> str:
        gaps = of["Union"] - of[name]
        bold = "**" if abs(gaps.mean()) > margin(gaps) else ""
        return f"{bold}{gaps.mean():+.1f}{bold} ± {margin(gaps):.1f}"

    accuracies = {name: [accuracy(of, name) for of in scores.values()] for name in FEATURES}
    others = [name for name in FEATURES if name != "Union"]
    leads = {f"Over {name.lower()}": [lead(of, name) for of in scores.values()] for name in others}
    return table(scores, accuracies), table(scores, leads)


def main() -> None:
    """Train, score, and fill in the page."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    sets, few, every = read_sets(parser.parse_args().data), {}, {}
    for title, splits in sets.items():
        print(title, flush=True)
        draws = [drawn(splits, seed) for seed in range(DRAWS)]
        few[title] = {n: np.array([hits(f, draw) for draw in draws]) for n, f in FEATURES.items()}
        every[title] = {n: np.array([hits(f, splits)]) for n, f in FEATURES.items()}
    sizes = {
        "Classes": [str(splits[0][0].category.nunique()) for splits in sets.values()],
        "Training texts": [f"{len(splits[0][0]):,}" for splits in sets.values()],
        "Texts scored": [f"{of['Union'].size:,}" for of in every.values()],
    }
    page = {"sizes": table(sets, sizes), "n_few": FEW, "n_draws": DRAWS, "n_folds": FOLDS}
    page["few"], page["few_leads"] = tables(few)
    page["all"], page["all_leads"] = tables(every)
    template = Template((HERE / "results-classification.md.in").read_text("utf-8"))
    (HERE.parent / "docs/results/classification.md").write_text(template.substitute(page), "utf-8")


if __name__ == "__main__":
    main()
