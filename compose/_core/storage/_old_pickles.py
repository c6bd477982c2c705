"""Pickles from before a fit was exported, which name modules and private attributes of their day.

They also name the classes of the objects that are read here, which so keep their names and place.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from compose._core import _corpus, _coverage, _directions
from compose._core._fit import FIT, PER_CALL
from compose._core.explaining import _explanation
from compose._core.storage._pickling import restore_fit

if TYPE_CHECKING:
    from compose.composers import Composer

sys.modules["compose.composers._corpus"] = _corpus
sys.modules["compose.composers._coverage"] = _coverage
sys.modules["compose.composers._directions"] = _directions
sys.modules["compose.composers._explanation"] = _explanation

# Any other private attribute is the user's.
_PRIVATE = {
    "Composer": "_fitted_with _known_width _stop_words_used _splitter",
    "ClosedForm": "_total",
    "Additive": "_weights",
    "SIF": "_weights",
    "USIF": "_weights _shortened",
    "PowerMean": "_powers",
    "Hierarchical": "_window",
    "DCT": "_n_kept",
    "WeightedAdditive": "_factors",
    "Combined": "_factors",
    "Kintsch": "_n_neighbors _n_added _predicate_is_first",
    "Dilation": "_settings",
    "ParagraphVectors": "_models",
    "Structured": "_lexicon",
    "DisCoCat": "_verbs _functions _tensors",
    "LexicalFunction": "_functions",
    "FullAdditive": "_changes _sizes",
    "Learned": "_encoder _model",
}


def translate(base: type[Composer], old: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of a fitted composer that is built on `base`, in today's form."""
    bases = [each.__name__ for each in base.__mro__]
    private = {name for each in bases for name in _PRIVATE.get(each, "").split()}
    parameters = {name: old[name] for name in PER_CALL if name in old} | old["_fitted_with"]
    exported = {
        "n_texts": old.get("n_texts_"),
        "width": old["_known_width"],
        # A subclass's own __getstate__ may have kept the splitter itself.
        "stop_words": old["_splitter"].stop_words
        if "_splitter" in old
        else old["_stop_words_used"],
        "state": _state(bases, {name: old[name] for name in private & old.keys()}, old),
    }
    fit = restore_fit(1, base, parameters, old["vectors_"], exported)
    return {name: old[name] for name in old if name not in private} | {FIT: fit}


def _state(bases: list[str], private: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    state = {"word_weights": private.get("_weights")}
    if "PowerMean" in bases:
        state["powers"] = private["_powers"].tolist()
    elif "Additive" in bases:
        state["text_counts"] = private["_total"]
    elif {"SIF", "USIF", "GEM"} & set(bases):
        public = "components singular_values frequency_source a window n_components n_removed"
        state |= {name: old.get(f"{name}_") for name in public.split()}
        if moment := private["_total"]:
            state |= {"moment": moment.matrix, "moment_texts": moment.n_texts}
    for name, model in private.get("_models", {}).items():
        state |= {"words": model.words, "counts": model.counts}
        state |= {f"{name}_inputs": model.inputs, f"{name}_outputs": model.outputs}
    if lexicon := private.get("_lexicon"):
        state |= {"lexicon_words": lexicon.words, "lexicon_counts": lexicon.counts}
        state |= {"changes": private.get("_changes"), "sizes": private.get("_sizes")}
    for name in ("functions", "tensors"):
        if (examples := private.get(f"_{name}")) is not None:
            parts = ("words", "phrases", "values")
            state |= {f"{name}_{part}": vars(examples)[f"_{part}"] for part in parts}
    if model := private.get("_model"):
        state |= {f"weights.{name}": array for name, array in model.weights.items()}
        state |= {"rows": model.rows, "symbols": model.symbols, "classes": old.get("classes_")}
        state |= {
            "losses": np.array(old["loss_curve_"]),
            "scores": np.array(old["validation_scores_"]),
        }
    return {name: value for name, value in state.items() if value is not None}
