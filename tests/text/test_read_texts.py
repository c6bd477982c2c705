import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
from pathlib import Path

import pytest

from compose.exceptions import (
    ComposeError,
    ComposeWarning,
    FormatError,
    MissingFileError,
    ParameterError,
)
from compose.text import _lines, _rows, read_texts
from compose.text._files import read_lines, stream_texts
from compose.text._request import Request
from tests.inputs import require_module

TEXTS = ["Hot tea, at last", "", 'Café "noir"\nto go']
CSV = 'id,text\n1,"Hot tea, at last"\n2,\n3,"Café ""noir""\nto go"\n'
JSONL = '{"text": "Hot tea, at last"}\n{"text": null}\n{"text": "Café \\"noir\\"\\nto go"}\n'


def with_delimiter(delimiter):
    return CSV.replace(", ", "<>").replace(",", delimiter).replace("<>", ", ")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_texts(name, **options))


def zipped(content, *names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names or ["inner.csv"]:
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("A.CSV", CSV.replace("id,text", "ID, Text ")),
        ("a.csv", with_delimiter(";")),
        ("a.csv", with_delimiter("|")),
        ("a.csv", with_delimiter(", ")),
        ("a.csv", "sep=;\n" + with_delimiter(";")),
        ("a.csv", "\n" + CSV.replace("\n2", "\n\n2") + "\n\x1a"),
        ("a.csv", CSV.replace("id,", ",")),
        ("a.csv", CSV.replace("\n", "\r").replace("\rto", "\nto")),
        ("a.csv", CSV.replace("\n", "\r\r\n").replace("\r\r\nto", "\nto")),
        ("a.csv", 'text\nHot tea, at last\n\n"Café ""noir""\nto go"'),
        ("a.tsv", with_delimiter("\t")),
        ("a.jsonl", JSONL + "\n"),
        ("a.jsonl", JSONL.replace('"text": null', '"TEXT": NaN')),
        ("a.jsonl", JSONL.replace("text", "only")),
        ("a.jsonl", JSONL.replace('{"text": ', "").replace("}", "")),
        ("unnamed", JSONL),
    ],
)
def test_each_form_gives_the_clean_result(name, content):
    assert read(name, content) == TEXTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    assert read("a.csv", CSV.encode(encoding)) == TEXTS


def test_windows_1252_is_decided_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(_lines, "_BLOCK", 5)
    texts = ["„Gruß“", *["Café"] * 30]  # The end of the first is also a character of UTF-8.
    with pytest.warns(ComposeWarning, match="line 1 .* Windows-1252"):
        assert read("a.txt", "\n".join(texts).encode("cp1252")) == texts


@pytest.mark.parametrize(
    ("text", "written", "named"),
    [
        ("Чай", "cp1251", "Windows-1251"),
        ("Café", "cp1252", "cp1252"),
        ("Ã©", "latin-1", "latin-1"),
        ("Café", "cp500", "cp500"),
        ("表示", "shift_jis", "sjis"),
        ("お茶", "iso2022_jp", "iso2022_jp"),
        ("茶" * 40, "utf-16-be", "utf-16-be"),
        ("茶", "utf-32-le", "UTF_32_LE"),
        ("茶", "utf-16", "utf-16"),
        ("茶", "utf-16", "utf-16-le"),
        ("茶", "utf-8-sig", "utf8"),
        ("茶", "utf-8", "utf-8-sig"),
    ],
)
def test_a_named_encoding(monkeypatch, text, written, named):
    monkeypatch.setattr(_lines, "_BLOCK", 5)
    content = f"id;text\r\n1;{text}\r\n2;{text}".encode(written)
    assert read("a.csv", content, encoding=named) == [text, text]
    assert read("a.csv.gz", gzip.compress(content), encoding=named) == [text, text]
    assert read("a.csv", b"", encoding=named) == []


