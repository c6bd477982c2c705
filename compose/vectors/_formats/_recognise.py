"""Tell formats apart by their content."""

import re
import struct
from pathlib import Path

from compose._checks import brief
from compose.exceptions import FormatError
from compose.vectors._formats._folder import STORE
from compose.vectors._formats._rows import HEADER, as_utf8, is_number

HEAD = 1 << 22
FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
SPACY_FOLDERS = ("key2row", "vocab/key2row", "*/vocab/key2row")
MODEL2VEC_FOLDERS = ("0_StaticEmbedding", ".")

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c(copy_reg|gensim[\w.]*)\n")
_OTHER_FILES = {
    rb"\x93NUMPY": "a NumPy array, which has no words. Pass WordVectors(words, np.load(path))",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself. Run git lfs pull",
    rb"(?i)\s*<(!doctype html|html[ >])": "a web page. The download may have failed",
    rb"(?s).{257}ustar(\0|  \0)": "a tar archive. Unpack it first",
    rb"(?s).{4}\0{4}\{\"": "a safetensors file. For a model2vec model, name its folder",
}


def file(head: bytes, name: str, has_word_file: bool) -> str:
    """Name the format of a file that starts with `head`."""
    if head.startswith(FASTTEXT_MAGIC) or _is_old_fasttext(head):
        return "fasttext"
    if _PICKLE.match(head):
        return "gensim"
    for start, description in _OTHER_FILES.items():
        if re.match(start, head):
            raise FormatError(f"{name} is {description}.")
    head = next(as_utf8(iter([head]), name), b"")
    if not (header := HEADER.match(head)):
        return _without_header(head, name, has_word_file)
    return "word2vec" if is_text(head[header.end() :], int(header[2])) else "word2vec-binary"


def is_text(body: bytes, dim: int) -> bool:
    """Tell whether what follows a header holds its numbers as text, be they right or wrong."""
    fields = body.lstrip().partition(b"\n")[0].split()[1:]
    if 0 < dim <= len(fields) and all(map(is_number, fields[-dim:])):
        return True
    sample = body[: max(8 * dim, 4096)]
    numbers = b"".join(line.partition(b" ")[2] for line in sample.splitlines())
    return not _CONTROL.search(sample) and 10 * sum(byte > 127 for byte in numbers) <= len(numbers)


def folder(path: Path) -> str:
    """Name the format of a folder."""
    if (path / STORE.marker).exists():
        return "compose"
    if any(any(path.glob(pattern)) for pattern in SPACY_FOLDERS):
        return "spacy"
    if any((path / inner / "model.safetensors").exists() for inner in MODEL2VEC_FOLDERS):
        return "model2vec"
    if (path / "composer.json").exists():
        raise FormatError(f"{path} is a saved composer, not a table. Open it with compose.load.")
    names = sorted(entry.name for entry in path.iterdir())
    raise FormatError(
        f"The folder {path} is not a saved table (it has no {STORE.marker}), a spaCy vocabulary or "
        f"a model2vec model. If one of its files holds the vectors, name that: {brief(names)}."
    )


def _without_header(head: bytes, name: str, has_word_file: bool) -> str:
    """Tell GloVe's files from the projector's, and refuse what would only pass for either."""
    rows = [fields for line in head[: 1 << 18].splitlines()[:100] if (fields := line.split())]
    if not rows:
        return "glove"
    if all(fields[0].isdigit() for fields in rows):
        raise FormatError(
            f"{name} has no words: every line starts with a whole number. If those are the words, "
            'pass format="glove". If the words are in a file beside it, pass format="projector".'
        )
    # Beside a file of words, a few faulty numbers do not turn the first column into words.
    starts = [fields[0] for fields in rows if is_number(fields[0])]
    is_mostly = has_word_file and 2 * sum(b"." in start for start in starts) > len(rows)
    format = "projector" if len(starts) == len(rows) or is_mostly else "glove"
    columns = rows[0] if format == "projector" else rows[0][1:]
    if len(columns) > 2 and columns == [b"%d" % n for n in range(len(columns))]:
        looks = "starts with the numbers of its columns, as pandas writes them"
    elif re.match(rb"[^\t\n]+\t\d+\t[^\t\n ]+ [^\t\n ]", head):
        looks = "has a count or an id between each word and its vector"
    elif format == "glove" and all(len(fields) == 2 and fields[1].isdigit() for fields in rows):
        looks = "looks like a list of word counts"
    else:
        return format
    raise FormatError(f'{name} {looks}. If it is a table all the same, pass format="{format}".')


def _is_old_fasttext(head: bytes) -> bool:
    """Tell whether a file starts with plausible training settings. Early ones had no magic."""
    if len(head) < 48:
        return False
    dim, *_, loss, model, _, shortest, longest, _ = struct.unpack_from("<12I", head)
    return bool(0 < dim < 1 << 16 and 0 < loss < 5 and 0 < model < 4 and shortest | longest < 256)
