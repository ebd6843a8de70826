import pandas as pd
import polars as pl
import pytest

import rocdist

LEVELS, ORDER = [1, 2, 3, 4], [4, 3, 2, 1]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"grade": pd.Categorical(LEVELS, categories=ORDER, ordered=True)}),
        pl.DataFrame({"grade": pl.Series(map(str, LEVELS), dtype=pl.Enum(map(str, ORDER)))}),
    ],
    ids=["pandas", "polars"],
)
def test_single_column_ordinal_table_uses_category_order(table):
    assert rocdist.auc([1, 1, 0, 0], table) == 1


def test_auc_rejects_missing_value_as_positive_label():
    with pytest.raises(ValueError, match="positive must be a single label"):
        rocdist.auc([0, 1], [0, 1], positive=pd.NA)
