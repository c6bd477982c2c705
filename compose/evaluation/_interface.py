"""What other folders use of this one, beyond its public names."""

from compose.evaluation._bm25 import BM25
from compose.evaluation._encoder import Encoder
from compose.evaluation._inputs import inputs
from compose.evaluation._metrics import LOWER_IS_BETTER
from compose.evaluation._named import Maker, Named, maker_of
from compose.evaluation._notes import problems
from compose.evaluation._results import blank_results
from compose.evaluation._tasks._mteb_model import MtebModel
from compose.evaluation._tasks._own_columns import Columns, choose
from compose.evaluation._tasks._own_tables import Table, file_table
from compose.evaluation._tasks._own_values import parse_labels, parse_numbers
