"""Choose the word pieces of a new table, and count them in texts."""

import json
import string
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from scipy import sparse

from compose._checks import warn
from compose.exceptions import VocabularyWarning
from compose.text._interface import Batches, decode, pack
from compose.vectors import WordVectors
from compose.vectors._interface import (
    LETTER,
    UNSPACED,
    Parts,
    Splitter,
    alphabet,
    bert_alphabet,
    folded_forms,
    plain_spelling,
)

Rules = Literal["bert", "words"]

_LONGEST_FRAGMENT = 4
_SHARE_OF_FRAGMENTS = 0.2


def choose_pieces(model: Any, chunks: Iterable[list[str]], n_words: int) -> tuple[list[str], Rules]:
    """Take the teacher's pieces if it splits as uncased BERT does, or else draw some from texts."""
    own = _bert_pieces(model)
    rules: Rules = "words" if own is None else "bert"
    words = _count_words(chunks, rules)
    characters = _characters(words, rules)
    if len(characters) > n_words:
        message = f"n_words={n_words} leaves letters without a row. All need {len(characters):,}."
        warn(message, VocabularyWarning)
    if own is None:
        return list(dict.fromkeys(characters + _draw_pieces(words, n_words)))[:n_words], rules
    splitter = splitter_for(pieces := list(dict.fromkeys(own + characters)), rules)
    counts: Any = sum(count_pieces(splitter, texts).sum(axis=0) for texts in chunks)
    is_spare = ~np.isin(pieces, characters)
    return [pieces[row] for row in sorted(np.lexsort((-counts, is_spare))[:n_words])], rules


def splitter_for(pieces: list[str], rules: Rules | None) -> Splitter:
    """Return a splitter for a table that has no vectors yet."""
    matrix = np.zeros((len(pieces), 1), np.float32)
    return Splitter(WordVectors._of(Parts(pack(pieces), matrix, pieces=rules)))


def count_pieces(splitter: Splitter, texts: list[str]) -> Any:
    """Return a sparse matrix of how often each text holds each piece."""
    blocks = []
    for tokens in map(splitter.split, Batches(texts)):
        content = np.ones(len(tokens.ids), np.float32), tokens.ids, tokens.offsets
        blocks.append(sparse.csr_array(content, (len(tokens), len(splitter.table)), copy=True))
        blocks[-1].sum_duplicates()
    return sparse.vstack(blocks, "csr")


def _bert_pieces(model: Any) -> list[str] | None:
    """Return those of a Hugging Face model's pieces that hold no punctuation."""
    tokenizer = getattr(getattr(model, "tokenizer", None), "backend_tokenizer", None)
    if tokenizer is None:
        return None
    description = json.loads(tokenizer.to_str())
    splitting, normalizer = description["model"], description["normalizer"] or {}
    if not (
        (splitting["type"], splitting.get("continuing_subword_prefix")) == ("WordPiece", "##")
        and (normalizer.get("type"), normalizer.get("lowercase")) == ("BertNormalizer", True)
        and normalizer["strip_accents"] is not False
    ):
        return None
    kinds, rows = bert_alphabet().kinds, splitting["vocab"]
    special = {token["content"] for token in description["added_tokens"]}
    return [
        piece
        for piece in sorted(rows.keys() - special, key=rows.get)
        if all(kinds[ord(char)] >= UNSPACED for char in piece.removeprefix("##") or "#")
    ]


def _characters(words: Counter[str], rules: Rules) -> list[str]:
    """Return the pieces that spell any number and any of some words, the commonest first."""
    kinds, counts = (bert_alphabet() if rules == "bert" else alphabet()).kinds, Counter[str]()
    counts.update(char for word in [*words, string.digits] for char in word)
    return [
        prefix + char
        for char, _ in counts.most_common()
        for prefix in (["", "##"] if kinds[ord(char)] >= LETTER else [""])
    ]


def _draw_pieces(words: Counter[str], n_words: int) -> list[str]:
    """Return the commonest fragments of words, and then the words from the commonest down."""
    fragments, kinds = Counter[str](), alphabet().kinds
    for word in words:
        if kinds[ord(word[0])] == UNSPACED:
            continue
        for size in range(2, min(len(word), _LONGEST_FRAGMENT + 1)):
            fragments[word[:size]] += 1
            fragments.update(f"##{word[at : at + size]}" for at in range(1, len(word) - size + 1))
    common = fragments.most_common(int(_SHARE_OF_FRAGMENTS * n_words))
    return [piece for piece, count in common if count > 2] + [w for w, _ in words.most_common()]


def _count_words(chunks: Iterable[list[str]], rules: Rules) -> Counter[str]:
    """Count words. In a script without spaces, count characters, and pairs of them that recur."""
    words, pairs = Counter[str](), Counter[str]()
    splitter, forms = splitter_for([" "], rules), folded_forms(rules == "bert")

    def key(word: str) -> str:
        return plain_spelling(word).translate(forms)

    for texts in chunks:
        for trace in map(splitter.trace, Batches(texts)):
            words.update(map(key, trace.words(slice(None))))
            touching = (trace.spans[1:, 0] == trace.spans[:-1, 1]).nonzero()[0]
            spans = zip(trace.spans[touching, 0], trace.spans[touching + 1, 1], strict=True)
            pairs.update(key(decode(trace.data[start:end])) for start, end in spans)
    return words + Counter({pair: count for pair, count in pairs.items() if count >= 5})
