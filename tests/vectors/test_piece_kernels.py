import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compose import Additive, WordVectors
from compose.building._pieces import splitter_for
from tests import twins
from tests.vectors.test_split_kernels import split_both_ways

STEMS = st.text("abéж", min_size=1, max_size=9)


def pieces_of(text, pieces, rules):
    return [pieces[row] for row in split_both_ways(splitter_for(pieces, rules), [text]).ids]


@given(st.data())
def test_longest_match_agrees_with_its_twin(data):
    stems = data.draw(st.lists(STEMS, min_size=1, max_size=6, unique=True))
    pieces = stems + [f"##{stem}" for stem in data.draw(st.sets(st.sampled_from([*stems, "a"])))]
    word = st.lists(st.sampled_from(stems) | STEMS, min_size=1, max_size=4).map("".join)
    words = data.draw(st.lists(word, max_size=6))
    expected = [piece for word in words for piece in twins.word_pieces(word, pieces)]
    assert pieces_of(", ".join(words).upper(), pieces, "words") == expected
    assert pieces_of(words, pieces, "words") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CAFÉS", ["cafe", "##s"]),
        ("ca\u00adfe\0s", ["cafe", "##s"]),
        ("cafe_cafe", ["cafe", "cafe"]),
        ("£s中cafe", ["£", "##s", "中", "cafe"]),
        ("한", ["ᄒ", "##ᅡ", "##ᆫ"]),
        ("cafex cafe😀", ["cafe"]),
        ("cafe" + "s" * 10_000, ["cafe", *["##s"] * 10_000]),
    ],
    ids=range(7),
)
def test_berts_rules(text, expected):
    pieces = ["cafe", "##s", "£", "中", "ᄒ", "##ᅡ", "##ᆫ"]
    assert pieces_of(text, pieces, "bert") == expected


def test_coverage_and_stop_words_go_by_whole_words():
    parts = WordVectors(["the", "##me", "cat", "##s"], np.eye(4))._parts
    additive = Additive(WordVectors._of(parts._replace(pieces="bert")), average=False)
    text = "The theme: cats, themes, cat, dog"
    coverage = additive.set_params(stop_words=["the", "cats"]).coverage(text)
    assert (coverage.known, coverage.built, coverage.unknown) == (0.25, 0.5, 0.25)
    assert additive.encode(text).tolist() == [2, 2, 1, 1]
