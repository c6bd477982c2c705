"""What only a new process can show."""

import os
import subprocess
import sys

import pytest

from tests.inputs import ROOT


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_importing_loads_nothing_heavy():
    modules = python("-c", "import sys, compose.cli; print(*sys.modules)").split()
    assert not {"numba", "gensim", "pandas", "sklearn", "scipy", "torch"} & set(modules)


def test_folders_are_attributes():
    names = "compose.building.distill, compose.evaluation.evaluate, compose.text.read_texts"
    assert python("-c", f"import compose; print(*map(callable, [{names}]))") == "True True True\n"


def test_kernels_stay_in_bounds(tmp_path):
    # A cache compiled without the checks would defeat them.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    files = sorted(map(str, ROOT.glob("tests/**/test_*kernels.py")))
    assert " passed" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, **checked)


def test_kernels_compile_when_no_cache_folder_is_writable():
    script = """
import tempfile
def refuse(*args, **kwargs): raise PermissionError
tempfile.TemporaryFile = refuse  # how numba tries a folder
from compose import Additive, WordVectors
from compose.vectors import _scan
print(Additive(WordVectors(["a"], [[2]])).encode("a"), _scan.split.stats.cache_path)
"""
    assert python("-c", script) == "[2.] None\n"


FORK = """
import os, signal, sys, threading
import numba
from compose import Additive, WordVectors
from compose.vectors import _scan

began, forked = threading.Event(), threading.Event()

def stall(owner, name):
    call, parent = getattr(owner, name), os.getpid()
    def stalled(*arguments, **options):
        if os.getpid() == parent:
            began.set()
            forked.wait(2)
        return call(*arguments, **options)
    setattr(owner, name, stalled)

stall({})
thread = threading.Thread(target=Additive(sys.argv[1]).encode, args=["tea"])
thread.start()
began.wait()
if not os.fork():
    signal.alarm(120)
    print(Additive(sys.argv[1]).encode("tea"), flush=True)
    os._exit(0)
forked.set()
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "step",
    ["WordVectors, 'load'", "_scan, 'fill_index'", "numba.core.caching.Cache, 'load_overload'"],
    ids=["reading", "indexing", "compiling"],
)
def test_a_child_forked_while_a_table_is_opened_can_open_it(step, tmp_path):
    (tmp_path / "table.txt").write_text("hot 1 2\ntea 3 4\n")
    assert python("-c", FORK.format(step), tmp_path / "table.txt") == "[3. 4.]\n"
