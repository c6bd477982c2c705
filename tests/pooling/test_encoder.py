import pickle
import shutil
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from compose.evaluation import evaluate, pairs_task
from compose.exceptions import (
    EmptyTextError,
    EmptyTextWarning,
    InputError,
    MissingExtraError,
    ParameterError,
)
from compose.pooling import PooledEncoder
from compose.pooling._model import Model
from tests.inputs import require_module

LETTERS = "abcdefghijklmnopqrstuvwxyz"
TEXTS = ["a b", "c d e f g h", "i", "j k l m"]
LONG = " ".join(LETTERS[:20])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A random BERT of two layers and ten positions, whose words are the letters."""
    library, path = require_module("transformers"), tmp_path_factory.mktemp("bert")
    require_module("torch").manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS]
    (path / "vocab.txt").write_text("\n".join(words))
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 10}
    config = library.BertConfig(
        vocab_size=31, num_hidden_layers=2, num_attention_heads=2, initializer_range=0.5, **sizes
    )
    library.BertModel(config).save_pretrained(path)
    return path


@pytest.fixture(scope="module")
def alone(folder):
    """Give a text's states straight from the library, with no batch and no padding."""
    library = require_module("transformers")
    tokenizer = library.AutoTokenizer.from_pretrained(folder)
    model = library.AutoModel.from_pretrained(folder)

    def states(text, layer=-1):
        output = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        return output.hidden_states[layer][0].detach().numpy()

    return states


def first_column(states):
    return states[:, 0]


@pytest.mark.parametrize(
    ("options", "twin"),
    [
        ({}, lambda states: states.mean(axis=0)),
        ({"method": "max"}, lambda states: states.max(axis=0)),
        ({"method": "first"}, lambda states: states[0]),
        ({"method": "last", "normalize": True}, lambda s: s[-1] / np.linalg.norm(s[-1])),
        (
            {"method": "attention", "scores": first_column},
            lambda states: np.average(states, axis=0, weights=np.exp(states[:, 0])),
        ),
    ],
)
def test_each_method_layer_and_choice_of_tokens(folder, alone, options, twin):
    encoder = PooledEncoder(folder, batch_size=3, **options)
    for layer in range(-3, 3):
        for special, kept in ((True, slice(None)), (False, slice(1, -1))):
            vectors = encoder.set_params(layer=layer, special_tokens=special).transform(TEXTS)
            assert vectors.dtype == np.float32
            assert_allclose(vectors, [twin(alone(text, layer)[kept]) for text in TEXTS], atol=1e-5)


def test_batches_are_sorted_by_length(folder, monkeypatch):
    encoder, forward, seen = PooledEncoder(folder, batch_size=2).fit([]), Model._forward, []

    def spy(self, rows, all_layers):
        seen.append([len(row["input_ids"]) for row in rows])
        return forward(self, rows, all_layers)

    monkeypatch.setattr(Model, "_forward", spy)
    encoder.transform(TEXTS)
    assert seen == [[8, 6], [4, 3]]


def test_long_texts(folder, alone):
    encoder = PooledEncoder(folder, batch_size=2)
    assert_allclose(encoder.encode(LONG[:15]), alone(LONG[:15]).mean(axis=0), atol=1e-5)
    with pytest.raises(InputError, match="position 1 has 11 tokens, and the limit is 10"):
        encoder.transform(["a", LONG[:17]])
    with pytest.raises(InputError, match="The text has 22 tokens"):
        encoder.encode_spans(LONG, [(0, 1)])

    encoder.set_params(on_long="truncate", max_length=5)
    assert_allclose(encoder.encode(LONG), alone("a b c").mean(axis=0), atol=1e-5)
    assert_allclose(encoder.encode_spans(LONG, [(4, 6)]), alone("a b c")[3:4], atol=1e-5)
    with pytest.raises(InputError, match="6 characters that truncation leaves"):
        encoder.encode_spans(LONG, [(4, 7)])

    encoder.set_params(on_long="windows", max_length=None)
    one, two, three = (alone(" ".join(LETTERS[at : at + 8])) for at in (0, 6, 12))
    states = np.vstack([one[:-1], two[3:-1], three[3:-1], one[-1:]])
    expected = [alone("a").mean(axis=0), states.mean(axis=0)]
    assert_allclose(encoder.transform(["a", LONG]), expected, atol=1e-5)
    letters = [(at, at + 1) for at in range(0, 40, 2)]
    assert_allclose(encoder.encode_spans(LONG, letters), states[1:-1], atol=1e-5)


