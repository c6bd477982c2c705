import os
import pickle
import queue
import signal
import sys
import warnings
from functools import partial
from multiprocessing import parent_process

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import compose
from compose import GEM, SIF, Additive, Composer, Multiplicative, WordVectors
from compose._core import method_of
from compose.exceptions import (
    ComposeWarning,
    EmptyTextError,
    EmptyTextWarning,
    InputError,
    MissingExtraError,
    ParameterError,
    SmallCorpusWarning,
)
from compose.integrations import _partitions
from compose.integrations.dask import fit, transform
from tests.inputs import require_module

METHODS = {
    "order-aware": partial(compose.OrderAware, frequencies="corpus"),
    "mean": Additive,
    "idf": partial(Additive, weights="idf", normalize=True),
    "product": Multiplicative,
    "sif": SIF,
    "sif-table": partial(SIF, common="table"),
    "sif-counts": partial(SIF, frequencies="corpus", n_components=0),
    "sif-counts-table": partial(SIF, frequencies="corpus", common="table"),
    "sif-two-passes": partial(SIF, frequencies="corpus", n_components=2),
    "gem": GEM,
    "usif": compose.USIF,
    "usif-two-passes": partial(compose.USIF, frequencies="corpus", variant="code"),
    **{
        name: partial(compose.make, name)
        for name in (
            *("power-mean", "hierarchical", "dct", "weighted-additive", "combined", "kintsch"),
            *("dilation", "circular-convolution", "tensor-product"),
        )
    },
}


class Centred(Composer):
    def learn(self, corpus, y):
        self.centre_ = np.median([words.vectors[0] for words in corpus if words], axis=0)

    def compose(self, words):
        return words.vectors.mean(axis=0) - self.centre_


class LearnsMore(SIF):
    def learn(self, corpus, y):
        super().learn(corpus, y)


class Halved(SIF):
    def compose(self, words):
        return super().compose(words)[::2]


class Max(Composer):
    def compose(self, words):
        return words.vectors.max(axis=0)


