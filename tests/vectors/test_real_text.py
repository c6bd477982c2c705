"""Text as people type and paste it, on tables with their own conventions."""

import pickle
import random
import unicodedata
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import compose
from compose import SIF, Additive, WordVectors
from compose._core._fit import FIT
from compose.exceptions import EmptyTextWarning, InputError, VocabularyWarning
from compose.text._normal import nfc
from compose.vectors._unicode import folded_forms, respellings
from tests.inputs import require_module
from tests.plain import without_kernels
from tests.vectors.test_split_kernels import words_of

FAMILY = "👨\u200d👩\u200d👧"
RUSSIAN = ["Кошка сидит на ковре и смотрит в окно.", "Мужчина играет на гитаре."]


def table_of(*words):
    return WordVectors(words, np.eye(len(words)))


@pytest.mark.parametrize("tokenizer", ["words", "longest"])
@pytest.mark.parametrize(
    ("text", "found", "decoys"),
    [
        ("می\u200cروم", ["می\u200cروم"], ["می", "روم", "میروم"]),
        ("می\u200cروم", ["میروم"], ["می", "روم"]),
        ("می\u200cروم", ["می", "روم"], ["\u200c"]),
        ("کتاب\u200cخانه\u200cها", ["کتاب\u200cخانه", "ها"], ["کتاب", "خانه"]),
        ("അവന്\u200d.", ["അവന്\u200d"], ["അവന്"]),
        ("Infor\u00adma\u00adtion", ["information"], ["infor", "ma", "tion"]),
        ("zork\u00admid", [], ["zork", "mid"]),
        ("\ufeffa\u2060b \u200e \u202bc\u202c", ["ab", "c"], ["a", "\u200e"]),
        ("Paris\u200eFrance \u2067is\u2069it", ["Paris", "France", "is", "it"], []),
        ("cats\u2060dogs\ufeffsat", ["cats", "dogs", "sat"], []),
        ("İyi".lower(), ["iyi"], []),
        ("a\u200bb", ["a", "b"], ["ab"]),
        ("İyi İstanbul", ["iyi", "istanbul"], []),
        ("İyi", ["i\u0307yi"], ["iyi"]),
        ("ALIŞVERİŞ KIRMIZI", ["alışveriş", "kırmızı"], []),
        ("SIR", ["sir"], ["sır"]),
        ("Straße", ["strasse"], []),
        ("ﬁnance Ｔｅａ 𝐭𝐞𝐚 CO₂ ２０", ["finance", "Tea", "tea", "co2", "20"], []),
        ("ﬁnance m²", ["ﬁnance", "m²"], ["finance", "m2"]),
        ("ﺳﻼﻡ", ["سلام"], []),
        ("ｶﾞｽのﾃｽﾄ", ["ガス", "の", "テスト"], ["テ", "ｶ"]),
        ("ｶﾞｽ", ["ｶﾞｽ"], ["ガス"]),
        ("⽇本", ["日本"], ["本"]),
        ("service😍!!😡😡", ["service", "😍", "😡", "😡"], ["!"]),
        ("“ok” — ©…", ["ok"], ["“", "—", "©", "…"]),
        ("❤\ufe0f❤\ufe0e ⭐", ["❤", "❤", "⭐"], ["\ufe0f"]),
        ("❤", ["❤\ufe0f"], []),
        (f"{FAMILY}👩", [FAMILY, "👩"], ["👨", "\u200d"]),
        (FAMILY, ["👨", "👧"], []),
        ("👍🏽👎🏽", ["👍🏽", "👎"], ["👍"]),
        ("🇫🇷🇺🇸", ["🇺🇸"], ["🇷🇺"]),
        ("1\ufe0f\u20e3 2\ufe0f\u20e3", ["1\ufe0f\u20e3", "2"], ["1"]),
    ],
    ids=lambda value: ascii(value) if isinstance(value, str) else "",
)
def test_the_tables_word_is_found(text, found, decoys, tokenizer):
    assert words_of(text, list(dict.fromkeys(decoys + found)), tokenizer=tokenizer) == found


def test_tokens_stop_words_and_exact_case_are_respelt_too():
    words = ["finance", "the", "iyi", "Tea"]
    assert words_of(["ﬁnance", "İyi", "t\u00adhe"], words) == ["finance", "iyi", "the"]
    assert words_of("Ｔｈｅ ﬁnance", words, stop_words="english") == ["finance"]
    assert words_of("İyi Ｔｅａ ｔｅａ", words, case="exact") == ["Tea"]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [("ﬁnance", "finance"), ("ｔｅａ", "tea"), ("ﬂooﬁer", "floofier"), ("love it☺", "love it")],
)
def test_on_the_built_in_table(typed, clean):
    assert_array_equal(Additive().encode(typed), Additive().encode(clean))
    with without_kernels():
        assert_array_equal(*Additive().transform([typed, clean]))


def test_a_word_is_built_from_the_ngrams_of_its_plain_spelling():
    kv = require_module("gensim.models.fasttext").FastTextKeyedVectors(4, 2, 3, bucket=97)
    kv.add_vectors(["known"], [np.ones(4)])
    kv.vectors_ngrams = np.random.default_rng(0).normal(size=(97, 4)).astype(np.float32)
    assert_array_equal(*Additive(kv).transform(["ﬁ\u00adnal", "final"]))


