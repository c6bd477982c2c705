"""One string a call takes a path of its own, which must give what a batch gives."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from compose import SIF, Additive, WordVectors
from compose._core import weighted_sum
from compose.exceptions import EmptyTextError, EmptyTextWarning, InputError
from compose.vectors._workspace import LONGEST
from tests import twins

WORDS = ["a", "B", "é", "longerthanachunk", "東京", "a_b", "\U0001d15e", "ﷺ"]
MIXED = WordVectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 70)))
PIECES = st.sampled_from([*WORDS, " ", " ", "e\u0301", "\0", "\ud800", "A", "-", "zz"])


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "longest", str.split])
def test_one_string_equals_a_batch_of_one(tokenizer):
    mean = Additive(MIXED, tokenizer=tokenizer, on_empty="ignore", weights={"a": 3})

    @given(st.lists(PIECES).map("".join))
    def check(text):
        assert_array_equal(mean.encode(text), mean.transform((text,))[0], strict=True)

    check()


@pytest.mark.parametrize("unit", ["a ", "東京", "\U0001d160"])  # NFC triples the last.
@pytest.mark.parametrize("length", [LONGEST, LONGEST + 1])
def test_the_longest_texts(unit, length):
    mean, text = Additive(MIXED, average=False), ("a " + unit * length)[:length]
    assert_array_equal(mean.encode(text), mean.transform((text,))[0])
    assert_array_equal(mean.encode("B"), MIXED["B"])


def test_results_are_not_overwritten_and_follow_every_change(table, texts):
    sif = SIF(table).fit(texts[:50])
    first = sif.encode(texts[0])
    expected = sif.transform(texts[:2])[0]
    for change in (lambda: sif.partial_fit(texts[50:]), lambda: sif.set_params(normalize=True)):
        change()
        assert_array_equal(sif.encode(texts[1]), sif.transform(texts[1:3])[0])
    assert_array_equal(first, expected)
    mean = Additive(table)
    assert_array_equal(mean.encode("w1 w1"), table["w1"])
    assert_array_equal(mean.set_params(average=False).encode("w1 w1"), 2 * table["w1"])


def test_concurrent_calls(table, texts):
    sif = SIF(table).fit(texts)
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(sif.encode, texts * 30)), sif.transform(texts * 30))


def test_messages_are_those_of_a_batch():
    huge = WordVectors(["a"], [[3e38]])
    with pytest.raises(InputError, match="too large for float32"):
        Additive(huge, average=False).encode("a a")
    with pytest.warns(EmptyTextWarning, match="lacks 'b'"):
        assert not Additive(huge).encode("b").any()
    with pytest.raises(EmptyTextError):
        Additive(huge, on_empty="error").encode("b")


@pytest.mark.parametrize("dim", [1, 63, 64, 65, 128, 300])
def test_sums_at_every_width(dim):
    rng = np.random.default_rng(dim)
    matrix = WordVectors(list("abcdefg"), rng.normal(size=(7, dim))).matrix
    offsets = np.cumsum([0, 1, 0, 64, 65, 3, 200, 0])
    ids, weights = rng.integers(7, size=333, dtype=np.int32), rng.random(333, np.float32)
    directions = np.linalg.qr(rng.normal(size=(dim, dim // 2)))[0].T.astype(np.float32, order="C")
    out = np.full((7, dim), np.nan, np.float32)
    weighted_sum(matrix, ids, offsets, out, average=True, weights=weights, directions=directions)
    for row, start, end in zip(out, offsets, offsets[1:], strict=False):
        mean = weights[start:end].astype(float) @ matrix[ids[start:end]] / max(end - start, 1)
        assert_allclose(row, twins.remove(mean, directions), atol=1e-5)


@pytest.mark.parametrize("form", [np.float64, np.asfortranarray, lambda rows: rows[::-1]])
def test_directions_that_the_user_assigns(table, texts, form):
    sif = SIF(table, n_components=3).fit(texts)
    expected = sif.transform(texts)
    sif.components_ = form(sif.components_)
    assert_allclose(sif.transform(texts), expected, atol=1e-6)
    assert_allclose(sif.encode(texts[0]), expected[0], atol=1e-6)


def test_a_tiny_vector_is_not_taken_for_the_noise_of_a_removal(table, texts):
    tiny = WordVectors(table.words, table.matrix * 1e-25, table.counts)
    expected = SIF(table).fit_transform(texts)
    assert_allclose(SIF(tiny).fit_transform(texts) * 1e25, expected, atol=1e-5)


def test_an_unfit_out_is_refused_with_its_fault(table):
    for out, fault in [
        (np.empty(24), r"shape \(24,\), but is float64 of shape \(24,\)"),
        (table["w1"], "read-only"),
        (np.empty(48, np.float32)[::2], "one piece"),
    ]:
        with pytest.raises(InputError, match=fault):
            Additive(table).encode("w1", out=out)
