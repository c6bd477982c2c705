import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compose import Additive, WordVectors
from compose.text._input import Batch, Batches
from compose.text._packed import pack, pack_in_kernel, unpack
from compose.vectors import _index, _splitter
from compose.vectors._splitter import Splitter
from compose.vectors._unicode import respellings
from compose.vectors._vocabulary import in_nfc
from tests import twins
from tests.inputs import require_module
from tests.plain import without_kernels

CHARACTERS = "aAbBzZ09_@[`{/: -'’.\t\n\0éÉe\u0301\u0323ßẞİıiΣσςЖжȺⱥK中文字のกั😀𐐀𐐨\u00a0\ud800"
CHARACTERS += "Isfﬁ\u00ad\u200c"
WORDS = st.text(st.sampled_from(CHARACTERS), min_size=1, max_size=4) | st.text(
    "abAB", min_size=6, max_size=26
)


def split_both_ways(splitter, texts):
    """Require the same of the kernels, with an empty memo and a filled one, and of their twin."""
    (batch,) = Batches(texts)

    def results():
        tokens, trace = splitter.split(batch), splitter.trace(batch)
        found = tokens.ids, tokens.offsets, trace.ids, trace.offsets, trace.spans, trace.data
        return [(array.dtype, array.tolist()) for array in found]

    compiled = results()
    assert results() == compiled
    with without_kernels():
        assert results() == compiled
    return splitter.split(batch)


def rows_of(texts, vocabulary, **params):
    table = WordVectors(vocabulary, np.ones((len(vocabulary), 1)))
    tokens = split_both_ways(Splitter(table, **params), texts)
    return [part.tolist() for part in np.split(tokens.ids, tokens.offsets[1:-1])]


def words_of(text, vocabulary, **params):
    return [vocabulary[row] for row in rows_of([text], vocabulary, **params)[0]]


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "longest"])
@pytest.mark.parametrize("case", ["auto", "lower", "exact"])
@given(data=st.data())
def test_splitting_agrees_with_its_twin(tokenizer, case, data):
    vocabulary = data.draw(st.lists(WORDS, min_size=1, max_size=12))
    vocabulary = list(dict.fromkeys(vocabulary + [word.upper() for word in vocabulary[::2]]))
    known = st.sampled_from(vocabulary)
    parts = st.lists(known | known.map(str.swapcase) | st.just(" ") | WORDS, max_size=8)
    texts = data.draw(st.lists(parts.map("".join) | parts, min_size=1, max_size=4))
    expected = [twins.split(text, vocabulary, tokenizer, case) for text in texts]
    assert rows_of(texts, vocabulary, tokenizer=tokenizer, case=case) == expected


@pytest.mark.parametrize("pieces", [None, "words", "bert", "▁"])
@given(data=st.data())
def test_the_plain_path_splits_as_the_kernels_do(pieces, data):
    odd = "ab£#\u00ad\u200b\x01\x1c\x7f한ᄒ❶。がｶﾞａ²⼀❤\ufe0f\u200d\u200e\u20e3🇫🇷🏽▁"
    rare = st.text(st.sampled_from(odd) | st.characters(), max_size=3)
    stems = data.draw(st.lists(WORDS | rare, min_size=1, max_size=8))
    known = st.sampled_from(stems)
    parts = st.lists(known | known.map(str.swapcase) | st.just(" ") | WORDS | rare, max_size=16)
    phrases = data.draw(st.lists(st.tuples(known, st.sampled_from(["", "_", "-"]), known)))
    words = [*stems, *map("".join, phrases), *(f"##{stem}" for stem in stems), stems[0].upper()]
    words += [word.translate(forms) for word in words for forms in respellings()[1:]]
    if pieces == "▁":
        words, pieces = words + [f"▁{word}" for word in words[::2]], None
    words = list(dict.fromkeys(words))
    table = WordVectors._of(
        WordVectors(words, np.ones((len(words), 1)))._parts._replace(pieces=pieces)
    )
    tokenizer = data.draw(st.sampled_from(["auto", "words", "whitespace", "longest"]))
    case = data.draw(st.sampled_from(["auto", "lower", "exact"]))
    splitter = Splitter(table, tokenizer, case, data.draw(st.lists(known, max_size=2)))
    texts = data.draw(st.lists(parts.map("".join) | parts, min_size=1, max_size=4))
    split_both_ways(splitter, [*texts, *words, words])