def test_only_an_emoji_that_is_a_key_is_a_word():
    mean = Additive(table_of("service", "😍", "😡"))
    assert mean.similarity("service 😍", "service 😡") == pytest.approx(0.5)
    coverage = mean.coverage("service 😍 🎉 \u200e\u200d")
    assert (coverage.n_tokens, coverage.known) == (2, 1)


def test_no_spelling_outgrows_the_kernels_buffers():
    for forms in respellings():
        for code, form in forms.items():
            keys = form, form.translate(folded_forms(False)), form.translate(folded_forms(True))
            assert max(len(key.encode()) for key in keys) <= 3 * len(chr(code).encode())


def test_long_runs_of_marks_get_pythons_normal_form():
    marks, rng = "\u0301\u0316\u0323\u0f73\u0f71\u0344\u0345\u093e\u20e3😀", random.Random(0)
    for _ in range(100):
        text = "".join(rng.choices(["a", "é", "ᄒ", *marks], [1, 1, 1, *[30] * 10], k=600))
        assert nfc(text) == unicodedata.normalize("NFC", text)
    long = "a" + "\u0301\u0316" * 40_000
    assert nfc(long) == "á" + "\u0316" * 40_000 + "\u0301" * 39_999


@pytest.mark.parametrize(
    ("text", "params", "expected"),
    [
        ("the cat", {}, "▁the ▁cat"),
        ("The (cats) bobcat", {}, "▁The ▁cat s ▁bob cat"),
        ("the cats", {"tokenizer": "longest"}, "▁the ▁cat s"),
        ("scat ｃａｔ dog 中", {}, "▁ s cat ▁cat 中"),
        ("文文 文😍 😍，文", {}, "▁文 文 ▁文 ▁😍 文"),
        ("the文 (สวัสดี)", {"tokenizer": "longest"}, "▁the 文 ▁สวัสดี"),
        ("the cat", {"stop_words": ["the"]}, "▁cat"),
        (["▁bob", "cat"], {}, "▁bob cat"),
        ("▁bob cat", {"tokenizer": "whitespace"}, "▁bob cat"),
    ],
)
def test_sentencepiece_keys(text, params, expected):
    keys = ["the", "cat", "s", "▁", "▁the", "▁The", "▁cat", "▁bob", "中"]
    keys += ["文", "▁文", "▁😍", "▁สวัสดี"]
    assert words_of(text, keys, **params) == expected.split()


def test_a_fit_that_took_word_inner_rows_keeps_them_and_says_so(tmp_path):
    fitted = Additive(table_of("▁cat", "cat")).fit([])
    fitted.save(tmp_path / "new")
    assert compose.load(tmp_path / "new").encode("cat").tolist() == [1, 0]
    vars(fitted)[FIT].method._splitter.marks = False  # The first release stored no such entry.
    with warnings.catch_warnings(action="ignore"):
        fitted.save(tmp_path / "old")
    with pytest.warns(VocabularyWarning, match="Fit it again"):
        old = pickle.loads(pickle.dumps(compose.load(tmp_path / "old")))
    assert old.encode("cat").tolist() == [0, 1]
    assert old.fit([]).encode("cat").tolist() == [1, 0]


def test_a_stray_block_character_makes_no_sentencepiece_table():
    assert words_of("a", [*map(str, range(60)), "a", "▁", "▁a"]) == ["a"]


@pytest.mark.parametrize("key", ["кошка_NOUN", "кошка|NOUN", "/c/ru/кошка"])
def test_tagged_keys_are_shown_with_the_remedy(key):
    table = table_of(key, key.replace("кошка", "кот"), "</s>")
    with pytest.warns(EmptyTextWarning, match="have the form.*whitespace") as caught:
        Additive(table).encode("кошка")
    assert key in str(caught[0].message)
    assert "language" not in str(caught[0].message)
    with pytest.raises(InputError, match="have the form"):
        SIF(table, frequencies="corpus").fit(["кошка"])
    assert Additive(table, tokenizer="whitespace").encode(key).tolist() == [1, 0, 0]


@pytest.mark.parametrize("call", ["coverage", "transform"])
def test_words_spelt_out_letter_by_letter_are_warned_of(call):
    with pytest.warns(VocabularyWarning, match="spelt out.*'кошка'") as caught:
        getattr(Additive(), call)(RUSSIAN * 3000)
    assert len(caught) == 1
    marked = table_of("▁", "▁cat", "▁dog", *set("".join(RUSSIAN).lower()))
    with pytest.warns(VocabularyWarning, match="spelt out.*'кошка'"):
        getattr(Additive(marked), call)(RUSSIAN)
    with warnings.catch_warnings(action="error"):
        getattr(Additive(), call)([RUSSIAN[1], "A man is playing the guitar, unhurriedly."])
        getattr(Additive(), call)(["8675309 90210999 7777777"] * 2)
        getattr(Additive(), call)(RUSSIAN * 100 + ["A man is playing the guitar."] * 5000)
    with pytest.warns(VocabularyWarning, match="spelt out"):
        getattr(Additive(), call)(["A man is playing the guitar."] * 200 + RUSSIAN * 2500)


@pytest.mark.parametrize("call", ["similarity", "explain"])
def test_two_texts_that_are_spelt_out_are_warned_of(call):
    with pytest.warns(VocabularyWarning, match="spelt out"):
        getattr(Additive(), call)(*RUSSIAN)
