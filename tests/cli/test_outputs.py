import csv
import gzip
import io
import json
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from compose import SIF, building
from compose.cli import _parts
from compose.cli._writers import WRITERS, Shape
from tests.damage import fill_disk
from tests.inputs import require_module

TABLE = ("--vectors", "table.txt")
ADDITIVE = (*TABLE, "--method", "additive")
FORMATS = ["parquet", "csv", "jsonl"]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(_parts, "_PART_TEXTS", 7)


@pytest.fixture(params=FORMATS)
def format(request):
    if request.param == "parquet":
        require_module("pyarrow")
    return request.param


def read(path, format):
    """Return the ids and the vectors of an output."""
    if format == "parquet":
        rows = require_module("pyarrow.parquet").read_table(path).to_pylist()
    elif format == "jsonl":
        rows = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    else:
        with Path(path).open(newline="", encoding="utf-8") as file:
            rows = [
                {"id": row.pop("id", None), "vector": list(map(float, row.values()))}
                for row in csv.DictReader(file)
            ]
    return [row.get("id") for row in rows], np.array([row["vector"] for row in rows], np.float32)


def write_records(ids, texts):
    records = (json.dumps({"id": key, "text": text}) for key, text in zip(ids, texts, strict=False))
    Path("in.jsonl").write_text("\n".join(records))


def test_rows_and_ids_line_up(run, texts, format):
    texts = ["", *texts, None]
    ids = [f'00{at},"é"\r\n' for at in range(len(texts))]
    write_records(ids, texts)
    assert run("embed", "in.jsonl", "-o", f"out.{format}", "--id-column", "id", *TABLE)[0] == 0
    found, vectors = read(f"out.{format}", format)
    assert found == ids
    assert_array_equal(vectors, SIF("table.txt", on_empty="ignore").fit_transform(texts))


def test_every_float32_survives(tmp_path, format):
    numbers = np.random.default_rng(0).integers(1 << 32, size=9000, dtype="u4").view("f4")
    vectors = np.append(np.float32([0, -0.0, 1e-45]), numbers[np.isfinite(numbers)]).reshape(-1, 1)
    with (tmp_path / "out").open("wb") as file:
        WRITERS[format](
            file, Shape(len(vectors), ["x"], None, True), [([0] * len(vectors), vectors)]
        )
    assert read(tmp_path / "out", format)[1].tobytes() == vectors.tobytes()


@pytest.mark.parametrize(
    ("ids", "expected"),
    [([1, None, -3], [1, None, -3]), ([1, "b", 2.5], ["1", "b", "2.5"]), ([2**64], [str(2**64)])],
)
@pytest.mark.parametrize("format", ["parquet", "jsonl"], indirect=True)
def test_ids_are_all_integers_or_all_strings(run, texts, format, ids, expected):
    write_records(ids, texts)
    run("embed", "in.jsonl", "-o", "out", "--format", format, "--id-column", "id", *ADDITIVE)
    assert read("out", format)[0] == expected


def test_formulas_stay_text(run, texts):
    formulas = ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    write_records([*formulas, "-5", "a=b"], texts)
    run("embed", "in.jsonl", "-o", "out.csv", "--id-column", "id", *ADDITIVE)
    assert read("out.csv", "csv")[0] == [*(f"'{key}" for key in formulas), "-5", "a=b"]


@pytest.mark.parametrize("key", ["\ud83d", [1]])
def test_an_id_that_cannot_be_written(run, texts, key):
    write_records(["a", key], texts)
    status, _, notes = run("embed", "in.jsonl", "-o", "out.csv", "--id-column", "id", *ADDITIVE)
    assert (status, "in.jsonl, line 2" in notes) == (1, True)


