"""Keep what this release stores: ``python -m tests.stored.write``, after a format has changed.

Whatever is here already stands for users' files, so it is never written again.
"""

import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import compose
from compose import GEM, SIF, Additive, Composer, Multiplicative, WordVectors
from compose._core import STORE as COMPOSERS
from compose.explore import Index
from compose.explore._interface import STORE as INDEXES
from compose.pooling import PooledEncoder
from compose.structured import DisCoCat, FullAdditive, LexicalFunction, Tree
from compose.vectors._formats._folder import STORE as TABLES
from compose.vectors._quantised import quantise
from tests.learned.small import PRESETS, small, targets
from tests.stored import own

HERE = Path(__file__).parent
WORDS = ["the", "a", "of", "cat", "Cat", "dog", "tea", "hot", "café", "茶", "new_york", "e-mail"]
TEXTS = ["The cat of New York", "a Cat, a dog", "hot café 茶", "e-mail the tea zzz", "dog"]


class Keeper(Composer):
    """A user's method that learns one value of each type. It is registered as "keeper"."""

    scale: float = 1.0

    def learn(self, corpus, y):
        self.centre_ = np.concatenate([words.vectors for words in corpus]).mean(axis=0)
        self.values_ = every_type()

    def compose(self, words):
        return self.scale * (words.vectors - self.centre_).max(axis=0)


def every_type():
    return {
        "json": [None, True, 2**70, 0.1, "é"],
        "numbers": (float("-inf"), 1 + 2j, np.float32(0.1), np.int8(-3), np.bool_(True)),
        "sets": [{"a"}, frozenset([(1, 2)])],
        "arrays": [np.arange(6).reshape(2, 3), np.array(["a", "bc"]), np.array(["a", 1], object)],
        (1, None): Counter("aab"),
        3: Path("a/b.txt"),
    }


def tokenize(text):
    return text.replace(",", "").split()


def make_tables():
    matrix = np.random.default_rng(0).normal(0.3, 1, (len(WORDS), 8)).astype(np.float32)
    counts = 600 // np.arange(1, len(WORDS) + 1)
    return {
        "floats": WordVectors(WORDS, matrix, counts),
        "bytes": WordVectors(WORDS, quantise(matrix)),
    }


def make_corpus():
    """Return texts, and trees."""
    rng = np.random.default_rng(1)
    corpus = [" ".join(rng.choice(WORDS[:10], rng.integers(2, 8))) for _ in range(60)]
    shape = [1, 2, -1, 2], ["amod", "nsubj", "root", "obj"]
    nouns = rng.choice(["café", "茶", "tea", "dog"], (60, 2))
    return corpus, [Tree(["hot", one, "cat", other], *shape) for one, other in nouns]


def make_composers(table):
    corpus, trees = make_corpus()
    fitted = {
        "additive": Additive(table, weights="idf", stop_words={"of"}, tokenizer="longest"),
        "multiplicative": Multiplicative(table, root=True, case="lower"),
        "sif": SIF(table, a=np.float32(0.05), frequencies={"the": 50, "cat": 3}, normalize=True),
        "gem": GEM(table, n_components=3, n_removed=2),
        "usif": compose.USIF(table, n_components=2, mean_length=1.5, variant="code"),
        "power-mean": compose.PowerMean(table, powers=[-np.inf, "max", 3]),
        "hierarchical": compose.Hierarchical(table, window=2),
        "dct": compose.DCT(table, n_coefficients=3),
        "weighted-additive": compose.WeightedAdditive(table, alpha=0.4),
        "combined": compose.Combined(table),
        "kintsch": compose.Kintsch(table, n_neighbors=3, predicate="first"),
        "dilation": compose.Dilation(table, along="second"),
        "circular-convolution": compose.CircularConvolution(table),
        "tensor-product": compose.TensorProduct(table),
        "paragraph-vectors": compose.ParagraphVectors(table, dim=4, n_epochs=3),
        "keeper": Keeper(table, scale=2.0, tokenizer=tokenize),
    }
    for composer in fitted.values():
        composer.fit(corpus)
    fitted["lexical-function"] = LexicalFunction(table).fit(trees)
    fitted["full-additive"] = FullAdditive(table).fit(trees)
    fitted["discocat"] = DisCoCat(table, verbs="regression").fit(trees)
    shape = [1, -1, 3, 1], ["advmod", "root", "case", "obl"]
    trees += [Tree(["hot", "cat", "of", tree[1]], *shape) for tree in trees]
    for name in ("lexical-function", "full-additive", "discocat"):
        fitted[f"{name}-wide"] = compose.make(name, table, grammar="wide").fit(trees)
    fitted["order-aware"] = compose.OrderAware(table, negators=["of"], a=0.05).fit(corpus)
    return fitted | {"unfitted": SIF(table, common="table")}


def make_learned(table):
    composers = {name: small(name, table) for name in PRESETS}
    return {name: each.fit(TEXTS * 4, targets(each, TEXTS * 4)) for name, each in composers.items()}


