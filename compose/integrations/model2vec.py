"""Write a composer as a model2vec folder. This needs the ``hub`` extra, and not model2vec."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from compose._atomic import new_folder
from compose._checks import as_path, brief, import_extra, refuse, warn
from compose._core import RowWeights, State, overrides, state_of
from compose._types import Flags, Floats, Offsets, PathLike
from compose.composers import Composer
from compose.exceptions import ParameterError, VocabularyWarning
from compose.vectors._interface import LETTER, UNSPACED, alphabet, bert_alphabet

__all__ = ["export"]

# In tokenizers, the time to cut a word into pieces grows with the cube of its length.
_LONGEST_WORD = 1000
# Words of scripts without spaces are alternatives of one pattern, which are tried in turn.
_MOST_UNSPACED = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")  # tokenizers accepts none


def export(composer: Composer, folder: PathLike) -> None:
    """Write a weighted sum as a folder that model2vec opens, and that gives the same vectors.

    The weights and the removed components are folded into the rows. The folder's tokenizer follows
    the composer's `tokenizer`, `case` and `stop_words`, and truncates nothing. On a table that has
    both ``us`` and ``US``, it skips a spelling such as ``uS`` that the table lacks.

    Parameters
    ----------
    composer : Composer
        An `Additive`, a `SIF` or a `USIF` of the ``"paper"`` variant, fitted if it needs to be.
    folder : str or path
        A new or empty folder, or an earlier export, which is replaced.

    Raises
    ------
    ParameterError
        If model2vec cannot do what the composer does.

    Warns
    -----
    VocabularyWarning
        If model2vec will skip words that the composer finds, such as those built from n-grams.
    """
    if not isinstance(composer, Composer):
        refuse("composer", composer, "a composer, such as SIF().fit(texts)")
    target, state = as_path("folder", folder), state_of(composer)
    weighting = _weighting(composer, state)
    safetensors = import_extra("safetensors.numpy", "hub")
    has_own = state.table._parts.tokenizer is not None and state.method.tokenizer == "auto"
    tokenizer, rows = _own_tokenizer(state) if has_own else _new_tokenizer(state)
    used, mapping = np.unique(rows, return_inverse=True)
    if len(used) == len(rows):  # Without a mapping, more programs can read the folder.
        tensors: dict[str, Any] = {"embeddings": _folded(state, weighting, np.array(rows))}
    else:
        tensors = {"embeddings": _folded(state, weighting, used), "mapping": mapping}
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": state.table.dim,
        "embedding_dtype": "float32",
        "normalize": bool(state.method.normalize),
        "max_length": None,
        "files": ["model.safetensors", "tokenizer.json"],  # what a later export may replace
    }
    with new_folder(target, "config.json") as scratch:
        (scratch / "model.safetensors").write_bytes(safetensors.save(tensors))
        (scratch / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
        (scratch / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def _weighting(composer: Composer, state: State) -> RowWeights:
    """Return the composer's weights, if a mean of rows can stand for it."""
    method, weighting = state.method, state.weighting()
    for name in ("compose", "encode", "transform"):
        if overrides(composer, name):
            raise ParameterError(
                f"{type(composer).__name__} has its own {name}, which model2vec cannot run. "
                "Export a plain Additive, SIF or USIF."
            )
    if not isinstance(weighting, RowWeights):
        raise ParameterError(
            f"This {state.name} is not a sum in which each word has one weight, which is all that "
            'model2vec computes. Export an Additive, a SIF, or a USIF with variant="paper".'
        )
    if not (weighting.average or method.normalize):
        raise ParameterError(
            "model2vec divides by the number of words. Set average=True or normalize=True."
        )
    if method.tokenizer not in ("auto", "words", "whitespace"):
        refuse("tokenizer, for model2vec,", method.tokenizer, "'auto', 'words' or 'whitespace'")
    if state.table._parts.ngrams is not None:
        warn(
            "model2vec will skip the unknown words that this table builds from n-grams, so texts "
            "that hold one get other vectors. composer.coverage(texts).built tells their share.",
            VocabularyWarning,
        )
    return weighting


def _folded(state: State, weighting: RowWeights, rows: Offsets) -> Floats:
    """Weight some rows, and remove the directions from each. Row -1, the unknown word, is zero."""
    matrix: Floats = state.table.matrix[rows]
    matrix[rows < 0] = 0
    if weighting.weights is not None:
        matrix *= weighting.weights[rows, np.newaxis]
    if weighting.directions is not None:
        directions = weighting.directions.astype(np.float64)
        for block in gen_batches(len(matrix), 4096):
            matrix[block] -= matrix[block] @ directions.T @ directions
    return matrix


def _own_tokenizer(state: State) -> tuple[Any, list[int]]:
    """Return the tokenizer that came with the table, and the row of each of its ids."""
    library = import_extra("tokenizers", "hub")
    tokenizer = library.Tokenizer.from_buffer(state.table._parts.tokenizer)
    if state.splitter.stop_words:
        raise ParameterError(
            "The table's own tokenizer cannot drop stop words. Set stop_words=None, or give those "
            "words a weight of 0."
        )
    if tokenizer.get_vocab_size() > len(state.table):
        raise ParameterError(
            "The table lacks rows for some of its tokenizer's words. Load it without a limit."
        )
    if prompt := state.table._parts.prompt:
        raise ParameterError(
            f"The table puts the prompt {brief(prompt)} before each text, which model2vec cannot "
            "do. Save the model without a default prompt, and add it to the texts yourself."
        )
    if state.splitter.stand_in >= 0:
        warn(
            "model2vec will skip the unknown token that this table averages in, so texts with an "
            "unknown word get other vectors. composer.coverage(texts).unknown tells their share.",
            VocabularyWarning,
        )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer, list(range(len(state.table)))


