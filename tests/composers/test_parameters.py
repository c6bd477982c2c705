import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from compose import GEM, SIF, Additive, Multiplicative, WordVectors
from compose.exceptions import (
    EmptyTextWarning,
    FormatError,
    InputError,
    MissingFileError,
    ParameterError,
    SmallCorpusWarning,
    VocabularyWarning,
)
from tests.inputs import require_module

CASED = WordVectors(["the", "The", "US", "us", "paris"], np.eye(5))


def sif_weights(table, **params):
    return SIF(table, a=1, n_components=0, **params).transform(table.words).diagonal()


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        (Additive, {"vectors": {"a": [1]}}, "vectors must be None, a WordVectors"),
        (Additive, {"tokenizer": "spacy"}, "'whitespace', 'longest' or a callable; got 'spacy'"),
        (Additive, {"case": None}, "case must be 'auto', 'lower' or 'exact'; got None"),
        (Additive, {"stop_words": "german"}, "None, 'english' or a list"),
        (Additive, {"stop_words": ["a", 1]}, "list of strings"),
        (Additive, {"normalize": "no"}, "normalize must be True or False"),
        (Additive, {"on_empty": "skip"}, "'warn', 'ignore' or 'error'"),
        (Additive, {"n_jobs": 0}, "other than 0"),
        (Additive, {"verbose": "yes"}, "verbose must be"),
        (Additive, {"average": None}, "average must be"),
        (Additive, {"weights": "tfidf"}, "'idf' or a mapping"),
        (Multiplicative, {"root": 2}, "root must be True or False; got 2"),
        (SIF, {"a": 0}, "a must be a finite number above 0"),
        (SIF, {"a": np.nan}, "a must be"),
        (SIF, {"n_components": 1.0}, "an integer of at least 0"),
        (SIF, {"n_components": 24}, "less than the table's 24 dimensions"),
        (SIF, {"frequencies": "zipff"}, "'zipf', .*got 'zipff'"),
        (SIF, {"frequencies": [1, 2]}, "frequencies must be"),
        (SIF, {"common": "both"}, "'corpus' or 'table'"),
        (GEM, {"window": 0}, "at least 1, or 'auto'"),
        (GEM, {"n_components": 25}, "at most the table's 24 dimensions"),
        (GEM, {"n_components": 24, "n_removed": 24}, "less than the table's 24 dimensions"),
        (GEM, {"n_components": 3, "n_removed": 4}, "at most n_components, 3"),
        (GEM, {"power": -1}, "power must be"),
    ],
)
def test_a_wrong_parameter_is_named_with_its_allowed_values(method, params, message, table, texts):
    composer = method(**{"vectors": table, **params})
    for call in (composer.fit, composer.partial_fit):
        with pytest.raises(ParameterError, match=message):
            call(texts)
    assert not hasattr(composer, "vectors_")


@pytest.mark.filterwarnings("ignore::compose.exceptions.SmallCorpusWarning")
@pytest.mark.parametrize(
    ("dim", "expected"),
    [(300, (7, 45, 17)), (50, (7, 45, 17)), (49, (7, 7, 3)), (25, (6, 4, 1)), (2, (1, 1, 1))],
)
def test_gem_settles_auto_by_dimension(dim, expected):
    gem = GEM(WordVectors(["a"], np.ones((1, dim)))).fit(["a"])
    assert (gem.window_, gem.n_components_, gem.n_removed_) == expected
    assert gem.components_.shape == (1, dim)


def test_gem_signs_do_not_depend_on_how_a_unit_table_was_rounded(table, texts):
    units = table.matrix / np.linalg.norm(table.matrix, axis=1, keepdims=True)
    pairs = [" ".join(text.split()[:2]) for text in texts]
    nudged = units * (1 + 1e-7 * np.random.default_rng(0).choice([-1, 1], (len(units), 1)))
    one, other = (GEM(WordVectors(table.words, m)).fit(pairs).components_ for m in (units, nudged))
    assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_a_word_missing_from_a_list_takes_its_lower_case_forms_entry(form):
    weights = form({"the": 2, "US": 3, "Paris": 4})
    assert Additive(CASED, weights=weights).transform(CASED.words).diagonal().tolist() == [
        *(2, 2, 3, 1, 4)
    ]


def test_an_unfitted_composer_notices_changed_parameters():
    additive = Additive(CASED, weights={"us": 2})
    assert additive.encode("us").sum() == 2
    additive.weights["us"] = 3
    assert additive.encode("us").sum() == 3
    assert additive.set_params(weights=None).encode("us").sum() == 1


