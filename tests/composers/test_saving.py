import io
import json
import pickle
import re
import shutil
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import compose
from compose import GEM, SIF, Additive, Composer, WordVectors, _registry, _store
from compose._core import STORE, from_json, to_json
from compose._core.storage import _pickling
from compose.exceptions import FormatError, InputError, MissingFileError, ParameterError
from tests.inputs import require_module
from tests.stored.write import Keeper, every_type

COUNTS = {f"w{row}": 500 - row for row in range(150)}


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(_registry, "_METHODS", _registry._METHODS | {"keeper": Keeper})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "saved"


@pytest.fixture
def reopen(folder, texts):
    """Save and load, and require the same bytes for the texts."""

    def reopen(composer, **options):
        composer.save(folder)
        loaded = compose.load(folder, **options)
        assert loaded.encode(texts).tobytes() == composer.encode(texts).tobytes()
        return loaded

    return reopen


def content(folder):
    return {path: path.read_bytes() for path in folder.parent.rglob("*") if path.is_file()}


def rewrite(folder, change):
    """Change a folder as a faulty writer would: with checksums that agree."""
    arrays, settings, _ = STORE.read(folder)
    change(arrays, settings)
    STORE.write(folder, arrays, settings)


@pytest.mark.parametrize("is_fitted", [True, False])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("frequencies", COUNTS),
        ("frequencies", Counter(COUNTS)),
        ("frequencies", defaultdict(int, COUNTS)),
        ("frequencies", MappingProxyType(COUNTS)),
        ("frequencies", {np.str_(word): np.int64(count) for word, count in COUNTS.items()}),
        ("frequencies", pd.Series([*COUNTS.values(), 7], [*COUNTS, "w0"])),
        ("frequencies", pd.Series(COUNTS, dtype="Int64")),
        ("frequencies", "zipf"),
        ("stop_words", "english"),
        ("stop_words", {"w1", "w2"}),
        ("stop_words", ("w1", "w2")),
        ("stop_words", {"w1": 0}.keys()),
        ("stop_words", np.array(["w1", "w2"])),
        ("stop_words", pd.Series(["w1", "w2"])),
        ("stop_words", pd.Index(["w1", "w2"])),
        ("a", np.float32(0.01)),
        ("n_components", np.int64(2)),
        ("normalize", np.True_),
        ("case", np.str_("lower")),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_every_form_of_parameter(table, texts, reopen, name, value, is_fitted):
    sif = SIF(table, common="table", on_empty="ignore", **{name: value})
    loaded = reopen(sif.fit(texts) if is_fitted else sif)
    assert_array_equal(clone(loaded).fit_transform(texts), sif.fit_transform(texts))


def test_any_real_number_is_a_parameter(table, texts, reopen):
    assert reopen(GEM(table, power=Fraction(5, 2)).fit(texts)).power == 2.5


def test_a_series_needs_no_pandas_to_load(table, folder, monkeypatch):
    Additive(table, weights=pd.Series(COUNTS)).save(folder)
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert compose.load(folder).weights == COUNTS


@pytest.mark.parametrize("form", [str, lambda path: path])
@pytest.mark.parametrize("is_fitted", [True, False])
def test_files_may_be_gone(table, texts, tmp_path, folder, form, is_fitted):
    table.save(tmp_path / "inputs" / "table")
    counts = tmp_path / "inputs" / "counts.txt"
    counts.write_text("".join(f"{word} {count}\n" for word, count in COUNTS.items()))
    sif = SIF(form(counts.with_name("table")), frequencies=form(counts), common="table")
    (sif.fit(texts) if is_fitted else sif).save(folder)
    expected = sif.transform(texts)
    shutil.rmtree(counts.parent)
    loaded = compose.load(folder)
    assert loaded.frequencies == (form(counts) if is_fitted else COUNTS)
    assert_array_equal(loaded.partial_fit(texts).transform(texts), expected)
    loaded.save(folder)
    assert_array_equal(compose.load(folder).transform(texts), expected)


