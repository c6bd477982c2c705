"""The table of a saved composer: in its folder, built in, or passed back in."""

from pathlib import Path
from typing import Any

from compose._store import Arrays, Content
from compose.exceptions import FormatError, ParameterError
from compose.vectors import WordVectors
from compose.vectors._interface import BUILT_IN, STORE, built_in, from_stored, resolve, to_stored

_PREFIX = "table/"


def describe(table: WordVectors, include: bool) -> tuple[Arrays, dict[str, Any]]:
    """Return the arrays and the entry of the manifest from which `recover` finds a table."""
    entry = {"fingerprint": table.fingerprint, "n_words": len(table), "dim": table.dim}
    if (
        table.matrix.shape == built_in().matrix.shape
        and table.fingerprint == built_in().fingerprint
    ):
        return {}, {"kind": "built-in", "name": BUILT_IN, **entry}
    if not include:
        return {}, {"kind": "left-out", **entry}
    arrays, settings = to_stored(table._parts)
    entry |= {"version": STORE.version, "settings": settings}
    return {_PREFIX + name: array for name, array in arrays.items()}, {"kind": "included", **entry}


def recover(folder: Path, content: Content, given: Any, verify: bool) -> WordVectors:
    """Return the table that the composer was saved with, from `given` if that is not None."""
    entry = content.settings["table"]
    wanted = _summary(entry["n_words"], entry["dim"], entry["fingerprint"])
    if given is not None:
        table = resolve(given)
        if (found := table._for(entry["fingerprint"])) is None:
            raise ParameterError(
                f"The composer in {folder} was saved with a table of {wanted}, but vectors has "
                f"{_summary(len(table), table.dim, table.fingerprint)}. Pass the same table, "
                "read with the same limit and counts, or fit again on this one."
            )
        return found
    match entry["kind"]:
        case "left-out":
            raise ParameterError(
                f"The composer in {folder} was saved without its table of {wanted}. "
                "Pass that table or its path as vectors."
            )
        case "built-in":
            if entry["name"] == BUILT_IN and built_in().fingerprint == entry["fingerprint"]:
                return built_in()
            raise FormatError(
                f"The composer in {folder} was saved with the built-in table {entry['name']!r} of "
                f"{wanted}, which this release does not hold. Install the release that saved it, "
                "or pass that table as vectors."
            )
        case "included":
            table = _included(folder, entry, content.arrays)
            # The first release kept no checksum of all of a long file.
            needs_check = verify and any(name.startswith(_PREFIX) for name in content.unchecked)
            if needs_check and table.fingerprint != entry["fingerprint"]:
                raise ValueError("its table has changed since it was saved")
            return table
    raise ValueError(f"its table is of the unknown kind {entry['kind']!r}")


def _included(folder: Path, entry: dict[str, Any], arrays: Arrays) -> WordVectors:
    if entry["version"] > STORE.version:
        raise FormatError(
            f"The table in {folder} was saved in format version {entry['version']}, but this "
            f"release reads up to version {STORE.version}. Upgrade compose-vectors."
        )
    own = {name.removeprefix(_PREFIX): arrays[name] for name in arrays if name.startswith(_PREFIX)}
    return WordVectors._of(from_stored(own, entry["settings"]))


def _summary(n_words: int, dim: int, fingerprint: str) -> str:
    return f"{n_words:,} words in {dim} dimensions (fingerprint {fingerprint[:12]})"