def test_frequencies_are_shares_of_the_whole_list(tmp_path):
    expected = 1 / (1 + np.array([0.5, 0.5, 0.1, 0.1, 0]))
    (tmp_path / "counts").write_text("the 30\nus\t10\n\nnew york 40\nthe 20\n")
    for given in ({"the": 5, "us": 1, "of": 4}, {"the": 0.5, "us": 0.1}, tmp_path / "counts"):
        assert_allclose(sif_weights(CASED, frequencies=given), expected, rtol=1e-6)


def test_zipf():
    shares = 1 / (np.arange(5) + 2.7)
    assert_allclose(sif_weights(CASED, frequencies="zipf"), 1 / (1 + shares / shares.sum()), 1e-6)


def test_wordfreq():
    the = require_module("wordfreq").get_frequency_dict("en")["the"]
    assert sif_weights(CASED, frequencies="wordfreq:en")[1] == pytest.approx(1 / (1 + the))
    with pytest.raises(ParameterError, match=r"'english'.* en, "):
        sif_weights(CASED, frequencies="wordfreq:english")


def test_bad_lists_are_named(tmp_path):
    (tmp_path / "counts.txt").write_text("the 3\nus many\n")
    with pytest.raises(FormatError, match=r"counts\.txt, line 2"):
        sif_weights(CASED, frequencies=tmp_path / "counts.txt")
    with pytest.raises(MissingFileError, match=r"Did you mean 'counts\.txt'"):
        sif_weights(CASED, frequencies=str(tmp_path / "count.txt"))
    with pytest.raises(InputError, match="'us' has -1"):
        sif_weights(CASED, frequencies={"the": 3, "us": -1})
    with pytest.raises(InputError, match="'us' has nan"):
        Additive(CASED, weights={"us": np.nan}).fit([])
    with pytest.warns(VocabularyWarning, match="No word of weights"):
        Additive(CASED, weights={"chat": 2}).fit([])


def test_sif_on_corpus_frequencies_refuses_partial_fit(table, texts):
    with pytest.raises(ParameterError, match="Set frequencies to"):
        SIF(WordVectors(table.words, table.matrix)).partial_fit(texts)


@pytest.mark.parametrize("method", [SIF, GEM])
def test_nothing_to_learn_from(method, table, texts):
    with pytest.raises(InputError, match="no texts"):
        method(table).fit([])
    with pytest.raises(InputError, match="None of the 2 texts has a known word"):
        method(table).fit(["", "zzqx"])
    with pytest.warns(SmallCorpusWarning, match="only 1 text "), pytest.warns(EmptyTextWarning):
        assert not method(table).fit_transform(["w1"]).any()


def test_products_of_extreme_numbers_are_exact():
    table = WordVectors(["up", "down", "both"], [[2.0**100, 1], [2.0**-100, 1], [-3, 5]])
    product = Multiplicative(table)
    assert product.encode("up " * 50 + "both " + "down " * 50).tolist() == [-3, 5]
    assert_allclose(product.encode("up up both"), [-1e15, 0], rtol=1e-6, atol=1e-30)


def test_a_sum_beyond_float32_is_an_error():
    with pytest.raises(InputError, match=r"too large .* position 1"):
        Additive(WordVectors(["a"], [[3e38]]), average=False).transform(["a", "a a"])


def test_encode_into_a_given_array(table, texts, tmp_path):
    additive = Additive(table)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float32, (len(texts), 24))
    assert additive.encode(iter(texts), out=out) is out
    assert (out == additive.transform(texts)).all()
    assert (additive.encode("w3", out=out[0]) == table["w3"]).all()
    for wrong, given in [(out, texts[1:]), (out, iter(texts[1:])), (out[1:], iter(texts))]:
        with pytest.raises(InputError, match=r"shape|rows"):
            additive.encode(given, out=wrong)
    with pytest.raises(InputError, match="must be float32"):
        additive.encode(texts, out=np.empty(out.shape))


def test_pairs_warn_once_and_must_be_equally_many(table):
    with pytest.warns(EmptyTextWarning, match="positions 1 of a, 0 of b") as caught:
        assert Additive(table).similarity_pairwise(["w1", ""], ["", "w1"]).tolist() == [0, 0]
    assert len(caught) == 1
    with pytest.raises(InputError, match="a has 2 and b has 1"):
        Additive(table).similarity_pairwise(["w1", "w2"], ["w1"])


def test_verbose_shows_progress_on_standard_error(table, texts, capsys):
    SIF(table, verbose=True).fit_transform(texts)
    out, err = capsys.readouterr()
    assert not out
    assert "Fitting: 100%" in err
    assert "Composing: 100%" in err


def test_partial_fit_refuses_parameters_changed_midway(table, texts):
    sif = SIF(table).fit(texts).set_params(normalize=True).partial_fit(texts)
    with pytest.raises(ParameterError, match="n_components has changed"):
        sif.set_params(n_components=24).partial_fit(texts)
    with pytest.raises(InputError, match="known word"):
        GEM(table).partial_fit(["zzqx"])
