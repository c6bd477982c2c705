"""Tables as the first release read them, since what it stored names a file by that fingerprint."""

from compose.text._interface import unpack
from compose.vectors._formats import _model2vec
from compose.vectors._loading import Origin, locate
from compose.vectors._ngrams import END_OF_LINE, average_with_ngrams
from compose.vectors._parts import Parts


def first_reading(parts: Parts, origin: Origin | None) -> Parts | None:
    """Undo the corrections to a static model or a fastText model, if there are any."""
    if parts.keeps_unknown:
        if origin is not None and _model2vec.truncates(folder := locate(origin.source)[0]):
            whole = _model2vec.read(folder, truncate=False).head(origin.limit)
            parts = parts._replace(matrix=whole.matrix)
        return parts._replace(prompt="", keeps_unknown=False)
    if parts.ngrams is None or END_OF_LINE not in (words := unpack(parts.words)):
        return None
    matrix, row = parts.matrix.copy(), words.index(END_OF_LINE)
    average_with_ngrams([f"<{END_OF_LINE}>"], parts.ngrams, matrix[row : row + 1], n_given=1)
    return parts._replace(matrix=matrix)
