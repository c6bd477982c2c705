import json
import re
import subprocess
import sys

import pytest

from tests.inputs import ROOT
from tools import api_reference as api

NAMES = {
    f"{module.__name__}.{name}": value
    for module, names in api.public_names().items()
    for name, value in names.items()
}
EXTRAS = """bertopic dask huggingface_hub keybert langchain_core matplotlib mteb pandas pyarrow
safetensors sentence_transformers spacy tokenizers torch transformers wordfreq"""


def gaps(name, value):
    """Yield what a docstring leaves out, or describes though it is not there."""
    # A dataclass or a named tuple without a docstring is given its signature as one.
    if not value.__doc__ or value.__doc__.startswith(f"{name.rpartition('.')[2]}("):
        yield f"{name} has no docstring"
    elif not (api.is_property(value) or api.is_exception(value) or api.is_result(value)):
        taken, described = {each.name for each in api.parameters(value)}, api.described(value)
        yield from (f"{name} does not describe {each}" for each in sorted(taken - described))
        yield from (f"{name} has no parameter {each}" for each in sorted(described - taken))
    if isinstance(value, type):
        for member, code in api.members(value).items():
            yield from gaps(f"{name}.{member}", code)


@pytest.mark.parametrize("name", NAMES)
def test_docstrings_cover_the_parameters(name):
    assert list(gaps(name, NAMES[name])) == []


def test_gaps_are_noticed():
    def function(a, b, *rest, c=1):
        """Do nothing.

        Parameters
        ----------
        a, b : int
            Two numbers.

            c : not an entry
        *rest
        d : int
            Gone.
        """

    assert list(gaps("f", function)) == ["f does not describe c", "f has no parameter d"]
    assert list(gaps("f", lambda: None)) == ["f has no docstring"]


def test_the_pages_are_current_and_need_no_extra():
    script = f"""
import json, sys

class NoExtras:
    def find_spec(self, name, path=None, target=None):
        if name in {EXTRAS.split()}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoExtras())
from tools.api_reference import render
print(json.dumps(render()))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    paths = ["api.md", *(f"api/{page.name}" for page in api.FOLDER.glob("api/*.md"))]
    stored = {path: (api.FOLDER / path).read_text(encoding="utf-8") for path in paths}
    is_current = json.loads(run.stdout) == stored
    assert is_current, "Run python tools/api_reference.py"


def test_nested_modules_are_found_and_each_name_has_its_own_anchor():
    assert {"compose.exceptions.InputError", "compose.integrations.dask.fit"} <= set(NAMES)
    links = re.findall(r"\((\S+#\w+)\)", api.render()["api.md"])
    assert len(set(links)) == sum(not api.is_exception(value) for value in NAMES.values())
