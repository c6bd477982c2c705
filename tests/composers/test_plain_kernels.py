"""The plain path gives the bits that the kernels give, and calls none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from compose import SIF, USIF, Additive, WordVectors
from compose._core import weighted_sum
from compose.explore import nearest_texts
from compose.vectors._interface import Quantised, nearest, normalise, quantise
from compose.vectors._quantised import as_quantised
from tests.inputs import ROOT, lines, require_module
from tests.plain import without_kernels

DIMS = st.sampled_from([1, 2, 15, 16, 17, 63, 64, 65, 300])
SCALES = st.sampled_from([1, 1e-20, 1e-42, 1e18, 5e37])  # Sums underflow and overflow too.
SEEDS = st.integers(0, 2**32 - 1)


def assert_same_bits(actual, expected):
    is_finite = np.isfinite(expected).all(axis=-1)
    assert (np.isfinite(actual).all(axis=-1) == is_finite).all()
    assert actual[is_finite].tobytes() == expected[is_finite].tobytes()


def random_rows(rng, count, dim, scale):
    rows = (rng.normal(size=(count, dim)).clip(-5, 5) * scale).astype(np.float32)
    rows[rng.random(rows.shape) < 0.1] = -0.0
    return rows


@given(
    SEEDS, DIMS, SCALES, st.booleans(), st.sampled_from([None, "row", "word"]), st.integers(0, 3)
)
def test_sums(seed, dim, scale, average, weighted, n_directions):
    rng = np.random.default_rng(seed)
    matrix = random_rows(rng, 7, dim, scale)
    offsets = np.cumsum([0, *rng.permutation([0, 1, 2, 9, 33, 64, 65, 200])])
    ids = rng.integers(7, size=offsets[-1], dtype=np.int32)
    options = {"average": average, "by_row": weighted == "row"}
    if weighted:
        options["weights"] = rng.random(7 if weighted == "row" else len(ids), np.float32)
    # The first direction is a word's own, of which only rounding noise is left.
    options["directions"] = np.linalg.qr(matrix.T.astype(float))[0].T[:n_directions]
    rounded = quantise(matrix)
    for given_as, rows in [(matrix, matrix), (as_quantised(rounded) or rounded, rounded)]:
        compiled, plain = np.full((2, 8, dim), np.nan, np.float32)
        is_finite = weighted_sum(given_as, ids, offsets, compiled, **options)
        with without_kernels():
            weighted_sum(rows, ids, offsets, plain, **options)
        assert_same_bits(plain, compiled)
        assert not is_finite or np.isfinite(compiled).all()


@pytest.mark.parametrize("dim", [1, 16, 70])
@pytest.mark.parametrize("directions", [None, "all"])
def test_the_kernel_tells_whether_its_rows_are_finite_and_not_zero(dim, directions):
    directions = directions and np.eye(1, dim)
    ids, offsets, out = np.array([0, 0, 1], np.int32), np.array([0, 2, 3]), np.empty((2, dim), "f")
    for column in range(dim):
        matrix = np.ones((2, dim), np.float32)
        is_sound = weighted_sum(matrix, ids, offsets, out, average=True, directions=directions)
        assert is_sound == (dim > 1 or directions is None) == out.any(axis=1).all()
        matrix[0, column] = 3e38
        assert not weighted_sum(matrix, ids, offsets, out, average=True, directions=directions)


@given(SEEDS, DIMS, SCALES)
def test_unit_length(seed, dim, scale):
    compiled = random_rows(np.random.default_rng(seed), 300, dim, scale)
    compiled[0] = 0
    plain = compiled.copy()
    normalise(compiled)
    with without_kernels():
        normalise(plain)
    assert_same_bits(plain, compiled)


@given(st.lists(st.text("abé中😀", min_size=1, max_size=30)), st.integers(1, 3), st.integers(3, 6))
def test_words_built_from_ngrams(words, shortest, longest):
    kv = require_module("gensim.models.fasttext").FastTextKeyedVectors(
        4, shortest, longest, bucket=97
    )
    kv.add_vectors(["a"], [np.ones(4)])
    kv.vectors_ngrams = np.random.default_rng(0).normal(size=(97, 4)).astype(np.float32)
    mean, texts = Additive(kv, weights={"a": 3}), [["a", word] for word in words]
    compiled = mean.transform(texts)
    with without_kernels():
        assert_same_bits(mean.transform(texts), compiled)


@pytest.mark.parametrize(
    "composer",
    [
        Additive(),
        Additive(weights="idf", normalize=True, stop_words="english"),
        Additive(weights={"The": 0.1}, tokenizer="longest", average=False),
        SIF(n_components=3),
        SIF(common="table", tokenizer=str.split),
        USIF(frequencies="corpus"),
        USIF(variant="code"),
    ],
    ids=range(7),
)
def test_whole_jobs_on_the_built_in_table(composer):
    texts = lines(ROOT / "data" / "topics.csv")[1:]

    def job():
        fitted = clone(composer).set_params(on_empty="ignore")
        vectors = fitted.fit_transform(texts)
        said = fitted.coverage(texts), str(fitted.explain(*texts[1:3]))
        found = list(nearest_texts(fitted, texts[:3], texts * 2))
        return vectors.tobytes(), fitted.encode(texts[1]).tobytes(), said, found

    compiled = job()
    with without_kernels():
        assert job() == compiled


@pytest.mark.parametrize("order", ["C", "F"])
@given(dim=DIMS, scale=SCALES, seed=SEEDS)
def test_one_query_finds_the_same_rows(order, dim, scale, seed):
    matrix = np.asarray(random_rows(np.random.default_rng(seed), 40, dim, scale), order=order)

    def job():
        return [each.tolist() for each in next(nearest(matrix[:1], matrix, 5))]

    compiled = job()
    with without_kernels():
        assert job() == compiled


def test_only_a_table_that_bytes_hold_exactly_is_read_in_bytes():
    matrix = quantise(random_rows(np.random.default_rng(0), 600, 20, 1))
    words = list(map(str, range(600)))
    assert isinstance(WordVectors(words, matrix)._compact, Quantised)
    matrix[-1, -1] += 1e-5
    assert Additive(WordVectors(words, matrix)).encode("599")[-1] == matrix[-1, -1]
