"""Saved tables and composers are checked whole, and stay as they were loaded."""

import json
import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import compose
from compose import Additive, WordVectors, _store
from compose.exceptions import FormatError, ParameterError
from compose.vectors._interface import built_in
from tests.damage import each_kind, flip_a_bit
from tests.inputs import require_module


@pytest.fixture
def long_files(monkeypatch):
    """Let the small table's matrix count as a long file."""
    built_in()  # Saving a composer opens it, and its checksums follow the real limits.
    monkeypatch.setattr(_store, "_LONG", 1 << 12)
    monkeypatch.setattr(_store, "_END", 1 << 8)


def matrix_in(folder):
    return next(folder.rglob("matrix.npy"))


def as_first_released(folder):
    (path,) = folder.glob("*.json")
    manifest = json.loads(path.read_bytes())
    del manifest["whole"]
    path.write_text(json.dumps(manifest))


@each_kind
def test_a_flipped_bit_in_a_long_file_is_noticed(table, tmp_path, long_files, save, load):
    save(table, tmp_path)
    assert load(tmp_path).fingerprint == table.fingerprint
    flip_a_bit(matrix_in(tmp_path))
    for verify in (True, False):
        with pytest.raises(FormatError, match=r"damaged: .*matrix\.npy"):
            load(tmp_path, verify=verify)


@each_kind
def test_the_check_of_a_mapped_array_can_be_skipped(
    table, tmp_path, long_files, monkeypatch, save, load
):
    monkeypatch.setattr(_store, "LARGEST_READ", 1 << 13)
    save(table, tmp_path)
    flip_a_bit(path := matrix_in(tmp_path))
    with pytest.raises(FormatError, match="damaged"):
        load(tmp_path)
    assert (load(tmp_path, verify=False).matrix != table.matrix).sum() == 1
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(FormatError, match="cut off"):
        load(tmp_path, verify=False)
    with pytest.raises(ParameterError, match="verify must be True or False"):
        load(tmp_path, verify="no")


@each_kind
def test_a_folder_without_whole_checksums_opens(table, tmp_path, long_files, save, load):
    save(table, tmp_path)
    as_first_released(tmp_path)
    assert load(tmp_path).fingerprint == table.fingerprint


def test_an_old_composers_table_is_checked_by_its_fingerprint(table, tmp_path, long_files):
    Additive(table).save(tmp_path)
    as_first_released(tmp_path)
    flip_a_bit(matrix_in(tmp_path))
    with pytest.raises(FormatError, match="damaged: its table has changed"):
        compose.load(tmp_path)
    assert compose.load(tmp_path, verify=False).vectors.dim == table.dim


@each_kind
def test_copying_over_a_folder_changes_nothing_that_was_loaded(tmp_path, save, load):
    matrix = np.random.default_rng(0).normal(size=(2, 200_000)).astype(np.float32)
    save(WordVectors(["a", "b"], matrix), tmp_path / "model")
    save(WordVectors(["a", "b"], -matrix), tmp_path / "new")
    loaded = load(tmp_path / "model")
    shutil.copytree(tmp_path / "new", tmp_path / "model", dirs_exist_ok=True)
    assert_array_equal(loaded.matrix, matrix)


def test_a_mapped_array_outlasts_a_save_to_its_folder(table, tmp_path, monkeypatch):
    monkeypatch.setattr(_store, "LARGEST_READ", 1 << 13)
    table.save(tmp_path)
    loaded = WordVectors.load(tmp_path)
    WordVectors(table.words, -table.matrix).save(tmp_path)
    assert_array_equal(loaded.matrix, table.matrix)


def test_a_change_between_checking_and_reading_is_noticed(table, tmp_path, monkeypatch):
    def load_late(path, load=np.load, **options):
        flip_a_bit(path)
        return load(path, **options)

    table.save(tmp_path)
    os.utime(tmp_path / "words.npy", (0, 0))
    monkeypatch.setattr(np, "load", load_late)
    with pytest.raises(FormatError, match=r"words\.npy changed while"):
        WordVectors.load(tmp_path)


def test_gensims_arrays_are_not_mapped_either(table, tmp_path):
    require_module("gensim")
    table.to_gensim().save(str(tmp_path / "table.kv"), sep_limit=1000)
    loaded = WordVectors.load(tmp_path / "table.kv")
    flip_a_bit(tmp_path / "table.kv.vectors.npy")
    assert_array_equal(loaded.matrix, table.matrix)
