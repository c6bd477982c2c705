"""What earlier releases stored must open for good. Mend the library, never these files."""

import json
import pickle

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import compose
from compose import WordVectors, _registry
from compose.explore import Index
from tests.inputs import require_module
from tests.learned.small import PRESETS
from tests.stored.write import COMPOSERS, HERE, INDEXES, TABLES, Keeper, every_type, facts, tokenize


def each(pattern):
    paths = sorted(HERE.glob(pattern))
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}"
    )


def check(composer, texts, expected):
    # Another processor may round differently.
    assert_allclose(composer.encode(texts), expected["vectors"], rtol=1e-4, atol=1e-5)
    if "after_partial_fit" in expected:
        after = composer.partial_fit(texts).encode(texts)
        assert_allclose(after, expected["after_partial_fit"], rtol=1e-4, atol=1e-5)


def test_every_version_and_method_is_kept():
    for store in (COMPOSERS, INDEXES, TABLES):
        for version in range(1, store.version + 1):
            assert list(HERE.glob(f"{store.kind}-{version}/*/{store.marker}"))
    kept = {path.stem for path in HERE.glob(f"composer-{COMPOSERS.version}/*.json")}
    assert kept >= set(compose.methods()), "add the method to tests/stored/write.py, and run it"
    assert list(HERE.glob("pickles/*.pickle"))


@each("table-*/*.json")
def test_a_kept_table_opens(path):
    expected, table = json.loads(path.read_bytes()), WordVectors.load(path.with_suffix(""))
    assert list(table.words) == expected["words"]
    assert table.matrix.tolist() == expected["matrix"]
    assert_array_equal(table.counts, expected["counts"])
    assert table.fingerprint == expected["fingerprint"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@each("index-*/*.json")
def test_a_kept_index_opens(path):
    expected, pickled = json.loads(path.read_bytes()), path.with_suffix(".pickle").read_bytes()
    for index in (Index.load(path.with_suffix("")), pickle.loads(pickled)):
        assert index.ids == expected["ids"]
        hits = [list(hit) for hit in index.search(expected["texts"][2:4])]
        assert hits == [pytest.approx(hit, abs=1e-4) for hit in expected["hits"]]
        assert index.add("tea").ids[-1] == 91


@each("composer-*/*.json")
def test_a_kept_composer_opens(path, monkeypatch):
    monkeypatch.setitem(_registry._METHODS, "keeper", Keeper)
    if path.stem in PRESETS:
        require_module("torch")
    if path.stem == "paragraph-vectors":
        require_module("gensim")
    if path.stem == "keeper":
        table = HERE / "table-1" / "floats"
        composer = compose.load(path.with_suffix(""), vectors=table, tokenizer=tokenize)
        assert repr(composer.values_) == repr(every_type())
    else:
        composer = compose.load(path.with_suffix(""))
    expected = json.loads(path.read_bytes())
    check(composer, expected["texts"], expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@each("pickles/*.pickle")
def test_a_kept_pickle_opens(path, tmp_path):
    if "learned" in path.stem:
        require_module("torch")
    if "classical" in path.stem:
        require_module("gensim")
    expected = json.loads(path.with_suffix(".json").read_bytes())
    composers = pickle.loads(path.read_bytes())
    assert composers.keys() == expected.keys() - {"texts"}
    for name, composer in composers.items():
        composer.save(tmp_path / name)
        check(composer, expected["texts"], expected[name])
        check(compose.load(tmp_path / name), expected["texts"], expected[name])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@each("objects-*/*.pickle")
def test_any_other_kept_pickle_opens_and_pickles_again(path, monkeypatch):
    if "learned" in path.stem:
        require_module("torch")
    monkeypatch.chdir(HERE)
    expected, thing = json.loads(path.with_suffix(".json").read_bytes()), path.read_bytes()
    for stored in (thing, pickle.dumps(pickle.loads(thing))):
        numbers, text = facts(pickle.loads(stored))
        assert text == expected["text"]
        for found, right in zip(numbers, expected["numbers"], strict=True):
            assert_allclose(found, right, rtol=1e-4, atol=1e-5)
