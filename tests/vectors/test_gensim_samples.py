"""Every file in gensim's test data loads as gensim reads it, or is refused with the reason."""

import pickle
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from compose import Additive, WordVectors
from compose.exceptions import FormatError
from tests.inputs import require_module
from tests.plain import without_kernels

KeyedVectors = require_module("gensim.models").KeyedVectors
load_facebook_vectors = require_module("gensim.models.fasttext").load_facebook_vectors
datapath = require_module("gensim.test.utils").datapath

pytestmark = pytest.mark.filterwarnings("ignore::compose.exceptions.VocabularyWarning")

SAMPLES = Path(datapath(""))
FILES = sorted(str(path.relative_to(SAMPLES)) for path in SAMPLES.rglob("*") if path.is_file())

WORD2VEC = {
    "EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt": {},
    "IT.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt": {},
    "crime-and-punishment.vec": {},
    "euclidean_vectors.bin": {"binary": True},
    "high_precision.kv.bin": {"binary": True},
    "high_precision.kv.txt": {},
    "lee_fasttext.vec": {},
    "pang_lee_polarity_fasttext.vec": {"encoding": "cp1252"},
    "poincare_vectors.bin": {"binary": True},
    "test_glove.txt": {"no_header": True},
    "toy-model.vec": {},
    "w2v_keyedvectors_load_test.modeldata": {"unicode_errors": "backslashreplace"},
    "word2vec_pre_kv_c": {},
}
FASTTEXT = [
    "cp852_fasttext.bin",
    "crime-and-punishment.bin",
    "lee_fasttext.bin",
    "lee_fasttext_new.bin",
    "non_ascii_fasttext.bin",
    "toy-model-pretrained.bin",
    "toy-model.bin",
]
REFUSED = {
    "similarities0-1.txt": "has no words",
    "w2v_keyedvectors_load_test.vocab": "word counts",
    "pang_lee_polarity_fasttext.bin": "supervised",
    "pretrained.vec": "announces 3 words, but the file ends after 1",
}


def check_equal(table, kv):
    assert list(table.words) == [str(key) for key in kv.index_to_key]
    assert_allclose(
        table.matrix, kv.vectors.astype("float32"), rtol=0, atol=1e-6 * hasattr(kv, "bucket")
    )
    if hasattr(kv, "bucket") and 0 < kv.bucket == len(kv.vectors_ngrams):
        unknown = ["zzqx", "někdo", "хозяйкой"]
        assert_allclose(Additive(table).transform(unknown), kv[unknown], atol=1e-6)


@pytest.mark.parametrize("name", WORD2VEC)
def test_word2vec_and_glove(name):
    kv = KeyedVectors.load_word2vec_format(datapath(name), **WORD2VEC[name])
    check_equal(WordVectors.load(SAMPLES / name), kv)


@pytest.mark.parametrize("name", FASTTEXT)
def test_fasttext(name):
    table, kv = WordVectors.load(SAMPLES / name), load_facebook_vectors(datapath(name))
    if "</s>" in table:  # gensim gives it n-grams, and fastText does not.
        kv.vectors[kv.key_to_index["</s>"]] = kv.vectors_vocab[kv.key_to_index["</s>"]]
    check_equal(table, kv)
    assert table.counts.tolist() == kv.expandos["count"].tolist()


@pytest.mark.parametrize("path", [nullcontext, without_kernels])
def test_a_fasttext_model_gives_the_vectors_that_fasttext_wrote(path):
    written = WordVectors.load(SAMPLES / "crime-and-punishment.vec")
    with path():
        table = WordVectors.load(SAMPLES / "crime-and-punishment.bin")
    assert "</s>" in table.words
    assert table.words == written.words
    assert_allclose(table.matrix, written.matrix, atol=1e-4)


def test_an_end_of_line_that_the_model_lacks_is_not_built():
    additive = Additive(SAMPLES / "toy-model.bin")
    assert additive.coverage([["</s>", "</p>"]]).commonest_unknown == [("</s>", 1)]


def test_the_first_releases_pickle_of_a_fasttext_path_opens():
    table = WordVectors.load(SAMPLES / "crime-and-punishment.bin", pickle_by="path")
    first = "8db28d457c1bba033f311346323bd1d6adfcd4fa8f4cc86665c2a3879944d009"
    stored = pickle.dumps(table).replace(table.fingerprint.encode(), first.encode())
    assert pickle.loads(stored).fingerprint == table.fingerprint != first


def test_all_the_rest_load_as_pickles_exactly_if_gensim_finds_vectors_in_them():
    n_loaded = 0
    for name in sorted(set(FILES) - {*WORD2VEC, *FASTTEXT}):
        if not re.search(r"\.model(\.gz)?$", name):
            with pytest.raises(FormatError, match=REFUSED.get(name, re.escape(name))):
                WordVectors.load(SAMPLES / name)
        try:
            loaded = KeyedVectors.load(datapath(name))
            kv = getattr(loaded, "wv", getattr(loaded, "kv", loaded))
            kv.vectors[len(kv.index_to_key) - 1]
        except Exception:
            with pytest.raises(FormatError, match=re.escape(name)):
                WordVectors.load(SAMPLES / name, format="gensim")
        else:
            check_equal(WordVectors.load(SAMPLES / name, format="gensim"), kv)
            n_loaded += 1
    assert n_loaded > 10
