"""The first step of a fitted pipeline, which parses new data as the training data was parsed."""

from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from rocdist.config.model import DatasetConfig
from rocdist.config.source import Source
from rocdist.data.names import normalize_name
from rocdist.io.formats.dispatch import read_columns
from rocdist.io.formats.frames import convert_frame
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.labels import EncodedLabels, normalize_label
from rocdist.io.parsing.numerals import read_numbers


class FeatureParser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that applies a data set's missing-value codes and category coding.

    `categories` maps each feature to its training categories, or to None if it is numeric.
    """

    def __init__(
        self,
        categories: dict[str, list[str] | None],
        missing: list[str] | dict[str, list[str]] | None,
    ) -> None:
        self.categories = categories
        self.missing = missing

    @classmethod
    def from_features(cls, features: pd.DataFrame, dataset: DatasetConfig) -> Self:
        categories = {
            str(name): list(values.cat.categories) if values.dtype == "category" else None
            for name, values in features.items()
        }
        missing = dataset.missing
        if isinstance(missing, dict):  # New rows need not have the other columns that it names.
            keys = set(map(normalize_name, categories))
            missing = {
                name: codes for name, codes in missing.items() if normalize_name(name) in keys
            }
        return cls(categories, missing)

    def fit(self, X: Any, y: object = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        source = Source(frame=convert_frame("X", X))
        columns = read_columns(Path(), source, list(self.categories), missing=self.missing)
        return pd.DataFrame(
            {
                name: _parse_feature(column, categories)
                for (name, categories), column in zip(self.categories.items(), columns, strict=True)
            }
        )


def _parse_feature(column: Column, categories: list[str] | None) -> pd.Series:
    if categories is None:
        return read_numbers(column).astype(float)
    labels = EncodedLabels.from_column(column)
    by_key = {normalize_label(category): category for category in categories}
    spellings = pd.Series(column.as_text()).str.strip().where(labels.codes >= 0)
    # An exact match comes first, since "1.1" and "1.10" may be two categories with one key.
    return spellings.map(
        lambda text: text if text in categories else by_key.get(normalize_label(text), text),
        na_action="ignore",
    ).astype("category")
