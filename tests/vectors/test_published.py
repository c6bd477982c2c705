import gzip
import hashlib
import io
import json
import subprocess
import sys
import time
import zipfile

import pytest

from compose import WordVectors
from compose._cache import cache_folder
from compose.exceptions import (
    DownloadError,
    FormatError,
    MissingExtraError,
    MissingFileError,
    ParameterError,
)
from compose.vectors import _published
from compose.vectors._published import NAMES, fetch, is_published
from tests.inputs import ROOT, require_module
from tests.server import serve, unreachable

NAME = "glove-twitter-25"
TEXT = b"2 2\ncat 1 0\ndog 0.5 2\n"
PACKED = gzip.compress(TEXT)
COMMIT = "c0ffee00" * 5
RESOLVE = f"/me/repo/resolve/{COMMIT}/"
STATIC = {"model.safetensors": b"weights", "tokenizer.json": b"{}"}
MODEL2VEC = {**STATIC, "config.json": b'{"model_type": "model2vec"}'}
SPACY = dict.fromkeys(["vectors", "key2row", "strings.json", "vectors.cfg"], b"{}")
CLUTTER = dict.fromkeys(["README.md", "LICENSE.txt", "vocab.txt", "onnx/model.onnx"], b"other")
BERT = {**STATIC, "config.json": b'{"model_type": "bert"}', "pytorch_model.bin": b"weights"}


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stand in for gensim-data, in a home that has no downloads."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("GENSIM_DATA_DIR", raising=False)
    with serve(monkeypatch) as server:
        monkeypatch.setattr(_published, "_MIRRORS", [server.url])
        monkeypatch.setitem(_published._MD5, NAME, hashlib.md5(PACKED).hexdigest())
        server.add(f"/{NAME}/{NAME}.gz", PACKED)
        yield server


@pytest.fixture
def publish(server, monkeypatch, tmp_path):
    """Make the server a hub, and return a function that puts a repository on it."""
    require_module("huggingface_hub")
    point_hub_at(server.url, monkeypatch)
    for name, value in {
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)

    def publish(files, name="me/repo", commit=COMMIT):
        tree, listed = [], []
        for file, body in files.items():
            etag = hashlib.sha1(b"blob %d\0%b" % (len(body), body)).hexdigest()
            tree.append({"type": "file", "path": file, "size": len(body), "oid": etag})
            listed.append({"rfilename": file, "size": len(body), "blobId": etag})
            if file.endswith((".safetensors", ".bin", ".zip", ".npy")):
                etag = hashlib.sha256(body).hexdigest()
                tree[-1]["lfs"] = {"oid": etag, "size": len(body), "pointerSize": 130}
                listed[-1] |= {"lfs": tree[-1]["lfs"] | {"sha256": etag}, "blobId": "0" * 40}
            headers = {"ETag": f'"{etag}"', "X-Repo-Commit": commit}
            server.add(f"/{name}/resolve/{commit}/{file}", body, headers=headers)
        info = {"id": name, "sha": commit, "siblings": listed}
        for revision in ("", "/revision/main", f"/revision/{commit}"):
            server.add(f"/api/models/{name}{revision}", json.dumps(info).encode())
        server.add(f"/api/models/{name}/tree/{commit}", json.dumps(tree).encode())

    return publish


def point_hub_at(url, monkeypatch):
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
    for module in ("file_download", "constants"):  # Older clients keep a copy in the first.
        name = f"huggingface_hub.{module}.HUGGINGFACE_CO_URL_TEMPLATE"
        monkeypatch.setattr(name, template, raising=False)


def touched(server):
    """The files of repositories that were asked for."""
    return {path.partition(f"/{COMMIT}/")[2] for _, path in server.requests} - {""}


def under(folder, files):
    return {f"{folder}/{name}": body for name, body in files.items()}


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_what_counts_as_published():
    assert all(map(is_published, [*NAMES, "hf:me/repo", "hf:"]))
    assert not any(map(is_published, ["glove.txt", f"./{NAME}", f"{NAME}.gz", "hf", ""]))


def test_a_name_is_downloaded_once(server):
    assert fetch(NAME) == fetch(NAME) == cache_folder("downloads") / f"{NAME}.gz"
    assert fetch(NAME).read_bytes() == PACKED
    assert len(server.requests) == 1


