"""Fit a static table to a sentence encoder."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tqdm import tqdm

from compose._cache import cache_folder
from compose._checks import as_path, check_count, check_flag, refuse
from compose._core import top_directions
from compose._terminal import printable
from compose._types import Floats, PathLike, Texts
from compose.building._least_squares import improve
from compose.building._pieces import choose_pieces, count_pieces, splitter_for
from compose.building._teacher import Teacher, unit
from compose.exceptions import InputError
from compose.text._interface import Batches
from compose.vectors import WordVectors
from compose.vectors._interface import assemble, quantise

_CHUNK = 2048  # texts in one call to a teacher, and in one file of its outputs
_FEWEST_TEXTS = 50
_SIF_A = 1e-3
_WHITENING = 0.25  # 0 keeps the variance along each direction, and 0.5 would level it


def distill(
    teacher: Any,
    texts: Texts,
    *,
    dim: int = 256,
    n_words: int = 30_000,
    rounds: int = 3,
    cache: PathLike | None = None,
    verbose: bool = True,
) -> WordVectors:
    """Fit a table of word pieces whose averages imitate a sentence encoder.

    Each piece starts as the teacher's vector for it alone, weighted down if it is common. Least
    squares then turn each text's average towards the teacher's vector for that text.

    Parameters
    ----------
    teacher : callable, object with ``encode``, str, or list of these
        What to imitate: it maps a list of strings, single words among them, to a matrix. A string
        is a model's name on huggingface.co or its folder, and needs the ``distill`` extra. Several
        teachers count equally.
    texts : iterable of str
        Sentences like those that the table will meet, in any language that the teacher knows.
        Tens of thousands are enough to start with. They are read once; blank ones are skipped.
    dim : int, default=256
        The table's dimension, or the teacher's if that is smaller.
    n_words : int, default=30000
        The most rows that the table may have. If the first teacher splits text as uncased BERT
        does, the rows are its own word pieces. Otherwise they are drawn from the texts. The digits
        and the texts' letters come first.
    rounds : int, default=3
        Rounds of least squares. With 0, the result is the starting point.
    cache : str or path, optional
        Where the teacher's outputs are kept, so that an interrupted or repeated run resumes. By
        default, ``teachers`` in the library's cache folder.
    verbose : bool, default=True
        Show progress, and the agreement with the teacher on held-out texts.

    Returns
    -------
    WordVectors
        Uncased, with the texts' counts. Its rows carry their weights, so use `Additive` or `GEM`.
    """
    check_count("dim", dim, 2)
    check_count("n_words", n_words, 1)
    check_count("rounds", rounds, 0)
    check_flag("verbose", verbose)
    given = list(teacher) if isinstance(teacher, list | tuple) else [teacher]
    if not given:
        refuse("teacher", teacher, "at least one encoder")
    folder = cache_folder("teachers") if cache is None else as_path("cache", cache)
    if folder.is_file():
        refuse("cache", cache, "a folder")
    folder.mkdir(parents=True, exist_ok=True)

    with TemporaryDirectory() as scratch:
        corpus = _Spool(texts, Path(scratch, "texts"))
        teachers = [Teacher(each, folder) for each in given]
        pieces, rules = choose_pieces(teachers[0].model, corpus, n_words)
        splitter = splitter_for(pieces or [" "], rules)
        counts = [count_pieces(splitter, chunk) for chunk in corpus]
        totals: Any = sum(block.sum(axis=0, dtype=np.float64) for block in counts)
        if not np.any(totals):
            raise InputError("The texts hold no words that the teacher's tokenizer knows.")
        alone = _chunks(piece.removeprefix("##") for piece in pieces)
        of_pieces = _Outputs(teachers, alone, len(pieces), "pieces", verbose)
        of_texts = _Outputs(teachers, corpus, corpus.n_texts, "texts", verbose)
    if verbose and (n_reused := sum(each.n_reused for each in teachers)):
        message = f"Reused {n_reused:,} outputs of the teacher from {folder}."
        print(printable(message), file=sys.stderr)

    axes, stretch = _target_space(of_texts, dim)
    start = np.concatenate([(rows @ axes) * stretch for rows in of_pieces.centred()])
    start *= (_SIF_A / (_SIF_A + totals / totals.sum()))[:, np.newaxis]
    every = max(20, corpus.n_texts // 2000)

    def blocks(held_out: bool) -> Iterator[tuple[Any, Floats]]:
        for at, (block, rows) in enumerate(zip(counts, of_texts.centred(), strict=True)):
            chosen = ((at * _CHUNK + np.arange(len(rows))) % every == 0) == held_out
            yield block[chosen.nonzero()[0]], unit((rows[chosen] @ axes) * stretch)

    table = start
    for number in tqdm(range(rounds), "Fitting", unit=" rounds", disable=not verbose):
        table = improve(table, start, blocks(held_out=False), is_first=number == 0)
    table = quantise(table)
    if verbose:
        before, after = (_agreement(each, blocks(held_out=True)) for each in (start, table))
        message = f"Mean cosine with the teacher on held-out texts: {after:.3f}"
        print(f"{message}, from {before:.3f} before fitting.", file=sys.stderr)
    parts = assemble(pieces, table, totals, copy=False)
    return WordVectors._of(parts._replace(pieces=rules, for_averaging=True))


class _Spool:
    """The texts that are not blank, on disk, to be read in chunks any number of times."""

    def __init__(self, texts: Texts, path: Path) -> None:
        self._path, self.n_texts = path, 0
        every = (text for batch in Batches(texts) for text in batch.texts)
        strings = (text if isinstance(text, str) else " ".join(text) for text in every)
        with path.open("w", encoding="ascii") as file:
            for chunk in _chunks(filter(str.strip, strings)):
                print(json.dumps(chunk), file=file)
                self.n_texts += len(chunk)
        if self.n_texts < _FEWEST_TEXTS:
            raise InputError(
                f"Distilling needs at least {_FEWEST_TEXTS} texts, and better tens of thousands, "
                f"but got {self.n_texts}."
            )

    def __iter__(self) -> Iterator[list[str]]:
        with self._path.open(encoding="ascii") as file:
            yield from map(json.loads, file)


class _Outputs:
    """The teachers' unit vectors for some texts, side by side. One chunk is in memory at a time."""

    def __init__(
        self,
        teachers: list[Teacher],
        chunks: Iterable[list[str]],
        total: int,
        what: str,
        verbose: bool,
    ) -> None:
        self._files = []
        with tqdm(
            desc=f"Encoding {what}", total=total, unit=f" {what}", disable=not verbose
        ) as bar:
            for texts in chunks:
                self._files.append([teacher.teach(texts) for teacher in teachers])
                bar.update(len(texts))
        self._mean = sum(rows.sum(axis=0, dtype=np.float64) for rows in self._read()) / total

    def centred(self) -> Iterator[Floats]:
        """Yield the chunks less their mean, at unit length again. A zero row stays zero."""
        for rows in self._read():
            yield unit(rows - np.float32(self._mean)) * rows.any(axis=1, keepdims=True)

    def _read(self) -> Iterator[Floats]:
        for files in self._files:
            yield np.hstack([np.load(file) for file in files], dtype=np.float32)


def _target_space(outputs: _Outputs, dim: int) -> tuple[Floats, Floats]:
    """Return the teacher's main directions, as columns, and a factor for each."""
    moment: Any = sum((rows.T @ rows).astype(np.float64) for rows in outputs.centred())
    directions, spread = top_directions(moment, dim)
    if len(directions) < 2:
        raise InputError("The teacher gives all the texts nearly the same vector.")
    spread = spread.clip(1e-2 * spread[0])  # Directions that barely vary are mostly noise.
    stretch = (spread / np.sqrt(np.mean(spread**2))) ** (-2 * _WHITENING)
    return directions.T, stretch.astype(np.float32)


def _agreement(table: Floats, blocks: Iterable[tuple[Any, Floats]]) -> float:
    cosines = [(unit(counts @ table) * targets).sum(axis=1) for counts, targets in blocks]
    return float(np.concatenate(cosines).mean())


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    texts = iter(texts)
    while chunk := list(islice(texts, _CHUNK)):
        yield chunk
