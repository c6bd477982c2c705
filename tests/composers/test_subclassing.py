import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import compose
from compose import SIF, Additive, Composer, WordVectors, _registry
from compose.exceptions import InputError, ParameterError
from tests.stored.own import Locked

TABLE = WordVectors(["Hot", "tea"], [[3, 0], [1, 2]])


class Scaled(Composer):
    factor: float = 1.0

    def compose(self, words):
        return self.factor * words.vectors.max(axis=0)


class PlainSIF(Composer):
    a: float = 1e-3

    def learn(self, corpus, y):
        ids = np.concatenate([words.ids for words in corpus])
        shares = np.bincount(ids, minlength=len(self.vectors_)) / len(ids)
        self.weights_ = self.a / (self.a + shares)
        averages = [self.average(words) for words in corpus if words]
        self.common_ = np.linalg.svd(averages, full_matrices=False)[2][0]

    def average(self, words):
        return self.weights_[words.ids] @ words.vectors / len(words)

    def compose(self, words):
        average = self.average(words)
        return average - (average @ self.common_) * self.common_


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(_registry, "_METHODS", dict(_registry._METHODS))


def test_sif_written_by_a_user_equals_the_librarys(table, texts):
    expected = SIF(table, frequencies="corpus").fit_transform(texts)
    assert_allclose(PlainSIF(table).fit_transform(iter(texts)), expected, atol=1e-6)


def test_fields_are_keyword_parameters():
    scaled = clone(Scaled(TABLE, factor=2, normalize=False))
    assert scaled.encode("hot tea").tolist() == [6, 4]
    assert scaled.set_params(factor=3).encode("hot tea").tolist() == [9, 6]
    with pytest.raises(TypeError):
        Scaled(TABLE, 2)


def test_learn_sees_every_text_beside_its_label():
    class Recorder(Scaled):
        def learn(self, corpus, y):
            next(iter(corpus))
            self.seen_ = [(w.tokens, w.ids.tolist(), n) for w, n in zip(corpus, y, strict=True)]

    recorder = Recorder(TABLE).fit(iter(["tea hot", None, "zz tea"]), [7, 8, 9])
    assert recorder.seen_ == [(["tea", "Hot"], [1, 0], 7), ([], [], 8), (["tea"], [1], 9)]


def test_compose_cannot_change_the_table():
    class Vandal(Composer):
        def compose(self, words):
            words.vectors[:] = words.ids[:] = 1
            return words.vectors[0]

    assert Vandal(TABLE).fit_transform(["hot"]).tolist() == [[1, 1]]
    assert TABLE["Hot"].tolist() == [3, 0]


def test_a_subclass_of_a_library_method_can_build_on_it(table, texts):
    class WithLength(SIF):
        def learn(self, corpus, y):
            super().learn(corpus, y)
            self.longest_ = max(map(len, corpus))

        def compose(self, words):
            return np.append(super().compose(words), len(words) / self.longest_)

    vectors = WithLength(table).fit_transform(iter(texts))
    assert_array_equal(vectors[:, :-1], SIF(table).fit_transform(texts))
    assert vectors[:, -1].max() == 1
    assert not hasattr(WithLength(), "partial_fit")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda words: words.vectors, r"must return a vector, but gave shape \(1, 2\)"),
        (lambda words: None, "must return a vector, but gave None"),
        (lambda words: words.ids, "gave 2 at position 1 after 1"),
        (lambda words: [np.nan if len(words) > 1 else 0], "NaN .* position 1"),
    ],
)
def test_a_bad_result_is_named(result, message):
    class Faulty(Composer):
        def compose(self, words):
            return result(words)

    with pytest.raises(InputError, match=message):
        Faulty(TABLE).transform(["tea", "hot tea"])


def test_faulty_classes_are_refused():
    with pytest.raises(TypeError, match="abstract"):
        Composer(TABLE)
    with pytest.raises(TypeError, match=r"takes \*\*kwargs"):

        class Loose(Scaled):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)

    with pytest.raises(TypeError, match="mean_ is annotated"):

        class Annotated(Scaled):
            mean_: float


def test_registering():
    assert compose.register("my-max")(Scaled) is compose.register("my-max")(Scaled) is Scaled
    assert "my-max" in compose.methods()
    assert compose.make("my-max", TABLE, factor=2).encode("tea").tolist() == [2, 4]
    assert type(compose.make("additive")) is Additive


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compose.register("sif")(Scaled), "already names"),
        (lambda: compose.register("My Max"), "lower-case"),
        (lambda: compose.register("mine")(dict), "subclass of Composer"),
        (lambda: compose.make("siff"), "'sif'.*got 'siff'"),
        (lambda: compose.make("sif", alpha=1), "'a', .*got 'alpha'"),
    ],
)
def test_bad_names(call, message):
    with pytest.raises(ParameterError, match=message):
        call()


def test_a_preset_needs_no_annotations():
    class Preset(SIF):
        vectors = TABLE
        a = 1e-4

    assert (clone(Preset()).a, Preset().vectors, Preset(None).vectors) == (1e-4, TABLE, None)


