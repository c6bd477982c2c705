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


FORK = """
import os, platform, signal, sys, threading
from compose import Additive, WordVectors, warm_up
from compose._jit import _kernel
from compose.vectors import _index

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
thread = threading.Thread(target=warm_up, args=[Additive(sys.argv[1])])
thread.start()
began.wait()
if not os.fork():
    signal.alarm(120)
    warm_up(mean := Additive(sys.argv[1]))
    print(mean.encode("tea"), flush=True)
    os._exit(0)
forked.set()
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "step",
    [
        "WordVectors, 'load'",
        "_index, 'fill_index'",
        "platform, 'machine'",
        "_kernel._import_compiler().Cache, 'load_overload'",
    ],
    ids=["reading", "indexing", "importing", "compiling"],
)
def test_a_child_forked_while_a_table_is_opened_can_open_it(step, tmp_path):
    (tmp_path / "table.txt").write_text("hot 1 2\ntea 3 4\n")
    assert python("-c", FORK.format(step), tmp_path / "table.txt") == "[3. 4.]\n"
