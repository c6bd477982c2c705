"""A table of any library is taken if it has one column, and otherwise its columns are named."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from compose import Additive
from compose.exceptions import InputError
from tests.inputs import require_module

TEXTS = ["w1 w2", "w3", "w4 w5"]


def dataset(columns):
    return require_module("datasets").Dataset.from_dict(columns)


TABLES = {
    "pandas": pd.DataFrame,
    "records": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "polars": lambda columns: require_module("polars").DataFrame(columns),
    "arrow": lambda columns: require_module("pyarrow").table(columns),
    "batch": lambda columns: require_module("pyarrow").record_batch(columns),
    "dataset": dataset,
    "stream": lambda columns: dataset(columns).to_iterable_dataset(),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", ["text", "column_names"])
def test_one_column_gives_what_a_list_gives(table, kind, name):
    mean = Additive(table)
    assert_array_equal(mean.transform(TABLES[kind]({name: TEXTS})), mean.transform(TEXTS))


@pytest.mark.parametrize("kind", TABLES)
def test_several_columns_are_named(table, kind):
    with pytest.raises(InputError, match=r"2 columns \(\['title', 'body'\]\)\. Select one"):
        Additive(table).transform(TABLES[kind]({"title": TEXTS, "body": TEXTS}))


def test_a_stream_that_does_not_know_its_columns_shows_a_row(table):
    stream = TABLES["stream"]({"text": TEXTS}).map(dict)
    with pytest.raises(InputError, match=r"position 0 is \{'text': 'w1 w2'\}"):
        Additive(table).transform(stream)


def test_the_splits_of_a_data_set_are_named(table):
    split = dataset({"text": TEXTS})
    splits = require_module("datasets").DatasetDict(train=split, test=split)
    with pytest.raises(InputError, match=r"DatasetDict with the keys \['train', 'test'\]"):
        Additive(table).transform(splits)