def test_forms_of_input(folder):
    encoder = PooledEncoder(str(folder))
    expected = encoder.transform(TEXTS)
    for texts in (iter(TEXTS), [text.split() for text in TEXTS], np.array(TEXTS)[:, None]):
        assert_allclose(encoder.fit_transform(texts), expected, atol=1e-5)
    assert encoder.transform([]).shape == (0, 8)
    assert_array_equal(encoder.encode("a \ud800"), encoder.encode("a \ufffd"))
    for call in (encoder.fit, encoder.transform):
        with pytest.raises(InputError, match="one string"):
            call("a b")
        with pytest.raises(InputError, match="position 1 is 3"):
            call(["a", 3])


def test_empty_texts(folder):
    encoder, texts = PooledEncoder(folder), ["a", None, " ", "\x00", "b"]
    with pytest.warns(EmptyTextWarning, match=r"3 of 5, at \[1, 2, 3\]") as caught:
        assert encoder.transform(iter(texts)).any(axis=1).tolist() == [1, 0, 0, 0, 1]
    assert [warning.filename for warning in caught] == [__file__]
    assert not encoder.set_params(on_empty="ignore").encode("").any()
    with pytest.raises(EmptyTextError, match="position 1"):
        encoder.set_params(on_empty="error").transform(texts)


@pytest.mark.parametrize(
    ("text", "spans", "message"),
    [
        (["a"], [(0, 1)], "one string"),
        ("a b", [(0, 4)], "ends after the 3 characters"),
        ("a b", [(1, 2)], "holds no token"),
        ("", [(0, 0)], "holds no token"),
    ],
)
def test_bad_spans(folder, text, spans, message):
    with pytest.raises(InputError, match=message):
        PooledEncoder(folder).encode_spans(text, spans)


def test_clones_and_pickles_leave_the_model_behind(folder):
    encoder = PooledEncoder(folder, method="max")
    before = pickle.dumps(encoder)
    expected = encoder.fit(TEXTS).transform(TEXTS)
    assert pickle.dumps(encoder) == before
    for twin in (clone(encoder), pickle.loads(before)):
        assert_array_equal(twin.transform(TEXTS), expected)
    with pytest.raises(ParameterError, match="could not be loaded"):
        encoder.set_params(model=folder / "other").transform(TEXTS)


def test_frames(folder):
    frame = require_module("pandas").DataFrame({"text": TEXTS}, index=[7, 5, 3, 1])
    encoder = PooledEncoder(folder).set_output(transform="pandas")
    for result in (encoder.transform(frame), clone(encoder).fit_transform(frame)):
        assert list(result.index) == [7, 5, 3, 1]
        assert list(result.columns) == [f"pooledencoder{column}" for column in range(8)]
    assert type(encoder.encode(frame)) is np.ndarray


def test_grid_search(folder):
    pipeline = make_pipeline(PooledEncoder(folder), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"pooledencoder__method": ["first", "mean"]}, cv=2)
    search.set_params(estimator__pooledencoder__layer=0).fit(["a", "b"] * 4, [0, 1] * 4)
    # Before the first layer, [CLS] is the same in every text.
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"model": None},
        {"method": "bidirectional"},
        {"scores": [1], "method": "attention"},
        {"layer": 3},
        {"layer": -4},
        {"layer": "last"},
        {"special_tokens": "no"},
        {"max_length": 2},
        {"max_length": 11},
        {"on_long": "cut"},
        {"on_empty": "zero"},
        {"batch_size": 0},
        {"device": "abacus"},
        {"device": "cuda:99"},
    ],
    ids=str,
)
def test_bad_parameters_are_refused_on_use(folder, options):
    encoder = PooledEncoder(**{"model": folder} | options)
    with pytest.raises(ParameterError, match=next(iter(options))):
        encoder.fit(TEXTS)


def test_a_folder_without_its_tokenizer(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("vocab.txt"))
    with pytest.raises(ParameterError, match=r"no vocabulary|could not be loaded"):
        PooledEncoder(tmp_path / "model").fit(TEXTS)


@pytest.mark.parametrize(("kind", "limit"), [("Roberta", 9), ("Bart", 10)])
def test_other_architectures_take_texts_up_to_their_limit(folder, tmp_path, kind, limit):
    library = require_module("transformers")
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "max_position_embeddings": 10}
    config = getattr(library, f"{kind}Config")(
        vocab_size=31, num_hidden_layers=1, pad_token_id=0, **sizes
    )
    library.AutoModel.from_config(config).save_pretrained(tmp_path)
    names = ["input_ids", "attention_mask"]
    library.AutoTokenizer.from_pretrained(folder, model_input_names=names).save_pretrained(tmp_path)
    encoder = PooledEncoder(tmp_path)
    with pytest.raises(InputError, match=f"the limit is {limit}"):
        encoder.encode(LONG)
    vectors = encoder.set_params(on_long="truncate").transform([LONG, "a"])
    assert_allclose(vectors[1], encoder.encode("a"), atol=1e-5)


