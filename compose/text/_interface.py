"""What other folders use of this one, beyond its public names."""

from compose.text._compressed import open_content, split_member
from compose.text._conllu import Tree, Word, read_conllu
from compose.text._csv_safety import as_text
from compose.text._delimited import settle_quotes, table_rows
from compose.text._files import TextFile, open_texts, read_lines, stream_texts
from compose.text._input import Batch, Batches, is_missing, items, one_column
from compose.text._layout import find_layout
from compose.text._lines import HEAD_BYTES, find_lines, unicode_encoding
from compose.text._normal import nfc
from compose.text._packed import PADDING, Packed, decode, pack, pack_in_kernel, string_at, unpack
from compose.text._request import FORMATS, Record, Request, check_encoding, listed, matches
from compose.text._rows import Row, n_filled
from compose.text._source import STANDARD_INPUT, Source, locate, open_source
