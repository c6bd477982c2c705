"""The pages' code runs and their links work, by the conventions in docs/contributing.md."""

import json
import re
import shlex
import shutil

import pytest

from benchmarks.views import two_views
from compose import _registry
from compose.cli import main
from compose.exceptions import MissingExtraError
from tests.inputs import ROOT, missing

PLACES = ["*.md", "data/*.md", "docs/**/*.md", "notebooks/*.md", "notebooks/*.ipynb"]
PAGES = sorted(page for place in PLACES for page in ROOT.glob(place))
GUIDE = sorted(ROOT.glob("docs/guide/*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix != ".ipynb":
        return text
    cells = json.loads(text)["cells"]
    return "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")


def prose(page):
    return BLOCK.sub("", read(page))


def commands(script):
    """Return the arguments of each call of compose-vectors, up to any pipe or redirection."""
    calls = re.findall(r"(?:^|\| )compose-vectors (.*)", script.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(re.split(r" [|<>]", call)[0], comments=True) for call in calls]


def run_command(arguments):
    can_run = any(argument.startswith("data/") for argument in arguments)
    with pytest.raises(SystemExit) as stopped:
        main(arguments if can_run else [*arguments, "--help"])  # That still checks the options.
    if stopped.value.code:
        raise stopped.value.__context__


def run_blocks(page):
    text, names = read(page), {"__name__": "page"}
    for block in BLOCK.finditer(text):
        language, source = block.groups()
        if language in ("python", "py"):
            padding = "\n" * text.count("\n", 0, block.start(2))  # For the lines of a traceback.
            code = compile(padding + source, page, "exec")
        if language == "python":
            exec(code, names)
        if language == "sh":
            for arguments in commands(source):
                run_command(arguments)


def anchors(page):
    """Return the anchors that GitHub and the site share. They number a repeated heading apart."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", prose(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^\s:)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(read(p))], ids=name_of)
def test_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(_registry, "_METHODS", dict(_registry._METHODS))
    try:
        run_blocks(page)
    except (MissingExtraError, ModuleNotFoundError) as error:
        if str(error.name).startswith("compose"):
            raise
        missing(f"an extra: {error}")


@pytest.mark.parametrize(
    ("language", "source", "message"),
    [
        ("python", "1 / 0", "division by zero"),
        ("py", "print(", "never closed"),
        ("sh", "compose-vectors search dog data/absent.txt", "absent.txt"),
        ("sh", "cat yours.txt | compose-vectors embed - \\\n  --colour red", "--colour"),
    ],
)
def test_faulty_code_is_noticed(language, source, message, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```{language}\n{source}\n```\n")
    with pytest.raises(Exception, match=message):
        run_blocks(page)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_noticed(tmp_path):
    (tmp_path / "other.md").write_text("## What's `a_b`?\n```sh\n# Comment\n```\n")
    good, bad = ["other.md#whats-a_b", "#here"], ["absent.md", "#whats-a_b", "other.md#comment"]
    (page := tmp_path / "page.md").write_text("# Here\n" + "".join(f"[a]({x})" for x in good + bad))
    assert list(broken_links(page)) == bad


def test_the_guide_is_short():
    assert 0 < len(GUIDE) <= 10
    assert sum(len(read(page).split()) for page in GUIDE) <= 10_000


@pytest.mark.parametrize("page", GUIDE, ids=name_of)
def test_a_guide_opens_with_code_that_runs(page):
    assert "\n```python\n" in read(page).partition("\n## ")[0]


def test_short_tables_agree_with_the_full_ones():
    text = "".join(map(read, ROOT.glob("docs/results/*.md")))
    folded = re.findall(r"<summary>In full</summary>(.*?)</details>", text, re.DOTALL)
    assert folded
    assert [full for full in folded if two_views(full) not in text] == []