def make_objects(table):
    """Return the other things that users pickle, each as a function that makes it."""
    (corpus, trees), mean = make_corpus(), Additive(table)
    by_path = WordVectors.load(HERE / "table-1" / "floats", pickle_by="path")
    by_path._origin = by_path._origin._replace(source="table-1/floats")  # so that it can move
    steps = compose.ComponentRemoval(), compose.Whitening(3)

    def edited():
        composer = compose.PowerMean(table, powers=[1, "max"]).fit([])
        composer.powers.append(3)
        return composer

    return {
        "by-path": lambda: GEM(by_path, n_components=3, n_removed=1).fit(corpus),
        "built-in": lambda: Additive(average=False).fit([]),
        "changed": lambda: SIF(table).fit(corpus).set_params(a=1, case="exact", normalize=True),
        "counted": lambda: SIF(table, frequencies="corpus", n_components=0).fit(corpus),
        "weighted": lambda: Additive(table, weights={"cat": 3}).fit([]),
        "kronecker": lambda: DisCoCat(table, verbs="kronecker").fit(trees),
        "pipeline": lambda: make_pipeline(SIF(table), *steps).fit(corpus),
        "removal": lambda: compose.ComponentRemoval(2, center=True).fit(mean.encode(corpus)),
        "whitening": lambda: compose.Whitening().fit(mean.encode(corpus)),
        "pooled": lambda: PooledEncoder("a/model", method="max", layer=2, on_long="windows"),
        "explanation": lambda: GEM(table).fit(corpus).explain(*TEXTS[2:4]),
        "coverage": lambda: mean.coverage(TEXTS),
        "own": lambda: own.Private(table, scale=2.0).fit(corpus),
        "own-sif": lambda: own.WithLength(table).fit(corpus),
        "own-state": lambda: own.Locked(table, stop_words=["of"]).fit(corpus),
        "edited": edited,
        "own-gem": lambda: own.InsteadOfGEM(table).fit(corpus),
        "own-grammar": lambda: own.Halved(table).fit(trees),
        "own-learned": lambda: own.Doubled(table).fit(corpus, np.arange(60) % 2),
    }


def facts(thing):
    """Return what one of those objects gives: numbers, and text."""
    if isinstance(thing, compose.ComponentRemoval | compose.Whitening):
        rows = make_tables()["floats"].matrix
        return [thing.transform(rows), thing.partial_fit(rows).transform(rows)], ""
    if isinstance(thing, compose.composers.Explanation):
        return [thing.contributions, *thing.terms.values()], repr(thing.other.tokens + thing.status)
    if isinstance(thing, PooledEncoder | compose.composers.Coverage):
        return [], repr(sorted(vars(thing).items()))
    return [thing.transform(TEXTS)], ""


def outcome(composer):
    """Return the vectors of the texts, before and after learning from them."""
    result = {"vectors": composer.encode(TEXTS).tolist()}
    if hasattr(composer, "partial_fit"):
        result["after_partial_fit"] = composer.partial_fit(TEXTS).encode(TEXTS).tolist()
    return result


def expect(path, content):
    path.write_text(json.dumps({"texts": TEXTS, **content}) + "\n", "ascii")


def main():
    compose.register("keeper")(Keeper)
    tables = make_tables()
    for name, table in tables.items():
        if not (folder := HERE / f"table-{TABLES.version}" / name).exists():
            table.save(folder)
            content = {"words": WORDS, "matrix": table.matrix.tolist()}
            content["counts"] = None if table.counts is None else table.counts.tolist()
            expect(folder.with_suffix(".json"), content | {"fingerprint": table.fingerprint})
    for name, composer in (
        make_composers(tables["floats"]) | make_learned(tables["floats"])
    ).items():
        if not (folder := HERE / f"composer-{COMPOSERS.version}" / name).exists():
            composer.save(folder, include_vectors=name != "keeper")
            expect(folder.with_suffix(".json"), outcome(composer))
    if not (folder := HERE / f"index-{INDEXES.version}" / "lexical").exists():
        index = Index(SIF(tables["floats"]).fit(corpus := make_corpus()[0]), lexical=True)
        index.add(corpus).add([*TEXTS[2:4], ""], ["thé", 90, "blank"]).remove([3, 90]).save(folder)
        folder.with_suffix(".pickle").write_bytes(pickle.dumps(index, protocol=4))
        expect(folder.with_suffix(".json"), {"ids": index.ids, "hits": index.search(TEXTS[2:4])})
    plain = {name: c for name, c in make_composers(tables["floats"]).items() if name != "keeper"}
    for suffix, composers in {
        "-classical": plain,
        "-learned": make_learned(tables["floats"]),
    }.items():
        if not (path := HERE / "pickles" / f"{compose.__version__}{suffix}.pickle").exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(composers, protocol=4))
            expect(path.with_suffix(".json"), {name: outcome(c) for name, c in composers.items()})
    for name, make in make_objects(tables["floats"]).items():
        if not (path := HERE / f"objects-{compose.__version__}" / f"{name}.pickle").exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(thing := make(), protocol=4))
            numbers, text = facts(thing)
            expect(
                path.with_suffix(".json"), {"numbers": [n.tolist() for n in numbers], "text": text}
            )


if __name__ == "__main__":
    main()