@pytest.mark.parametrize("block", [3, 1 << 20])
@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"a\nb\ncaf\xe9\n", "utf-8", "line 3 is not UTF-8 text. Correct encoding='utf-8'"),
        (b"a\rb\r\x98\r", "cp1251", "line 3 is not CP1251 text. Correct encoding='cp1251'"),
        ("茶\n茶".encode("sjis")[:-1], "sjis", "line 2 is not SHIFT_JIS text.*cut off"),
        ("\ufeff\u0a0a\n🙂".encode("utf-16-be")[:-2], "utf-16", "line 2 is not UTF-16-BE"),
        (b"a\n\x1b" + b"$(" * 5, "iso2022_jp", "line 2 is not ISO2022_JP"),
        (b"a\n+2AA-\n", "utf-7", "line 2 is not UTF-7"),
        ("a\n".encode("utf-16-le"), "latin-1", "line 1 .* zero byte. Correct encoding='latin-1'"),
        ("é".encode("utf-8-sig"), "cp1252", "line 1 .* mark of UTF-8. Leave out encoding='cp1252'"),
        ("\ufeffa".encode("utf-16-le"), "utf-16-be", "line 1 .* mark of UTF-16-LE"),
        (
            "a".encode("utf-16-le"),
            "utf-16",
            "line 1 .* encoding='utf-16-le' or encoding='utf-16-be'",
        ),
    ],
)
def test_bytes_that_do_not_fit_the_named_encoding(monkeypatch, block, content, encoding, message):
    monkeypatch.setattr(_lines, "_BLOCK", block)
    with pytest.raises(FormatError, match=rf"^a\.txt, {message}"):
        read("a.txt", content, encoding=encoding)


@pytest.mark.parametrize(
    "name", ["utf-9", "", "hex", "rot13", "idna", "undefined", "a\0", 8, b"utf-8"]
)
def test_the_name_of_an_encoding_is_checked_at_the_call(name):
    with pytest.raises(ParameterError, match="encoding must be the name of a text encoding"):
        read_texts("-", encoding=name)


@pytest.mark.parametrize("content", [b"caf\xe9", b"\xc3\xa9 \xe9", b"\x81", b"abc\0"])
@pytest.mark.parametrize(
    ("reader", "ending"),
    [
        (read_texts, ", or name its encoding with encoding='NAME'"),
        (
            lambda path: stream_texts(path, Request(on_command_line=True)),
            ", or name its encoding with --encoding NAME",
        ),
        (read_lines, ""),
    ],
)
def test_the_option_is_offered_to_those_who_have_it(content, reader, ending):
    Path("a.txt").write_bytes(content)
    with pytest.raises((FormatError, ComposeWarning), match=rf"ave it as UTF-8{ending}\.$"):
        list(reader(Path("a.txt")))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("😂ÀÉÎaBcD", "utf-8"), ("über", "utf-16-le"), ("à", "cp1252"), ("~…_", "cp1252")],
)
@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
def test_short_or_noisy_text_is_not_taken_for_another_encoding(text, encoding):
    assert read("a.txt", f"{text}\n".encode(encoding)) == [text]


def test_text_that_begins_as_bz2_does():
    assert read("a.txt", "BZh9 is how it begins\n") == ["BZh9 is how it begins"]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed(pack):
    assert read("a.zip" if pack is zipped else "a.csv.gz", pack(CSV.encode())) == TEXTS


def test_a_member_of_an_archive():
    with pytest.raises(FormatError, match="several files"):
        read("a.zip", zipped(CSV, "a.csv", "b.csv"))
    assert list(read_texts("a.zip/b.csv")) == TEXTS


