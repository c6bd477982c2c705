"""Archives, pickles, and the folders of spaCy and model2vec."""

import bz2
import gzip
import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import compose
from compose import Additive, WordVectors
from compose.exceptions import (
    EmptyTextWarning,
    FormatError,
    MissingFileError,
    ParameterError,
    VocabularyWarning,
)
from compose.integrations.model2vec import export
from compose.text import _compressed
from compose.vectors import _published
from tests.inputs import require_module

TEXTS = ["The cats sat, didn't they?", "Café naïve 😀 zzqx!", "sat " * 600 + "cats", "[CLS] cat"]


def test_an_archive_with_several_tables(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("small.txt", "a 1\n")
        archive.writestr("more/large.txt", "a 1 2\n")
        archive.writestr("__MACOSX/._small.txt", "")
    with pytest.raises(FormatError, match=r"Choose one of small\.txt, more/large\.txt, as in"):
        WordVectors.load(tmp_path / "glove.zip")
    with pytest.raises(FormatError, match=r"Did you mean 'small\.txt'"):
        WordVectors.load(tmp_path / "glove.zip/smal.txt")
    assert Additive(f"{tmp_path}/glove.zip/more/large.txt").encode("a").tolist() == [1, 2]


def test_a_file_that_unpacks_absurdly_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_compressed, "_ALWAYS_ALLOWED", 1 << 20)
    (tmp_path / "bomb").write_bytes(bz2.compress(b"\n" * (1 << 23)))
    with pytest.raises(FormatError, match="1,000 times its size"):
        WordVectors.load(tmp_path / "bomb")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["table.bin", "table.txt.gz", "table.zip", "downloaded.kv"])
def test_a_pickle_is_not_opened_for_its_content_or_after_a_download(tmp_path, name, monkeypatch):
    content, source = pickle.dumps(Trap(tmp_path / "ran")), tmp_path / name
    source.write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    if name.endswith("zip"):
        with zipfile.ZipFile(source, "w") as archive:
            archive.writestr("inner.kv", content)
        source /= "inner.kv"
    if name.startswith("downloaded"):
        monkeypatch.setattr(_published, "fetch", lambda _: tmp_path / name)
        source = "hf:owner/name/downloaded.kv"
    with pytest.raises(FormatError, match="is a pickle"):
        WordVectors.load(source)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "format"), [("a.kv", None), ("a.model.gz", None), ("a", "gensim")]
)
def test_a_pickle_that_the_user_vouches_for(table, tmp_path, name, format):
    require_module("gensim")
    table.to_gensim().save(str(tmp_path / name), separately=["vectors"])
    assert WordVectors.load(tmp_path / name, format=format).fingerprint == table.fingerprint


def test_a_text_file_named_like_a_pickle(tmp_path):
    (tmp_path / "w2v.model").write_text("a 1 2\n")
    assert WordVectors.load(tmp_path / "w2v.model").dim == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("glove-wiki-gigaword-10", "Did you mean 'glove-wiki"),
        ("~nobody-here/v.txt", "no file"),
        ("https://a.example/v.txt", "address"),
    ],
)
def test_what_is_not_a_path(source, message):
    with pytest.raises(MissingFileError, match=message):
        WordVectors.load(source)


def test_spacy(tmp_path):
    spacy = require_module("spacy")
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path)
    with pytest.raises(FormatError, match="no word vectors"):
        WordVectors.load(tmp_path)
    labels = [word for word, key in spacy.symbols.IDS.items() if 63 < key < 104 or key >= 380]
    words = ["coffee", "exactly8", "a rather long naïve phrase", *labels]
    for row, word in enumerate(words):
        nlp.vocab.set_vector(word, np.float32([row, 1]))
    nlp.vocab.vectors.add(nlp.vocab.strings.add("Coffee"), row=0)
    nlp.to_disk(tmp_path)
    for folder in (tmp_path, tmp_path / "vocab"):
        table = WordVectors.load(folder)
        assert table.words == (*words, "Coffee")
        assert_array_equal(table.matrix, [nlp.vocab.get_vector(word) for word in table])
    for name in ("key2row", "strings.json", "vectors"):
        whole = (path := tmp_path / "vocab" / name).read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(FormatError, match="not a whole spaCy"):
            WordVectors.load(tmp_path)
        path.write_bytes(whole)
    (tmp_path / "vocab/vectors.cfg").write_text(json.dumps({"mode": "floret"}))
    with pytest.raises(FormatError, match="floret"):
        WordVectors.load(tmp_path)


