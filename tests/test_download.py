import hashlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import BufferingHandler

import pooch
import pytest

from compose._download import download
from compose.exceptions import DownloadError
from tests.inputs import ROOT
from tests.server import serve, unreachable

BODY = bytes(range(256)) * 2000
MD5 = f"md5:{hashlib.md5(BODY).hexdigest()}"


@pytest.fixture
def server(monkeypatch):
    with serve(monkeypatch) as server:
        yield server


@pytest.fixture
def target(tmp_path):
    return tmp_path / "new" / "data.bin"


@pytest.mark.parametrize("checksum", [MD5, f"sha256:{hashlib.sha256(BODY).hexdigest().upper()}"])
def test_a_file_is_fetched_once_with_progress_on_standard_error(server, target, checksum, capsys):
    urls = [server.add("/data", BODY)]
    assert download(urls, target, checksum).read_bytes() == BODY
    out, err = capsys.readouterr()
    assert out == ""
    assert "data.bin" in err

    assert download(urls, target, checksum) == target
    assert server.requests == [("GET", "/data")]
    assert capsys.readouterr() == ("", "")
    assert list(target.parent.iterdir()) == [target]


def test_a_file_put_in_place_by_hand_is_trusted(server, target):
    target.parent.mkdir()
    target.write_bytes(b"mine")
    assert download([server.add("/data", BODY)], target, MD5).read_bytes() == b"mine"
    assert server.requests == []


def test_a_download_is_as_readable_as_any_new_file(server, target, tmp_path):
    (ordinary := tmp_path / "ordinary").touch()
    download([server.add("/data", BODY)], target, MD5)
    assert target.stat().st_mode == ordinary.stat().st_mode


def test_pooch_is_quiet_for_our_downloads_only(server, target, monkeypatch):
    logger, logged = pooch.get_logger(), BufferingHandler(10)
    monkeypatch.setattr(logger, "handlers", [logged])
    download([server.add("/data", BODY, midway=lambda: logger.info("meanwhile"))], target, MD5)
    logger.info("later")
    assert [record.msg for record in logged.buffer] == ["meanwhile", "later"]


def test_a_redirect_is_followed(server, target):
    url = server.add("/old", status=302, headers={"Location": server.add("/new", BODY)})
    assert download([url], target, MD5).read_bytes() == BODY


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 404}, "404 Client Error: Not Found"),
        ({"status": 503}, "503 Server Error"),
        ({"body": BODY, "cut": True}, "Connection broken"),
        ({"body": b"tiny", "cut": True}, "Connection broken"),
        ({"body": b"<html>Sign in to this network</html>"}, "does not match the known hash"),
        ({"body": b""}, "does not match the known hash"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(server, target, reply, cause):
    url = server.add("/data", **reply)
    with pytest.raises(DownloadError, match=f"{url}: .*{cause}") as caught:
        download([url], target, MD5)
    assert f"put it at {target}" in str(caught.value)
    assert list(target.parent.iterdir()) == []


def test_every_mirror_is_reported(server, target):
    causes = r"Failed to establish a new connection.*\n.*/gone: .*404.*\nCheck the connection"
    with unreachable() as down, pytest.raises(DownloadError, match=causes):
        download([down, f"{server.url}/gone"], target, MD5)


def test_mirrors_are_tried_in_turn_until_one_is_right(server, target):
    urls = [
        f"{server.url}/gone",
        server.add("/cut", BODY, cut=True),
        server.add("/wrong", BODY[::-1]),
        server.add("/right", BODY),
        server.add("/spare", BODY),
    ]
    with unreachable() as down:
        assert download([down, *urls], target, MD5).read_bytes() == BODY
    assert [path for _, path in server.requests] == ["/gone", "/cut", "/wrong", "/right"]


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(server, target):
    target.parent.write_text("a file where the folder should be")
    with pytest.raises(DownloadError, match=r"Could not write .*COMPOSE_CACHE"):
        download([server.add("/data", BODY)], target, MD5)
    assert server.requests == []


def test_two_racing_downloads_both_get_the_whole_file(server, target):
    urls = [server.add("/data", BODY, midway=threading.Barrier(2, timeout=60).wait)]
    with ThreadPoolExecutor(2) as pool:
        bodies = pool.map(lambda _: download(urls, target, MD5).read_bytes(), range(2))
        assert list(bodies) == [BODY, BODY]
    assert len(server.requests) == 2
    assert list(target.parent.iterdir()) == [target]


def test_a_killed_download_leaves_nothing_in_place_and_is_cleared_away(server, target):
    script = (
        "import pathlib, sys; from compose._download import download; "
        "download([sys.argv[1]], pathlib.Path(sys.argv[2]), sys.argv[3])"
    )
    url = server.add("/data", BODY, cut=True, midway=lambda: (child.kill(), child.wait()))
    child = subprocess.Popen([sys.executable, "-c", script, url, target, MD5], cwd=ROOT)
    assert child.wait() != 0
    [partial] = target.parent.iterdir()
    assert partial != target

    server.add("/data", BODY)
    assert download([url], target, MD5).read_bytes() == BODY
    assert partial.exists(), "a recent one may be another process's"
    target.unlink()
    os.utime(partial, (0, 0))
    download([url], target, MD5).unlink()
    assert partial.exists(), "a long download leaves its folder untouched"
    for path in partial.iterdir():
        os.utime(path, (0, 0))
    download([url], target, MD5)
    assert list(target.parent.iterdir()) == [target]
