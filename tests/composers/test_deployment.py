"""The deployment page's recipe, with its second half in a process of its own."""

import json
import shutil
import subprocess
import sys

import pytest
from numpy.testing import assert_array_equal

from compose import _registry
from tests.inputs import ROOT
from tests.test_docs import BLOCK, read

REPORT = """
import json, sys
from numba.core import event

requests = json.loads(sys.argv[1])
with event.install_recorder("numba:compiler_lock") as compiling:
    answers = predict(requests)
print(json.dumps([answers, model[0].encode(requests).tolist(), len(compiling.buffer)]))
"""
REQUESTS = ["hot tea", "Le CAFÉ, 茶 and a dog", "cafe\u0301", "zzqx", "", "cat " * 500]


@pytest.fixture
def page(tmp_path, monkeypatch):
    """Run all but the serving snippet here. Return their variables, and a call that serves."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_registry, "_METHODS", dict(_registry._METHODS))
    blocks, variables = BLOCK.findall(read(ROOT / "docs/guide/deploy.md")), {}
    snippets = [source for language, source in blocks if language == "python"]
    [server] = [snippet for snippet in snippets if snippet.startswith("# serve.py")]
    exec("\n".join(snippets[: snippets.index(server)]), variables)
    command = [sys.executable, "-c", server + REPORT, json.dumps(REQUESTS)]
    return variables, lambda: subprocess.run(command, capture_output=True, text=True)


def test_a_pipeline_is_served_from_another_process(page, tmp_path):
    variables, serve = page
    assert variables["table"].matrix.tobytes() not in (tmp_path / "model.pickle").read_bytes()
    done = serve()
    assert done.returncode == 0, done.stderr
    answers, vectors, n_compilations = json.loads(done.stdout)
    assert answers == variables["pipeline"].predict(REQUESTS).tolist()
    assert_array_equal(vectors, variables["pipeline"][0].encode(REQUESTS))
    assert n_compilations == 0


def test_the_server_refuses_another_table(page, table):
    table.save("table")
    assert "is not the one that was pickled" in page[1]().stderr
