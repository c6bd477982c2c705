"""Write docs/results/methods.md: the methods on the evaluation tasks, beside published rows.

Usage: python benchmarks/results.py GLOVE WORD_COUNTS DATA
"""

import argparse
import time
from pathlib import Path
from string import Template

from sklearn.pipeline import make_pipeline
from views import two_views

import compose
from compose import DCT, GEM, SIF, USIF, Additive, Hierarchical, Multiplicative, PowerMean
from compose.building import all_but_the_top
from compose.evaluation import evaluate
from compose.pooling import PooledEncoder

HERE = Path(__file__).parent
# SNLI is left out: its training split is not among the data at hand.
TRANSFER = "mr,cr,subj,mpqa,sst2,sst5,trec,mrpc,sick-e,heads"


def main() -> None:
    """Run what is not yet recorded, and fill in the page."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("glove", type=Path)
    parser.add_argument("counts", type=Path, help="Arora et al.'s enwiki_vocab_min200.txt")
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--records", type=Path, default=Path("build"), help="where runs resume from"
    )
    arguments = parser.parse_args()
    arguments.records.mkdir(exist_ok=True)
    glove, counts = arguments.glove, arguments.counts
    rows = {
        "GloVe Additive": Additive(glove),
        "GloVe idf": Additive(glove, weights="idf"),
        "GloVe Multiplicative": Multiplicative(glove),
        "GloVe SIF-0": SIF(glove, frequencies=counts, n_components=0),
        "GloVe SIF": SIF(glove, frequencies=counts),
        "GloVe SIF-10": SIF(glove, frequencies=counts, n_components=10),
        "GloVe GEM": GEM(glove),
        "Built-in Additive": Additive(),
        "Built-in SIF": SIF(),
        "Built-in GEM": GEM(),
    }

    def only(*names: str) -> dict[str, object]:
        return {name: rows[name] for name in names}

    # The classification sets come tokenised, and their punctuation carries meaning.
    tokenised = {"GloVe Additive": Additive(glove, tokenizer="whitespace")}
    pooled = {"Power means": PowerMean, "Hierarchical": Hierarchical, "DCT": DCT}
    more = {
        "uSIF": USIF(glove, frequencies=counts),
        "uSIF, code": USIF(glove, frequencies=counts, variant="code"),
        "Max": PowerMean(glove, powers="max"),
        **{name: method(glove) for name, method in pooled.items()},
        "Mean, all-but-the-top": Additive(all_but_the_top(glove)),
        "Mean, component removed": make_pipeline(Additive(glove), compose.ComponentRemoval()),
        "Mean, whitened": make_pipeline(Additive(glove), compose.Whitening()),
        "Paragraph vectors": compose.ParagraphVectors(glove),
    }
    features = {"Mean": Additive} | pooled
    neural = {
        "BERT, mean": PooledEncoder("google-bert/bert-base-uncased"),
        "BERT, first": PooledEncoder("google-bert/bert-base-uncased", method="first"),
        "all-MiniLM-L6-v2, mean": PooledEncoder("sentence-transformers/all-MiniLM-L6-v2"),
    }
    runs = {
        "sts": (rows, "sts", "simcse"),
        "more": (more, "sts", "simcse"),
        "neural": (neural, "stsb", "simcse"),
        "features": (
            {name: method(glove, tokenizer="whitespace") for name, method in features.items()},
            "sst2,trec",
            "simcse",
        ),
        "arora": (only("GloVe idf", "GloVe SIF"), "sts12,sts13,sts14,sts15,sick-r", "arora2017"),
        "transfer": (tokenised | only("Built-in Additive"), TRANSFER, "simcse"),
        "phrases": (
            only("GloVe Additive", "GloVe Multiplicative", "Built-in Additive"),
            "phrases",
            "simcse",
        ),
    }
    tables = {}
    for name, (encoders, tasks, protocol) in runs.items():
        start, record = time.perf_counter(), arguments.records / f"{name}.json"
        results = evaluate(encoders, tasks, data=arguments.data, protocol=protocol, record=record)
        tables[name] = two_views(results.to_markdown())
        print(f"{name}: {time.perf_counter() - start:.0f} s", flush=True)
    page = Template((HERE / "results.md.in").read_text("utf-8")).substitute(tables)
    (HERE.parent / "docs/results/methods.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main()
