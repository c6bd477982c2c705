"""What other folders use of this one, beyond its public names."""

from compose.vectors._count_files import read_counts
from compose.vectors._formats._folder import STORE, from_stored, to_stored
from compose.vectors._formats._projector import word_files
from compose.vectors._frequencies import Probabilities, in_frequency_order, is_file, probabilities
from compose.vectors._gensim import keyed_vectors
from compose.vectors._index import DROPPED, LETTER, UNKNOWN, UNSPACED, decode_at
from compose.vectors._loading import load_recorded, locate
from compose.vectors._matching import WORD_START
from compose.vectors._nearest import (
    SLACK,
    best,
    cosines_of,
    cosines_with,
    nearest,
    rough_cosines,
    shortlist,
    unit_rows,
)
from compose.vectors._ngrams import Built
from compose.vectors._normalise import normalise
from compose.vectors._parts import Parts, assemble
from compose.vectors._quantised import Quantised, quantise
from compose.vectors._resolve import resolve
from compose.vectors._splitter import Splitter, Tokenizer, Tokens, Trace, list_stop_words
from compose.vectors._table import BUILT_IN, built_in
from compose.vectors._unicode import (
    alphabet,
    bert_alphabet,
    fold,
    folded_forms,
    normal,
    plain_spelling,
)
from compose.vectors._word_lists import by_row, is_mapping
