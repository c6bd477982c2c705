import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from compose import Additive
from compose.exceptions import InputError, ParameterError
from compose.explore import _groups, duplicate_groups, near_duplicates


@pytest.fixture
def composer(table):
    return Additive(table, on_empty="ignore")


def groups(*arguments, **options):
    return [member.group for member in duplicate_groups(*arguments, **options)]


@pytest.mark.parametrize("side", [7, 1024])
@pytest.mark.parametrize("n_old", [0, 50])
@pytest.mark.parametrize("threshold", [-1, 0.5, 0.75])
def test_a_text_joins_the_first_kept_one(composer, texts, monkeypatch, threshold, n_old, side):
    monkeypatch.setattr(_groups, "SIDE", side)
    texts = list(dict.fromkeys(texts))
    cosines, kept = cosine_similarity(composer.encode(texts).astype(float)), [*range(n_old)]
    expected = []
    for at in range(n_old, len(texts)):
        group = next((row for row in kept if cosines[row, at] >= threshold), at)
        kept += [at] * (group == at)
        expected.append((at - n_old, group, group == at, cosines[group, at], texts[at]))
    old, new = texts[:n_old], texts[n_old:]
    found = duplicate_groups(composer, new, threshold, old=old, check_characters=False)
    assert found == [pytest.approx(row) for row in expected]
    assert len(kept) < len(texts)


def test_likeness_does_not_pass_along_a_chain():
    angles = np.radians([0, 15, 30, 45])
    assert groups(None, [*"abcd"], vectors=np.c_[np.cos(angles), np.sin(angles)]) == [0, 0, 2, 2]


def test_exact_copies_are_not_compared(monkeypatch):
    monkeypatch.setattr(_groups, "cosines_of", None)
    found = duplicate_groups(Additive(), ["Thanks!"] * 1500 + ["Shares fell."])
    assert [member.position for member in found if member.keep] == [0, 1500]


def test_copies_need_no_vector_and_blank_texts_are_kept(composer):
    assert groups(composer, ["zzz", "yyy", "zzz", "", None, " "]) == [0, 1, 0, 3, 4, 5]
    assert groups(composer, ["w1!", "zzz", "w1!"], old=["zzz", "w1", "w1"]) == [1, 0, 1]
    assert groups(composer, ["你好 é", " 你好  e\u0301\n"]) == [0, 0]
    assert groups(None, ["b", "c"], old=["a"], vectors=[[1, 0], [0, 1], [2, 0]]) == [1, 0]
    assert groups(composer, [], old=["w1"]) == groups(composer, []) == []


@pytest.mark.parametrize(
    "pair",
    [
        ("C++ developer", "C# developer"),
        ("C developer", "C++ developer"),
        ("-50", "+50"),
        ("it fell to –5", "it fell to 5"),
        ("the balance is -$500.", "the balance is $500."),
        ("it fell to \u201150", "it fell to 50"),
        ("50\uff05 off", "50 off"),
        ("1/2 cup", "1-2 cup"),
        ("x != 3", "x = 3"),
        ("blood type O-", "blood type O"),
        ("$50 off", "50% off"),
        ("take .5 mg", "take 5 mg"),
        ("take 1.5 mg", "take 5.1 mg"),
        ("from 5 to 10", "from 10 to 5"),
        ("x < 3", "x > 3"),
        ("the new phone 👍", "the new phone 👎"),
        ("iPhone 很好", "iPhone 很差"),
    ],
)
def test_the_characters_tell_apart_what_vectors_do_not(pair):
    assert groups(Additive(), pair, check_characters=False) == [0, 0]
    assert groups(Additive(), pair) == [0, 1]
    assert len(near_duplicates(Additive(), pair)) == 1
    assert near_duplicates(Additive(), pair, check_characters=True) == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Thanks!", "thanks."),
        ("It's “COVID-19”, I think...", "it`s covid 19 (I think)"),
        ("Café opens at 9.", "cafe\u0301 opens at 9"),
        ("C++ developer wanted", "Wanted: c++ developer"),
    ],
)
def test_case_and_punctuation_do_not_count(pair):
    assert groups(Additive(), pair) == [0, 0]
    assert len(near_duplicates(Additive(), pair, check_characters=True)) == 1


def test_the_form_of_a_dash_does_not_count():
    pair = "It´s \u22125 today - cold", "It's -5 today -- cold"
    assert groups(None, pair, vectors=[[1], [1]]) == [0, 0]


def test_mistakes(composer):
    with pytest.raises(ParameterError, match="from -1 to 1"):
        duplicate_groups(composer, ["w1"], 95)
    with pytest.raises(InputError, match="2 texts, but vectors has 1"):
        duplicate_groups(composer, ["w1"], old=["w2"], vectors=[[1, 2]])
