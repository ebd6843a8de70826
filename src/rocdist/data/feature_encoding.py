"""Encoding of features as a design matrix, for the classifiers and the coefficient table."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# The maximum category count per feature. The least frequent categories are pooled in one column.
MAX_CATEGORIES = 50


@dataclass(frozen=True)
class DesignMatrixTerm:
    """One design matrix column: a numeric feature, a missing indicator or a category indicator."""

    feature: str
    kind: Literal["number", "missing", "category", "rare"]
    category: str = ""
    reference: str = ""


@dataclass(frozen=True)
class FeatureEncoding:
    """The imputation values and category encodings fitted to the training rows."""

    medians: dict[str, float]
    incomplete: list[str]
    """The numeric features that have a missing indicator column."""
    categories: dict[str, list[str | None]]
    """Each feature's categories, with the reference level first (as in R) and None for missing."""
    pooled: list[str]
    """The features whose rare and unseen categories are pooled in one indicator column."""
    proportions: dict[str, dict[str | None, float]]
    """Each category's proportion of the training rows, used to encode an unseen category."""

    @classmethod
    def from_features(cls, features: pd.DataFrame) -> Self:
        numbers = features.select_dtypes(exclude="category")
        medians = {name: numbers[name].dropna().median() for name in numbers.columns}
        categories, pooled, proportions = {}, [], {}
        for name in features.select_dtypes("category").columns:
            counts = features[name].value_counts()
            level_counts = {level: counts[level] for level in sorted(counts.index[counts > 0])}
            if missing_count := features[name].isna().sum():
                level_counts[None] = missing_count
            proportions[name] = {
                level: count / len(features) for level, count in level_counts.items()
            }
            frequent_levels = sorted(level_counts, key=level_counts.__getitem__)[
                1 - MAX_CATEGORIES :
            ]
            categories[name] = [level for level in level_counts if level in frequent_levels]
            if len(frequent_levels) < len(level_counts):
                pooled.append(name)
        return cls(
            {name: 0.0 if np.isnan(median) else median for name, median in medians.items()},
            list(numbers.columns[numbers.isna().any()]),
            categories,
            pooled,
            proportions,
        )

    @property
    def terms(self) -> list[DesignMatrixTerm]:
        """The terms in column order: numeric features, missing indicators, then categories."""
        terms = [DesignMatrixTerm(name, "number") for name in self.medians]
        terms += [DesignMatrixTerm(name, "missing") for name in self.incomplete]
        for name, (reference, *other_levels) in self.categories.items():
            terms += [
                DesignMatrixTerm(
                    name, "missing" if level is None else "category", level or "", reference or ""
                )
                for level in other_levels
            ]
            if name in self.pooled:
                terms.append(DesignMatrixTerm(name, "rare", reference=reference or ""))
        return terms

    def encode_features(self, features: pd.DataFrame) -> NDArray[np.float64]:
        """Return the design matrix of `features`, with one column for each term."""
        terms = self.terms
        columns = np.empty((len(features), len(terms)))
        unseen_rows = {
            name: np.flatnonzero(~_is_in_categories(features[name], categories))
            for name, categories in self.categories.items()
            if name not in self.pooled
        }
        for column, term in zip(columns.T, terms, strict=True):
            values = features[term.feature]
            match term.kind:
                case "number":
                    column[:] = values.fillna(self.medians[term.feature])
                case "missing":
                    column[:] = values.isna()
                case "category":
                    column[:] = values == term.category
                case "rare":
                    column[:] = ~_is_in_categories(values, self.categories[term.feature])
            if term.feature in unseen_rows:
                # Zeros in every indicator would make an unseen category the reference.
                category = None if term.kind == "missing" else term.category
                column[unseen_rows[term.feature]] = self.proportions[term.feature][category]
        return columns


def _is_in_categories(values: pd.Series, categories: list[str | None]) -> pd.Series:
    return values.isin(categories) | (values.isna() & (None in categories))