def test_gensim_vectors_and_ngrams(texts, folder, reopen):
    models = require_module("gensim.models")
    sentences = [text.split() for text in texts]
    model = models.FastText(sentences, vector_size=8, min_count=1, bucket=50, workers=1, epochs=1)
    sif = SIF(model).fit(texts)
    assert reopen(sif).encode("w1x").tolist() == sif.encode("w1x").tolist() != [0] * 8
    assert isinstance(reopen(Additive(model.wv)).vectors, WordVectors)
    sif.save(folder, include_vectors=False)
    assert_array_equal(compose.load(folder, vectors=model).encode(texts), sif.encode(texts))


@pytest.mark.parametrize("include", [True, False])
def test_the_built_in_table_is_stored_by_name(folder, include):
    Additive().save(folder, include_vectors=include)
    assert [path.name for path in folder.iterdir()] == ["composer.json"]
    assert compose.load(folder).vectors is None
    assert_array_equal(compose.load(folder).encode("hot tea"), Additive().encode("hot tea"))
    rewrite(folder, lambda _, settings: settings["table"].update(fingerprint="0" * 64))
    with pytest.raises(FormatError, match=r"'mini-en-1'.*Install the release"):
        compose.load(folder)


def test_a_table_left_out_is_passed_back_in(table, texts, folder, tmp_path):
    sif = SIF(table).fit(texts)
    sif.save(folder, include_vectors=False)
    table.save(tmp_path / "table")
    assert not (folder / "table").exists()
    assert compose.load(folder, vectors=table).vectors_ is table
    loaded = compose.load(folder, vectors=tmp_path / "table")
    assert_array_equal(loaded.transform(texts), sif.transform(texts))
    with pytest.raises(ParameterError, match="without its table of 200 words in 24 dimensions"):
        compose.load(folder)
    with pytest.raises(ParameterError, match="Pass the same table"):
        compose.load(folder, vectors=WordVectors(table.words, table.matrix * 2, table.counts))


def test_a_callable_tokenizer_is_passed_back_in(table, texts, folder, reopen):
    assert reopen(SIF(table, tokenizer=str.split).fit(texts), tokenizer=lambda text: text.split())
    with pytest.raises(ParameterError, match=r"tokenizer 'split'.*Pass that function back in"):
        compose.load(folder)
    for wrong in (lambda text: text.lower().split(), re.compile(r"\w+").findall, int):
        with pytest.raises(ParameterError, match="Pass the same tokenizer"):
            compose.load(folder, tokenizer=wrong)
    Additive(table).save(folder)
    with pytest.raises(ParameterError, match="Leave tokenizer out"):
        compose.load(folder, tokenizer=str.split)


def test_a_tokenizer_need_not_take_any_text(table, reopen):
    def numbered(text):
        return [f"w{int(word[1:])}" for word in text.split()]

    assert reopen(Additive(table, tokenizer=numbered), tokenizer=numbered).tokenizer is numbered


def test_set_output_and_a_pipelines_step(table, texts, reopen):
    pipeline = make_pipeline(SIF(table), "passthrough").set_output(transform="pandas").fit(texts)
    assert reopen(pipeline[0]).transform(texts).equals(pipeline.transform(texts))


def test_parameters_changed_since_the_fit(table, texts, folder, reopen):
    sif = SIF(table, stop_words=["w1"]).fit(texts)
    assert reopen(sif.set_params(normalize=True, n_jobs=2)).n_jobs == 2
    for name, value in {"a": 0.5, "case": "exact", "vectors": None}.items():
        before = getattr(sif, name)
        with pytest.raises(ParameterError, match=f"{name} has changed since .* fit again"):
            sif.set_params(**{name: value}).save(folder)
        sif.set_params(**{name: before})
    sif.stop_words.append("w2")
    reopen(sif)
    assert_array_equal(pickle.loads(pickle.dumps(sif)).encode(texts), sif.encode(texts))