@pytest.mark.parametrize("title", ["Reviews\n", "Text,\n,\n", "Tea; text; more\n\n"])
def test_a_title_is_skipped_with_a_note(title):
    with pytest.warns(ComposeWarning, match="skipped"):
        assert read("a.csv", title + CSV) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.txt", "a\rb\n\nc\u2028d\r\n\n", {}, ["a\rb", "", "c\u2028d", ""]),
        ("a.txt", "a\r\rb\r", {}, ["a", "", "b"]),
        ("a.txt", "Well, yes\nNo, thanks\n", {}, ["Well, yes", "No, thanks"]),
        ("a.txt", "PAR1 is a gene\n", {}, ["PAR1 is a gene"]),
        ("a.txt", "a\tb\nc\td\n", {"format": "text"}, ["a\tb", "c\td"]),
        ("a.txt", "id\tMy review\n1\ta\n", {"column": "my_review"}, ["a"]),
        ("a.csv", "id,text\n1,a\rb\n,\n", {}, ["a\rb", ""]),
        ("a.csv", "id,text\n1,text\n2,NA\n", {}, ["text", "NA"]),
        ("a.csv", "Text,text\na,b\n", {"column": "Text"}, ["a"]),
        ("a.csv", "1;a\n2;b, c\n", {"column": "2", "header": False}, ["a", "b, c"]),
        ("a.csv", "a\n\nb\n", {"header": False}, ["a", "", "b"]),
        ("a.csv", "review\na\n", {"header": True}, ["a"]),
        ("a.csv", "0,1\na,b\n", {"column": "1", "header": True}, ["b"]),
        ("a.csv", "id,text\n1," + "a" * 200_000, {}, ["a" * 200_000]),
        ("a.tsv", 'text\n"a\nb"\n', {"format": "csv"}, ["a\nb"]),
        ("a.csv", "", {}, []),
        ("a.csv", "id,text\n1,a\n2,call; text; or mail\n", {}, ["a", "call; text; or mail"]),
        ("a.csv", "id,text\n1,cat\n2,a|text|b\n3,a|b|c\n", {}, ["cat", "a|text|b", "a|b|c"]),
        ("a.csv", "text\nhello\nworld\nimage, text\n", {}, ["hello", "world", "image, text"]),
        ("a.csv", "text\na\n\ntext\nb\n", {}, ["a", "", "text", "b"]),
        ("a.csv", "ID,Text\n1,text\n2,b\n", {}, ["text", "b"]),
        ("a.csv", 'text,n\n"' + "text\n" * 200 + '",1\n', {}, ["text\n" * 200]),
        ("a.txt", "[music] Hi\n[1] Bye\n", {}, ["[music] Hi", "[1] Bye"]),
        ("a.txt", '["Hi"] she said\n', {}, ['["Hi"] she said']),
        ("a.txt", '["a"]\n', {"format": "text"}, ['["a"]']),
        ("a.jsonl", '{"review":"a"}\nnull\n', {"column": "review"}, ["a", ""]),
        ("a.jsonl", "null\n" * 200 + '{"review":"a"}\n', {}, [""] * 200 + ["a"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_records(name, content, options, expected):
    assert read(name, content, **options) == expected


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Exported by Bob, 2024\nid,text\n1,a\n", {"column": "text"}),
        ("Exported by Bob, 2024\nid,text\n1,a\n", {"header": True}),
        ("Text\nid,text\n1,a\n", {}),
        ("text\n\nid,text\n1,a\n", {}),
        ("Title\n\ntext\na\n", {}),
        ("Title\ntext\na\n", {"header": True}),
    ],
)
def test_a_title_that_resembles_the_table(content, options):
    with pytest.warns(ComposeWarning, match="skipped"):
        assert read("a.csv", content, **options) == ["a"]


def test_a_header_that_could_be_a_title_is_taken_with_a_note():
    with pytest.warns(ComposeWarning, match="line 1 as its header"):
        assert read("a.csv", "text\nimage,text\na,b\n") == ["image,text", "a,b"]
    with pytest.warns(ComposeWarning, match="line 1 as its header"):
        assert read("a.csv", "Text\n\ntext\nb\n", header=True) == ["", "text", "b"]


def test_short_windows_1252_with_bytes_that_are_also_utf_8():
    with pytest.warns(ComposeWarning, match="Windows-1252"):
        assert read("a.txt", "café “x”\nGruß“\n".encode("cp1252")) == ["café “x”", "Gruß“"]


