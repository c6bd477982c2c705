import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from compose import WordVectors, _store
from compose.vectors import _converted, _formats
from tests.damage import age, flip_a_bit
from tests.inputs import write_word2vec

# Loads argv[1] through the cache. With argv[2], dies in the middle of writing the entry.
SCRIPT = """
import os, sys, numpy
from compose.vectors import WordVectors, _converted
_converted._SMALLEST = 0
if sys.argv[2:]:
    save = numpy.save
    numpy.save = lambda *args, **kwargs: (save(*args, **kwargs), os._exit(9))
print(WordVectors.load(sys.argv[1]).fingerprint)
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(_converted, "_SMALLEST", 0)
    table = WordVectors(map(str, range(3000)), np.random.default_rng(0).normal(size=(3000, 100)))
    write_word2vec(table, tmp_path / "table.bin", binary=True)
    return tmp_path / "table.bin", table


@pytest.fixture
def reads(monkeypatch):
    calls, read = [], _formats.read
    monkeypatch.setattr(_formats, "read", lambda *args: calls.append(args) or read(*args))
    return calls


def entries():
    return sorted(Path(os.environ["COMPOSE_CACHE"], "tables").glob("*"))


def is_mapped(array):
    return isinstance(array, np.memmap) or (hasattr(array, "base") and is_mapped(array.base))


def test_a_file_is_parsed_once_and_then_mapped(source, reads, monkeypatch):
    monkeypatch.setattr(_store, "LARGEST_READ", 1 << 20)
    path, table = source
    assert len(WordVectors.load(path, limit=5)) == 5
    for _ in range(2):
        loaded = WordVectors.load(path)
        assert loaded.fingerprint == table.fingerprint
        assert is_mapped(loaded.matrix)
    assert WordVectors.load(path, limit=5).words == table.words[:5]
    assert len(reads) == 2


def test_a_change_is_noticed_even_with_the_same_size_and_date(source):
    path, table = source
    before, status = WordVectors.load(path), path.stat()
    path.write_bytes(path.read_bytes()[:-4] + np.float32(7).tobytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert WordVectors.load(path).matrix[-1, -1] == 7
    assert len(entries()) == 1
    assert before.fingerprint == table.fingerprint


@pytest.mark.parametrize("name", ["table.json", "matrix.npy"])
def test_a_damaged_entry_is_made_again(source, reads, name):
    path, table = source
    WordVectors.load(path)
    (entries()[0] / name).write_bytes(b"{")
    assert {WordVectors.load(path).fingerprint for _ in range(2)} == {table.fingerprint}
    assert len(reads) == 2


def test_an_entry_that_is_not_mapped_is_checked_whole(source, reads, monkeypatch):
    monkeypatch.setattr(_store, "_LONG", 1 << 10)
    monkeypatch.setattr(_store, "_END", 1 << 8)
    path, table = source
    WordVectors.load(path)
    flip_a_bit(entries()[0] / "matrix.npy")
    assert WordVectors.load(path).fingerprint == table.fingerprint
    assert len(reads) == 2


def test_a_full_or_unusable_disk_only_costs_time(source, monkeypatch):
    def disk_full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    path, table = source
    monkeypatch.setattr(np, "save", disk_full)
    assert WordVectors.load(path).fingerprint == table.fingerprint
    assert entries() == []
    monkeypatch.setenv("COMPOSE_CACHE", str(path / "under a file"))
    assert WordVectors.load(path).fingerprint == table.fingerprint


def test_processes_that_race_or_are_killed(source):
    path, table = source
    command = [sys.executable, "-c", SCRIPT, path]
    assert subprocess.run([*command, "die"]).returncode == 9
    (abandoned,) = entries()
    age(abandoned)
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert {racer.communicate()[0].strip() for racer in racers} == {table.fingerprint}
    assert [entry.name.endswith("-all") for entry in entries()] == [True]


@pytest.mark.filterwarnings("ignore::compose.exceptions.VocabularyWarning")
def test_a_limit_means_the_same_whatever_is_cached(source):
    source[0].write_text("a 1 1\nb 2 2\na 3 3\nc 4 4\n")
    assert WordVectors.load(source[0]).words == ("a", "b", "c")
    assert WordVectors.load(source[0], limit=3).words == ("a", "b")
