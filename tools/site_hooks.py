"""MkDocs's hooks. The site mirrors the repository, so a relative link works in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PUBLISHED = ["README.md", "docs/**/*.*", "data/*.*", "notebooks/*.*", "benchmarks/*.py"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Return the theme's files, and the repository's under their paths from its root."""
    where = str(ROOT), config.site_dir, config.use_directory_urls
    paths = sorted(path.relative_to(ROOT) for each in PUBLISHED for path in ROOT.glob(each))
    own = [File(path.as_posix(), *where) for path in paths]
    licence = File("LICENSE", *where, dest_uri="LICENSE.txt")  # So that a browser shows it.
    return Files([*(file for file in files if file.src_dir != config.docs_dir), *own, licence])


def on_page_content(html: str, **_: object) -> str:
    """Unescape the pipes in a table's code, as GitHub does."""
    return re.sub(r"<table>.*?</table>", lambda t: t[0].replace(r"\|", "|"), html, flags=re.DOTALL)
