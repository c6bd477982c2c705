"""What all composers share, as functions over one fitted state. Other folders import from here."""

from compose._core._corpus import Corpus, Words, compose_each, each_text
from compose._core._coverage import Coverage, measure_coverage
from compose._core._directions import (
    Moment,
    export_directions,
    import_directions,
    import_moment,
    second_moment,
    top_directions,
    warn_if_few,
)
from compose._core._empty_texts import EmptyTexts
from compose._core._estimator import Estimator, copy_of, parameters_of
from compose._core._fit import (
    FIT,
    PER_CALL,
    learns,
    library_class,
    method_of,
    new_fit,
    overrides,
    replacing,
    set_fit,
    settled,
)
from compose._core._fitting import (
    NoKnownWordError,
    Pass,
    Summary,
    corpus_of,
    fit_from,
    fitting,
    learn,
    partial_fit,
    solve,
    summarise,
)
from compose._core._options import encode_with_options
from compose._core._running import (
    compose_one,
    encode,
    encode_corpus,
    encode_one,
    encode_one_or_several,
    several,
    unit_vectors,
)
from compose._core._state import NotFittedError, State, frozen, needs_fit, pinned, state_of
from compose._core._weighted_sum import bind_weighted_sum, sum_text, weighted_sum
from compose._core._weighting import RowWeights, Summands, Weighting
from compose._core.explaining._explain import explain
from compose._core.explaining._explanation import Explanation
from compose._core.storage import _old_pickles  # It registers the modules that they name.
from compose._core.storage._exported import Exported
from compose._core.storage._exporting import STORE, export_fit
from compose._core.storage._loading import load
from compose._core.storage._part import Part
from compose._core.storage._pickling import to_pickle
from compose._core.storage._saving import save
from compose._core.storage._values import UnstorableError, from_json, to_json