def _new_tokenizer(state: State) -> tuple[Any, list[int]]:
    """Return a tokenizer that splits as the composer does, and the row of each of its ids."""
    library = import_extra("tokenizers", "hub")
    normalizers, pre_tokenizers = library.normalizers, library.pre_tokenizers
    method, pieces = state.method, state.table._parts.pieces
    if state.table._vocabulary.is_marked and method.tokenizer != "whitespace":
        raise ParameterError(
            "model2vec cannot split words into this table's SentencePiece keys. Set "
            'tokenizer="whitespace", and give it texts that are split into pieces already.'
        )
    is_bert = pieces == "bert" and method.tokenizer == "auto"
    kinds = (bert_alphabet() if is_bert else alphabet()).kinds
    is_letter = kinds >= (1 if method.tokenizer == "whitespace" else LETTER)
    letter = _one_of(is_letter)

    steps = [normalizers.Lowercase(), normalizers.Replace("ς", "σ")]
    if pieces == "bert":
        steps = [normalizers.BertNormalizer(handle_chinese_chars=False)]
    nfc, fold = normalizers.NFC().normalize_str, normalizers.Sequence(steps).normalize_str
    rows, folds = _vocabulary(state.table.words, "lower" if pieces else method.case, nfc, fold)
    words = _word_pattern(rows, is_letter, (kinds == UNSPACED) & ~is_letter)
    splits = [pre_tokenizers.Split(library.Regex(words), "removed", invert=True)]

    stop_words = [nfc(word) for word in state.splitter.stop_words if not _SURROGATE.search(word)]
    if lower := [fold(word) for word in stop_words if word == word.lower()]:
        pattern = rf"\A{'' if folds else '(?i)'}{_any_of(lower)}\z"
        splits.append(pre_tokenizers.Split(library.Regex(pattern), "removed"))
    steps = steps if folds else []
    # Those with a capital are dropped only as typed, and so before the case is folded.
    capitals = [word for word in stop_words if word != word.lower()]
    if capitals := [word for word in capitals if is_letter[list(map(ord, word))].all()]:
        pattern = f"(?<!{letter}){_any_of(capitals)}(?!{letter})"
        steps.insert(0, normalizers.Replace(library.Regex(pattern), " "))

    unknown = "[UNK]"
    while unknown in rows:
        unknown = f"[{unknown}]"
    rows[unknown] = -1
    ids = {word: number for number, word in enumerate(rows)}
    tokenizer = library.Tokenizer(
        library.models.WordPiece(ids, unk_token=unknown, max_input_chars_per_word=_LONGEST_WORD)
        if pieces
        else library.models.WordLevel(ids, unk_token=unknown)
    )
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), *steps])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splits)
    return tokenizer, list(rows.values())


def _vocabulary(
    words: Iterable[str], case: str, nfc: Callable[[str], str], fold: Callable[[str], str]
) -> tuple[dict[str, int], bool]:
    """Return the row of each spelling, and whether text must have its case folded to match them."""
    typed: dict[str, int] = {}
    for row, word in enumerate(words):
        if not _SURROGATE.search(word):
            typed.setdefault(nfc(word), row)
    if case == "exact":
        return typed, False
    chosen: dict[str, str] = {}
    for word in typed:
        first = chosen.setdefault(key := fold(word), word)
        if word == word.lower() and first != first.lower():
            chosen[key] = word
    if case == "lower" or len(chosen) == len(typed):
        return {key: typed[word] for key, word in chosen.items()}, True
    # A tokenizer cannot try a word as typed and then folded, so the usual spellings are listed.
    for key, word in chosen.items():
        for spelling in (word.lower(), word.capitalize(), word.upper()):
            if spelling not in typed and fold(spelling) == key:
                typed[spelling] = typed[word]
    return typed, False


def _word_pattern(words: Iterable[str], is_letter: Flags, is_unspaced: Flags) -> str:
    """Return a pattern for a run of letters, or the longest word of a script without spaces."""
    letter = _one_of(is_letter)
    if not is_unspaced.any():
        return f"{letter}+"
    unspaced, is_either = _one_of(is_unspaced), is_letter | is_unspaced
    spelt = ((word, list(map(ord, word))) for word in words if len(word) > 1 and not word.isascii())
    joined = [word for word, codes in spelt if is_unspaced[codes].any() and is_either[codes].all()]
    if len(joined) > _MOST_UNSPACED:
        warn(
            f"model2vec will find only the first {_MOST_UNSPACED:,} of the table's {len(joined):,} "
            "words in scripts without spaces, such as Chinese. If your texts are in one, put "
            'spaces between their words, and set tokenizer="whitespace".',
            VocabularyWarning,
        )
    pattern = rf"{letter}+|{unspaced}\p{{M}}*"
    if not joined:
        return pattern
    ends = rf"(?!\p{{M}})(?:(?<!{letter})|(?!{letter}))"
    return f"(?={letter}*{unspaced}){_any_of(joined[:_MOST_UNSPACED])}{ends}|{pattern}"


def _one_of(is_member: Flags) -> str:
    """Return a pattern for one character, given a flag for each code point."""
    is_member = is_member.copy()
    is_member[0xD800:0xE000] = False
    edges = np.flatnonzero(np.diff(is_member, prepend=False, append=False)).reshape(-1, 2)
    return "[" + "".join(rf"\x{{{first:x}}}-\x{{{end - 1:x}}}" for first, end in edges) + "]"


def _any_of(words: Iterable[str]) -> str:
    """Return a pattern that tries the longest of some words first."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"
