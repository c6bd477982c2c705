"""Archives, pickles, and the folders of spaCy and model2vec."""

import bz2
import gzip
import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from compose import Additive, WordVectors
from compose.exceptions import FormatError, MissingFileError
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


@pytest.mark.parametrize("kind", ["plain", "int8", "clustered", "sentence-transformers"])
def test_model2vec(tokenizer, kind, tmp_path):
    model2vec, rng = require_module("model2vec"), np.random.default_rng(0)
    matrix = rng.normal(size=(n_words := tokenizer.get_vocab_size(), 8)).astype(np.float32)
    if kind == "sentence-transformers":
        library = require_module("sentence_transformers")
        static = library.sentence_transformer.modules.StaticEmbedding(tokenizer, matrix)
        library.SentenceTransformer(modules=[static]).save(str(tmp_path), create_model_card=False)
    else:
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