@pytest.fixture(scope="module")
def client():
    require_module("dask")
    distributed = require_module("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health page, on a free port
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def bag(client):
    """Return a function that makes a bag of the given partitions."""
    dask, bags = require_module("dask"), require_module("dask.bag")
    return lambda *parts: bags.from_delayed([dask.delayed(p, traverse=False) for p in parts])


def cut(texts, count):
    return [texts[len(texts) * at // count : len(texts) * (at + 1) // count] for at in range(count)]


def assert_same_fit(fitted, expected, texts):
    assert vars(fitted).keys() == vars(expected).keys()
    assert fitted.n_texts_ == expected.n_texts_
    assert_allclose(fitted.encode(texts), expected.encode(texts), rtol=1e-5, atol=1e-5)


def test_every_method_is_compared(table):
    built_in = [compose.make(name, table) for name in compose.methods()]
    with_sums = {type(method) for method in built_in if hasattr(method, "partial_fit")}
    assert with_sums <= {type(method(table)) for method in METHODS.values()}


@pytest.mark.parametrize("method", [*METHODS.values(), Halved, Max], ids=[*METHODS, "half", "max"])
def test_equals_one_machine(method, table, texts, bag):
    parts = [[], [None, "zzz"], *cut(texts, 8), [["w1", "w2"], float("nan")], []]
    whole = [text for part in parts for text in part]
    composer = method(table, on_empty="ignore")
    assert fit(composer, bag(*parts)) is composer
    assert_same_fit(composer, clone(composer).fit(whole), whole)
    assert_array_equal(transform(composer, bag(*parts)).compute(), composer.transform(whole))


@pytest.mark.parametrize("as_frame", [False, True])
def test_series_with_missing_values_and_an_empty_partition(as_frame, table, texts, client):
    series = require_module("pandas").Series([*texts, None], name="text")
    frame = require_module("dask.dataframe").from_pandas(series.to_frame(), npartitions=4)
    frame = frame.map_partitions(lambda part: part[part.index >= 40])
    column, kept = frame if as_frame else frame["text"], series[40:]
    sif = fit(SIF(table, frequencies="corpus", on_empty="ignore"), column)
    assert_same_fit(sif, clone(sif).fit(kept), kept)
    assert_array_equal(transform(sif, column).compute(), sif.transform(kept))


def test_two_passes_over_iterators_without_a_cluster(table, texts, bag):
    once = bag(*cut(texts, 3)).map_partitions(lambda part: (text for text in part))
    with require_module("dask").config.set(scheduler="threads"):
        sif = fit(SIF(table, frequencies="corpus"), once)
    assert_same_fit(sif, clone(sif).fit(texts), texts)


def test_fits_repeat_bit_for_bit_and_merge_few_parts_at_once(table, texts, bag, monkeypatch):
    parts, sizes, merge = bag(*cut(texts, 20)), [], _partitions.merge
    on_cluster = fit(GEM(table), parts)
    monkeypatch.setattr(_partitions, "merge", lambda *p: sizes.append(len(p)) or merge(*p))
    with require_module("dask").config.set(scheduler="sync"):
        here = fit(GEM(table), parts)
    assert_array_equal(method_of(on_cluster)._total.matrix, method_of(here)._total.matrix)
    assert sorted(sizes) == [3, 4, 8, 8]


@pytest.mark.parametrize("name", ["idf", "sif", "gem"])
def test_result_is_an_ordinary_composer(name, table, texts, bag, tmp_path):
    composer = fit(METHODS[name](table), bag(*cut(texts[:80], 3)))
    assert composer.vectors_ is table
    composer.save(tmp_path / "saved")
    expected = clone(composer).fit(texts)
    for copy in compose.load(tmp_path / "saved"), pickle.loads(pickle.dumps(composer)), composer:
        copy.partial_fit(texts[80:])
        assert copy.n_texts_ == len(texts)
        assert_allclose(copy.encode(texts), expected.encode(texts), rtol=1e-5, atol=1e-5)


def test_small_corpus_warns_once_at_the_callers_line(table, texts, bag):
    with pytest.warns(SmallCorpusWarning, match="only 6 texts") as caught:
        fit(SIF(table), bag(*cut(texts[:6], 3)))
    assert [w.filename for w in caught if w.category is SmallCorpusWarning] == [__file__]


@pytest.mark.parametrize("frequencies", ["auto", "corpus"])
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([["w1"], ["w2", 3]], "In partition 1: The text at position 1 is 3"),
        ([["zzz"], [None]], "None of the 2 texts has a known word"),
        ([[], []], "no texts to fit on"),
    ],
)
def test_failed_fit_changes_nothing(parts, message, frequencies, table, texts, bag):
    fresh = SIF(table, frequencies=frequencies)
    for sif in fresh, clone(fresh).fit(texts):
        before = dict(vars(sif))
        with pytest.raises(InputError, match=message):
            fit(sif, bag(*parts))
        assert vars(sif).keys() == before.keys()
        assert all(vars(sif)[name] is value for name, value in before.items())


@pytest.mark.parametrize("method", [Centred, LearnsMore])
def test_other_learning_is_refused_but_can_be_transformed(method, table, texts, bag):
    composer, parts = method(table), bag(*cut(texts, 3))
    with pytest.raises(ParameterError, match=r"not a sum.*its own fit"):
        fit(composer, parts)
    with pytest.raises(NotFittedError):
        transform(composer, parts)
    assert_array_equal(transform(composer.fit(texts), parts).compute(), composer.transform(texts))


def test_transform_is_lazy_and_keeps_the_composer_as_it_was(table, texts, bag):
    unreadable = transform(Additive(table), bag(texts).map(lambda text: 1 / 0))
    assert (unreadable.shape[1], unreadable.dtype) == (table.dim, np.float32)
    sif = SIF(table).fit(texts).set_output(transform="pandas")
    expected, vectors = sif.encode(texts), transform(sif, bag(texts[:50], [], texts[50:]))
    sif.set_params(a=1, normalize=True).fit(texts[:30])
    assert vectors.compute_chunk_sizes().chunks == ((50, 0, 70), (table.dim,))
    assert_array_equal(vectors[45:55].compute(), expected[45:55])


def test_empty_texts_are_reported_to_the_client_by_partition(table, bag):
    parts, shown = bag(["w1"], ["w2", "zzz", None]), queue.Queue()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", EmptyTextWarning)
        warnings.showwarning = lambda message, *rest: shown.put(str(message))
        vectors = transform(Additive(table), parts).compute()
        message = shown.get(timeout=60)
    assert message.startswith("In partition 1: 2 of 3 texts")
    assert "positions 1, 2: the table lacks 'zzz'" in message
    assert vectors.any(axis=1).tolist() == [True, True, False, False]
    with pytest.raises(EmptyTextError, match="In partition 1: The text at position 1 "):
        transform(Additive(table, on_empty="error"), parts).compute()


@pytest.mark.parametrize("call", [fit, transform])
def test_wrong_arguments(call, table, bag):
    frame = require_module("pandas").DataFrame({"a": ["w1"], "b": ["w2"]})
    with pytest.raises(InputError, match=r"got list.*from_sequence"):
        call(Additive(table), ["w1"])
    with pytest.raises(InputError, match=r"2 columns \(\[.+\]\)"):
        call(Additive(table), require_module("dask.dataframe").from_pandas(frame))
    with pytest.raises(ParameterError, match="must be a Composer"):
        call("sif", bag(["w1"]))


@pytest.mark.parametrize("call", [fit, transform])
def test_missing_extra(call, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask.bag", None)
    with pytest.raises(MissingExtraError, match=r'pip install ".\[dask\]"'):
        call(Additive(table), ["w1"])


def count_tables():
    """On a worker, return how many tables have been unpickled since the last call."""
    if not hasattr(WordVectors, "arrivals"):
        WordVectors.arrivals, make = [], WordVectors._of
        WordVectors._of = staticmethod(lambda *a: WordVectors.arrivals.append(1) or make(*a))
    count = len(WordVectors.arrivals)
    WordVectors.arrivals.clear()
    return count


def test_table_goes_to_each_worker_once(table, texts, client):
    # Half the partitions lie on each worker, so that both take part.
    workers = list(client.run(count_tables))
    placed = [
        client.submit(list, part * 40, workers=[workers[at % 2]], pure=False)
        for at, part in enumerate(cut(texts, 24))
    ]
    parts = require_module("dask.bag").from_delayed(placed)
    sif = fit(SIF(table, frequencies="corpus"), parts)
    assert client.run(count_tables) == dict.fromkeys(workers, 1)
    assert len(transform(sif, parts).compute()) == 40 * len(texts)
    assert client.run(count_tables) == dict.fromkeys(workers, 1)


def split_or_die(folder, fatal, text):
    """Split a text. The worker that makes the given reading of "w0 w0 w0" kills itself."""
    if text == "w0 w0 w0" and parent_process():
        reading = len(list(folder.iterdir())) + 1
        (folder / str(reading)).write_text(str(os.getpid()))
        if reading == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
    return text.split()


@pytest.mark.parametrize("during", ["fit", "transform"])
def test_killed_worker_changes_nothing(during, table, texts, bag, client, tmp_path):
    client.wait_for_workers(2)
    whole = [*texts[:60], "w0 w0 w0", *texts[60:]]
    parts, fatal = bag(*cut(whole, 12)), {"fit": 2, "transform": 3}[during]
    own = client.run(os.getpid).values()
    sif = SIF(table, frequencies="corpus", tokenizer=partial(split_or_die, tmp_path, fatal))
    vectors = transform(fit(sif, parts), parts).compute()
    killed, successor = (int((tmp_path / str(n)).read_text()) for n in (fatal, fatal + 1))
    assert killed in own
    assert successor != killed
    with require_module("dask").config.set(scheduler="sync"):
        undisturbed = fit(SIF(table, frequencies="corpus"), parts)
    assert_array_equal(method_of(sif)._total.matrix, method_of(undisturbed)._total.matrix)
    assert_array_equal(vectors, undisturbed.transform(whole))


def test_a_subclass_whose_own_calls_would_be_skipped_is_refused(table, texts):
    class Shifted(Additive):
        def fit(self, X, y=None):
            return super().fit(X)

        def transform(self, X):
            return super().transform(X) + 1

    bag = require_module("dask.bag").from_sequence(texts)
    for call in (fit, transform):
        with pytest.raises(ParameterError, match=f"a {call.__name__} of its own"):
            call(Shifted(table), bag)


def test_token_lists_that_became_strings_are_noticed(table, monkeypatch):
    frames = require_module("dask.dataframe")
    monkeypatch.setattr(require_module("distributed"), "warn", warnings.warn)
    series = frames.from_pandas(require_module("pandas").Series([["w1", "w2"]]), npartitions=1)
    with pytest.warns(ComposeWarning, match="looks like a token list"):
        transform(Additive(table), series).compute(scheduler="sync")