def test_an_unclosed_quote_inside_unquoted_tsv():
    with pytest.warns(ComposeWarning, match="quotes are kept"):
        assert read("a.tsv", 'n\ttext\n1\t"a\n2\tb') == ['"a', "b"]


def test_tsv_whose_quotes_are_text():
    with pytest.warns(ComposeWarning, match="quotes are kept"):
        assert read("a.tsv", 'n\ttext\n1\t"No," I said\n2\t"Yes"\n') == ['"No," I said', '"Yes"']


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "id,review\n1,a\n", {}, "'id', 'review'.*column='NAME'"),
        ("a.csv", "id,review\n1,a\n", {"column": "reveiw"}, "Did you mean 'review'"),
        ("a.csv", "Hot tea\nCold tea\n", {}, "header=False"),
        ("a.csv", "1,a\n2,b\n", {"column": "2"}, "may or may not have a header"),
        ("a.csv", "1,a\n2,b\n", {"header": False}, "columns '1', '2'"),
        ("a.csv", "1;a,b\n2;c,d\n", {"header": False, "column": "1"}, "could be split"),
        ("a.csv", "1,a\nid,text\n2,b\n", {}, "line 2 looks like the header"),
        ("a.csv", "a\ntext\nb\n", {}, "line 2 looks like the header"),
        ("a.csv", "text,text\na,b\n", {}, "2 columns named"),
        ("a.csv", CSV + CSV, {}, "line 6 repeats the header"),
        ("a.csv", CSV + "4,a,b\n", {}, "line 6 has 3 cell"),
        ("a.csv", CSV + "4\n", {}, "line 6 has 1 cell"),
        ("a.csv", CSV[:-4], {}, "line 4 has a quote"),
        ("a.tsv", 'n\ttext\n1\t"a\n2\tb"\n', {}, "line 2 opens a quote"),
        ("a.txt", with_delimiter("\t"), {}, "looks like a table"),
        ("unnamed", "Title\n" + CSV, {}, "looks like a table"),
        ("unnamed", with_delimiter(", "), {}, "looks like a table"),
        ("unnamed", "text\na\n", {}, "looks like a table"),
        ("a.txt", "a\n", {"format": "text", "column": "a"}, "no columns"),
        ("a.txt", "a\nb".encode("utf-16")[:-1], {}, "line 2 is not UTF-16.*cut off"),
        ("a.txt", "a\n🙂".encode("utf-16")[:-2], {}, "line 2 is not UTF-16"),
        ("a.txt", "é\n".encode() + b"\xe9\n", {}, "line 2 .* mixes"),
        ("a.txt", b"a\n\x81\n", {}, "line 2 .* not Windows-1252"),
        ("a.txt", b"a\nb\0\n", {}, "line 2 .* zero byte"),
        ("a.jsonl", JSONL[:-3], {}, "line 3 is not JSON"),
        ("a.jsonl", '{"id": "a"}\n' + JSONL, {}, "line 1 has no field 'text'"),
        ("a.jsonl", '{"text": 1.5}', {}, "line 1 has 1.5"),
        ("a.jsonl", '{"text": "a", "text": "b"}', {}, "twice"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, {}, "too deep"),
        ("a.json", '[{"text": "a"}]', {}, "JSON array"),
        ("a.txt", '["a", "b"]', {}, "JSON array.*format='text'"),
        ("unnamed", '[\n  "a",\n  "b"\n]\n', {}, "JSON array"),
        ("a.txt", '[\n  {\n    "text": "a"\n  }\n]\n', {}, "JSON array"),
        ("a.txt", "[]\n", {}, "JSON array"),
        ("a.jsonl", "1.5\n", {}, "line 1 holds"),
        ("a.txt", "id, text\n1, hello\n2, bye\n", {}, "looks like a table"),
        ("a.txt", "id, review\n1, hello\n2, bye\n", {}, "looks like a table"),
        ("a.csv", "review\nhello\nworld\ntext\nlast\n", {"column": "text"}, "no column 'text'"),
        ("a.csv", "review\nhello\nimage, text\n", {"column": "text"}, "no column 'text'"),
        ("a.csv", "id,review\n1,text\n2,b\n", {"column": "text"}, "no column 'text'"),
        ("a.csv", "id,review\n1,a|text|b\n2,a|b|c\n", {"column": "text"}, "no column 'text'"),
        ("a.csv", "Review\n\nreview\ngood\nbad\n", {"column": "review"}, "line 3.*header=True"),
        ("a.csv", "Sheet:,Review\nid,review\n1,a\n", {"column": "review"}, "line 2.*header=True"),
        ("a.csv", "Exported by Bob, 2024\nid,text\n1,a\n", {}, "title, pass header=True"),
        ("a.tsv", "text\n" + '"one\ntwo"\n' * 200 + '"cut of', {}, "line 402 .*cut off"),
        ("a.tsv", "text\n" + '"one\ntwo"\n' * 2 + '"cut\n', {}, "line 6 .*cut off"),
        ("a.tsv", 'n\ttext\n1\t"a ""b"""\n2\t"cut of', {}, "line 3 .*cut off"),
        ("a.xlsx", "", {}, "Save the sheet as CSV"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_damaged_or_ambiguous_is_refused(name, content, options, message):
    with pytest.raises(ComposeError, match=message) as caught:
        read(name, content, **options)
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "a\n" + "b" * 101), ("a.csv", 'id,text\n1,"' + "b\n" * 60)]
)
def test_the_limit_on_a_record(monkeypatch, name, content):
    for module in (_lines, _rows):
        monkeypatch.setattr(module, "LONGEST_RECORD", 100)
    with pytest.raises(FormatError, match=r"line 2 .* limit"):
        read(name, content)


