import re

import pytest

from compose import _registry
from tests.inputs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if SNIPPET.search(read(p))], ids=lambda p: p.name
)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_registry, "_METHODS", dict(_registry._METHODS))
    exec(compile("\n".join(SNIPPET.findall(read(page))), page.name, "exec"), {"__name__": "page"})


def test_links_lead_somewhere():
    links = [(page, to) for page in PAGES for to in re.findall(r"\]\(([\w./-]+)[#)]", read(page))]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
