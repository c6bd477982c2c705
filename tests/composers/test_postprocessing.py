import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from compose import SIF, Additive, WordVectors
from compose.composers import _postprocessing
from compose.composers._postprocessing import ComponentRemoval, Whitening
from compose.exceptions import InputError, ParameterError, SmallCorpusWarning

MODELS = [ComponentRemoval(), ComponentRemoval(center=True), Whitening(), Whitening(1)]


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6)) + 2


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


@pytest.mark.filterwarnings("ignore::compose.exceptions.SmallCorpusWarning")
def test_passes_scikit_learns_checks(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_removal_matches_svd(rows, center, count):
    moved = rows - center * rows.mean(axis=0)
    _, values, axes = np.linalg.svd(moved, full_matrices=False)
    removal = ComponentRemoval(count, center=center).fit(rows)
    assert_allclose(removal.transform(rows), moved @ axes[count:].T @ axes[count:], atol=1e-6)
    assert_allclose(removal.singular_values_, values[:count])


@pytest.mark.parametrize("count", [None, 2])
def test_whitening_matches_pca(rows, count):
    expected = PCA(count, whiten=True, svd_solver="full").fit_transform(rows) * np.sqrt(200 / 199)
    assert_allclose(Whitening(count).fit_transform(rows), expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 3])
def test_weighted_average_then_removal_is_sif(rows, count):
    rng = np.random.default_rng(1)
    words, counts = [f"w{n}" for n in range(200)], rng.integers(1, 1000, 200)
    table = WordVectors(words, rows, counts)
    texts = [" ".join(rng.choice(words, rng.integers(9))) for _ in range(150)]
    weights = dict(zip(words, 1e-3 / (1e-3 + counts / counts.sum()), strict=True))
    average = Additive(table, weights=weights, on_empty="ignore")
    steps = make_pipeline(average, ComponentRemoval(count)).fit(texts[:100])
    sif = SIF(table, n_components=count, on_empty="ignore").fit(texts[:100])
    assert steps.transform(texts).dtype == np.float32
    assert_allclose(steps.transform(texts), sif.transform(texts), atol=2e-6)
    assert_allclose(steps[-1].components_, sif.components_, atol=1e-6)


def test_parts_blocks_and_sparse_rows_give_what_one_fit_does(model, rows, monkeypatch):
    expected = clone(model).fit_transform(rows)
    monkeypatch.setattr(_postprocessing, "_NUMBERS_AT_ONCE", 50)
    for part in np.split(rows, [1, 3, 90]):
        model.partial_fit(sparse.csr_array(part))
    assert model.n_samples_seen_ == 200
    assert_allclose(model.transform(rows), expected, atol=1e-6)


@pytest.mark.parametrize("model", MODELS[1:], indirect=True)
def test_a_large_mean_changes_nothing_once_centred(model, rows):
    expected = clone(model).fit_transform(rows)
    for part in np.split(rows + 1e8, 4):
        model.partial_fit(part)
    assert_allclose(model.transform(rows + 1e8), expected, atol=1e-5)


def test_a_large_mean_is_removed_as_a_direction(rows):
    rows = rows + 1e8 * np.arange(1, 7)
    axis = np.linalg.svd(rows, full_matrices=False)[2][0]
    expected = rows - np.outer(rows @ axis, axis)
    assert_allclose(ComponentRemoval().fit_transform(rows), expected, atol=1e-4)


@pytest.mark.parametrize("mean", [0, 1e4])
def test_whitening_does_not_blow_up_rounding_errors(rows, mean):
    flat = (rows[:, :3] @ rows[:3] + mean).astype(np.float32)
    whitening = Whitening().fit(flat)
    assert_allclose(np.cov(whitening.transform(flat).T, bias=True), np.eye(3), atol=1e-5)
    assert list(whitening.get_feature_names_out()) == ["whitening0", "whitening1", "whitening2"]


def test_whitening_needs_rows_that_differ():
    same = np.full((30, 3), 0.1)
    with pytest.raises(InputError, match="all the same"):
        Whitening().fit(same)
    whitening = Whitening().partial_fit(same)
    with pytest.raises(InputError, match="all the same"):
        whitening.transform(same)


def test_few_rows_warn(model, rows):
    with pytest.warns(SmallCorpusWarning, match="only 2"):
        model.fit(rows[:2])


@pytest.mark.parametrize("call", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [(np.full((2, 6), np.nan), "NaN"), (np.eye(6) * 1e200, "overflow"), (["tea"], "composer")],
)
def test_a_failure_changes_nothing(model, rows, call, bad, message):
    expected = model.fit_transform(rows)
    with pytest.raises(InputError, match=message):
        getattr(model, call)(bad)
    assert model.n_samples_seen_ == 200
    assert_array_equal(model.transform(rows), expected)


@pytest.mark.parametrize(
    "unfit", [ComponentRemoval(6), ComponentRemoval(center="no"), Whitening(7), Whitening(0)]
)
def test_bad_parameters_leave_it_unfitted(unfit, rows):
    with pytest.raises(ParameterError):
        unfit.fit(rows)
    with pytest.raises(NotFittedError):
        unfit.transform(rows)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_rounding_noise_gets_no_axis(dtype):
    rows = np.random.default_rng(0).normal(size=(2000, 32))
    rows -= rows.mean(axis=1, keepdims=True)
    assert Whitening().fit_transform(rows.astype(dtype)).shape == (2000, 31)


def test_a_call_keeps_the_fit_that_it_began_with(model, rows):
    class Refitting:
        def __array__(self, dtype=None, copy=None):
            model.fit(rows[::-1, ::-1] + 1)
            return rows

    expected = model.fit(rows).transform(rows)
    assert_array_equal(model.transform(Refitting()), expected)
    assert not np.allclose(model.transform(rows), expected)
