import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from compose import ParagraphVectors
from compose._core import method_of
from compose.exceptions import EmptyTextError, EmptyTextWarning, InputError
from tests.inputs import require_module

require_module("gensim")


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture(scope="module")
def topics(table):
    """Texts that draw in turn on four sets of words, with fillers between that tell nothing."""
    rng = np.random.default_rng(0)
    return [" w199 ".join(rng.choice(table.words[n % 4 : 80 : 4], 12)) for n in range(440)]


@pytest.fixture(scope="module")
def fitted(table, topics):
    return ParagraphVectors(table, dim=16, window=1, n_epochs=30).fit(topics[:400])


@pytest.mark.parametrize("half", [slice(16), slice(16, None)], ids=["dm", "dbow"])
def test_new_texts_fall_beside_their_topic(fitted, topics, half):
    vectors = fitted.transform(topics[400:])[:, half]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors @ vectors.T - 2 * np.eye(40)).argmax(axis=1)
    assert_array_equal(nearest % 4, np.arange(40) % 4)


@pytest.mark.parametrize("name", ["dm", "dbow"])
def test_inference_agrees_with_gensims_own(fitted, topics, name):
    model, tokens = method_of(fitted)._models[name], topics[400].split()
    ours, theirs = model.infer(tokens, 200), model._gensim.infer_vector(tokens, epochs=200)
    assert cosine(ours, theirs) > 0.9


def test_both_is_dm_then_dbow(table, fitted, topics):
    alone = [
        ParagraphVectors(table, variant=name, dim=16, window=1, n_epochs=30)
        .fit(topics[:400])
        .encode("w1 w5")
        for name in ("dm", "dbow")
    ]
    assert_array_equal(fitted.encode("w1 w5"), np.hstack(alone))


def test_another_process_gets_the_same_vector(fitted, tmp_path):
    fitted.save(tmp_path)
    code = "import compose, sys; print(compose.load(sys.argv[1]).encode('w1 w5').tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert printed.strip() == str(fitted.encode("w1 w5").tolist())


def test_the_end_of_a_long_text_counts(fitted, topics):
    start, end = (" ".join(topics[first::4] * 4) for first in (0, 1))
    assert len(start.split()) > 10_000
    cosines = [
        cosine(fitted.encode(text)[16:], fitted.encode(end)[16:])
        for text in (start, f"{start} {end}")
    ]
    assert cosines[1] > cosines[0] + 0.2


def test_words_that_were_not_learnt(table, fitted):
    with pytest.warns(EmptyTextWarning, match="fitted on had none of the words of 'w150'"):
        assert not fitted.encode("w150").any()
    with pytest.raises(EmptyTextError, match="position 1"):
        ParagraphVectors(table, min_count=2, on_empty="error").fit_transform(["w1 w1", "w2"])
    assert_array_equal(fitted.encode("w1 w150"), fitted.encode("w1"))
    with pytest.raises(InputError, match="min_count=2"):
        ParagraphVectors(table, min_count=2).fit(["w1 w2"])


def test_it_learns_whole_words_with_any_window():
    model = ParagraphVectors(dim=4, window=2**31, random_state=None).fit(["the xylophonist"])
    assert sorted(method_of(model)._models["dm"].words) == ["the", "xylophonist"]