@pytest.mark.parametrize("size", [1, 8, 15, 16, 17, 63, 64, 65, 128, 200])
def test_a_word_at_every_place_in_a_block(size):
    word, longer, other = "a" * size, "a" * (size + 1), "a" * (size - 1) + "b"
    texts = [f"{' ' * gap}{word} {other}.{longer} {word}" for gap in range(66)]
    assert rows_of(texts, [word, longer, other]) == [[0, 2, 1, 0]] * 66


def test_the_memo_tells_tokens_from_text_and_zero_bytes_from_none():
    texts = ["a’b", ["a’b"], ["a\0"], ["a"], "a’b", "a " * 500]
    assert rows_of(texts, ["a", "b", "a’b", "a\0"]) == [[0, 1], [2], [3], [0], [0, 1], [0] * 500]


def test_words_that_share_a_slot_of_the_memo(monkeypatch):
    monkeypatch.setattr(_splitter, "_MEMO_SLOTS", 4)
    vocabulary = [f"{'w' * (row % 15)}{row % 7}" for row in range(105)]
    rows = np.random.default_rng(0).integers(105, size=3000).tolist()
    assert rows_of([" ".join(vocabulary[row] for row in rows)], vocabulary) == [rows]


def test_a_table_so_large_that_its_words_are_fetched_ahead():
    vocabulary = [f"{'é' * (row % 11)}{row}" for row in range(_index.SMALL_INDEX + 1)]
    rows = np.random.default_rng(0).integers(len(vocabulary), size=3000).tolist()
    text = " unknown’€ ".join(vocabulary[row].upper() for row in rows)
    assert rows_of([text], vocabulary) == [rows]


@pytest.mark.parametrize("tokenizer", ["auto", "whitespace", "longest"])
def test_a_huge_text_is_split_in_pieces_with_the_same_words(tokenizer, monkeypatch):
    texts = ["new york, e\u0301 a,b\n中文。中 " * 20, "", "中文" * 20]
    vocabulary = ["new_york", "new", "york", "é", "a,b", "a", "中文", "中"]
    expected = rows_of(texts, vocabulary, tokenizer=tokenizer)
    monkeypatch.setattr(Batch, "is_huge", True)
    for size in (1, 2, 7):
        monkeypatch.setattr(_splitter, "_PIECE", size)
        assert rows_of(texts, vocabulary, tokenizer=tokenizer) == expected


def test_packing_leaves_the_strings_as_they_are():
    strings = ["", "tea", "a\0b", "é" * int("99"), "😀" * int("99"), np.str_("tea")]
    sizes = list(map(sys.getsizeof, strings))
    for some in (strings, [*strings, "\ud800"]):
        for size in (0, 300):
            actual, expected = pack_in_kernel(some, size), pack(some)
            assert all(map(np.array_equal, actual, expected))
    assert list(map(sys.getsizeof, strings)) == sizes


def test_ten_thousand_words_keep_their_order():
    vocabulary = [f"wörd{'s' * (row % 20)}{row}" for row in range(3000)]
    rows = np.random.default_rng(0).integers(3000, size=10_000).tolist()
    text = ", ".join(vocabulary[row].upper() for row in rows)
    assert rows_of(["", text, "?", vocabulary[5]], vocabulary) == [[], rows, [], [5]]


def test_a_huge_word_of_many_parts_is_still_a_row():
    huge = "a-" * 1_000_000
    assert rows_of([[huge], huge[:5]], ["a", huge], tokenizer="longest") == [[1], [0, 0, 0]]


def test_every_ascii_character_splits_as_in_a_regular_expression():
    texts = [f"a{chr(code)}b" for code in range(128)]
    expected = [[] if text.replace("_", "x").isalnum() else [0, 1] for text in texts]
    assert rows_of(texts, ["a", "b"]) == expected


