"""Parsing of the study design columns: subjects, weights, counts, folds and subgroups.

`parts` has one `Column` for each file of the data set.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocdist.data.names import quote_value
from rocdist.data.outcomes import Indices, Mask
from rocdist.errors import StudyError
from rocdist.io.files import validate_size_limit
from rocdist.io.parsing.categories import read_categories
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.identifiers import parse_identifier_keys
from rocdist.io.parsing.labels import concatenate_columns
from rocdist.io.parsing.numerals import read_numbers

MAX_GROUPS = 100
_EMPTY = "is empty"


def parse_subjects(parts: Sequence[Column]) -> Indices:
    """Return each row's subject index, independent of row order and of letter case.

    Integer missing-value codes, such as 999, are ignored because they can be valid identifiers.
    """
    missing = [code for code in parts[0].missing or () if not code.isdigit()]
    keys = pd.concat([parse_identifier_keys(replace(part, missing=missing)) for part in parts])
    codes, _ = pd.factorize(keys, sort=True)
    validate_cell_values(parts, codes >= 0, _EMPTY, "Specify a subject in every row.")
    return np.asarray(codes)


def parse_weights(parts: Sequence[Column], *, require_integers: bool) -> pd.Series:
    """Parse `parts` as non-negative weights, or as frequency counts if `require_integers`."""
    values = pd.concat([read_numbers(part) for part in parts], ignore_index=True).astype(float)
    validate_cell_values(parts, values.notna().to_numpy(), _EMPTY, "Enter 0 to exclude the row.")
    valid = values.between(0, np.inf, inclusive="left") & (
        (values % 1 == 0) | (not require_integers)
    )
    remedy = "For sampling weights, use `weight`." if require_integers else "Correct the cell."
    validate_cell_values(
        parts,
        valid.to_numpy(),
        f"is not a non-negative {'integer' if require_integers else 'number'}",
        remedy,
    )
    if require_integers:
        validate_size_limit(f"the sum of {parts[0]}", int(values.sum()), "rows")
    return values


def parse_folds(codes: Indices | Mask, parts: Sequence[Column]) -> Indices:
    """Parse the fold column `parts`, and return each row's 1-based fold number.

    Raise `StudyError` unless there are at least 2 folds, and each contains every class in `codes`.
    """
    folds = parse_groups(parts, max_groups=codes.size)
    validate_cell_values(parts, folds.notna().to_numpy(), _EMPTY, "Specify a fold in every row.")
    classes_per_fold = pd.Series(codes).groupby(folds, observed=True).nunique()
    if len(classes_per_fold) < 2:
        raise StudyError(
            f"{parts[0]} has only one fold, but at least 2 are required. Remove `cross_validation`."
        )
    if classes_per_fold.min() < (class_count := np.unique(codes).size):
        absent_class = "a class" if class_count > 2 else "cases or controls"
        raise StudyError(
            f"fold {quote_value(classes_per_fold.idxmin())} in {parts[0]} lacks {absent_class}, so "
            "its AUC is undefined. Merge it with another fold."
        )
    return np.asarray(folds.cat.codes, np.intp) + 1


def parse_groups(parts: Sequence[Column], max_groups: int = MAX_GROUPS) -> pd.Series:
    """Parse `parts` as a categorical series with at most `max_groups` categories.

    Categories are in the file's declared order, or else in natural sort order ("site 2" before
    "site 10").
    """
    labels = read_categories(parts)
    if len(labels.values) > max_groups or not labels.values:
        raise StudyError(
            f"{parts[0]} has {len(labels.values):,} distinct values. Specify a column with at most "
            f"{max_groups} groups, such as age groups."
        )
    declared_ranks = {level: rank for rank, level in enumerate(parts[0].levels or ())}

    def build_sort_key(value: str) -> tuple[int, list[str]]:
        tokens = re.split(r"(\d+)", value.casefold())
        return declared_ranks.get(value, 0), [token.zfill(20 * token.isdigit()) for token in tokens]

    return labels.as_category(labels.distinct_names, build_sort_key)


def read_ungrouped_values(parts: Sequence[Column], groups: pd.Series) -> pd.Series:
    """Return the cell text of `parts` where `groups` is missing, as a categorical series.

    The result is missing in all other rows.
    """
    text = pc.utf8_trim_whitespace(concatenate_columns(parts).as_text())
    values: pd.Series = pc.if_else(groups.isna().to_numpy(), text, None).to_pandas()
    return values.astype("category")


def validate_cell_values(parts: Sequence[Column], valid: Mask, problem: str, remedy: str) -> None:
    start = 0
    for column in parts:
        if not (part_valid := valid[start : start + len(column.row)]).all():
            first_index = int(part_valid.argmin())
            if problem == _EMPTY and (text := column.as_text()[first_index].as_py().strip()):
                problem = f"has {quote_value(text)}, which is a missing-value code"
            raise StudyError(f"row {column.row[first_index]} of {column} {problem}. {remedy}")
        start += len(column.row)