SIZES = {"vocab_size": 31, "hidden_size": 8, "num_attention_heads": 2, "pad_token_id": 0}
BERT = SIZES | {"intermediate_size": 8, "num_hidden_layers": 1}
FUNNEL = SIZES | {"d_head": 4, "d_inner": 8, "block_sizes": [1, 1, 1]}


@pytest.fixture
def saved(folder, tmp_path):
    """Put a random model in `tmp_path`, and give a function from a text to its output."""
    library = require_module("transformers")
    require_module("torch").manual_seed(0)
    names = ["input_ids", "attention_mask"]
    tokenizer = library.AutoTokenizer.from_pretrained(folder, model_input_names=names)

    def save(name, settings):
        kind = getattr(library, name)
        model = kind(kind.config_class(**settings)).eval().requires_grad_(False)
        for part in (model, tokenizer):
            part.save_pretrained(tmp_path)
        return lambda text: model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)

    return save


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("FNetModel", BERT),
        ("ConvBertModel", BERT | {"embedding_size": 8}),
        ("CanineModel", BERT | {"num_hash_buckets": 32, "max_position_embeddings": 32}),
        ("FunnelModel", FUNNEL),
        ("DPRQuestionEncoder", BERT),
        ("DPRContextEncoder", BERT),
    ],
)
def test_a_text_has_the_models_own_states_in_any_company(saved, tmp_path, name, settings):
    output, texts = saved(name, settings), [*TEXTS, "n o p q", "r s t"]
    encoder = PooledEncoder(tmp_path)
    vectors = encoder.transform(texts)
    assert_allclose(vectors, [encoder.encode(text) for text in texts], atol=1e-5)
    own = output(texts[3])
    states = own.get("last_hidden_state", own.hidden_states[-1])
    assert_allclose(vectors[3], states[0].mean(axis=0), atol=1e-5)


def test_a_layer_that_merges_tokens_is_refused(saved, tmp_path):
    output = saved("FunnelBaseModel", FUNNEL)
    with pytest.raises(ParameterError, match=r"one of \[0, 1\], as .* merge tokens; got -1"):
        PooledEncoder(tmp_path).fit(TEXTS)
    expected = output(LONG).hidden_states[1][0].mean(axis=0)
    assert_allclose(PooledEncoder(tmp_path, layer=1).encode(LONG), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("MptModel", SIZES | {"n_layers": 1, "max_seq_len": 12}),
        (
            "LEDModel",
            {"vocab_size": 31, "d_model": 16, "encoder_layers": 1, "decoder_layers": 1}
            | {"attention_window": 4, "max_encoder_position_embeddings": 12},
        ),
    ],
)
def test_a_limit_by_another_name(saved, tmp_path, name, settings):
    saved(name, settings)
    encoder = PooledEncoder(tmp_path)
    with pytest.raises(InputError, match="the limit is 12"):
        encoder.encode(LONG)
    assert encoder.set_params(on_long="windows").encode(LONG).any()


def test_without_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[transformers\]"):
        PooledEncoder(tmp_path).transform(TEXTS)


def test_it_is_a_row_in_an_evaluation(folder, alone, tmp_path):
    vectors = {letter: alone(letter).mean(axis=0) for letter in LETTERS[:8]}
    cosines = {key: row @ vectors["a"] / np.linalg.norm(row) for key, row in vectors.items()}
    rows = [f"a,{letter},{cosine}" for letter, cosine in cosines.items()]
    (tmp_path / "pairs.csv").write_text("\n".join(["left,right,score", *rows]))
    task = pairs_task(tmp_path / "pairs.csv", left="left", right="right", score="score")
    results = evaluate({"BERT": PooledEncoder(folder)}, task, n_resamples=100, verbose=False)
    assert results.to_frame()["score"].tolist() == pytest.approx([100])


def test_a_t5_encoder_that_was_saved_alone(folder, tmp_path):
    library = require_module("transformers")
    config = library.T5Config(vocab_size=31, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    model = library.T5EncoderModel(config).eval()
    names = ["input_ids", "attention_mask"]
    tokenizer = library.AutoTokenizer.from_pretrained(folder, model_input_names=names)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    states = model(**tokenizer(LONG, return_tensors="pt")).last_hidden_state.detach().numpy()
    assert_allclose(PooledEncoder(tmp_path).encode(LONG), states[0].mean(axis=0), atol=1e-5)


def test_a_model_of_images(folder, tmp_path):
    library = require_module("transformers")
    config = library.ViTConfig(hidden_size=12, intermediate_size=8, num_hidden_layers=1)
    for part in (library.ViTModel(config), library.AutoTokenizer.from_pretrained(folder)):
        part.save_pretrained(tmp_path)
    with pytest.raises(ParameterError, match="gives no token states"):
        PooledEncoder(tmp_path).fit(TEXTS)
