import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compose import WordVectors
from compose.exceptions import FormatError, InputError
from compose.vectors._formats._folder import STORE, to_stored
from compose.vectors._quantised import quantise
from tests.inputs import require_module


def test_round_trip(table, tmp_path):
    model = require_module("gensim.models").FastText(
        [["cat"]], vector_size=4, min_count=1, bucket=9
    )
    fasttext = WordVectors.from_gensim(model)
    odd = WordVectors(["", "a\0b", "\ud800\n"], [[0.0], [-1e-40], [3e38]], {"a\0b": 2, "c": 1})
    for saved in (table, fasttext, odd):
        saved.save(tmp_path / "table")
        assert WordVectors.load(tmp_path / "table").fingerprint == saved.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["table"]


def test_limit(table, tmp_path):
    table.save(tmp_path)
    expected = WordVectors(table.words[:3], table.matrix[:3], table.counts[:3])
    assert WordVectors.load(tmp_path, limit=3).fingerprint == expected.fingerprint


def test_a_quantised_table_takes_a_byte_a_number_and_loses_nothing_more(table, tmp_path):
    rounded = WordVectors(table.words, quantise(table.matrix))
    assert np.abs(rounded.matrix - table.matrix).max() < np.abs(table.matrix).max() / 250
    rounded.save(tmp_path)
    assert np.load(tmp_path / "matrix.npy").dtype == np.int8
    assert pickle.dumps(WordVectors.load(tmp_path)) == pickle.dumps(rounded)


def test_saving_never_deletes_other_files(table, tmp_path):
    table.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    for target in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match=r"notes\.txt"):
            table.save(target)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_saving_keeps_the_working_folder_and_a_folders_permissions(table, tmp_path, monkeypatch):
    (folder := tmp_path / "private").mkdir(0o700)
    monkeypatch.chdir(folder)
    table.save(".")
    assert WordVectors.load(".").fingerprint == table.fingerprint
    with pytest.raises(InputError, match="the working folder"):
        table.save(".")
    monkeypatch.chdir(tmp_path)
    table.save(folder)
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_failed_save_leaves_the_old_table(table, tmp_path, monkeypatch):
    def disk_full(*args, **kwargs):
        raise OSError("No space left on device")

    table.save(tmp_path / "table")
    monkeypatch.setattr(np, "save", disk_full)
    with pytest.raises(OSError, match="No space"):
        WordVectors(["a"], [[1]]).save(tmp_path / "table")
    assert WordVectors.load(tmp_path / "table").fingerprint == table.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["table"]


def test_a_newer_format_is_refused(table, tmp_path):
    table.save(tmp_path)
    (tmp_path / "table.json").write_text(json.dumps({"format": "compose-table", "version": 99}))
    with pytest.raises(FormatError, match=r"version 99.*Upgrade"):
        WordVectors.load(tmp_path)


@given(st.data())
def test_damage_gives_the_right_table_or_an_error(table, tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("table")
    table.save(folder)
    path = data.draw(st.sampled_from(sorted(folder.iterdir())))
    content = path.read_bytes()
    at = data.draw(st.integers(0, len(content) - 1))
    tail = data.draw(st.sampled_from([b"", content[at + 1 :]]))
    path.write_bytes(content[:at] + data.draw(st.binary(max_size=2)) + tail)
    try:
        assert WordVectors.load(folder).fingerprint == table.fingerprint
    except FormatError as error:
        assert str(folder) in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("offsets", lambda offsets: offsets + 1),
        ("matrix", lambda matrix: matrix[1:]),
        ("matrix", lambda matrix: matrix.astype(float)),
        ("words", lambda words: words | 0x80),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(table, tmp_path, name, change):
    arrays, settings = to_stored(table._parts)
    STORE.write(tmp_path, arrays | {name: change(arrays[name])}, settings)
    with pytest.raises(FormatError, match="damaged"):
        WordVectors.load(tmp_path)