def test_learn_must_not_skip_the_method_it_builds_on():
    class Forgetful(Additive):
        def learn(self, corpus, y):
            self.seen_ = True

    with pytest.raises(InputError, match=r"super\(\)\.learn"):
        Forgetful(TABLE, weights="idf").fit(["tea"])


def test_names_can_be_asked_of_a_method_that_needs_several_words():
    class Pair(Composer):
        def compose(self, words):
            return words.vectors[[0, 1]].ravel()

    assert Pair(TABLE).get_feature_names_out().tolist() == ["pair0", "pair1", "pair2", "pair3"]


def test_a_method_can_learn_from_some_of_the_texts(table, texts):
    class FromLong(SIF):
        def learn(self, corpus, y):
            super().learn([words for words in corpus if len(words) > 5], y)

    long = [text for text in texts if len(text.split()) > 5]
    fitted, expected = FromLong(table, frequencies="corpus"), SIF(table, frequencies="corpus")
    assert_allclose(fitted.fit(texts).encode(texts), expected.fit(long).encode(texts), atol=1e-6)
    assert fitted.n_texts_ == len(texts)


def test_what_a_user_sets_after_the_fit_takes_effect(table, texts):
    sif, scaled = SIF(table).fit(texts), Scaled(TABLE).fit([])
    assert sif.encode("w1")[0] != 0
    assert scaled.encode("tea").tolist() == [1, 2]
    sif.components_ = np.eye(1, table.dim, dtype=np.float32)
    assert sif.encode("w1")[0] == sif.transform(["w1"])[0, 0] == 0
    assert scaled.set_params(factor=3).encode("tea").tolist() == [3, 6]


def test_a_subclass_runs_on_the_users_own_object():
    class Bound(Composer):
        def __post_init__(self):
            self.n_calls, self._centre, self._step = 0, 0, cache(self._centred)

        def _centred(self, word):
            return self.vectors_[word] - self._centre

        def learn(self, corpus, y):
            self._centre = self.vectors_.matrix.mean(axis=0)

        def compose(self, words):
            self.n_calls += 1
            return self._step(words.tokens[0])

    bound = Bound(TABLE)
    assert bound.fit_transform(["tea"]).tolist() == bound.transform(["tea"]).tolist() == [[-1, 1]]
    before = bound.n_calls
    assert bound.encode("hot").tolist() == [1, -1]
    assert bound.n_calls == before + 1


def test_a_refit_in_the_middle_of_a_batch_does_not_reach_it(table, texts):
    class Refitted(SIF):
        def compose(self, words):
            if tables:
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(self.set_params(vectors=tables.pop()).fit, texts).result()
            return super().compose(words)

    tables = []
    refitted = Refitted(table).fit(texts)
    tables.append(WordVectors(table.words[:50], table.matrix[:50, :20]))
    assert_array_equal(refitted.transform(texts), SIF(table).fit_transform(texts))
    assert refitted.encode("w1").shape == (20,)


def test_an_override_can_come_after_the_class_is_made(monkeypatch):
    class Late(Additive):  # as cloudpickle makes it
        pass

    late = Late(TABLE, on_empty="ignore").fit([])
    assert late.encode("tea").tolist() == [1, 2]
    monkeypatch.setattr(Late, "compose", lambda self, words: words.vectors[0] * self.n_texts_)
    monkeypatch.setattr(Late, "learn", lambda self, corpus, y: setattr(self, "y_", y))
    assert late.encode("tea").tolist() == [0, 0]
    assert late.fit(["tea", "tea"], 7).y_ == 7
    assert late.encode("tea").tolist() == [2, 4]


def test_an_annotated_private_name_is_the_users(table, texts):
    class Annotated(SIF):
        _weights: float = 0.5
        _pool: str = "max"

    assert_array_equal(Annotated(table).fit_transform(texts), SIF(table).fit_transform(texts))


def test_a_subclass_can_pickle_its_own_dictionary(table, texts):
    locked = Locked(table).fit(texts)
    for twin in (copy.deepcopy(locked), pickle.loads(pickle.dumps(locked))):
        assert_allclose(twin.partial_fit(texts).encode(texts), locked.encode(texts), atol=1e-6)


def test_parts_and_settings_that_come_during_a_partial_fit_are_kept(table, texts):
    def first_part():
        yield from texts[:60]
        with ThreadPoolExecutor(1) as pool:
            pool.submit(sif.set_params(normalize=True).partial_fit, texts[60:]).result()

    sif = SIF(table)
    assert sif.partial_fit(first_part()).n_texts_ == len(texts)
    assert_allclose(sif.encode(texts), SIF(table, normalize=True).fit_transform(texts), atol=1e-6)


def test_a_composer_that_is_dropped_frees_its_table():
    table = WordVectors(["tea"], [[1, 4]])
    composers, reference = [Scaled(table), Scaled(table).fit([])], weakref.ref(table)
    composers[1].owner = composers
    assert all(each.encode("tea").any() and each.transform(["tea"]).any() for each in composers)
    del composers, table
    gc.collect()
    assert reference() is None
