import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from compose import GEM, SIF, Additive

TABLE = ("--vectors", "table.txt")


def test_the_default_method_is_named(run, texts):
    status, out, notes = run("embed", "texts.txt", "-o", "out.npy", *TABLE)
    assert (status, out) == (0, "")
    assert "Method: sif" in notes
    assert_array_equal(np.load("out.npy"), SIF("table.txt").fit_transform(texts))


def test_settings(run, texts):
    settings = ["--set", "window=2", "--set", "normalize=true", "--set", "stop_words=['w1']"]
    run("embed", "texts.txt", "-o", "out.npy", "--method", "gem", *settings, *TABLE)
    gem = GEM("table.txt", window=2, normalize=True, stop_words=["w1"], on_empty="ignore")
    assert_array_equal(np.load("out.npy"), gem.fit_transform(texts))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_row_i_is_line_i(run, table, encoding):
    Path("texts.txt").write_bytes("w1\r\n\r\nw2\u2028\x85\x0cw2".encode(encoding))
    _, _, notes = run("embed", "texts.txt", "-o", "out.npy", "--method", "additive", *TABLE)
    assert "Warning: 1 of 3 texts" in notes
    assert_array_equal(np.load("out.npy"), [table["w1"], np.zeros(24), table["w2"]])


@pytest.mark.parametrize(
    "command",
    [
        "embed {} --format csv --vectors ru.txt --method additive",
        "search чай {} --vectors ru.txt --method additive",
        "similarity чай кофе --fit {} --vectors ru.txt --method additive --set weights=idf",
        "explain чай --fit {} --vectors ru.txt --method additive --set weights=idf",
        "evaluate --pairs {} --columns text,b,y --vectors ru.txt --methods additive --format csv",
    ],
)
def test_a_named_encoding_gives_what_utf8_does(run, command):
    Path("ru.txt").write_text("чай 1 2\nкофе 3 -1\nсок 0 1\n", "utf-8")
    content, outputs = "text,b,y\nчай,чай,5\nчай сок,кофе,1\nчай кофе,сок,2\nсок,чай,4\n", []
    for encoding, option in {"utf-8": "", "cp1251": " --encoding cp1251"}.items():
        Path("in.csv").write_text(content, encoding)
        outputs.append(run(*(command.format("in.csv") + option).split())[:2])
    assert outputs[0] == outputs[1]
    assert outputs[0][0] == 0


@pytest.mark.usefixtures("run")
def test_a_pipe_in_and_out(texts):
    command = [sys.executable, "-m", "compose", "embed", "-", "--method", "additive", *TABLE]
    done = subprocess.run(command, input="\n".join(texts).encode(), capture_output=True, check=True)
    assert_array_equal(np.load(io.BytesIO(done.stdout)), Additive("table.txt").transform(texts))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["text.txt"], "Did you mean 'texts.txt'"),
        (["texts.txt", "--method", "mean"], "'additive'"),
        (["texts.txt", "--set", "a"], "such as a=1e-4"),
        (["texts.txt", "--set", "alpha=1"], "got 'alpha'"),
        (["texts.txt", "--set", "a=small"], "a must be"),
        (["texts.txt", "--vectors", "texts.txt"], "texts.txt, line 1"),
        (["texts.txt", "-o", "nowhere/out.npy"], "no folder"),
        (["texts.txt", "-o", "texts.txt"], ".npy"),
        (["texts.txt", "-o", "texts.txt", "--format", "csv"], "overwrite the input"),
        (["texts.txt", "-o", "table.txt", "--format", "csv"], "overwrite the input"),
        (["texts.txt", "--encoding", "klingon"], "--encoding must be"),
        (["unknown.txt"], "nothing to learn. Check --column"),
        (["texts.txt", "--format", "csv"], "contradicts"),
        (["texts.txt", "--format", "xml"], "'jsonl'"),
        (["texts.txt", "--input-format", "xml"], "--input-format must be"),
        (["texts.txt", "--id-column", "id"], "no place for --id-column"),
        (["texts.txt", "--column", "review"], "--no-header"),
        (["texts.txt", "--set", "on_empty=loud"], "on_empty must be"),
        (["texts.txt", "--save", "."], "for the composer alone"),
        (["texts.txt", "--save", "table.txt"], "is a file"),
        (["texts.txt", "--save", "table.txt/inside"], "cannot be made"),
        (["texts.txt", "--save", "a", "--load", "b"], "Drop one"),
        (["texts.txt", "--load", "nowhere"], "nowhere"),
        (["blank.txt", "--method", "additive", "--set", "on_empty=error"], "line 2 of blank.txt"),
    ],
)
def test_a_mistake_gives_one_message_and_loses_nothing(run, arguments, message):
    Path("blank.txt").write_text("w1\n\n")
    Path("unknown.txt").write_text("zzz\n")
    Path("out.npy").write_text("earlier work")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, notes = run("embed", "-o", "out.npy", *TABLE, *arguments)
    assert (status, out, notes.count("Error: ")) == (1, "", 1)
    assert message in notes
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
