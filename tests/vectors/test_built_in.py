import pickle
import re
import socket
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import compose
from compose import SIF, Additive, WordVectors
from compose.cli import main
from compose.text._input import Batches
from compose.vectors._splitter import Splitter
from tests.inputs import STS_SETS, lines, require_module, shared, sts_score

FOLDER = Path(compose.__file__).parent / "vectors" / "mini-en-1"


def test_it_never_changes_and_needs_no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    table = WordVectors.load("mini-en-1")
    assert table.fingerprint == "b5d17a17eeed09e3f2cc1f20172cd1e9171770dcde776793eceed5a9dbb76952"
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 15_000_000
    assert table.words[table.counts.argmax()] == "the"


def test_it_is_the_default_and_pickles_as_its_name():
    additive = Additive().fit([])
    assert additive.vectors_.fingerprint == WordVectors.load("mini-en-1").fingerprint
    assert len(stored := pickle.dumps(additive)) < 5000
    assert pickle.loads(stored).vectors_ is additive.vectors_
    assert SIF(n_components=0).fit([]).frequency_source_ == "table"


def test_seven_sts_sets():
    assert np.mean([sts_score(Additive(on_empty="ignore"), name) for name in STS_SETS]) >= 75.0


def test_a_typo_still_finds_its_word():
    assert Additive().coverage("restaurantt").built == 1
    assert Additive().similarity("restaurantt", ["river", "restaurant", "rest"]).argmax() == 1


def test_the_command_line_averages_it(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["similarity", "a dog barks", "the puppy howls"])
    out, notes = capsys.readouterr()
    assert "Method: additive" in notes
    assert out == f"{Additive().similarity('a dog barks', 'the puppy howls'):.4f}\n"


def test_it_splits_the_shared_sentences_as_its_teacher_does():
    texts = [
        line for path in sorted(shared("train/sentences").glob("*.txt")) for line in lines(path)
    ]
    teacher = require_module("tokenizers").Tokenizer.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2"
    )
    teacher.no_padding()
    teacher.no_truncation()
    table = WordVectors.load("mini-en-1")
    # The table lacks only the teacher's special tokens and those with punctuation.
    rows = np.full(teacher.get_vocab_size(), -1)
    rows[[teacher.token_to_id(word) for word in table]] = np.arange(len(table))
    left_out = [teacher.id_to_token(id) for id in np.flatnonzero(rows < 0).tolist()]
    assert not any(word.removeprefix("##").isalnum() for word in left_out)

    splitter, differing = Splitter(table), []
    for batch in Batches(texts):
        tokens = splitter.split(batch)
        ours = np.split(tokens.ids, tokens.offsets[1:-1])
        theirs = teacher.encode_batch_fast(batch.texts, add_special_tokens=False)
        for text, own, encoding in zip(batch.texts, ours, theirs, strict=True):
            if own.tolist() != [row for row in rows[encoding.ids].tolist() if row >= 0]:
                differing.append(text)
    # The teacher gives up on a word that touches an emoji, and takes no letter in NFKC.
    for text in differing:
        spaced = re.sub("[\u2600-\u27bf\U0001f000-\U0001faff]", r" \g<0> ", text)
        theirs = teacher.encode(unicodedata.normalize("NFKC", spaced), add_special_tokens=False)
        ours = splitter.split(next(iter(Batches([text])))).ids
        assert ours.tolist() == [row for row in rows[theirs.ids].tolist() if row >= 0], text