@pytest.mark.parametrize("folder", ["gensim-data", "elsewhere"])
def test_gensims_copy_is_used(server, tmp_path, monkeypatch, folder):
    if folder == "elsewhere":
        monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / folder))
    copy = tmp_path / folder / NAME / f"{NAME}.gz"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(PACKED)
    assert fetch(NAME) == copy
    assert server.requests == []


def test_a_name_with_the_wrong_checksum_is_not_kept(server):
    server.add(f"/{NAME}/{NAME}.gz", gzip.compress(b"1 1\ncat 1\n"))
    with pytest.raises(DownloadError, match="does not match the known hash"):
        fetch(NAME)
    assert content(cache_folder("downloads")) == {}


def test_a_mistyped_name_gets_suggestions(server):
    with pytest.raises(MissingFileError, match=f"Did you mean '{NAME}'"):
        fetch("glove-twiter-25")
    assert server.requests == []


@pytest.mark.parametrize(
    "needed",
    [
        MODEL2VEC,
        {**STATIC, "config.json": b'{"normalize": true}'},
        {
            **under("0_StaticEmbedding", STATIC),
            "config_sentence_transformers.json": b"{}",
            "modules.json": b'[{"type": "sentence_transformers.models.StaticEmbedding"}]',
        },
        SPACY,
        {"table.json": b"{}", "matrix.npy": b"numbers", "words.npy": b"words"},
    ],
    ids=["model2vec", "untyped", "sentence-transformers", "spacy", "compose"],
)
@pytest.mark.parametrize(("folder", "source"), [("", ""), ("a/b/", ""), ("a/b/", "/a/b/")])
def test_only_a_folders_own_files_are_fetched(server, publish, needed, folder, source):
    publish({folder + name: body for name, body in (needed | CLUTTER).items()})
    assert content(fetch(f"hf:me/repo{source}")) == needed
    assert touched(server) == {folder + name for name in needed}


def test_a_spacy_pipeline_gives_its_vocabulary(server, publish):
    others = dict.fromkeys(["vocab/lookups.bin", "ner/model", "en.tar.gz", "meta.json"], b"x")
    publish(under("vocab", SPACY) | others)
    folder = fetch("hf:me/repo")
    assert (folder.name, content(folder)) == ("vocab", SPACY)


def test_naming_the_weights_gives_their_folder(publish):
    publish(MODEL2VEC)
    assert content(fetch("hf:me/repo/model.safetensors")) == MODEL2VEC


def test_naming_a_projectors_vectors_fetches_its_words_too(server, publish):
    publish({"vecs.tsv": b"0.5\t1\n", "meta.tsv": b"cat\n", "old/meta.tsv": b"dog\n"})
    assert fetch("hf:me/repo/vecs.tsv").with_name("meta.tsv").read_bytes() == b"cat\n"
    assert touched(server) == {"vecs.tsv", "meta.tsv"}


def test_other_weights_are_not_swapped_for_the_table_beside_them(server, publish):
    publish({**MODEL2VEC, "older.safetensors": b"other weights"})
    with pytest.raises(FormatError, match=r"older\.safetensors is not a table"):
        fetch("hf:me/repo/older.safetensors")
    assert touched(server) == {"config.json"}


@pytest.mark.parametrize("file", ["model.bin", "cc.vec.gz", "glove.6B.zip", "en/my vectors.txt"])
def test_the_one_vector_file_is_found(server, publish, file):
    publish({file: TEXT, "old.model": b"pickle", **CLUTTER})
    assert fetch("hf:me/repo").read_bytes() == TEXT
    assert touched(server) == {file}


def test_several_tables_are_listed_and_one_can_be_named(server, publish):
    publish({"a.zip": b"a", "b.vec": b"b", "unusual": b"c", **under("small", MODEL2VEC)})
    with pytest.raises(ParameterError, match="Name one") as caught:
        fetch("hf:me/repo")
    offered = str(caught.value).split("\n  ")[1:]
    assert offered == ["hf:me/repo/a.zip", "hf:me/repo/b.vec", "hf:me/repo/small"]
    assert touched(server) == set()
    assert fetch(offered[1]).read_bytes() == b"b"
    assert content(fetch(offered[2])) == MODEL2VEC
    assert fetch("hf:me/repo/unusual").read_bytes() == b"c"


