"""A save may be stopped at any point, or meet another."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from compose import WordVectors, _store
from compose._atomic import new_file, new_folder
from compose.exceptions import ComposeError, DiskFullError
from tests.damage import age, each_kind, fill_disk

OLD, NEW, NEXT = (WordVectors([word], [[1, 0.3]]) for word in ("old", "new", "next"))
each_start = pytest.mark.parametrize("start", ["absent", "empty", "saved"])


def prepare(folder, start, save):
    folder.parent.mkdir()
    if start == "empty":
        folder.mkdir()
    elif start == "saved":
        save(OLD, folder)
    return folder


def at_each_step(patch, act):
    """Call `act` before each change to the disk, but not for its own."""
    is_acting = []

    def after_act(change):
        def step(*args, **kwargs):
            if not is_acting:
                is_acting.append(True)
                try:
                    act()
                finally:
                    is_acting.clear()
            return change(*args, **kwargs)

        return step

    for name in ("mkdir", "rename", "unlink", "rmdir"):
        patch.setattr(os, name, after_act(getattr(os, name)))
    for name in ("_describe", "_checksum"):  # These follow the writing of an array, and of all.
        patch.setattr(_store, name, after_act(getattr(_store, name)))


def word_in(folder, load):
    try:
        return load(folder).words[0]
    except ComposeError:
        return None


def check_old_then_new(words, start):
    before = "old" if start == "saved" else None
    assert set(words) - {"new"} == {before}
    assert words == sorted(words, key=lambda word: word == "new")


def hidden(folder):
    return list(folder.parent.rglob(".*"))


@pytest.fixture
def killed(tmp_path, monkeypatch, start, save):
    """The folder as a kill at each step of a save would leave it."""
    folder, copies = prepare(tmp_path / "live" / "[model]", start, save), []

    def copy():
        copies.append(shutil.copytree(folder.parent, tmp_path / str(len(copies))) / folder.name)

    with monkeypatch.context() as patch:
        at_each_step(patch, copy)
        save(NEW, folder)
    return [*copies, folder]


@each_kind
@each_start
def test_a_load_after_a_kill_gives_the_old_or_the_new(killed, start, load):
    words = [word_in(folder, load) for folder in killed]
    check_old_then_new(words, start)
    assert words[-1] == "new"


@each_kind
@each_start
def test_a_save_after_a_kill_succeeds_and_clears_up(killed, save, load):
    for folder in killed:
        save(NEXT, folder)
        assert word_in(folder, load) == "next"
        for leftover in hidden(folder):
            assert leftover.parent == folder.parent
            age(leftover)
        save(NEXT, folder)
        assert hidden(folder) == []


@each_start
def test_a_load_at_any_point_does_not_disturb_a_save(tmp_path, monkeypatch, start):
    folder, words = prepare(tmp_path / "live" / "model", start, WordVectors.save), []
    at_each_step(monkeypatch, lambda: words.append(word_in(folder, WordVectors.load)))
    NEW.save(folder)
    monkeypatch.undo()
    check_old_then_new(words, start)
    assert (word_in(folder, WordVectors.load), hidden(folder)) == ("new", [])


@each_start
def test_an_interrupt_at_any_point_loses_nothing(tmp_path, monkeypatch, start):
    words = []
    for stop in count():
        folder, steps = prepare(tmp_path / str(stop) / "model", start, WordVectors.save), count()

        def interrupt(stop=stop, steps=steps):
            if next(steps) == stop:
                raise KeyboardInterrupt

        try:
            with monkeypatch.context() as patch:
                at_each_step(patch, interrupt)
                NEW.save(folder)
            break
        except KeyboardInterrupt:
            assert {path.suffix for path in hidden(folder)} <= {".old"}
            words.append(word_in(folder, WordVectors.load))
    check_old_then_new(words, start)


def test_the_old_folder_comes_back_if_the_new_cannot_take_its_place(tmp_path, monkeypatch):
    def rename(path, target, rename=Path.rename):
        if path.suffix == ".ready":
            raise PermissionError
        return rename(path, target)

    OLD.save(folder := tmp_path / "model")
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(PermissionError):
        NEW.save(folder)
    assert (word_in(folder, WordVectors.load), hidden(folder)) == ("old", [])


def test_a_save_spares_another_that_is_under_way(tmp_path):
    OLD.save(folder := tmp_path / "model")
    with new_folder(folder, "table.json") as scratch:
        NEW.save(scratch)
        NEXT.save(folder)
    assert (word_in(folder, WordVectors.load), hidden(folder)) == ("new", [])


def test_a_save_is_not_recovered_under_a_like_name(tmp_path, monkeypatch):
    OLD.save(folder := tmp_path / ("a" * 40 + "1"))
    other = tmp_path / ("a" * 40 + "2")
    at_each_step(monkeypatch, lambda: word_in(other, WordVectors.load))
    NEW.save(folder)
    assert not other.exists()


def test_what_the_first_release_left_in_an_empty_folder_is_cleared(tmp_path):
    (tmp_path / "model" / ".new.0123456789ab.partial").mkdir(parents=True)
    NEW.save(tmp_path / "model")
    assert hidden(tmp_path / "model") == []


def test_an_abandoned_file_is_removed_by_a_later_write(tmp_path):
    with new_file(tmp_path / "out") as abandoned:
        abandoned.touch()
    abandoned.touch()
    age(abandoned)
    with new_file(tmp_path / "out") as scratch:
        scratch.touch()
    assert hidden(tmp_path / "out") == []


@each_kind
@pytest.mark.parametrize("pattern", ["words.npy", "matrix.npy", "*.json"])
def test_a_full_disk_is_named(table, tmp_path, monkeypatch, save, load, pattern):
    save(OLD, folder := tmp_path / "model")
    fill_disk(monkeypatch, pattern)
    with pytest.raises(DiskFullError, match=r"disk is full, so .*model could not") as caught:
        save(table, folder)
    assert caught.value.errno == errno.ENOSPC
    assert (word_in(folder, load), hidden(folder)) == ("old", [])
