"""Look into texts and their vectors: search, duplicates and plots."""

from compose.explore._duplicates import near_duplicates
from compose.explore._groups import duplicate_groups
from compose.explore._heat_map import plot_similarity
from compose.explore._index import Index
from compose.explore._map import plot_map
from compose.explore._neighbours import nearest_texts, nearest_words
from compose.explore._scores import plot_scores

__all__ = [
    "Index",
    "duplicate_groups",
    "near_duplicates",
    "nearest_texts",
    "nearest_words",
    "plot_map",
    "plot_scores",
    "plot_similarity",
]
