"""Read a column of strings from Arrow's buffers, without making a Python string of each."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from compose._types import Offsets
from compose.exceptions import InputError
from compose.text._packed import Packed, pack_adjacent


class ArrowStrings(Sequence[str]):
    """A column of strings, in which a missing one is empty."""

    def __init__(self, column: Any) -> None:
        self._column = column

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, which: Any) -> Any:
        part = self._column[which]
        return ArrowStrings(part) if isinstance(which, slice) else part.as_py() or ""

    def __iter__(self) -> Iterator[str]:
        return (text or "" for text in self._column.to_pylist())

    def checked(self) -> "ArrowStrings":
        """Return the same in one piece. Kernels trust it to be UTF-8."""
        import pyarrow as pa

        column = self._column.cast(pa.large_string())
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            raise InputError(f"The column of texts is damaged: {error}") from None
        return ArrowStrings(column.fill_null("") if column.null_count else column)

    def n_bytes(self) -> int:
        """Measure strings that have been `checked`."""
        return int(self._bounds()[-1] - self._bounds()[0])

    def pack(self) -> Packed:
        """Pack strings that have been `checked`."""
        data = np.frombuffer(self._column.buffers()[2] or b"", np.uint8)
        return pack_adjacent(data, self._bounds())

    def _bounds(self) -> Offsets:
        column = self._column
        return np.frombuffer(column.buffers()[1], np.int64, len(self) + 1, 8 * column.offset)


def arrow_strings(texts: Any) -> ArrowStrings | None:
    """Return a column of pyarrow, pandas or Polars, if it keeps strings in Arrow's layout."""
    library = type(texts).__module__.partition(".")[0]
    dtype = getattr(texts, "dtype", None)
    if library == "pandas" and getattr(dtype, "storage", None) == "pyarrow":
        column = getattr(texts, "array", texts).__arrow_array__()
    elif (library == "pyarrow" and hasattr(texts, "type")) or (
        library == "polars" and str(dtype) == "String" and find_spec("pyarrow")
    ):
        column = texts
    else:
        return None
    import pyarrow as pa

    column = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
    is_text = str(column.type) in ("string", "large_string", "string_view")
    return ArrowStrings(column) if is_text else None
