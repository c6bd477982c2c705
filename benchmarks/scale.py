"""Measure the command line on small and very large inputs, each in a new process. It needs Linux.

Usage: python benchmarks/scale.py TEXTS...
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory


def start(*arguments: object, **environment: str) -> subprocess.Popen:
    """Start the command line, on the built-in table."""
    command = [sys.executable, "-m", "compose", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, env=os.environ | environment, **quiet)


def measure(label: str, *arguments: object, **environment: str) -> None:
    """Print a command's time and peak memory."""
    began, process, peak = time.perf_counter(), start(*arguments, **environment), 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak = int(status[0]) if status else peak
        time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{label}: status {process.returncode}")
    print(f"| {label} | {time.perf_counter() - began:.2f} | {peak / 1000:,.0f} |", flush=True)


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", type=Path, nargs="+", help="files with one sentence a line")
    files = parser.parse_args().texts
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    # A job in the background would hand down that it ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with TemporaryDirectory() as scratch:
        path, out, model = (Path(scratch, name) for name in ("texts.txt", "out.npy", "model"))

        def write(count: int, end: str = "\n") -> list[object]:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(line + end for line in islice(cycle(lines), count))
            out.unlink(missing_ok=True)
            return ["embed", path, "-o", out]

        print("| | Seconds | Peak memory, MB |\n|---|--:|--:|")
        measure("`--help`", "--help")
        embed = write(1000)
        for method in ("additive", "sif", "multiplicative", "gem"):
            label, cache = f"1,000 lines, `{method}`, no cache", f"{scratch}/{method}"
            measure(label, *embed, "--method", method, NUMBA_CACHE_DIR=cache)
        measure("`warm-up`, no cache", "warm-up", NUMBA_CACHE_DIR=f"{scratch}/all")
        start("warm-up", "gem").wait()
        measure("`warm-up`, cached: the imports and kernels alone", "warm-up")
        start(*embed, "--method", "gem", "--save", model).wait()
        for count in (500_000, 5_000_000):
            measure(f"{count:,} lines", *write(count))

        process = start(*write(5_000_000))
        time.sleep(7)
        process.send_signal(signal.SIGINT)
        began, status = time.perf_counter(), process.wait()
        if not status:
            raise SystemExit("The run ended before it could be interrupted.")
        print(f"| Stopping after Ctrl-C | {time.perf_counter() - began:.2f} | |")
        for count in (82_000, 820_000):
            embed = write(count, " ")
            label = f"One text of {path.stat().st_size / 1e6:.0f} MB"
            measure(label, *embed)
            measure(f"{label}, a fitted `gem`", *embed, "--load", model)


if __name__ == "__main__":
    main()
