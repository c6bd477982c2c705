"""`encode` takes the keywords of sentence-transformers."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from compose import SIF, Additive, WordVectors
from compose.exceptions import EmptyTextWarning, ParameterError
from compose.learned import Learned
from tests.inputs import require_module


@pytest.fixture(scope="module")
def twins():
    """A composer, and a model of sentence-transformers that takes the same means."""
    library, tokenizers = require_module("sentence_transformers"), require_module("tokenizers")
    rows = np.array([[3, 0, 1], [1, 2, -2], [0, 5, 4]], np.float32)
    words = {"hot": 0, "tea": 1, "iced": 2}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    static = library.sentence_transformer.modules.StaticEmbedding(tokenizer, rows)
    theirs = library.SentenceTransformer(modules=[static], device="cpu")
    return Additive(WordVectors(list(words), rows)), theirs


@pytest.mark.parametrize("texts", ["hot tea", ["hot tea"], ["hot tea", "iced", "tea"]])
@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 2, "show_progress_bar": False, "device": "cpu"},
        {"normalize_embeddings": True},
        {"normalize_embeddings": True, "truncate_dim": 2},
        {"truncate_dim": 9},
        {"convert_to_tensor": True},
        {"convert_to_numpy": False},
        {"convert_to_numpy": False, "convert_to_tensor": True},
    ],
    ids=str,
)
def test_the_result_is_that_of_sentence_transformers(twins, texts, options):
    ours, theirs = (model.encode(texts, **options) for model in twins)
    assert (type(ours), type(ours[0])) == (type(theirs), type(theirs[0]))
    assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-6, strict=True)


def test_each_of_its_keywords_is_taken_at_its_default(twins):
    ours, theirs = twins
    parameters = inspect.signature(theirs.encode).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    assert {"prompt", "precision", "batch_size"} < set(defaults)
    for name in ("texts", "sentences", "inputs"):
        assert ours.encode(**{name: ["hot tea"]}, **defaults).tolist() == [[2, 1, -0.5]]


def test_options_last_for_one_call(table, texts, capsys):
    sif = SIF(table).fit(texts)
    before = sif.encode(texts)
    units = sif.encode(texts, normalize_embeddings=True, show_progress_bar=True)
    assert "Composing" in capsys.readouterr().err
    assert_array_equal(sif.encode(texts), before)
    assert not capsys.readouterr().err
    sif.set_params(normalize=True, verbose=True)
    assert_array_equal(
        sif.encode(texts, normalize_embeddings=False, show_progress_bar=False), units
    )
    assert not capsys.readouterr().err


def test_out_is_normalised_and_zeros_stay(table, tmp_path):
    out = np.memmap(tmp_path / "out", np.float32, "w+", shape=(2, table.dim))
    with pytest.warns(EmptyTextWarning):
        assert Additive(table).encode(["w1", ""], out=out, normalize_embeddings=True) is out
    assert_allclose(np.linalg.norm(out, axis=1), [1, 0], rtol=1e-6)


def test_a_device_reaches_pytorch(table, texts):
    require_module("torch")
    assert Additive(table).encode(texts, convert_to_tensor=True, device="meta").is_meta
    learned = Learned(table, n_epochs=1).fit(texts, np.arange(len(texts)) % 2)
    for composer, as_tensor in (learned, False), (Additive(table), True):
        with pytest.raises(ParameterError, match="cannot use device='abacus'"):
            composer.encode(texts, device="abacus", convert_to_tensor=as_tensor)
    assert_array_equal(learned.encode(texts, device="cpu"), learned.encode(texts))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "query: "}, "only prompt=None. Put it before"),
        ({"prompt_name": "query"}, "only prompt_name=None"),
        ({"output_value": None}, "only output_value='sentence_embedding'"),
        ({"precision": "int8"}, "only precision='float32'"),
        ({"pool": {}}, "set n_jobs"),
        ({"normalise_embeddings": True}, "Did you mean 'normalize_embeddings'"),
        ({"state": 1}, "no keyword 'state'"),
        ({"normalize_embeddings": "no"}, "True or False"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"truncate_dim": -1}, "truncate_dim must be"),
        ({"truncate_dim": 2, "out": np.empty(2, np.float32)}, "with out"),
        ({"sentences": "w2"}, "Pass the texts once"),
    ],
)
def test_what_cannot_be_honoured_is_refused(table, options, message):
    with pytest.raises(ParameterError, match=message):
        Additive(table).encode("w1", **options)
