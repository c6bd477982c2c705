"""Write vectors, a part at a time, in each output format."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from compose._checks import import_extra
from compose._types import Floats
from compose.text._interface import as_text

VECTOR = "vector"

# Each part is some ids and as many vectors.
Parts: TypeAlias = Iterable[tuple[list[Any], Floats]]


class Shape(NamedTuple):
    """What is to be written. Ids are all integers or all strings, apart from missing ones."""

    n_rows: int
    features: list[str]
    id_name: str | None
    integer_ids: bool


def _npy(file: IO[bytes], shape: Shape, parts: Parts) -> None:
    header = {
        "descr": np.dtype(np.float32).str,
        "fortran_order": False,
        "shape": (shape.n_rows, len(shape.features)),
    }
    np.lib.format.write_array_header_1_0(file, header)
    for _, vectors in parts:
        file.write(vectors.data)


def _csv(file: IO[bytes], shape: Shape, parts: Parts) -> None:
    # Nine digits tell any two float32 apart.
    numbers = ",".join(["%.9g"] * len(shape.features))
    with io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        writer = csv.writer(text)

        def write(key: Any, cells: list[str]) -> None:
            writer.writerow(cells if shape.id_name is None else [as_text(key), *cells])

        write(shape.id_name, shape.features)
        for ids, vectors in parts:
            for key, vector in zip(ids, vectors, strict=True):
                write(key, (numbers % tuple(vector.tolist())).split(","))


def _json_lines(file: IO[bytes], shape: Shape, parts: Parts) -> None:
    for ids, vectors in parts:
        for key, vector in zip(ids, vectors, strict=True):
            fields = {} if shape.id_name is None else {shape.id_name: key}
            line = json.dumps(fields | {VECTOR: vector.tolist()}, separators=(",", ":"))
            file.write(f"{line}\n".encode())


def _parquet(file: IO[bytes], shape: Shape, parts: Parts) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    width, id_type = len(shape.features), arrow.int64() if shape.integer_ids else arrow.string()
    fields = [] if shape.id_name is None else [(shape.id_name, id_type)]
    schema = arrow.schema([*fields, (VECTOR, arrow.list_(arrow.float32(), width))])
    with parquet.ParquetWriter(
        file, schema, use_dictionary=False, write_page_checksum=True
    ) as writer:
        for ids, vectors in parts:
            columns = [arrow.array(ids, id_type)] if fields else []
            columns.append(arrow.FixedSizeListArray.from_arrays(vectors.ravel(), width))
            writer.write_table(arrow.table(columns, schema=schema))


WRITERS: dict[str, Callable[[IO[bytes], Shape, Parts], None]] = {
    "npy": _npy,
    "parquet": _parquet,
    "csv": _csv,
    "jsonl": _json_lines,
}
