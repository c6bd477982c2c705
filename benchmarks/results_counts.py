"""Write docs/results/counts.md: the phrase and grammar models, on spaces counted from a corpus.

Usage: python benchmarks/results_counts.py CORPUS.conllu DATA
"""

import argparse
import gc
import time
from pathlib import Path
from string import Template
from typing import get_args

from views import two_views

import compose
from compose import Additive, Dilation, Kintsch, Multiplicative, WeightedAdditive
from compose.building import count_space
from compose.evaluation import Results, evaluate
from compose.structured import (
    DisCoCat,
    FullAdditive,
    LexicalFunction,
    Tree,
    frequent_phrases,
    read_conllu,
)
from compose.structured._discocat import Verbs

HERE = Path(__file__).parent
TWO_WORDS = "ml2008,ml2010-an,ml2010-nn,ml2010-vo"
SENTENCES = "gs2011,gs2012,ks2013,ks2014"
VERBS = get_args(Verbs)


def differences(results: Results, *pairs: tuple[str, str]) -> str:
    """Return a table of paired differences, with those that exclude zero in bold."""
    frames = {f"{a} less {b}": results.compare(a, b) for a, b in pairs}
    tasks = list(next(iter(frames.values()))["task"])
    lines = [f"| | {' | '.join(tasks).upper()} |", "|---" + "|--:" * len(tasks) + "|"]
    for name, frame in frames.items():
        cells = (
            f"{'**' * (low * high > 0)}{gap:.1f}{'**' * (low * high > 0)} [{low:.1f}, {high:.1f}]"
            for gap, low, high in frame[["difference", "low", "high"]].to_numpy().tolist()
        )
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def fallbacks(composers: dict[str, DisCoCat | LexicalFunction], data: Path) -> str:
    """Return a table of how many of each task's phrases needed a fallback."""
    tasks = [phrases_of(task, data) for task in SENTENCES.split(",")]
    lines = [f"| | {SENTENCES.upper().replace(',', ' | ')} |", "|---|--:|--:|--:|--:|"]
    for name, composer in composers.items():
        counts = map(composer.fallbacks, tasks)
        cells = (f"{each.n_outside} and {each.n_unseen} of {each.n_texts}" for each in counts)
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def phrases_of(task: str, data: Path) -> set[str]:
    """Return a task's distinct phrases: the two sides that `evaluate` encodes last."""
    calls, mean = [], Additive(on_empty="ignore")
    evaluate({"any": lambda texts: calls.append(texts) or mean.encode(texts)}, task, data=data)
    return {*calls[-1], *calls[-2]}


def words_of(trees: list[Tree]) -> list[list[str]]:
    """Leave out punctuation and numbers."""
    return [[word for word in tree if word[0].isalpha()] for tree in trees]


def main() -> None:
    """Count, fit, score, and fill in the page."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="what parse_corpus.py wrote")
    parser.add_argument("data", type=Path)
    arguments, start = parser.parse_args(), time.perf_counter()

    def done(step: str) -> None:
        print(f"{time.perf_counter() - start:4.0f} s: {step}", flush=True)

    gc.disable()  # It would go through the million trees again and again.
    trees = [tree.lemmatized() for tree in read_conllu(arguments.corpus)]
    texts = words_of(trees)
    ratios = count_space(texts)
    phrases = frequent_phrases(trees, min_count=2)
    reduced = count_space(texts, weighting="ppmi", reduction="nmf", phrases=phrases)
    page = {"n_words": f"{sum(map(len, texts)) / 1e6:.1f}", "n_rows": f"{len(ratios):,}"}
    done("spaces")

    def run(name: str, rows: dict[str, object], tasks: str, *pairs: tuple[str, str]) -> None:
        results = evaluate(rows, tasks, data=arguments.data)
        scores = results.to_markdown().partition("\n\n")[0]
        page[name] = two_views(f"{scores}\n\n{differences(results, *pairs)}")
        done(name)

    def plain(space: compose.WordVectors) -> dict[str, object]:
        return {"Additive": Additive(space), "Multiplicative": Multiplicative(space)}

    product = "Multiplicative", "Additive"
    kronecker = ("kronecker", "Additive"), ("kronecker", "Multiplicative")
    models = {
        "Weighted, noun-verb": WeightedAdditive(ratios),
        "Weighted, AN": WeightedAdditive(ratios, alpha=0.88, beta=0.12),
        "Weighted, NN": WeightedAdditive(ratios, alpha=0.32, beta=0.68),
        "Weighted, VO": WeightedAdditive(ratios, alpha=0.31, beta=0.69),
        "Combined": compose.Combined(ratios),
        "Kintsch, second": Kintsch(ratios),
        "Kintsch, first": Kintsch(ratios, predicate="first"),
        "Dilation, AN": Dilation(ratios, stretch=16.7),
        "Dilation, NN": Dilation(ratios, stretch=8.3, along="second"),
        "Dilation, VO": Dilation(ratios, stretch=7.7),
        "Circular convolution": compose.CircularConvolution(ratios),
    }
    run("ratios", plain(ratios) | models, TWO_WORDS, product)
    verbs = {name: DisCoCat(ratios, verbs=name).fit(trees) for name in VERBS[:2]}
    run("ratios_verbs", plain(ratios) | verbs, "gs2011,ks2014", product, *kronecker)

    learnt = {
        "Lexical function": LexicalFunction(reduced).fit(trees),
        "Full additive": FullAdditive(reduced).fit(trees),
    }
    tensor = {"Tensor product": compose.TensorProduct(reduced)}
    run("reduced", plain(reduced) | tensor | learnt, TWO_WORDS, product)
    verbs = {name: DisCoCat(reduced, verbs=name).fit(trees) for name in VERBS}
    run("reduced_verbs", plain(reduced) | learnt | verbs, SENTENCES, product, *kronecker)
    counted = {name: (learnt | verbs)[name] for name in ("Lexical function", *VERBS[::7])}
    page["fallbacks"] = fallbacks(counted, arguments.data)
    template = Template((HERE / "results-counts.md.in").read_text("utf-8"))
    (HERE.parent / "docs/results/counts.md").write_text(template.substitute(page), "utf-8")


if __name__ == "__main__":
    main()
