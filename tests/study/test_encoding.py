import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from rocdist.data.feature_encoding import FeatureEncoding


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("level_count", [1, 3, 48, 49, 300])
def test_design_matrix_matches_scikit_learn_encoders(level_count):
    rng = np.random.default_rng(0)
    levels = [None, *(f"level {i}" for i in range(level_count))]
    x = pd.DataFrame({"site": pd.Categorical(rng.choice(levels, 900)), "empty": np.nan})
    x = x.assign(complete=rng.normal(size=900), incomplete=rng.choice([np.nan, 1, 2, 5], 900))
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot_encoder = OneHotEncoder(
        drop="first", handle_unknown="infrequent_if_exist", max_categories=50, sparse_output=False
    )
    parts = (imputer, x.drop(columns="site")), (one_hot_encoder, x[["site"]])
    expected = np.hstack([step.fit(part[:600]).transform(part) for step, part in parts])
    assert np.array_equal(FeatureEncoding.from_features(x[:600]).encode_features(x), expected)
