"""Columns in Arrow's layout are read from their buffers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from compose import SIF, Additive
from compose.exceptions import EmptyTextWarning, InputError
from compose.text import _input
from compose.text._arrow import ArrowStrings
from tests.inputs import require_module
from tests.plain import without_kernels

TEXTS = ["Hot tea", None, "", "a dog\0barks", "café 茶 😀", "a long sentence " * 9, "x"] * 700
FORMS = {
    "array": lambda pa: pa.array(TEXTS),
    "large": lambda pa: pa.array(TEXTS, pa.large_string()),
    "slice": lambda pa: pa.array(["left out", *TEXTS, "too"], pa.large_string())[1:-1],
    "chunks": lambda pa: pa.chunked_array([TEXTS[:3], [], TEXTS[3:]], pa.string()),
    "table": lambda pa: pa.table({"text": TEXTS}),
    "series": lambda pa: pd.Series(TEXTS, range(len(TEXTS), 0, -1), "string[pyarrow]"),
    "frame": lambda pa: pd.DataFrame({"text": TEXTS}, dtype=pd.ArrowDtype(pa.string())),
    "index": lambda pa: pd.Index(TEXTS, dtype="string[pyarrow]"),
    "polars": lambda pa: require_module("polars").Series(TEXTS),
}


@pytest.fixture
def pa():
    return require_module("pyarrow")


@pytest.mark.parametrize("form", FORMS)
def test_a_column_gives_what_a_list_gives(pa, form, monkeypatch):
    monkeypatch.setattr(_input, "_BATCH_CHARACTERS", 30_000)
    column, sif = FORMS[form](pa), SIF(common="table", on_empty="ignore", n_jobs=2)
    expected = sif.transform(TEXTS)
    with without_kernels():
        assert_array_equal(sif.transform(column), expected)
    assert sif.coverage(column) == sif.coverage(TEXTS)
    monkeypatch.setattr(ArrowStrings, "__iter__", None)
    monkeypatch.setattr(_input, "islice", None)
    assert_array_equal(sif.transform(column), expected)


@pytest.mark.parametrize("params", [{}, {"tokenizer": str.split}])
def test_text_that_python_has_to_see(pa, params):
    texts, mean = ["cafe\u0301 tea", None, "\u2126"], Additive(**params)
    with pytest.warns(EmptyTextWarning, match="position 1: the text is blank or missing"):
        assert_array_equal(mean.transform(pa.array(texts)), mean.transform(texts))


def test_columns_without_text(pa):
    mean = Additive(on_empty="ignore")
    assert mean.transform(pa.array([], pa.string())).shape == (0, 384)
    assert not mean.transform(pa.array([None, None], pa.string())).any()
    assert_array_equal(mean.transform(pa.array([["tea"]])), mean.transform(["tea"]))
    assert_array_equal(mean.transform(pa.array(["a"]).dictionary_encode()), mean.transform(["a"]))
    with pytest.raises(InputError, match="position 0 is 1"):
        mean.transform(pa.array(np.array([1])))


def test_bytes_that_are_no_utf8_are_refused(pa):
    with pytest.raises(InputError, match="damaged"):
        Additive().transform(pa.array([b"tea \xff\xff\xff\xff"]).view(pa.string()))