def test_every_capital_finds_its_small_letter():
    chars = [chr(code) for code in range(sys.maxunicode) if chr(code) != chr(code).lower()]
    small = list(dict.fromkeys(twins.nfc(char).lower() for char in chars))
    expected = [[small.index(twins.nfc(char).lower())] for char in chars]
    assert rows_of(chars, small, tokenizer="whitespace") == expected


def test_whatever_nfc_changes_is_normalised():
    chars = [chr(code) for code in range(0x30000)]
    strings = chars + [unicodedata.normalize("NFD", char) for char in chars]
    strings += ["a\u0315\u0316", "가\u11a8"]
    assert unpack(in_nfc(pack(strings))) == list(map(twins.nfc, strings))


def test_a_hash_hit_is_confirmed_against_the_bytes():
    table = WordVectors(["a_rather_long_word"], [[1.0]])
    index = table._vocabulary.index
    keys = index.keys.copy()
    keys[9] ^= 1
    keys.setflags(write=False)
    table._vocabulary.index = index._replace(keys=keys)
    assert "a_rather_long_word" not in table


@pytest.mark.parametrize(
    ("text", "vocabulary", "params", "expected"),
    [
        ("Essen essen ESSEN", ["Essen", "essen"], {}, ["Essen", "essen", "essen"]),
        ("Essen", ["Essen", "essen"], {"case": "lower"}, ["essen"]),
        ("paris", ["PARIS", "Paris"], {"case": "lower"}, ["PARIS"]),
        ("Essen ESSEN", ["Essen", "essen"], {"case": "exact"}, ["Essen"]),
        ("ΟΔΟΣ", ["οδος"], {}, ["οδος"]),
        ("cafe\u0301", ["café"], {}, ["café"]),
        ("café", ["cafe\u0301"], {}, ["cafe\u0301"]),
        ("हिन्दी भाषा", ["भाषा", "हिन्दी"], {}, ["हिन्दी", "भाषा"]),
        ("我爱北京T恤", ["北", "北京", "我", "t恤", "t"], {}, ["我", "北京", "t恤"]),
        ("ฉันรักแมว", ["แมว", "ฉัน", "รัก"], {}, ["ฉัน", "รัก", "แมว"]),
        ("I ❤\ufe0fyou", ["you"], {}, ["you"]),
        ("e-mail", ["e-mail", "e", "mail"], {}, ["e", "mail"]),
        ("E-mail!", ["e-mail", "e", "mail"], {"tokenizer": "longest"}, ["e-mail"]),
        ("don’t", ["don", "don't"], {"tokenizer": "longest"}, ["don't"]),
        ("New  York, new", ["new", "new_york"], {"tokenizer": "longest"}, ["new_york", "new"]),
        ("new, york", ["new", "new_york"], {"tokenizer": "longest"}, ["new"]),
        ("c++ c,", ["c", "c++"], {"tokenizer": "whitespace"}, ["c++"]),
        ("a b|c", ["c", "a b"], {"tokenizer": lambda text: text.split("|")}, ["a b", "c"]),
        (["a b", "C"], ["c", "a b", "a"], {}, ["a b", "c"]),
        ("The cat", ["The", "the", "cat"], {"stop_words": "english"}, ["cat"]),
        ("US us", ["US", "us"], {"stop_words": ["US"]}, ["us"]),
        (["THE", "cat"], ["the", "cat"], {"stop_words": {"the"}}, ["cat"]),
    ],
)
def test_worked_examples(text, vocabulary, params, expected):
    assert words_of(text, vocabulary, **params) == expected


@given(st.text("abé中😀", min_size=1, max_size=9), st.integers(1, 3), st.integers(3, 6))
def test_words_built_from_ngrams_equal_gensims(word, shortest, longest):
    kv = require_module("gensim.models.fasttext").FastTextKeyedVectors(
        4, shortest, longest, bucket=97
    )
    kv.add_vectors(["known"], [np.ones(4)])
    kv.vectors_ngrams = np.random.default_rng(0).normal(size=(97, 4)).astype(np.float32)
    vectors = Additive(kv).transform([[word], ["known", word]])
    np.testing.assert_allclose(vectors, [kv[word], (kv[word] + 1) / 2], atol=1e-6)
