"""What can happen to stored files."""

import os
from pathlib import Path

import pytest

import compose
from compose import Additive, WordVectors
from tests.inputs import require

KINDS = {
    "table": (WordVectors.save, WordVectors.load),
    "composer": (
        lambda table, folder: Additive(table).save(folder),
        lambda folder, **options: compose.load(folder, **options).vectors,
    ),
}
each_kind = pytest.mark.parametrize(("save", "load"), KINDS.values(), ids=KINDS)


def flip_a_bit(path):
    """Change the lowest bit of a number in the middle of an array."""
    content = bytearray(path.read_bytes())
    content[len(content) // 16 * 8] ^= 1
    path.write_bytes(content)


def age(path):
    """Let a file or folder seem long untouched."""
    for each in (path, *path.rglob("*")):
        os.utime(each, (0, 0))


def fill_disk(patch, pattern):
    """Let the files that match be written to a device that is always full."""
    full, real_open = require(Path("/dev/full")), Path.open

    def open_full(path, mode="r", *args, **kwargs):
        return real_open(
            full if "w" in mode and path.match(pattern) else path, mode, *args, **kwargs
        )

    patch.setattr(Path, "open", open_full)