def test_a_files_name_is_not_a_pattern(server, publish):
    publish({"a[1].vec": b"a", "a1.vec": b"b"})
    assert fetch("hf:me/repo/a[1].vec").read_bytes() == b"a"
    assert touched(server) == {"a[1].vec"}


def test_a_long_list_is_shortened(publish):
    publish({f"{number}.vec": TEXT for number in range(25)})
    with pytest.raises(ParameterError, match=r"and 5 more$"):
        fetch("hf:me/repo")


def test_a_repository_without_a_table_says_what_it_has(publish):
    publish({"config.json": b'{"model_type": "staticvectors"}', "model.safetensors": b"x"})
    with pytest.raises(FormatError, match=r"(?s)no table.*hf:me/repo/model\.safetensors"):
        fetch("hf:me/repo")


def test_a_mistyped_path_gets_suggestions(publish):
    publish({"glove.6B.zip": b"a"})
    with pytest.raises(MissingFileError, match=r"Did you mean 'glove\.6B\.zip'"):
        fetch("hf:me/repo/glove.6b.zip")


@pytest.mark.parametrize("source", ["hf:", "hf:me", "hf://me/repo", "hf:me/a b", "hf:me/repo/../x"])
def test_a_malformed_source_is_refused(server, publish, source):
    with pytest.raises(ParameterError, match="hf:owner/name"):
        fetch(source)
    assert server.requests == []


@pytest.mark.parametrize("path", ["", f"/{NAME}.model", f"/{NAME}.model.vectors.npy"])
def test_a_pickle_of_a_published_table_points_to_its_name(server, publish, path):
    publish({f"{NAME}.model": b"x", f"{NAME}.model.vectors.npy": b"y", **CLUTTER}, f"fse/{NAME}")
    with pytest.raises(FormatError, match=f"can run code.*published name '{NAME}'"):
        fetch(f"hf:fse/{NAME}{path}")
    assert touched(server) == set()


@pytest.mark.parametrize("file", ["a.kv", "a.KV", "a.model.gz", "a.pkl", "pytorch_model.bin"])
def test_no_pickle_is_fetched(server, publish, file):
    publish({file: b"x"})
    for source in ("hf:me/repo", f"hf:me/repo/{file}"):
        with pytest.raises(FormatError, match="is a pickle"):
            fetch(source)
    assert touched(server) == set()


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (BERT, ""),
        (BERT, "/model.safetensors"),
        (BERT | CLUTTER, "/onnx/model.onnx"),
        (under("encoder", BERT), ""),
        ({"config.json": BERT["config.json"], "pytorch_model.bin": b"x", **CLUTTER}, ""),
        ({**STATIC, "modules.json": b'[{"type": "sentence_transformers.models.Transformer"}]'}, ""),
    ],
)
def test_a_transformer_is_refused_before_its_weights(server, publish, files, path):
    publish(files)
    with pytest.raises(FormatError, match=r"compose-vectors vectors distill .*--teacher me/repo"):
        fetch(f"hf:me/repo{path}")
    assert touched(server) <= {"config.json", "encoder/config.json", "modules.json"}


def test_broken_settings_are_named(publish):
    publish({**STATIC, "config.json": b"{"})
    with pytest.raises(FormatError, match=r"config\.json is not JSON"):
        fetch("hf:me/repo")


