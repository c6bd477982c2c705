"""Each method's kernels against its twin."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer

from compose import GEM, SIF, Additive, Multiplicative, WordVectors
from compose._simd import LANES, load_part, store_part
from compose.composers._exp_log import exp, log
from compose.composers._gem_coarse import (
    _VALUES,
    _diagonalise,
    _pad,
    _tridiagonalise,
    coarse_vectors,
)
from compose.composers._gem_weights import _STRETCH
from compose.text import _input
from tests import twins

pytestmark = pytest.mark.filterwarnings("ignore::compose.exceptions.SmallCorpusWarning")

WORDS = [f"{stem}{n}" for stem in ("w", "é", "слово") for n in range(14)]
QUIET = {"on_empty": "ignore"}


class Case:
    """A table whose last row is zero, and texts as lists of its rows."""

    def __init__(self, seed, dim, scale, rows):
        rng = np.random.default_rng(seed)
        matrix = rng.normal(0.2, 1, (len(WORDS), dim))
        matrix *= 1 / np.linalg.norm(matrix, axis=1, keepdims=True) if scale == "unit" else scale
        matrix[-1] = 0
        self.table = WordVectors(WORDS, matrix, rng.integers(1, 1000, len(WORDS)))
        self.rows = [[], [0], [1, 1], [len(WORDS) - 1], [2, 3, 2, len(WORDS) - 1, 4], *rows]
        self.rows += [rng.integers(len(WORDS), size=n).tolist() for n in (2, 7, 15, 16, 70)]
        self.texts = [" ".join([WORDS[row] for row in text] + ["unknown"]) for text in self.rows]
        self.matrix = self.table.matrix.astype(np.float64)
        self.summary = seed, dim, scale, rows

    def __repr__(self):
        return f"Case{self.summary}"

    def each(self, twin):
        """Apply a twin to the vectors and rows of each text."""
        zero = np.zeros(self.table.dim)
        return np.array([twin(self.matrix[rows], rows) if rows else zero for rows in self.rows])

    def check(self, actual, expected, relative_to=None):
        size = np.abs(expected if relative_to is None else relative_to).max(axis=1, keepdims=True)
        assert (np.abs(actual - expected) <= 2e-5 * size).all()


CASES = st.builds(
    Case,
    st.integers(0, 2**32 - 1),
    st.sampled_from([10, 25, 50, 300]),
    st.sampled_from([1, 0.05, 30, "unit"]),
    st.lists(st.lists(st.integers(0, len(WORDS) - 1), max_size=20), max_size=6),
)


def on_cases(test):
    """Run a check on drawn cases, and on texts of 10,000 words with and without the zero row."""

    def run():
        settings(max_examples=40)(given(CASES)(test))()
        rng = np.random.default_rng(0)
        for dim, scale, n_words in [(10, "unit", len(WORDS)), (25, 1, len(WORDS) - 1)]:
            test(Case(0, dim, scale, [rng.integers(n_words, size=10_000).tolist()]))

    return run


@on_cases
def test_additive(case):
    sums = case.each(lambda words, _: words.sum(axis=0))
    case.check(Additive(case.table, average=False, **QUIET).transform(case.texts), sums)
    means = case.each(lambda words, _: words.mean(axis=0))
    case.check(Additive(case.table, **QUIET).transform(case.texts), means)
    units = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-30)
    case.check(Additive(case.table, normalize=True, **QUIET).transform(case.texts), units)


@on_cases
def test_idf(case):
    idf = TfidfVectorizer(vocabulary=WORDS).fit(case.texts).idf_
    expected = case.each(lambda words, rows: idf[rows] @ words / len(rows))
    case.check(Additive(case.table, weights="idf", **QUIET).fit_transform(case.texts), expected)


@on_cases
def test_multiplicative(case):
    for root in (False, True):
        actual = Multiplicative(case.table, root=root, **QUIET).transform(case.texts)
        expected = case.each(lambda words, _, root=root: twins.product(words, root))
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-37)


@pytest.mark.parametrize("text", ["tiny huge", "huge tiny", "tiny tiny", "huge huge"])
def test_a_product_that_leaves_the_range_of_float64_on_the_way(text):
    matrix = np.random.default_rng(0).uniform(1, 2, (2, 40)) * [[1e-17], [1e17]]
    table = WordVectors(["tiny", "huge"], matrix)
    words = [word for word in text.split() for _ in range(25)]
    rows = table.matrix[[int(word == "huge") for word in words]].astype(np.float64)
    actual = Multiplicative(table).encode(" ".join(words))
    np.testing.assert_allclose(actual, twins.product(rows, False), rtol=1e-6)


@on_cases
def test_sif(case):
    counted = np.bincount(np.concatenate(case.rows).astype(int), minlength=len(WORDS))
    for frequencies, counts in [("auto", case.table.counts), ("corpus", counted)]:
        shares = counts / counts.sum()
        averages = case.each(lambda words, rows, p=shares: twins.sif_average(words, p[rows]))
        components, values = twins.directions(averages, 2)
        sif = SIF(case.table, n_components=2, frequencies=frequencies, **QUIET)
        actual = sif.fit_transform(case.texts)
        np.testing.assert_allclose(sif.singular_values_, values, rtol=1e-5)
        np.testing.assert_allclose(sif.components_, components, atol=1e-4)
        case.check(actual, [twins.remove(row, components) for row in averages], averages)


@numba.njit
def _solve_eigenproblem(gram, size, notes, axes):
    _tridiagonalise(gram, size, notes, axes)
    _diagonalise(size, notes, axes)


@given(
    st.integers(0, 999), st.integers(1, 48), st.integers(1, 60), st.sampled_from([1e-30, 1, 1e30])
)
def test_the_small_eigensolver(seed, size, dim, scale):
    """Small whole numbers give zero rows, repeated eigenvalues and blocks that come apart."""
    words = np.random.default_rng(seed).choice([0, 0, 0, 0, 1, -1], (size, dim)) * float(scale)
    gram = words @ words.T
    notes, axes = _pad(np.zeros((5, size))), _pad(np.eye(size))
    _solve_eigenproblem(_pad(gram), size, notes, axes)
    values, axes = notes[_VALUES, :size], axes[:, :size]
    np.testing.assert_allclose(axes @ axes.T, np.eye(size), atol=1e-13)
    np.testing.assert_allclose(axes.T * values @ axes, gram, atol=1e-13 * size * gram.max())


@on_cases
def test_gem_fit(case):
    ids = np.concatenate(case.rows).astype(np.int32)
    offsets = np.cumsum([0, *map(len, case.rows)])
    for power in (1.5, 3.0):
        coarse = case.each(lambda words, _, power=power: twins.gem_coarse(words, power))
        case.check(coarse_vectors(case.table.matrix, ids, offsets, power), coarse)
    components, values = twins.directions(coarse, 4)
    gem = GEM(case.table, n_components=4).fit(case.texts)
    np.testing.assert_allclose(gem.singular_values_, values, rtol=1e-5)
    np.testing.assert_allclose(gem.components_, components, atol=1e-4)


@on_cases
def test_gem_transform(case):
    sums = case.each(lambda words, _: 3 * np.abs(words).sum(axis=0) / np.sqrt(len(words)))
    for params in ({}, {"window": 7, "n_components": 6, "n_removed": 3}):
        gem = GEM(case.table, **params, **QUIET).fit(case.texts[-5:] + WORDS)
        learnt = gem.components_.astype(np.float64), gem.singular_values_
        settled = *learnt, gem.window_, gem.n_removed_
        expected = case.each(lambda words, _, settled=settled: twins.gem(words, *settled))
        case.check(gem.transform(case.texts), expected, np.maximum(sums, np.abs(expected)))


@pytest.mark.parametrize("window", [1, 2, 7, 40])
def test_gem_on_texts_that_share_lanes_or_span_stretches(window):
    rng = np.random.default_rng(window)
    lengths = [*range(1, 19), 63, 64, 65, 129, 0, 0, _STRETCH + 3]
    case = Case(0, 50, 0.05, [rng.integers(len(WORDS), size=n).tolist() for n in lengths])
    gem = GEM(case.table, window=window, n_components=6, n_removed=3, **QUIET).fit(case.texts)
    settled = gem.components_.astype(np.float64), gem.singular_values_, window, 3
    together = gem.transform(case.texts)
    sums = case.each(lambda words, _: 3 * np.abs(words).sum(axis=0) / np.sqrt(len(words)))
    case.check(together, case.each(lambda words, _: twins.gem(words, *settled)), sums)
    np.testing.assert_array_equal(together, [gem.encode(text) for text in case.texts])


@pytest.mark.parametrize(
    ("dim", "params"),
    [
        (2, {}),
        (15, {"window": 7}),
        (17, {"window": 10**9}),
        (110, {"n_components": 100, "n_removed": 60}),
    ],
)
def test_gem_gives_one_string_what_it_gives_a_batch(dim, params):
    """The lengths end a text with a stretch, and lie on both sides of a bound call's room."""
    rng = np.random.default_rng(dim)
    table = WordVectors([f"w{row}" for row in range(150)], rng.normal(0, 0.05, (150, dim)))
    lengths = [49, 1, 48, 2, 20] if dim == 17 else [_STRETCH, 0, 513, 1, 512, 2, 20]
    texts = [" ".join(rng.choice(table.words, n)) for n in lengths] + [""]
    gem = GEM(table, **params, **QUIET).fit(table.words)
    together = gem.transform(texts)
    np.testing.assert_array_equal(together, [gem.encode(text) for text in texts])
    np.testing.assert_array_equal(together, gem.transform(texts[::-1])[::-1])
    settled = gem.components_.astype(np.float64), gem.singular_values_, gem.window_, gem.n_removed_
    words = np.array([table[word] for word in texts[-2].split()], np.float64)
    np.testing.assert_allclose(together[-2], twins.gem(words, *settled), atol=1e-5)


