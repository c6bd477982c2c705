"""The closed-form methods beyond the first four, against their definitions."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import fft

from compose import (
    DCT,
    USIF,
    Additive,
    CircularConvolution,
    Combined,
    Dilation,
    Hierarchical,
    Kintsch,
    Multiplicative,
    PowerMean,
    TensorProduct,
    WeightedAdditive,
    WordVectors,
)
from compose.composers import _convolution, _dct, _kintsch
from compose.exceptions import ParameterError, SignedTableWarning
from compose.vectors import _nearest
from tests import twins
from tests.inputs import shared


def dct(words, count):
    padded = np.vstack([words, np.zeros((max(count - len(words), 0), words.shape[1]))])
    return fft.dct(padded, axis=0, norm="ortho")[:count].ravel()


def tensor(words):
    return sum(np.outer(*pair) for pair in list(pairwise(words)) or [[words[0]] * 2]).ravel()


def folded(step, normalised=False):
    return partial(twins.from_the_left, step=step, normalised=normalised)


CASES = {
    "power-mean": (
        partial(PowerMean, powers=["mean", -np.inf, "max", 2, 3, 7]),
        lambda words: np.hstack([twins.power_mean(words, p) for p in (1, "min", "max", 2, 3, 7)]),
    ),
    "max": (partial(PowerMean, powers="max"), lambda words: words.max(axis=0)),
    "hierarchical": (Hierarchical, partial(twins.hierarchical, window=5)),
    "hierarchical-1": (partial(Hierarchical, window=1), lambda words: words.max(axis=0)),
    "dct-1": (partial(DCT, n_coefficients=1), partial(dct, count=1)),
    "dct-4": (partial(DCT, n_coefficients=4), partial(dct, count=4)),
    "weighted": (WeightedAdditive, folded(lambda u, v: 0.05 * u + 0.95 * v)),
    "combined": (
        partial(Combined, alpha=0.3, beta=-0.5, gamma=0.2),
        folded(lambda u, v: 0.3 * u - 0.5 * v + 0.2 * u * v),
    ),
    "dilation": (Dilation, folded(lambda u, v: twins.dilation(u, v, 2), True)),
    "dilation-second": (
        partial(Dilation, stretch=8.3, along="second"),
        folded(lambda v, u: twins.dilation(u, v, 8.3), True),
    ),
    "convolution": (CircularConvolution, folded(twins.convolution, True)),
    "tensor": (TensorProduct, tensor),
}


def rows_of(text):
    return [int(word[1:]) for word in text.split()]


@pytest.mark.parametrize("dim", [1, 7, 24])
@pytest.mark.parametrize("case", CASES)
def test_against_the_definition(table, texts, case, dim):
    table, (method, twin) = WordVectors(table.words, table.matrix[:, :dim]), CASES[case]
    texts = ["w3", "w4 w5", "w6 w6 w7", *texts[:30], " ".join(texts[:12])]
    vectors = method(table, on_empty="ignore").transform(["", *texts, ""])
    assert not vectors[[0, -1]].any()
    for text, vector in zip(texts, vectors[1:], strict=False):
        expected = twin(table.matrix[rows_of(text)].astype(float))
        assert_allclose(vector, expected, rtol=1e-5, atol=2e-6 * max(np.abs(expected).max(), 1))


@pytest.mark.parametrize("predicate", ["first", "second"])
def test_kintsch(table, texts, predicate, monkeypatch):
    monkeypatch.setattr(_nearest, "_ROWS", 64)
    monkeypatch.setattr(_nearest, "_COSINES", 7 * len(table))
    options = {"n_neighbors": 6, "n_added": 2, "predicate": predicate}
    texts = ["w3", "", "w4 w4", *texts[:10]]
    expected = [twins.kintsch(rows_of(t), table.matrix.astype(float), **options) for t in texts]
    vectors = Kintsch(table, on_empty="ignore", **options).transform(texts)
    assert_allclose(vectors, expected, atol=2e-5)


@pytest.mark.parametrize("case", [case for case in CASES if case not in ("max", "power-mean")])
def test_a_word_of_several_pieces_is_one_word(case):
    method, twin = CASES[case]
    table = WordVectors.load("mini-en-1")
    texts = [["dog"], ["bark", "##s"]], [["x", "##yl", "##op", "##hon", "##ist"]]
    vectors = method(on_empty="ignore").transform(["dog barks", "", "xylophonist"])
    for words, vector in zip(texts, vectors[::2], strict=True):
        sums = np.array([sum(table[piece].astype(float) for piece in word) for word in words])
        assert_allclose(vector, twin(sums), rtol=1e-4, atol=1e-5 * np.abs(vector).max())


def test_powers_as_the_command_line_gives_them(table):
    expected = PowerMean(table, powers=np.array([1, np.inf, 3])).encode("w1 w2")
    for powers in ("mean,max,3", "[mean, max, 3]"):
        assert_allclose(PowerMean(table, powers=powers).encode("w1 w2"), expected)


def test_kintsch_on_a_table_with_too_few_neighbours():
    assert Kintsch(WordVectors(["a"], [[2]])).encode("a a") == 4
    assert Kintsch(WordVectors(["a", "b"], [[2], [3]])).encode("a b") == 7


@pytest.mark.parametrize("variant", ["paper", "code"])
def test_usif(table, texts, variant):
    counts = {f"w{row}": 1000 / (row + 1) for row in range(150)} | {"absent": 40}
    listed = np.array(list(counts.values())) / sum(counts.values())
    shares = np.r_[listed[:150], np.zeros(50)]
    averages = np.array(
        [
            twins.usif_average(table.matrix[rows].astype(float), shares[rows], listed, variant)
            for rows in map(rows_of, texts)
        ]
    )
    axes, values = twins.directions(averages, 5)
    expected = averages - (averages @ axes.T * values**2 / (values**2).sum()) @ axes
    usif = USIF(table, frequencies=counts, variant=variant)
    assert_allclose(usif.fit_transform(texts), expected, atol=1e-5)
    assert_allclose(usif.encode(texts[0]), expected[0], atol=1e-5)


def test_usif_finds_the_published_a(table):
    table = WordVectors(["the"], [[1]])
    usif = USIF(table, frequencies=shared("train/enwiki_vocab_min200.txt"), n_components=0)
    assert usif.fit([]).a_ == pytest.approx(1.2067e-3, abs=1e-7)


def test_usif_without_a_common_word_weights_all_alike():
    usif = USIF(WordVectors(["a", "b"], [[1], [3]], [5, 1]), n_components=0).fit([])
    assert (usif.a_, usif.encode("a b")) == (np.inf, 4)


def test_odd_roots_keep_the_sign_and_high_powers_do_not_overflow():
    table = WordVectors(["a", "b"], [[-2, 3e38, 1e-40, 0]] * 2)
    assert_allclose(PowerMean(table, powers=[3, 999]).encode("a b"), np.tile(table["a"], 2))


@pytest.mark.parametrize("dim", [1, 15, 16, 17, 50])
def test_power_means_are_right_to_the_last_bit_at_any_scale(dim):
    rng, powers = np.random.default_rng(dim), [1, 2, 3, 4, 7, 64, 999, 1000]
    scales = np.resize([1, 3e38, 1e-44, 1e-20, 1e20], dim)
    table = WordVectors([f"w{row}" for row in range(9)], rng.uniform(-1, 1, (9, dim)) * scales)
    texts = [" ".join(rng.choice(table.words, n)) for n in (1, 2, 5, 40, 3)]
    method = PowerMean(table, powers=powers)
    for text, vector in zip(texts, method.transform(texts), strict=True):
        words = table.matrix[rows_of(text)].astype(float)
        peaks = np.abs(words).max(axis=0).clip(1e-300)
        expected = np.hstack([peaks * twins.power_mean(words / peaks, p) for p in powers])
        assert_allclose(vector, expected, rtol=6e-8, atol=1e-45)
        assert_array_equal(vector, method.encode(text))


def test_odd_powers_of_opposite_words_cancel(table):
    table = WordVectors(["a", "b"], [table["w0"], -table["w0"]])
    assert not PowerMean(table, powers=[1, 3, 5], on_empty="ignore").encode("a b").any()


@pytest.mark.parametrize(
    ("method", "module"), [(CircularConvolution, _convolution), (DCT, _dct), (Kintsch, _kintsch)]
)
def test_slicing_changes_nothing(table, texts, method, module, monkeypatch):
    method, texts = method(table, on_empty="ignore"), ["", *texts[:9], "", "w1", *texts[9:14], ""]
    whole = method.transform(texts)
    monkeypatch.setattr(module, "_SLICE", 5)
    assert_array_equal(method.transform(texts), whole)


@pytest.mark.parametrize("method", [Combined, Dilation, CircularConvolution])
def test_long_texts_stay_finite(table, texts, method):
    counts = WordVectors(table.words, 100 * np.abs(table.matrix))
    assert 0 < np.abs(method(counts).encode(" ".join(texts))).max() <= 1.001e15


def test_dct_sees_word_order_and_a_sum_does_not():
    pair = "my dog devoured the leftovers", "the leftovers devoured my dog"
    assert_allclose(*Additive().transform(pair), atol=1e-6)
    assert DCT().similarity(*pair) < 0.9


def test_a_signed_table_is_warned_of_once(table, recwarn):
    product = Multiplicative(table)
    with pytest.warns(SignedTableWarning, match="count_space") as caught:
        [product.encode("w1 w2") for _ in range(3)]
    assert [warning.filename for warning in caught] == [__file__]
    Multiplicative(WordVectors(table.words, np.abs(table.matrix))).encode("w1 w2")
    assert not recwarn


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        *[(PowerMean, "powers", value) for value in (0, -1, 1.5, [], "median", [np.nan], True)],
        (Hierarchical, "window", 0),
        (DCT, "n_coefficients", 1.5),
        (WeightedAdditive, "alpha", np.inf),
        (Combined, "gamma", "much"),
        (Dilation, "along", "head"),
        (Kintsch, "n_added", 21),
        (USIF, "variant", "fse"),
        (USIF, "n_components", 24),
    ],
)
def test_bad_parameters_are_named(table, texts, method, name, value):
    with pytest.raises(ParameterError, match=f"^{name} must be"):
        method(table, **{name: value}).fit(texts)