@pytest.fixture(params=["wordpiece", "unigram"])
def tokenizer(request):
    library = require_module("tokenizers")
    if request.param == "wordpiece":
        words = ["[UNK]", "[CLS]", "the", "cat", "##s", "sat", ",", "?", "'", "t", "cafe"]
        rows = {word: row for row, word in enumerate(words)}
        tokenizer = library.Tokenizer(library.models.WordPiece(rows, unk_token="[UNK]"))
        tokenizer.normalizer = library.normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = library.pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens(["[CLS]"])
    else:
        words = ["<unk>", "▁The", "▁cat", "s", "▁sat", ",", "▁", "é", "a", "t"]
        tokenizer = library.Tokenizer(library.models.Unigram([(w, -1.0) for w in words], 0))
        tokenizer.pre_tokenizer = library.pre_tokenizers.Metaspace()
    return tokenizer


@pytest.mark.parametrize("kind", ["plain", "int8", "clustered"])
def test_model2vec(tokenizer, kind, tmp_path):
    model2vec, rng = require_module("model2vec"), np.random.default_rng(0)
    matrix = rng.normal(size=(n_words := tokenizer.get_vocab_size(), 8)).astype(np.float32)
    extra = {"weights": rng.random(n_words), "token_mapping": np.arange(n_words) % 3}
    matrix = {"int8": (20 * matrix).astype(np.int8), "clustered": matrix[:3]}.get(kind, matrix)
    model = model2vec.StaticModel(matrix, tokenizer, **(extra if kind == "clustered" else {}))
    model.save_pretrained(tmp_path)
    model = model2vec.StaticModel.from_pretrained(tmp_path)
    WordVectors.load(tmp_path).save(tmp_path / "own")
    for source in (tmp_path, tmp_path / "own"):
        additive = pickle.loads(pickle.dumps(Additive(source, normalize=model.normalize).fit([])))
        expected = model.encode(TEXTS, max_length=None)
        assert_allclose(additive.transform(TEXTS), expected, rtol=1e-4, atol=1e-5)

    additive = Additive(tmp_path, stop_words=["the"])
    coverage = additive.coverage(["The cats sat", "sat"])
    assert (coverage.n_tokens, coverage.built, coverage.unknown) == (3, 1 / 3, 0)
    assert_array_equal(additive.encode("The cats"), additive.transform([["cats"]])[0])


@pytest.fixture
def static_model(tokenizer, tmp_path):
    """Save a static model of sentence-transformers, and return it as that library opens it."""
    library, torch = require_module("sentence_transformers"), require_module("torch")

    def static_model(dtype="float32", n_spare=0, **settings):
        shape = tokenizer.get_vocab_size() + n_spare, 8
        matrix = torch.tensor(np.random.default_rng(0).normal(size=shape))
        static = library.sentence_transformer.modules.StaticEmbedding(
            tokenizer, matrix.to(getattr(torch, dtype))
        )
        model = library.SentenceTransformer(modules=[static], device="cpu", **settings)
        model.save(str(tmp_path / "model"), create_model_card=False)
        return library.SentenceTransformer(str(tmp_path / "model"), device="cpu").float()

    return static_model


PROMPTED = {"prompts": {"a": "The cat, ", "b": "sat "}, "default_prompt_name": "a"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        PROMPTED,
        {"prompts": PROMPTED["prompts"]},
        {"default_prompt_name": "query"},
        {"truncate_dim": 3},
        {"truncate_dim": 99},
        {"dtype": "bfloat16"},
        {"dtype": "float16"},
        {"n_spare": 5},
    ],
    ids=str,
)
def test_sentence_transformers(static_model, options, tmp_path):
    texts = [*TEXTS, "sat zzqx"]
    expected = static_model(**options).encode(texts)
    WordVectors.load(tmp_path / "model").save(tmp_path / "own")
    for source in (tmp_path / "model", tmp_path / "own"):
        additive = pickle.loads(pickle.dumps(Additive(source).fit([])))
        assert_allclose(additive.transform(texts), expected, rtol=1e-4, atol=1e-5)
        assert_array_equal(additive.encode(texts[1]), additive.transform(texts)[1])


