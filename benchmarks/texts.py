"""The texts that the speed benchmarks run on, in several forms."""

import random
import re
from collections.abc import Callable
from pathlib import Path

from compose import WordVectors

TO_CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ",
)
TO_HAN = {code: 0x4E00 + (code | 32) for code in TO_CYRILLIC} | {ord(" "): None}


def sample(files: list[Path], count: int) -> list[str]:
    """Return shuffled lines, lying in memory in order, as if read from one file."""
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    random.Random(0).shuffle(lines)
    return "\n".join(lines[:count]).split("\n")


def in_documents(texts: list[str]) -> list[str]:
    """Join sentences into ASCII documents of about 300 words."""
    plain = [text for text in texts if text.isascii()]
    return [" ".join(plain[at : at + 27]) for at in range(0, len(plain), 27)]


def in_tokens(texts: list[str]) -> list[list[str]]:
    """Split each text into lower-case words."""
    return [re.findall(r"\w+", text.lower()) for text in texts]


def respelt(table: WordVectors, texts: list[str], letters: dict) -> tuple[WordVectors, list[str]]:
    """Respell a table and texts, letter by letter."""
    spelt = {word.translate(letters): row for row, word in enumerate(table.words)}
    table = WordVectors(spelt.keys(), table.matrix[list(spelt.values())])
    return table, [text.translate(letters) for text in texts]


def each(encode: Callable[[str], object], texts: list[str]) -> None:
    """Make one call for each text, as a server does."""
    for text in texts:
        encode(text)
