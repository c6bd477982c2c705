import shlex
from pathlib import Path

import numpy as np
import pytest

from compose import GEM, Additive
from compose.cli import _parts
from compose.explore import Index

TABLE = ("--vectors", "table.txt")
ADDITIVE = (*TABLE, "--method", "additive")


def fields(out):
    return [line.split("\t") for line in out.splitlines()]


@pytest.mark.parametrize("part", [7, 1000])
def test_prints_cosine_line_and_text(run, table, texts, monkeypatch, part):
    monkeypatch.setattr(_parts, "_PART_TEXTS", part)
    cosines = GEM(table).fit(texts).similarity("w1 w2", texts)[0]
    best = np.argsort(-cosines)[:4]
    status, out, _ = run("search", "w1 w2", "texts.txt", *TABLE, "--method", "gem", "-n", 4)
    assert status == 0
    assert [row[1:] for row in fields(out)] == [[str(at + 1), texts[at]] for at in best]
    np.testing.assert_allclose([float(row[0]) for row in fields(out)], cosines[best], atol=1e-4)


def test_empty_lines_keep_their_numbers_and_are_not_found(run, monkeypatch):
    monkeypatch.setattr(_parts, "_PART_TEXTS", 2)
    Path("few.txt").write_text("\nw1\nzzz\nw2\tw3\x1b\nw1\n")
    _, out, notes = run("search", "w1", "few.txt", *ADDITIVE)
    assert [row[1:] for row in fields(out)] == [["2", "w1"], ["5", "w1"], ["4", r"w2\tw3\x1b"]]
    assert "at lines 1, 3:" in notes


@pytest.mark.parametrize(
    "options",
    [
        ("--method", "additive"),
        ("--set", "frequencies=zipf", "--set", "a=0.01"),
        ("--method", "gem"),
        ("--load", "model"),
    ],
)
def test_the_suggested_command_explains_the_same_cosine(run, texts, options):
    Path("my texts.csv").write_text("".join(f"1,- it's {text}\n" for text in texts))
    run("embed", "texts.txt", "-o", "x.npy", *TABLE, "--method", "gem", "--save", "model")
    reading = ("--no-header", "--column", "2")
    _, out, notes = run("search", "w1 w2", "my texts.csv", *reading, *TABLE, *options)
    status, explanation, _ = run(*shlex.split(notes.splitlines()[-1])[1:])
    assert (status, f"Cosine {fields(out)[0][0]}" in explanation) == (0, True)


def test_a_long_text_is_not_quoted(run):
    Path("long.txt").write_text("w1 " * 500)
    assert run("search", "w1", "long.txt", *ADDITIVE)[2].endswith(" w1 TEXT\n")


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["zzz"], "w1", "no known word in the query"),
        (["w1"], "", "holds no texts"),
        (["w1"], "zzz", "Every text of"),
        (["w1", "-n", "0"], "w1", "--top must be"),
    ],
)
def test_mistakes(run, arguments, content, message):
    Path("few.txt").write_text(content)
    status, out, notes = run("search", *arguments, "few.txt", *ADDITIVE)
    assert (status, out, message in notes) == (1, "", True)


def test_a_saved_composer_is_not_fitted_again(run, table):
    Additive(table).fit(["w1"]).save("model")
    _, out, notes = run("search", "w1", "texts.txt", "--load", "model")
    assert (len(fields(out)), "--fit" in notes) == (10, False)


def test_an_index_is_built_once_and_needs_no_file(run, monkeypatch):
    monkeypatch.setattr(_parts, "_PART_TEXTS", 7)
    options = (*TABLE, "--method", "gem")
    expected = [run("search", query, "texts.txt", *options)[1] for query in ("w1 w2", "w3")]
    for _ in range(2):
        assert (
            run("search", "w1 w2", "texts.txt", *options, "--index", "my index")[1] == expected[0]
        )
    Path("texts.txt").unlink()
    Path("table.txt").unlink()
    _, out, notes = run("search", "w3", "--index", "my index")
    assert (out, len(fields(out))) == (expected[1], 10)
    assert f"Cosine {fields(out)[0][0]}" in run(*shlex.split(notes.splitlines()[-1])[1:])[1]


