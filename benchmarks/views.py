"""Lay out results so that they can be read at a glance, with the details a click away."""

import re

DETAILS = {"Fitted on", "Best epoch", "Held out", "CPU minutes", "Settings"}


def two_views(full: str) -> str:
    """Return the scores in some Markdown's tables, and then all of it, folded away."""
    tables = [_scores(block) for block in full.strip().split("\n\n") if block.startswith("|")]
    opening = '<details markdown="1">\n<summary>In full</summary>'
    return "\n\n".join([*tables, opening, full.strip(), "</details>"])


def _scores(table: str) -> str:
    """Drop intervals, coverage and the columns of details, and round to one decimal."""
    table = re.sub(r" \[[-\d., ]+\]| \([\d.%+ ]+%\)", "", table)
    table = re.sub(r"(?<=[ *])-?\d+\.\d\d(?=\** \|)", lambda x: f"{float(x[0]):z.1f}", table)
    header, _, *rows = (line.split("|")[1:-1] for line in table.splitlines())
    kept = [at for at, name in enumerate(header) if name.strip() not in DETAILS]
    rule = ["---"] + ["--:"] * len(header)
    return "\n".join(f"|{'|'.join(row[at] for at in kept)}|" for row in [header, rule, *rows])