def test_cached_tables_open_with_no_request_and_no_client(server, publish, monkeypatch):
    publish(MODEL2VEC)
    paths = [str(fetch(source)) for source in (NAME, "hf:me/repo")]
    server.requests.clear()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    script = (
        "import sys; sys.modules.update(pooch=None, requests=None, huggingface_hub=None); "
        "from compose.vectors import _published as p; "
        f"p._MIRRORS = [{server.url!r}]; print(p.fetch({NAME!r}), p.fetch('hf:me/repo'), sep='\\n')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (paths, "")
    assert server.requests == []


def test_a_source_stays_at_the_commit_first_fetched(server, publish):
    publish({"a.vec": b"old a", "b.vec": b"old b"})
    fetch("hf:me/repo/a.vec")
    publish({"a.vec": b"new a", "b.vec": b"new b"}, commit="ab" * 20)
    assert fetch("hf:me/repo/b.vec").read_bytes() == b"new b"
    server.requests.clear()
    assert fetch("hf:me/repo/a.vec").read_bytes() == b"old a"
    assert server.requests == []


@pytest.mark.parametrize("damage", ["deleted", "cut", "receipt"])
def test_a_damaged_cache_is_mended(publish, damage):
    publish(MODEL2VEC)
    weights = (fetch("hf:me/repo") / "model.safetensors").resolve()
    if damage == "deleted":
        weights.unlink()
    elif damage == "cut":
        weights.write_bytes(b"wei")
    else:
        [receipt] = (cache_folder("downloads") / "hub").iterdir()
        receipt.write_text("[")
    assert content(fetch("hf:me/repo")) == MODEL2VEC


def test_a_missing_repository_is_explained(publish):
    with pytest.raises(DownloadError, match=r"(?s)hf:me/repo: .*404.*spelling.*HF_TOKEN"):
        fetch("hf:me/repo")


def test_an_unreachable_hub_is_explained(publish, monkeypatch):
    with unreachable() as down:
        point_hub_at(down, monkeypatch)
        with pytest.raises(DownloadError, match=r"(?s)refused.*connection.*local copy"):
            fetch("hf:me/repo")


def test_the_clients_offline_mode_is_obeyed(server, publish, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="HF_HUB_OFFLINE"):
        fetch("hf:me/repo")
    assert server.requests == []


def test_a_hub_cache_that_cannot_be_written_is_explained(publish, tmp_path):
    publish({"a.vec": TEXT})
    (tmp_path / "hub").write_text("a file where the folder should be")
    with pytest.raises(DownloadError, match=r"(?s)Not a directory.*set HF_HUB_CACHE"):
        fetch("hf:me/repo")


@pytest.mark.parametrize(
    ("file", "fault", "cause"),
    [
        ("model.safetensors", {"status": 404}, "404"),
        ("model.safetensors", {"cut": True}, "complete message body|IncompleteRead"),
        ("model.safetensors", {"body": b"weighty"}, "wrong checksum"),
        ("tokenizer.json", {"body": b"[]"}, "wrong checksum"),
    ],
)
def test_a_failed_hub_download_is_not_taken_for_a_table(
    server, publish, monkeypatch, tmp_path, file, fault, cause
):
    monkeypatch.setattr(time, "sleep", lambda _: None)  # The client waits between its attempts.
    publish(MODEL2VEC)
    vars(server.replies[RESOLVE + file]).update(fault)
    with pytest.raises(DownloadError, match=f"{file}.* from hf:me/repo: .*({cause})"):
        fetch("hf:me/repo")
    assert list((tmp_path / "hub").glob(f"*/snapshots/*/{file}")) == []
    publish(MODEL2VEC)
    assert content(fetch("hf:me/repo")) == MODEL2VEC


def test_a_hub_that_fails_after_the_listing_does_not_give_part_of_a_table(
    server, publish, tmp_path
):
    publish(MODEL2VEC)
    snapshot = tmp_path / "hub" / "models--me--repo" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_bytes(MODEL2VEC["config.json"])
    for path in (f"tree/{COMMIT}", f"revision/{COMMIT}"):
        server.add(f"/api/models/me/repo/{path}", status=403)
    with pytest.raises(DownloadError, match="Check the spelling and the connection"):
        fetch("hf:me/repo")


def test_a_missing_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(MissingExtraError, match=r"\[hub\]"):
        fetch("hf:me/repo")


@pytest.mark.parametrize("source", [NAME, "hf:me/repo"])
def test_a_published_table_loads(server, publish, source):
    publish({"vectors.txt.gz": PACKED, **CLUTTER})
    table = WordVectors.load(source)
    assert (list(table.words), table.matrix.tolist()) == (["cat", "dog"], [[1, 0], [0.5, 2]])
    server.requests.clear()
    assert WordVectors.load(source).fingerprint == table.fingerprint
    assert server.requests == []


def test_the_members_of_an_archive_share_one_download(server, publish):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("2d.txt", TEXT)
        archive.writestr("3d.txt", b"cat 1 0 0\ndog 0 1 2\n")
    publish({"glove.zip": packed.getvalue()})
    assert WordVectors.load("hf:me/repo/glove.zip/2d.txt").dim == 2
    server.requests.clear()
    assert WordVectors.load("hf:me/repo/glove.zip/3d.txt").dim == 3
    assert server.requests == []
