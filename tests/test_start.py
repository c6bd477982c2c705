"""When kernels are compiled or loaded, and what becomes of a cache that is not as it should be."""

import errno
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from numba.core import caching, event
from numba.core.compiler_lock import global_compiler_lock
from sklearn.pipeline import make_pipeline

import compose
from compose import GEM, Additive, Multiplicative
from compose._jit import _folders, _kernel, _start, kernel, kernels_due, kernels_in_use
from compose._simd import heed_interrupt
from compose._threads import Threads
from compose.cli import main
from compose.exceptions import ParameterError
from compose.text._input import Batch
from tests.test_fresh_process import python

SMALL_JOBS = """
import sys
from compose import SIF, USIF, Additive
from compose.cli import main
texts = open("data/sample.txt").read().splitlines() * 10
for method in (Additive, SIF, USIF):
    composer = method(normalize=True).fit(texts)
    composer.encode("café 茶"), composer.explain("a dog", "the cat"), "a" in composer.vectors_
try:
    main(["search", "a noisy dog", "data/sample.txt"])
finally:
    assert "numba" not in sys.modules
"""


def test_small_jobs_do_not_import_numba(tmp_path):
    assert "puppy" in python("-c", SMALL_JOBS, NUMBA_CACHE_DIR=str(tmp_path))


def test_with_numba_switched_off():
    script = """
import compose
from compose.exceptions import ComposeError
compose._jit._start._REPAYS_COMPILING = compose._jit._start._LARGE = 0
table = compose.WordVectors(["a"], [[2]])
compose.warm_up(compose.Additive(table))
print(compose.Additive(table).encode("a"))
try:
    compose.Multiplicative(table).encode("a")
except ComposeError as error:
    print(error)
"""
    printed = python("-c", f"import compose._jit{script}", NUMBA_DISABLE_JIT="1")
    assert printed.startswith("[2.]\nThis needs a compiled kernel, but NUMBA_DISABLE_JIT is set.")


def test_a_servers_calls_pick_up_cached_kernels():
    script = """
from compose import Additive, _jit
mean = Additive()
first = mean.encode("a noisy dog")
before = _jit.kernels_in_use()
print(before, all((mean.encode("a noisy dog") == first).all() for _ in range(5000)))
print(_jit.kernels_in_use())
"""
    assert python("-c", script) == "False True\nTrue\n"


def test_ctrl_c_while_numba_is_imported():
    script = """
import platform, signal, compose
signal.signal(signal.SIGINT, signal.default_int_handler)
mean, machine = compose.Additive(), platform.machine
def interrupt():
    platform.machine = machine
    signal.raise_signal(signal.SIGINT)
    return machine()
platform.machine = interrupt  # numba asks while it is imported
try:
    compose.warm_up()
except KeyboardInterrupt:
    compose.warm_up(mean)
    print("warm")
"""
    assert python("-c", script) == "warm\n"


def double(number):
    return 2 * number


def run_anew():
    """Call a kernel as a new process would. Tell whether it had to be compiled."""
    with event.install_recorder("numba:compile") as compiled:
        assert kernel()(double)(21) == 42
    return bool(compiled.buffer)


@pytest.fixture(autouse=True)
def forget_failed_saves():
    yield
    _folders.unsaved.clear()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path / "compose"


@pytest.fixture
def not_yet(monkeypatch, cache):
    """Start with no work done, and one kernel to get ready."""
    monkeypatch.setattr(_start, "_work", dict.fromkeys(_start._work, 0))
    monkeypatch.setattr(_start, "_rehearsals", [run_anew])


def test_small_calls_never_compile_but_load_what_another_process_has(not_yet, cache, caplog):
    small = _start._LARGE - 1
    cache.mkdir()
    (cache / "for another processor.nbc").touch()
    assert not any(kernels_due(small, small) for _ in range(100))
    assert caplog.text.count("compose.warm_up()") == 1
    assert run_anew()
    assert any(kernels_due(small, small) for _ in range(3))


@pytest.mark.parametrize("form", [list, iter])
def test_a_large_call_compiles(not_yet, form, monkeypatch, table):
    monkeypatch.setattr(_start, "_LARGE", 50_000)
    monkeypatch.setattr(_start, "_REPAYS_COMPILING", 200_000)
    Additive(table).transform(form(["w1"] * 3000))
    assert not kernels_in_use()
    Additive(table).transform(form(["w1"] * 12_000))
    assert kernels_in_use()