def test_a_copy_of_an_array_is_no_change(table, texts, reopen):
    joblib.dump(SIF(table, stop_words=np.array(["w1", "w2"])).fit(texts), file := io.BytesIO())
    assert reopen(joblib.load(io.BytesIO(file.getvalue()))).n_texts_ == len(texts)


def test_a_users_attributes_keep_their_types(table, texts, reopen):
    keeper = Keeper(table, scale=np.float32(0.3)).fit(texts)
    keeper._large, keeper.order_ = np.ones(200_000), OrderedDict(b=1, a=2)
    loaded = reopen(keeper)
    assert repr(loaded.values_) == repr(every_type())
    assert repr((loaded.scale, loaded.order_)) == repr((keeper.scale, keeper.order_))
    assert loaded._large.flags.writeable


def test_code_that_the_class_brings_need_not_be_stored(table, texts, reopen):
    @compose.register("pooled")
    class Pooled(Composer):
        pool: Callable = np.max
        tokenizer: Callable = str.split

        def __post_init__(self):
            self._pattern = re.compile("w")

        @cached_property
        def _scale(self):
            return lambda vector: 2 * vector

        def compose(self, words):
            return self._scale(self.pool(words.vectors, axis=0))

    assert reopen(Pooled(table).fit(texts)).pool is np.max
    with pytest.raises(ParameterError, match=r"parameter pool .* cannot be saved"):
        reopen(Pooled(table, pool=np.min))


@pytest.mark.parametrize("base", [Additive, SIF, GEM])
@pytest.mark.parametrize("builds_on_base", [True, False])
def test_a_subclass_of_a_method(table, texts, folder, reopen, base, builds_on_base):
    class Wider(base):
        def learn(self, corpus, y):
            if builds_on_base:
                super().learn(corpus, y)
            self.longest_ = max(map(len, corpus))

        def compose(self, words):
            vector = super().compose(words) if builds_on_base else words.vectors[0]
            return np.append(vector, len(words) / self.longest_)

    with pytest.raises(ParameterError, match=r"Wider is not registered.*@compose.register"):
        Wider(table).save(folder)
    compose.register("wider")(Wider)
    assert len(reopen(Wider(table).fit(texts)).get_feature_names_out()) == 25


def cycle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "value", [len, [{"a": object()}], defaultdict(int), np.ma.array([1]), Additive(), cycle()]
)
def test_other_attributes_are_refused_and_the_old_folder_stays(table, texts, folder, value):
    keeper = Keeper(table).fit(texts)
    keeper.save(folder)
    before, keeper.extra_ = content(folder), value
    with pytest.raises(InputError, match=r"Keeper.extra_ .* cannot be saved. Keep what is learnt"):
        keeper.save(folder)
    assert content(folder) == before


def test_what_would_not_load_is_not_saved(table, texts, folder):
    sif = SIF(table).fit(texts)
    sif.components_ = sif.components_[:, :5]
    with pytest.raises(InputError, match="cannot be saved: components must be float32"):
        sif.save(folder)


def test_a_full_disk_leaves_the_old_folder_whole(table, texts, folder, monkeypatch):
    SIF(table).fit(texts).save(folder)
    before, save = content(folder), _store.save_array

    def fill_up(path, array):
        if path.parent.name == "table":
            raise OSError("No space left on device")
        save(path, array)

    monkeypatch.setattr(_store, "save_array", fill_up)
    with pytest.raises(OSError, match="No space"):
        GEM(table).fit(texts).save(folder)
    assert content(folder) == before


@pytest.mark.parametrize("name", ["notes.txt", "table/notes.txt"])
def test_saving_deletes_no_other_file(table, folder, name):
    Additive(table).save(folder)
    (folder / name).write_text("mine")
    with pytest.raises(InputError, match=f"other files, such as '{name}'"):
        Additive(table).save(folder)


def test_what_is_no_saved_composer(table, folder):
    with pytest.raises(MissingFileError, match="no saved composer"):
        compose.load(folder)
    table.save(folder)
    with pytest.raises(FormatError, match="not a saved composer"):
        compose.load(folder)
    for call in (compose.load, Additive(table).save):
        with pytest.raises(ParameterError, match="folder must be a path"):
            call(None)


