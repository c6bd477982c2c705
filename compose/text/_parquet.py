"""Read Parquet, with pyarrow."""

import codecs
import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from numbers import Real
from tempfile import TemporaryFile
from typing import IO, Any

from compose._checks import import_extra, warn
from compose.exceptions import ComposeError, ComposeWarning, FormatError
from compose.text._request import Reader, Record, Request
from compose.text._source import Source

_BATCH_ROWS, _BUFFER = 1024, 1 << 20
# The first page's header follows the magic word, and begins with a control character.
_STARTS = (b"PAR1\x15", b"PAR1\x19", b"PAR1\x00")


def is_parquet(source: Source) -> bool:
    """Tell whether the content begins as Parquet does."""
    with source.open() as content:
        return content.read(5) in _STARTS


def open_parquet(source: Source, request: Request) -> Reader:
    """Choose the columns, and return the reader."""
    if request.encoding and codecs.lookup(request.encoding).name != "utf-8":
        option = request.spell("encoding", request.encoding)
        warn(f"{source.name} is Parquet, which is UTF-8, so {option} is ignored.", ComposeWarning)
    with _table(source) as table:
        schema = table.schema_arrow
        text_at, id_at = request.choose(schema.names, source.name)
        text_name, id_name = schema.names[text_at], None if id_at is None else schema.names[id_at]
        kind = getattr(schema.types[text_at], "index_type", None)
        kind = schema.types[text_at].value_type if kind else schema.types[text_at]
        if str(kind) not in ("string", "large_string", "string_view", "null"):
            raise FormatError(
                f"The column {text_name!r} of {source.name} holds {kind}, not strings. Choose "
                f"the one with the texts, with {request.spell('column', 'NAME')}."
            )
    columns = list(dict.fromkeys(name for name in (text_name, id_name) if name is not None))

    def read() -> Iterator[Record]:
        with _table(source) as table:
            number = 0
            for batch in table.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
                batch.validate(full=True)
                texts = batch[text_name].to_pylist()
                ids = [None] * len(texts) if id_name is None else batch[id_name].to_pylist()
                for text, key in zip(texts, ids, strict=True):
                    number += 1
                    is_missing = isinstance(key, Real) and math.isnan(key)
                    yield number, text or "", None if is_missing else key
            if number != table.metadata.num_rows:
                raise ValueError(f"it has {number:,} rows, but claims {table.metadata.num_rows:,}")

    return read


@contextmanager
def _table(source: Source) -> Iterator[Any]:
    """Yield the open file, and turn pyarrow's errors into the library's own."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    with ExitStack() as stack:
        content: IO[bytes] = stack.enter_context(source.open())
        if not content.seekable():
            packed, content = content, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(packed, content)
        try:
            yield parquet.ParquetFile(
                content, buffer_size=_BUFFER, pre_buffer=False, page_checksum_verification=True
            )
        except ComposeError:
            raise
        except (arrow.ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
            raise FormatError(
                f"{source.name} cannot be read as Parquet ({str(error).strip()}). If it is cut "
                "off or damaged, get it again."
            ) from None