@pytest.mark.parametrize("lock", [_start._lock.held, lambda: global_compiler_lock])
def test_a_small_call_does_not_wait_for_a_thread_that_compiles(not_yet, lock):
    run_anew()
    answers = []
    with lock():
        other = threading.Thread(target=lambda: answers.append(kernels_due(1 << 30)))
        other.start()
        other.join(60)
    assert answers == [False]


@pytest.mark.parametrize(
    ("pattern", "kept"), [("*.nbi", 0), ("*.nbi", 30), ("*.nbc", 0), ("*.nbc", 999)]
)
def test_a_damaged_file_is_replaced(cache, pattern, kept):
    assert (run_anew(), run_anew()) == (True, False)
    (file,) = cache.glob(pattern)
    os.truncate(file, kept)
    assert (run_anew(), run_anew()) == (True, False)


def test_a_file_damaged_inside_is_not_run(cache):
    run_anew()
    (file,) = cache.glob("*.nbc")
    content = file.read_bytes()
    at = content.index(b"ELF" if b"ELF" in content else b"double") + 100
    file.write_bytes(
        content[:at] + bytes(255 - byte for byte in content[at : at + 9]) + content[at + 9 :]
    )
    assert (run_anew(), run_anew()) == (True, False)


@pytest.mark.parametrize("fault", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_cannot_be_written_to(cache, fault, monkeypatch):
    def refuse(*_):
        raise OSError(fault, os.strerror(fault))

    run_anew()
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert not run_anew()
    for file in cache.iterdir():
        file.unlink()
    assert (run_anew(), run_anew()) == (True, True)


def test_the_users_cache_serves_if_the_package_cannot_be_written_to(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(_folders, "__file__", str(Path(__file__) / "not a folder"))
    assert (run_anew(), run_anew()) == (True, False)
    assert _folders.folder_in_use() == Path(os.environ["COMPOSE_CACHE"]) / "kernels"


def test_an_edit_to_the_source_compiles_again(cache, monkeypatch):
    run_anew()
    monkeypatch.setattr(_kernel, "_digest", lambda name: "edited")
    assert run_anew()


@pytest.mark.parametrize("method", [Additive, GEM, Multiplicative])
def test_after_warming_up_nothing_is_compiled_or_loaded(method):
    script = f"""
import warnings, compose
from numba.core import event
warnings.simplefilter("ignore")
compose.warm_up(composer := compose.{method.__name__}())
print(hasattr(composer, "vectors_"))
texts = ["hot tea", "Le CAFÉ, 茶", "cafe\\u0301", "", "cat dog " * 500]
with event.install_recorder("numba:compiler_lock") as waits:
    composer.set_params(normalize=True).fit(texts).transform([*texts, ["a", "token"]])
    composer.transform(texts), composer.explain("hot tea")
print(len(waits.buffer))
"""
    assert python("-c", script) == "False\n0\n"


def test_warm_up_takes_composers():
    with pytest.raises(ParameterError, match="a pipeline's step"):
        compose.warm_up(make_pipeline(Additive()))


def test_the_command(capsys, monkeypatch):
    def run(*methods):
        with pytest.raises(SystemExit) as stopped:
            main(["warm-up", *methods])
        return stopped.value.code, capsys.readouterr().err

    assert run("SIF", "power-mean") == (
        0,
        f"The kernels are cached in {_folders.folder_in_use()}.\n",
    )
    assert "'gem'" in run("gme")[1]
    monkeypatch.setenv("NUMBA_CACHE_DIR", __file__)
    monkeypatch.setattr(_start, "_rehearsals", [run_anew])
    status, message = run()
    assert status == 1
    assert "could not be written" in message


@kernel()
def count_to(limit, reached):
    for step in range(limit):
        heed_interrupt(step)
        reached[0] = step


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_ctrl_c_stops_a_kernel_on_a_huge_text_whatever_the_threads(monkeypatch):
    reached = np.zeros(1, int)
    count_to(1, reached)
    monkeypatch.setattr(Batch, "is_huge", True)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with Threads(2) as threads, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
            list(threads.map(lambda _: count_to(1 << 34, reached), [Batch(0, [], True)]))
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert 0 < reached[0] < (1 << 34) - 1