def test_a_compressed_table_through_a_pipe(run, table, monkeypatch):
    content = gzip.compress(b"Id;Review\n7;w1\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    options = ("--column", "review", "--id-column", "id", "--format", "jsonl")
    _, out, _ = run("embed", "-", *options, *ADDITIVE)
    assert json.loads(out) == {"id": "7", "vector": table["w1"].tolist()}


def test_the_input_is_known_under_another_name(run, monkeypatch):
    Path("link.csv").symlink_to("texts.txt")
    assert "overwrite the input" in run("embed", "texts.txt", "-o", "link.csv", *TABLE)[2]
    with Path("texts.txt").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "overwrite the input" in run("embed", "-", "-o", "link.csv", *TABLE)[2]


def test_a_setting_is_not_taken_for_the_output(run):
    options = "--set", "frequencies=corpus", "-o", "corpus", "--format", "csv"
    assert run("embed", "texts.txt", *options, *TABLE)[0] == 0


def test_no_other_input_is_overwritten(run, table):
    table.save("tab")
    Path("f.csv").write_text("w1,3\n")
    Path("t.kv.vectors.npy").write_text("kept")
    for out, options in [
        (next(Path("tab").rglob("*.npy")), ("--vectors", "tab")),
        (Path("f.csv"), (*TABLE, "--set", "frequencies=f.csv")),
        (Path("t.kv.vectors.npy"), ("--vectors", "t.kv")),
    ]:
        before = out.read_bytes()
        assert "overwrite the input" in run("embed", "texts.txt", "-o", out, *options)[2]
        assert out.read_bytes() == before


def test_a_json_id_keeps_its_spelling(run):
    ids = ["1e2", "0.00000010", "1.50"]
    Path("in.jsonl").write_text("".join(f'{{"id": {key}, "text": "w1"}}\n' for key in ids))
    run("embed", "in.jsonl", "-o", "out.jsonl", "--id-column", "id", *ADDITIVE)
    assert read("out.jsonl", "jsonl")[0] == ids


def test_a_nan_id_is_null(run):
    arrow, parquet = require_module("pyarrow"), require_module("pyarrow.parquet")
    parquet.write_table(arrow.table({"id": [1.5, np.nan], "text": ["w1", "w2"]}), "in.parquet")
    run("embed", "in.parquet", "-o", "out.jsonl", "--id-column", "id", *ADDITIVE)
    assert read("out.jsonl", "jsonl")[0] == ["1.5", None]


def test_empty_texts_are_reported_once_by_line(run):
    Path("in.csv").write_text('id,text\n1,"w1\nw2"\n2,zzz\n' + "3,w1\n" * 10 + "4,\n" * 6)
    _, _, notes = run("embed", "in.csv", "-o", "out.npy", *ADDITIVE)
    assert notes.count("Warning") == 1
    assert "7 of 18 texts of in.csv" in notes
    assert "at lines 4, 15, 16, 17, 18, ...: the table lacks 'zzz'" in notes


def test_known_words_that_cancel_are_told_from_an_empty_text(run):
    Path("signs.txt").write_text("2 2\nup 1 1\ndown -1 -1\n")
    Path("in.txt").write_text("up down\n")
    options = ("--vectors", "signs.txt", "--method", "additive", "--set", "on_empty=error")
    status, _, error = run("embed", "in.txt", "-o", "out.npy", *options)
    assert status == 1
    assert "line 1 of in.txt gives zeros" in " ".join(error.split())


def test_a_late_failure_prints_no_vectors(run):
    Path("in.txt").write_text("w1\n" * 20 + "\n")
    status, out, _ = run("embed", "in.txt", "--format", "csv", "--set", "on_empty=error", *ADDITIVE)
    assert (status, out) == (1, "")


@pytest.mark.parametrize("format", ["npy", *FORMATS], indirect=True)
def test_a_full_disk_is_named(run, monkeypatch, format):
    Path("out").write_text("kept")
    fill_disk(monkeypatch, "*.partial")
    status, _, notes = run("embed", "texts.txt", "-o", "out", "--format", format, *ADDITIVE)
    assert (status, "The disk is full, so out could not be written" in notes) == (1, True)
    assert (Path("out").read_text(), list(Path().glob(".*"))) == ("kept", [])


def test_a_full_temporary_folder_is_not_blamed_on_the_output(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"w1\n")))
    fill_disk(monkeypatch, "copy")
    assert "TMPDIR" in run("embed", "-", "-o", "out.npy", *ADDITIVE)[2]


@pytest.mark.parametrize("options", [("-o", "out.csv"), ("--format", "csv")])
def test_sigterm_leaves_nothing_behind(run, monkeypatch, options):
    def terminate(*_):
        assert callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    before = set(Path().iterdir())
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"w1\n")))
    monkeypatch.setattr(_parts, "ids_of", terminate)
    assert run("embed", "-", *options, *ADDITIVE) == (143, "", "")
    assert set(Path().iterdir()) == before
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_the_command_runs_on_any_thread(run):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(run, "embed", "texts.txt", "-o", "out.npy", *ADDITIVE).result()[0] == 0


def test_distill_takes_a_column(run, table, monkeypatch):
    seen = []
    monkeypatch.setattr(building, "distill", lambda _, texts, **__: seen.extend(texts) or table)
    Path("in.csv").write_text("id,review\n1,Hot tea\n")
    run("vectors", "distill", "in.csv", "in.csv", "--column", "review", "--teacher", "t", "-o", "o")
    assert seen == ["Hot tea", "Hot tea"]