@pytest.mark.parametrize("scale", [0, 1e-15, 1e15])
def test_gem_on_tables_of_extreme_scale(scale):
    case = Case(0, 50, scale, [])
    gem = GEM(case.table, n_components=6, n_removed=3, **QUIET).fit(case.texts)
    settled = gem.components_.astype(np.float64), gem.singular_values_, 7, 3
    expected = case.each(lambda words, _: twins.gem(words, *settled))
    case.check(gem.transform(case.texts), expected, np.abs(expected).max(axis=0, keepdims=True))


@numba.njit
def _exp_and_log(rows):
    for column in range(0, rows.shape[1], LANES):
        store_part(rows, (0, column), exp(load_part(rows, (0, column))))
        store_part(rows, (1, column), log(load_part(rows, (1, column))))


def test_exp_and_log_over_their_whole_range():
    rows = np.array([np.linspace(-700, 700, 9999), np.geomspace(5e-324, 1e280, 9999)])
    powers, logarithms = np.exp(rows[0]), np.log(rows[1])
    _exp_and_log(rows)
    np.testing.assert_allclose(rows[0], powers, rtol=1e-12)
    np.testing.assert_allclose(rows[1], logarithms, rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_large_batches_change_nothing(table, texts, n_jobs, monkeypatch):
    monkeypatch.setattr(_input, "_BATCH_TEXTS", 2)
    mean, many = Additive(table, n_jobs=n_jobs), texts * 8
    expected = mean.transform(many)
    monkeypatch.setattr(_input, "_LARGE", 4)
    assert max(map(len, _input.Batches(many).large(n_jobs))) == 8
    assert_array_equal(mean.transform(many), expected)
