"""These need a GPU, which CI lacks, so they skip there too."""

import pickle

import pytest
from numpy.testing import assert_allclose

import compose
from tests.learned.small import PRESETS, small, targets


@pytest.mark.parametrize("name", PRESETS)
def test_a_model_trained_on_a_gpu_gives_the_same_vectors_anywhere(
    name, torch, table, texts, tmp_path
):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    composer = small(name, table).set_params(device=torch.device("cuda"))
    vectors = composer.fit_transform(texts, targets(composer, texts))
    assert_allclose([composer.encode(text) for text in texts], vectors, atol=1e-5)
    composer.save(tmp_path)
    for twin in (composer, compose.load(tmp_path), pickle.loads(pickle.dumps(composer))):
        assert_allclose(twin.set_params(device="cpu").transform(texts), vectors, atol=1e-5)
