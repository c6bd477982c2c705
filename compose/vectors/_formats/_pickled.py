"""gensim's own files. They are pickles, so opening one can run any code."""

import glob
from pathlib import Path

from compose._checks import import_gensim
from compose._store import LARGEST_READ
from compose.exceptions import FormatError
from compose.vectors._gensim import from_gensim, keyed_vectors
from compose.vectors._parts import Parts


def read(path: Path) -> Parts:
    """Open a file that the user has vouched for. If an array beside it is huge, all are mapped."""
    gensim = import_gensim()
    arrays = path.parent.glob(f"{glob.escape(path.name)}.*.npy")
    mmap = "r" if any(array.stat().st_size > LARGEST_READ for array in arrays) else None
    try:
        loaded = gensim.models.KeyedVectors.load(str(path.absolute()), mmap=mmap)
    except Exception as error:  # Unpickling can raise anything.
        raise FormatError(
            f"gensim cannot open {path} ({type(error).__name__}: {error}). It may be damaged, lack "
            "the .npy files saved beside it, or come from a gensim too old for this one."
        ) from error
    if keyed_vectors(loaded) is None:
        raise FormatError(f"{path} holds a {type(loaded).__name__}, which has no word vectors.")
    return from_gensim(loaded, copy=False)
