"""The recipe that the guide to classification starts from."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from compose import Additive
from tests.inputs import shared


def test_the_union_on_banking77():
    train, test = (pd.read_csv(shared(f"intents/banking77/{p}.csv")) for p in ("train", "test"))
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(make_union(Additive(normalize=True), words), LinearSVC(random_state=0))
    assert model.fit(train.text, train.category).score(test.text, test.category) >= 0.925