def test_a_pickle_holds_the_exported_state_and_no_private_name(table, texts, monkeypatch):
    sif = SIF(table).fit(texts)
    stored = pickle.dumps(sif)
    assert b"word_weights" in stored
    assert not re.search(rb"Moment|Splitter|_total", stored)
    with monkeypatch.context() as patch:
        patch.setattr(_pickling, "STORE", STORE._replace(version=98))
        stored = pickle.dumps(sif)
    with pytest.raises(FormatError, match=r"version 98.*Upgrade"):
        pickle.loads(stored)


def test_a_newer_format_is_refused(table, folder):
    Additive(table).save(folder)
    rewrite(folder, lambda _, settings: settings["table"].update(version=99))
    with pytest.raises(FormatError, match=r"table .* version 99.*Upgrade"):
        compose.load(folder)
    STORE._replace(version=98).write(folder, {}, {})
    with pytest.raises(FormatError, match=r"version 98.*Upgrade"):
        compose.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.update(method="colorsys:rgb_to_hsv"), "not registered"),
        (lambda s: s.update(method="compose.composers:SIF"), "not registered"),
        (lambda s: s["parameters"].update(b=1), "differ in the parameter 'b'"),
        (lambda s: s["parameters"].update(case="upper"), "damaged: case must be"),
        (lambda s: s["parameters"].update(a={"type": "eval"}), "unknown type 'eval'"),
        (lambda s: s["attributes"].update(components_=1), "would replace components_"),
        (lambda s: s["fit"].update(width=25), "width is 25"),
        (lambda s: s["fit"].update(n_texts=-1), "n_texts cannot be -1"),
        (lambda s: s["fit"]["state"].update(frequency_source=1), "frequency_source cannot be 1"),
        (lambda s: s["table"].update(kind="url"), "unknown kind 'url'"),
        (lambda s: s.pop("fit"), "lacks 'fit'"),
    ],
)
def test_wrong_settings_are_refused(table, texts, folder, change, message):
    SIF(table).fit(texts).save(folder)
    rewrite(folder, lambda _, settings: change(settings))
    with pytest.raises(FormatError, match=message):
        compose.load(folder)


@pytest.mark.parametrize("method", [SIF, GEM, lambda table: Additive(table, weights="idf")])
@pytest.mark.parametrize(
    "spoil", [lambda a: a[..., 1:], lambda a: a[None], lambda a: a > 0, lambda a: a * np.nan, None]
)
def test_arrays_that_do_not_fit_never_reach_a_kernel(table, texts, folder, method, spoil):
    method(table).fit(texts).save(folder)
    arrays, settings, _ = STORE.read(folder)
    names = [name for name in arrays if name.startswith("arrays/")]
    assert len(names) >= 2
    for name in names:
        others = {other: arrays[other] for other in arrays if other != name}
        STORE.write(folder, others | ({name: spoil(arrays[name])} if spoil else {}), settings)
        with pytest.raises(FormatError, match="is damaged"):
            compose.load(folder)


def test_a_damaged_file_is_refused(table, texts, folder):
    SIF(table).fit(texts).save(folder)
    rng = np.random.default_rng(0)
    for path, whole in content(folder).items():
        at = whole.index(b"0.001") + 4 if path.suffix == ".json" else rng.integers(len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :]
        for damaged in (flipped, whole[:at], b""):
            path.write_bytes(damaged)
            with pytest.raises(FormatError, match=f"is damaged: .*{path.name}"):
                compose.load(folder)
        path.write_bytes(whole)


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("type")


@given(
    st.recursive(
        ATOMS,
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner),
        max_leaves=8,
    ).filter(lambda value: repr(value).count("nan") < 2)
)
def test_values_pass_through_strict_json(value):
    text = json.dumps(to_json(value, {}), allow_nan=False)
    assert repr(from_json(json.loads(text), {})) == repr(value)