@pytest.mark.parametrize("options", [[], ["--index", "index"]])
def test_a_column_gives_the_ids(run, options):
    arguments = "search", "w2", "few.csv", *ADDITIVE, "--id-column", "key", *options
    Path("few.csv").write_text("key,text\n007,w1\nb,w2\n")
    assert [line[1] for line in fields(run(*arguments)[1])] == ["b", "007"]
    assert ("Replaced the index" in run(*arguments)[2]) == bool(options)
    for blank in "", " ":
        Path("few.csv").write_text(f"key,text\na,w1\n{blank},w2\n")
        assert "line 3 has no id" in run(*arguments)[2]


@pytest.mark.parametrize("options", [[], ["--lexical"]])
def test_empty_rows_need_no_ids(run, options):
    arguments = "search", "w2", "few.csv", *ADDITIVE, "--id-column", "key", *options
    Path("few.csv").write_text("key,text\na,w1\nb,w2\n")
    expected = run(*arguments)[1]
    Path("few.csv").write_text("key,text\na,w1\n,\nb,w2\n,\n")
    assert run(*arguments)[:2] == (0, expected)


def test_a_line_break_in_an_id_is_escaped(run):
    Path("few.csv").write_text('key,text\n"a\nb",w1\n')
    _, out, notes = run("search", "w1", "few.csv", *ADDITIVE, "--id-column", "key")
    assert fields(out)[0][1] == r"a\nb"
    assert r"why text a\nb matched" in notes


def test_an_index_without_its_composer_takes_a_saved_one(run):
    expected = run("search", "w1", "texts.txt", *ADDITIVE, "--index", "index")[1]
    Index.load("index").save("bare", include_composer=False)
    assert run("search", "w1", "--index", "bare", "--load", "index/composer")[1] == expected


def test_a_lexical_search_finds_unknown_words(run):
    Path("few.txt").write_text("w1\n\nw2 zzz\n")
    once = run("search", "zzz", "few.txt", *ADDITIVE, "--lexical")[1]
    run("search", "w1", "few.txt", *ADDITIVE, "--lexical", "--index", "index")
    share = 1.5 / (1 + 1.5 * (0.25 + 0.75 * 2 / 1.5))  # BM25's, for one of two words
    assert once == run("search", "zzz", "--index", "index")[1] == f"{share:.4f}\t3\tw2 zzz\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["w1"], "Name a file of TEXTS"),
        (["w1", "--index", "indx"], "Did you mean 'index'"),
        (["w1", "--index", "index", "--method", "gem"], "Leave out --method"),
        (["w1", "--index", "index", "--lexical"], "Leave out --lexical"),
        (["w1", "--index", "index", "--no-header"], "Leave out --no-header"),
        (["zzz", "--index", "index"], "Nothing is near"),
        (["w1", "texts.txt", "--index", "."], "overwrite the input"),
        (["w1", "texts.txt", "--index", "table.txt"], "is a file"),
        (["w1", "few.txt", "--index", "index", *ADDITIVE], "Every text of"),
        (["w1", "marks.txt", "--index", "index", "--lexical", *ADDITIVE], "Every text of"),
    ],
)
def test_mistakes_with_an_index_leave_it_whole(run, arguments, message):
    Path("few.txt").write_text("zzz")
    Path("marks.txt").write_text("?\n \n")
    before = run("search", "w1", "texts.txt", *ADDITIVE, "--index", "index")[1]
    status, out, notes = run("search", *arguments)
    assert (status, out, message in notes) == (1, "", True)
    assert run("search", "w1", "--index", "index")[1] == before
