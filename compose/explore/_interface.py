"""What other folders use of this one, beyond its public names."""

from compose.explore._index_folder import COMPOSER, STORE
from compose.explore._neighbours import neighbours
