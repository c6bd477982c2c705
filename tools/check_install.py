"""Install the wheel into clean environments, and use it outside the checkout.

"lowest" is the oldest supported Python, with each requirement at its bound in setup.cfg. "newest"
is the newest Python of conda-forge, with the newest requirements. This needs uv, and for "newest"
micromamba.
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")

AFTER_THE_SNIPPET = """
import sys
from pathlib import Path

import numpy as np

import compose.building, compose.cli, compose.evaluation

assert Path(compose.__file__).is_relative_to(sys.prefix), compose.__file__
Path("table.txt").write_text("hot 2 3\\ntea 4 5\\n")
product = compose.Multiplicative("table.txt").encode("hot tea")
assert product.tolist() == [8, 15], product
assert "numba" in sys.modules and "gensim" not in sys.modules

dog, puppy, rates = np.load("out.npy")
assert dog @ puppy > 2 * abs(dog @ rates), (dog @ puppy, dog @ rates)
"""


def run(*command: object, cwd: Path, status: int = 0) -> str:
    """Run a command that must end with `status`, and return all that it printed."""
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode(errors="replace")
    if done.returncode != status:
        sys.exit(f"{output}\n{' '.join(words)} gave status {done.returncode}, not {status}.")
    return output


def build_wheel(scratch: Path) -> Path:
    """Build from a copy of the tracked files, so that nothing lying about gets in."""
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / "source" / name)
    run(*UV, "build", "--wheel", "--out-dir", ".", "source", cwd=scratch)
    (wheel,) = scratch.glob("*-py3-none-any.whl")
    return wheel


def install(name: str, env: Path, wheel: Path) -> None:
    """Make one of the two environments. A requirement that has no wheel there is an error."""
    if name == "lowest":
        setup = ConfigParser()
        setup.read(ROOT / "setup.cfg")
        python = setup["options"]["python_requires"].removeprefix(">=")
        # Pins, since a resolver would pass silently over a bound that cannot be installed.
        bounds = setup["options"]["install_requires"].strip().splitlines()
        pins = [bound.replace(">=", "==", 1) for bound in bounds]
        run(*UV, "venv", "--python", python, env, cwd=env.parent)
    else:
        pins, channel = [], ("--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--yes", "--prefix", env, *channel, "python", cwd=env.parent)
    options = "--python", env / "bin/python", "--only-binary", ":all:"
    run(*UV, "pip", "install", *options, wheel, *pins, cwd=env.parent)


def use(env: Path, folder: Path) -> None:
    """Try a usage error, a command, the README's snippet and a compiled kernel."""
    command = env / "bin/compose-vectors"
    complaint = run(command, "search", cwd=folder, status=2)
    if "Missing argument" not in complaint or "Traceback" in complaint:
        sys.exit(f"{complaint}\n{command} does not report a missing argument plainly.")
    (folder / "texts.txt").write_text("a dog barks\nthe puppy howls\ninterest rates rose\n")
    run(command, "embed", "texts.txt", "-o", "out.npy", cwd=folder)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    if not (snippets := re.findall(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)):
        sys.exit("README.md has no Python snippet.")
    (folder / "snippet.py").write_text("".join(snippets) + AFTER_THE_SNIPPET, encoding="utf-8")
    run(env / "bin/python", "snippet.py", cwd=folder)


def main() -> None:
    """Check the environments side by side."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["lowest", "newest"], help="check just this one")
    parser.add_argument("--keep", type=Path, help="leave env-lowest and env-newest in this folder")
    arguments = parser.parse_args()
    names = [arguments.only] if arguments.only else ["lowest", "newest"]
    if "newest" in names and not shutil.which("micromamba"):
        parser.error("The newest Python needs micromamba. Install it, or pass --only lowest.")
    start = time.monotonic()
    with TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        scratch = Path(temporary)
        home = (arguments.keep or scratch).resolve()
        if taken := [name for name in names if (home / f"env-{name}").exists()]:
            parser.error(f"{home} has an env-{taken[0]} already. Delete it first.")
        home.mkdir(parents=True, exist_ok=True)
        wheel = build_wheel(scratch)

        def check(name: str) -> str:
            env, folder = home / f"env-{name}", scratch / name
            folder.mkdir()
            install(name, env, wheel)
            use(env, folder)
            version = run(env / "bin/python", "--version", cwd=folder).strip()
            return f"{name}: the wheel works on {version} ({time.monotonic() - start:.0f} s)."

        for line in pool.map(check, names):
            print(line)


if __name__ == "__main__":
    main()
