"""LangChain, BERTopic and KeyBERT. No transformer would give the made-up table's vectors."""

import asyncio
import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline, make_union

from compose import SIF, Additive, Whitening, integrations
from compose.exceptions import EmptyTextWarning, InputError, MissingExtraError, ParameterError
from tests.inputs import require_module

ADAPTERS = {
    "bertopic": (integrations.bertopic.for_bertopic, "bertopic.backend", "embed"),
    "keybert": (integrations.keybert.for_keybert, "keybert.backend", "embed"),
    "langchain": (
        integrations.langchain.for_langchain,
        "langchain_core.embeddings",
        "embed_documents",
    ),
}


def load(module):
    """UMAP compiles for a minute when it is first imported, and BERTopic can do without it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "umap", None)
        return require_module(module)


@pytest.fixture(scope="module")
def sif(table, texts):
    return SIF(table).fit(texts)


@pytest.mark.parametrize("extra", ADAPTERS)
class TestEachAdapter:
    @pytest.fixture
    def adapt(self, extra):
        """Return a function from a composer to the method that the library calls."""
        adapter, module, method = ADAPTERS[extra]
        load(module)
        return lambda composer: getattr(adapter(composer), method)

    def test_later_changes_reach_neither_it_nor_its_pickle(self, adapt, table, texts):
        for composer in (Additive(table), SIF(table), make_pipeline(SIF(table), Whitening())):
            expected, embed = composer.fit(texts).transform(texts), adapt(composer)
            getattr(composer, "named_steps", {}).get("sif", composer).set_params(normalize=True)
            composer.fit(texts[:60])
            assert_array_equal(embed(texts), expected)
            assert_array_equal(pickle.loads(pickle.dumps(embed))(np.array(texts)), expected)

    def test_sparse_vectors_are_made_dense(self, adapt, table, texts):
        union = make_union(Additive(table), TfidfVectorizer()).fit(texts)
        assert_allclose(adapt(union)(texts), union.transform(texts).toarray(), rtol=1e-6)

    def test_an_empty_text_follows_on_empty(self, adapt, table):
        with pytest.warns(EmptyTextWarning, match="position 1"):
            assert_array_equal(adapt(Additive(table))(["w1", "zzqx"]), [table["w1"], [0] * 24])

    def test_a_string_is_not_taken_for_its_letters(self, adapt, table):
        with pytest.raises(InputError, match="one string"):
            adapt(Additive(table))("w1")

    def test_what_cannot_encode_is_refused_at_once(self, extra, table):
        adapter = ADAPTERS[extra][0]
        for unfitted in (SIF(table), make_pipeline(Additive(table), PCA())):
            with pytest.raises(NotFittedError, match=r"Call fit\(texts\)"):
                adapter(unfitted)
        with pytest.raises(ParameterError, match="must be a Composer"):
            adapter(table)

    def test_the_missing_extra_is_named(self, extra, table, monkeypatch):
        adapter, module, _ = ADAPTERS[extra]
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(MissingExtraError, match=rf"\.\[{extra}\]"):
            adapter(Additive(table))


class TestLangChain:
    @pytest.fixture
    def store(self, sif):
        stores = load("langchain_core.vectorstores")
        return stores.InMemoryVectorStore(integrations.langchain.for_langchain(sif))

    def test_search(self, store, sif, texts):
        store.add_texts(texts)
        cosines = sif.similarity("w7 w90", texts)[0]
        nearest = np.argsort(-cosines)[:4]
        found, scores = zip(*store.similarity_search_with_score("w7 w90"), strict=True)
        assert [each.page_content for each in found] == [texts[at] for at in nearest]
        assert_allclose(scores, cosines[nearest], rtol=1e-5)

    def test_async(self, store, sif, texts):
        ids = asyncio.run(store.aadd_texts(texts))
        assert store.store[ids[5]]["vector"] == sif.encode(texts[5]).tolist()
        assert asyncio.run(store.as_retriever().ainvoke(texts[5]))[0].id == ids[5]

    def test_vectors_are_lists_of_floats(self, store):
        for vector in store.embeddings.embed_query("w1"), *store.embeddings.embed_documents(["w1"]):
            assert (type(vector), set(map(type, vector))) == (list, {float})

    def test_no_documents(self, store, table, texts):
        pipeline = make_pipeline(Additive(table), PCA()).fit(texts)
        assert integrations.langchain.for_langchain(pipeline).embed_documents([]) == []
        assert store.add_texts([]) == []


class TestBERTopic:
    def topics(self, composer, **options):
        return load("bertopic").BERTopic(
            embedding_model=integrations.bertopic.for_bertopic(composer),
            umap_model=PCA(5),
            hdbscan_model=KMeans(3, random_state=0),
            **options,
        )

    @pytest.mark.parametrize("form", [list, np.array])
    def test_topics_are_clusters_of_our_vectors(self, sif, texts, form):
        model, vectors = self.topics(sif), sif.encode(texts)
        topics = np.array(model.fit_transform(form(texts))[0])
        centres = [vectors[topics == topic].mean(axis=0) for topic in range(3)]
        assert_allclose(model.topic_embeddings_, centres, atol=1e-7)
        assert_array_equal(model.transform(form(texts))[0], topics)
        assert_array_equal(model.transform(texts[7])[0], topics[7:8])
        found, cosines = model.find_topics("w7")
        assert_allclose(
            cosines, cosine_similarity([sif.encode("w7")], centres)[0, found], atol=1e-6
        )

    def test_keybert_inspired_ranks_words_by_our_vectors(self, sif, texts):
        inspired = load("bertopic.representation").KeyBERTInspired(top_n_words=60)
        with pytest.warns(EmptyTextWarning, match="blank"):  # It pads a topic's words with "".
            model = self.topics(sif, representation_model=inspired, top_n_words=60).fit(texts)
        words, scores = zip(*model.get_topic(0), strict=True)
        units = sif.encode(words, normalize_embeddings=True)
        # Cosines with one vector are linear in the unit vectors, which have 24 dimensions.
        assert len(words) == 60
        assert_allclose(units @ np.linalg.lstsq(units, scores, rcond=1e-4)[0], scores, atol=1e-5)

    def test_seed_topics_with_a_pipeline_that_gives_frames(self, table, texts):
        pipeline = make_pipeline(Additive(table)).set_output(transform="pandas").fit(texts)
        model = self.topics(pipeline, seed_topic_list=[["w1", "w2"], ["w9"]]).fit(texts)
        assert model.topic_embeddings_.shape == (3, 24)

    def test_a_zero_vector_gets_a_topic(self, sif, texts):
        with pytest.warns(EmptyTextWarning, match="2 of 122 texts"):
            model = self.topics(sif).fit([*texts, "", "zzqx"])
        assert model.topics_[-1] == model.topics_[-2]
        assert np.isfinite(model.topic_embeddings_).all()

    @pytest.mark.parametrize("serialization", ["pickle", "safetensors"])
    def test_save_and_load(self, sif, texts, serialization, tmp_path):
        model, path = self.topics(sif).fit(texts), str(tmp_path / "topics")
        model.save(path, serialization=serialization)
        again = None if serialization == "pickle" else integrations.bertopic.for_bertopic(sif)
        loaded = type(model).load(path, embedding_model=again)
        assert loaded.find_topics("w7") == model.find_topics("w7")
        assert_array_equal(loaded.embedding_model.embed(texts), sif.encode(texts))


class TestKeyBERT:
    DOCUMENT = "w3 w14 w15 w92 w65 w35"

    @pytest.fixture
    def extract(self, sif):
        return load("keybert").KeyBERT(integrations.keybert.for_keybert(sif)).extract_keywords

    def ranked(self, sif, vector):
        words = self.DOCUMENT.split()
        cosines = cosine_similarity([vector], sif.encode(words))[0]
        return [(words[at], pytest.approx(cosines[at], abs=1e-4)) for at in np.argsort(-cosines)]

    def test_one_document_and_many(self, extract, sif, texts):
        expected = self.ranked(sif, sif.encode(self.DOCUMENT))[:5]
        assert extract(self.DOCUMENT) == expected
        assert extract([*texts, self.DOCUMENT])[-1] == expected

    def test_phrases(self, extract, sif):
        phrase, score = extract(self.DOCUMENT, keyphrase_ngram_range=(2, 2))[0]
        assert score == pytest.approx(sif.similarity(phrase, self.DOCUMENT), abs=1e-4)

    def test_mmr(self, extract, sif):
        ranked = self.ranked(sif, sif.encode(self.DOCUMENT))
        furthest = sif.similarity(ranked[0][0], [word for word, _ in ranked])[0].argmin()
        found = extract(self.DOCUMENT, use_mmr=True, diversity=1, top_n=2)
        assert found == [ranked[0], ranked[furthest]]

    def test_seed_keywords(self, extract, sif):
        guided = 3 * sif.encode(self.DOCUMENT) + sif.encode(["w120", "w35"]).mean(axis=0)
        assert extract(self.DOCUMENT, seed_keywords=["w120", "w35"]) == self.ranked(sif, guided)[:5]

    def test_an_unknown_word_scores_zero(self, extract):
        with pytest.warns(EmptyTextWarning, match="the table lacks 'zzqx'"):
            assert extract("w3 zzqx") == [("w3", 1), ("zzqx", 0)]
