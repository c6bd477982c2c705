"""fastText's binary models. gensim's reader never returns from one that is cut off in a word."""

import io
import struct
from typing import Any

import numpy as np

from compose._types import Floats
from compose.exceptions import FormatError
from compose.vectors._formats._recognise import FASTTEXT_MAGIC
from compose.vectors._formats._rows import BLOCK, LONGEST_WORD, check_dim, decode_words
from compose.vectors._ngrams import average_with_ngrams, mark
from compose.vectors._parts import Ngrams, Parts, assemble, first_bad_row

_NEWEST_VERSION = 12


def read(file: io.BufferedReader, name: str) -> Parts:
    """Read the settings, the words with their counts, and the input matrix."""
    reader = _Reader(file, name)
    is_new = file.peek(4).startswith(FASTTEXT_MAGIC)
    if is_new and (version := reader.unpack("<2i")[1]) > _NEWEST_VERSION:
        raise FormatError(f"{name} is in version {version} of fastText's format, which is unknown.")
    dim, *_, n_buckets, shortest, longest, _, _ = reader.unpack("<12id")
    check_dim(dim, name)
    n_entries, n_words, n_labels, _ = reader.unpack("<3iq")
    if n_labels > 0:
        raise FormatError(
            f"{name} is a supervised fastText model, whose vectors serve only its own labels. "
            "Use an unsupervised one, or the .vec file beside it."
        )
    n_pruned = reader.unpack("<q")[0] if is_new else -1
    if n_entries != n_words or min(n_words - 1, n_buckets, shortest, longest) < 0:
        raise reader.damaged("its header is impossible")
    words, counts = [], []
    for _ in range(n_words):
        words.append(reader.word())
        counts.append(reader.unpack("<qb")[0])
    if n_pruned > 0 or (is_new and reader.unpack("<?")[0]):
        raise FormatError(f"{name} is a quantised fastText model. Use the full .bin or the .vec.")
    if reader.unpack("<2q") != (n_words + n_buckets, dim) or min(counts) < 0:
        raise reader.damaged("its matrix does not fit its words")
    matrix, buckets = reader.matrix(n_words, dim), reader.matrix(n_buckets, dim)
    # The output matrix is of no use here, but its size shows that the file is whole.
    *_, n_rows, n_columns = reader.unpack("<?2q" if is_new else "<2q")
    if sum(map(len, iter(lambda: file.read(BLOCK), b""))) != 4 * n_rows * n_columns:
        raise reader.damaged("its last matrix has the wrong size")

    spelt = decode_words(words, name, may_be_western=False)
    ngrams = (
        Ngrams(buckets, shortest, longest) if n_buckets and longest >= max(shortest, 1) else None
    )
    if ngrams is not None:
        average_with_ngrams(mark(spelt), ngrams, matrix, n_given=1)
    return assemble(spelt, matrix, counts if any(counts) else None, copy=False)._replace(
        ngrams=ngrams
    )


class _Reader:
    def __init__(self, file: io.BufferedReader, name: str) -> None:
        self._file, self._name = file, name

    def damaged(self, cause: str) -> FormatError:
        return FormatError(f"{self._name} is a damaged fastText model: {cause}. Get it again.")

    def read(self, size: int) -> bytes:
        if len(data := self._file.read(size)) < size:
            raise self.damaged("it is cut off")
        return data

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def word(self) -> bytes:
        word = bytearray()
        while (byte := self.read(1)) != b"\0":
            word += byte
            if len(word) > LONGEST_WORD:
                raise self.damaged("a word has no end")
        return bytes(word)

    def matrix(self, n_rows: int, dim: int) -> Floats:
        """Read in blocks, so that a false size costs no more memory than the file has bytes."""
        data, size = bytearray(), 4 * n_rows * dim
        while len(data) < size:
            data += self.read(min(BLOCK, size - len(data)))
        matrix = np.frombuffer(data, "<f4").astype(np.float32, copy=False).reshape(n_rows, dim)
        if first_bad_row(matrix) is not None:
            raise self.damaged("it holds NaN or an infinity")
        return matrix
