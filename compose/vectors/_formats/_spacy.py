"""The vocabulary folder of a spaCy pipeline, read without spaCy."""

import json
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from compose._checks import warn
from compose.exceptions import FormatError, VocabularyWarning
from compose.text._interface import Packed, pack
from compose.vectors._formats._recognise import SPACY_FOLDERS
from compose.vectors._parts import Parts, assemble

# spaCy keys a word by its hash, unless it is also one of spaCy's own labels, as "number" and "root"
# are. Those count up from these keys, and are not in strings.json.
_LABELS = {
    64: (
        "ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB "
        "ENT_TYPE HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM "
        "PART PRON PROPN PUNCT SCONJ SYM VERB X EOL SPACE "
    ),
    380: (
        "PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME "
        "PERCENT MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux "
        "auxpass cc ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod "
        "intj iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl "
        "parataxis partmod pcomp pobj poss possessive preconj prep prt punct quantmod relcl "
        "rcmod root xcomp acl ENT_KB_ID MORPH ENT_ID IDX _ "
    ),
}
_MURMUR, _SHIFT, _SEED = np.uint64(0xC6A4A7935BD1E995), np.uint64(47), np.uint64(1)


def read(folder: Path) -> Parts:
    """Read a pipeline's folder, or the vocab folder in it. A shared row is copied for each word."""
    found = (path.parent for pattern in SPACY_FOLDERS for path in sorted(folder.glob(pattern)))
    vocab = next(found, folder)
    try:
        settings = vocab / "vectors.cfg"
        is_floret = settings.exists() and json.loads(settings.read_bytes()).get("mode") == "floret"
        rows = msgpack.unpackb((vocab / "key2row").read_bytes(), strict_map_key=False)
        if rows and not is_floret:
            return _table(vocab, rows)
    except (OSError, ValueError, TypeError, LookupError, AttributeError, EOFError) as error:
        raise FormatError(f"{vocab} is not a whole spaCy vocabulary: {error}") from None
    if is_floret:
        raise FormatError(f"{vocab} holds floret vectors, which have no table of words.")
    raise FormatError(f"{vocab} holds no word vectors. Use a pipeline that ends in _md or _lg.")


def _table(vocab: Path, rows: dict[int, int]) -> Parts:
    strings = json.loads((vocab / "strings.json").read_bytes())
    words = dict(zip(_murmur(pack(strings)).tolist(), strings, strict=True))
    for first, labels in _LABELS.items():
        words.update(enumerate(labels.split(), first))
    named = {words[key]: row for key, row in rows.items() if key in words}
    chosen: Any = np.array(list(named.values()))
    if not named or chosen.min() < 0:
        raise ValueError("key2row does not match strings.json")
    if len(named) < len(rows):
        warn(
            f"{vocab}: {len(rows) - len(named):,} of {len(rows):,} keys have no word in "
            "strings.json, and were left out.",
            VocabularyWarning,
        )
    return assemble(named.keys(), np.load(vocab / "vectors", mmap_mode="r")[chosen], copy=False)


def _murmur(strings: Packed) -> NDArray[np.uint64]:
    """Hash with MurmurHash64A, a chunk of eight bytes from every string at a time."""
    at, left = strings.offsets[:-1], np.diff(strings.offsets) - 1
    chunks = np.ndarray(len(strings.data) - 7, "<u8", strings.data.data, strides=(1,))
    codes, going = _SEED ^ left.astype(np.uint64) * _MURMUR, left.nonzero()[0]
    for done in range(0, left.max(initial=0), 8):
        going = going[left[going] > done]
        spare = (64 - 8 * np.minimum(left[going] - done, 8)).astype(np.uint64)
        chunk = chunks[at[going] + done] << spare >> spare
        mixed = (chunk * _MURMUR ^ chunk * _MURMUR >> _SHIFT) * _MURMUR
        codes[going] = (codes[going] ^ np.where(spare, chunk, mixed)) * _MURMUR
    codes = (codes ^ codes >> _SHIFT) * _MURMUR
    return np.asarray(codes ^ codes >> _SHIFT)