def test_an_unknown_token_that_is_averaged_in_is_shown_as_unknown(static_model, tmp_path):
    static_model()
    additive = Additive(tmp_path / "model", stop_words=["the"])
    coverage = additive.coverage(["The cats sat", "sat"])
    assert (coverage.n_tokens, coverage.built, coverage.unknown) == (3, 1 / 3, 0)
    assert_array_equal(additive.encode("The cats"), additive.transform([["cats"]])[0])
    assert additive.coverage(["sat zzqx"]).commonest_unknown == [("zzqx", 1)]
    explanation = additive.explain("sat zzqx")
    assert (explanation.status, explanation.weights.all()) == (["known", "unknown"], True)
    with pytest.warns(VocabularyWarning, match="skip the unknown token"):
        export(Additive(tmp_path / "model"), tmp_path / "export")


@pytest.mark.parametrize("options", [{}, PROMPTED], ids=str)
def test_a_text_of_unknown_tokens_alone_is_empty(static_model, options, tmp_path):
    static_model(**options)
    with pytest.warns(EmptyTextWarning, match="2 of 3 .* lacks 'zzqx'"):
        vectors = Additive(tmp_path / "model").transform(["zzqx", "sat zzqx", ["zzqx"]])
    assert vectors.any(axis=1).tolist() == [False, True, False]
    coverage = Additive(tmp_path / "model").coverage(["zzqx"])
    assert (coverage.n_empty, coverage.commonest_unknown) == (1, [("zzqx", 1)])


def test_the_first_release_kept_all_dimensions_of_a_truncated_model(static_model, tmp_path):
    expected = static_model().encode(["cats sat"])
    first = WordVectors.load(tmp_path / "model")._parts._replace(keeps_unknown=False)
    Additive(WordVectors._of(first)).fit([]).save(tmp_path / "saved", include_vectors=False)
    (tmp_path / "model" / "config_sentence_transformers.json").write_text('{"truncate_dim": 3}')
    loaded = compose.load(tmp_path / "saved", vectors=tmp_path / "model")
    assert_allclose(loaded.transform(["cats sat"]), expected, rtol=1e-4, atol=1e-5)


def test_where_a_prompt_is_not_added(static_model, tmp_path):
    model, additive = static_model(**PROMPTED), Additive(tmp_path / "model")
    assert_allclose(additive.transform([["cats"]]), model.encode(["cats"], prompt=""), atol=1e-6)
    with pytest.warns(EmptyTextWarning):
        assert not additive.transform(["", None]).any()
    with pytest.raises(ParameterError, match="prompt 'The cat, '"):
        export(additive, tmp_path / "export")


def test_a_composer_saved_without_its_table_by_the_first_release(static_model, tmp_path):
    model = static_model(**PROMPTED)
    first = WordVectors.load(tmp_path / "model")._parts._replace(prompt="", keeps_unknown=False)
    Additive(WordVectors._of(first)).fit([]).save(tmp_path / "saved", include_vectors=False)
    loaded = compose.load(tmp_path / "saved", vectors=tmp_path / "model")
    assert_allclose(loaded.transform(TEXTS), model.encode(TEXTS), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ('{"default_prompt_name": "z"}', "'z', which names no prompt"),
        ('{"truncate_dim": -2}', "truncate_dim is -2"),
    ],
)
def test_a_static_models_bad_settings(static_model, tmp_path, settings, message):
    static_model()
    (tmp_path / "model/config_sentence_transformers.json").write_text(settings)
    with pytest.raises(FormatError, match=message):
        WordVectors.load(tmp_path / "model")


def test_a_static_model_with_too_few_rows(static_model, tmp_path):
    static_model(n_spare=-1)
    with pytest.raises(FormatError, match="do not fit"):
        WordVectors.load(tmp_path / "model")


def test_a_transformers_folder_points_to_distill(tmp_path):
    require_module("safetensors.numpy").save_file({"w": np.ones(1)}, tmp_path / "model.safetensors")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(FormatError, match="vectors distill"):
        WordVectors.load(tmp_path)
    tensors = {"embeddings": np.ones((1, 1))}
    require_module("safetensors.numpy").save_file(tensors, tmp_path / "model.safetensors")
    (tmp_path / "modules.json").write_text('[{"type": "models.Dense"}]')
    with pytest.raises(FormatError, match="lists a Dense module"):
        WordVectors.load(tmp_path)