def test_arguments_are_checked_at_the_call():
    with pytest.raises(MissingFileError):
        read_texts("nowhere.txt")
    for options in ({"column": 1}, {"header": "yes"}, {"format": "xml"}):
        with pytest.raises(ParameterError, match=next(iter(options))):
            read_texts("-", **options)


def test_standard_input_is_named_in_errors(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a\n")[:-3])))
    with pytest.raises(FormatError, match=r"^standard input cannot be unpacked"):
        list(read_texts("-"))


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, CSV.encode("utf-16"))
    os.close(writing)
    assert list(read_texts(f"/dev/fd/{reading}", column="text")) == TEXTS
    os.close(reading)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet(pack):
    arrow, parquet = require_module("pyarrow"), require_module("pyarrow.parquet")
    texts = arrow.array([text or None for text in TEXTS])
    table = arrow.table({"id": [1, 2, 3], "Text": texts, "coded": texts.dictionary_encode()})
    parquet.write_table(table, "whole", row_group_size=2)
    content = pack(Path("whole").read_bytes())
    assert read("unnamed", content) == read("unnamed", content, column="coded") == TEXTS
    with pytest.raises(FormatError, match="holds int64, not strings"):
        read("unnamed", content, column="id")
    assert read("unnamed", content, encoding="UTF8") == TEXTS
    with pytest.warns(ComposeWarning, match="encoding='cp1251' is ignored"):
        assert read("unnamed", content, encoding="cp1251") == TEXTS


@pytest.mark.parametrize("block", [1, 2, 3, 5, 8, 13])
@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_records_that_span_blocks(tmp_path, monkeypatch, block, end):
    monkeypatch.setattr(_lines, "_BLOCK", block)
    texts = ["hot tea", "", "a much longer line than any block holds", "x"]
    (tmp_path / "a.txt").write_bytes(end.join([*texts, ""]).encode())
    assert list(read_texts(tmp_path / "a.txt", format="text")) == texts
    rows = ["text,n", '"two\nlines",1', "hot tea,2", "cold again,3", ""]
    (tmp_path / "a.csv").write_bytes(end.join(rows).encode())
    monkeypatch.setattr(_lines.Lines, "head", lambda self: list(self.read()))
    assert list(read_texts(tmp_path / "a.csv")) == ["two\nlines", "hot tea", "cold again"]
