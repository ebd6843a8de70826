"""Parsing of score and feature columns: numeric, ordinal with named levels, or categorical.

`parts` has one `Column` for each file of the data set, each with its own decimal mark.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rocdist.data.names import format_truncated_list, quote_value
from rocdist.errors import StudyError
from rocdist.io.parsing.categories import read_categories
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.detection_limits import read_censored_scores
from rocdist.io.parsing.labels import EncodedLabels, normalize_label
from rocdist.io.parsing.numerals import NonNumericError, read_numbers
from rocdist.io.parsing.sentinel_codes import validate_no_sentinel_codes

_MAX_SUGGESTED_LEVELS = 12
# Above this distinct value count, mostly unique text is a name, a date or free text.
_MAX_INFERRED_CATEGORIES = 50
# scikit-learn's trees work in 32-bit floats.
_MAX_FEATURE_MAGNITUDE = float(np.finfo(np.float32).max)


def parse_score(parts: Sequence[Column], levels: Sequence[str] | None = None) -> pd.Series:
    """Parse `parts` as numbers, or as ordered categories if `levels` or the file defines levels."""
    return read_score(parts, levels)[0]


def read_score(
    parts: Sequence[Column], levels: Sequence[str] | None = None
) -> tuple[pd.Series, dict[str, float]]:
    """Parse `parts` as in `parse_score`, and also return the detection limits by operator."""
    if levels := levels or _get_ordinal_levels(parts[0]):
        codes = np.concatenate([_encode_levels(part, levels) for part in parts])
        categories = pd.Index(levels, dtype=str)
        return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=True)), {}
    try:
        return parse_measurements(parts), {}
    except NonNumericError:
        scores, limits = read_censored_scores(parts)
        if not np.isfinite(scores).any():  # "<50" and ">=50" alone are ordinal levels.
            raise
        return scores, limits


def parse_feature(parts: Sequence[Column], *, categorical: bool) -> pd.Series:
    """Parse `parts` as numbers, or as categories if `categorical` or most values are text."""
    if categorical:
        return _build_categorical(read_categories(parts))
    try:
        values = parse_measurements(parts).astype(float)
    except NonNumericError as error:
        if error.is_mostly_numeric:
            raise StudyError(
                f"{error} For categories, list the column under `categorical`."
            ) from None
        labels = read_categories(parts)
        if len(labels.values) > max(_MAX_INFERRED_CATEGORIES, len(labels.codes) / 2):
            raise StudyError(
                f"{parts[0]} {error.description}, with {len(labels.values):,} distinct values. "
                "Remove it from `features`, or list it under `categorical` if these are "
                "categories."
            ) from None
        return _build_categorical(labels)
    if values.isna().all():
        raise StudyError(f"{parts[0]} is empty. Remove it from `features`.")
    if (is_too_large := values.abs() > _MAX_FEATURE_MAGNITUDE).any():
        first_index = int(is_too_large.argmax())
        column, row = [(part, row) for part in parts for row in part.row[: first_index + 1]][
            first_index
        ]
        raise StudyError(
            f"{column} has {values[first_index]:g} in row {row}, which exceeds the float32 range "
            "of the classifiers. Enter a smaller number, or clear the cell."
        )
    return values


def parse_measurements(parts: Sequence[Column], unit_seconds: float | None = None) -> pd.Series:
    """Parse `parts` as numbers, and raise `StudyError` for an undeclared missing-value code.

    Durations are converted to the unit of `unit_seconds`, by default that of the first file.
    """
    unit_seconds = unit_seconds or parts[0].unit_seconds
    values = [
        _convert_unit(_read_validated_numbers(column), column, unit_seconds) for column in parts
    ]
    return pd.concat(values, ignore_index=True)


def _convert_unit(values: pd.Series, column: Column, unit_seconds: float | None) -> pd.Series:
    if not unit_seconds or column.unit_seconds in (None, unit_seconds):
        return values
    # Rounding to microseconds removes the error of a division, so that a time can equal a horizon.
    return (values * column.unit_seconds).round(6) / unit_seconds


def describe_empty_class(values: pd.Series, classes: Mapping[str, NDArray[np.bool_]]) -> str | None:
    """Return an error fragment if `values` is entirely missing in one of `classes`, else None."""
    is_present = values.notna().to_numpy()
    for label, class_mask in classes.items():
        if not (is_present & class_mask).any():
            return (
                f"is empty where the outcome is {quote_value(label)}"
                if is_present.any()
                else "is empty"
            )
    return None


def build_text_score_error(error: NonNumericError) -> StudyError:
    """Convert `error` to a `StudyError` for a score column, suggesting `levels` if applicable."""
    column = error.column
    values = [value for value in column.list_distinct_values() if value.strip()]
    is_ordinal = 1 < len(values) <= _MAX_SUGGESTED_LEVELS and len(values) < len(column.row)
    levels_hint = (
        "If it is an ordinal score, list its values from lowest to highest under `levels`."
    )
    if error.is_mostly_numeric or len(values) == 1:
        # Measurements have ties too, but fewer.
        is_ordinal &= 2 * len(values) <= len(column.row)
        return StudyError(f"{error} {levels_hint}") if is_ordinal else error
    remedy = (
        f"{levels_hint} It has {format_truncated_list(map(quote_value, values))}."
        if is_ordinal
        else "Enter numeric values, or remove it from `scores`."
    )
    return StudyError(f"{column} {error.description}, where a number is expected. {remedy}")


def _build_categorical(labels: EncodedLabels) -> pd.Series:
    # Sorted, so that the order of the rows does not decide the order of the encoded columns.
    return labels.as_category(labels.values, lambda value: (normalize_label(value), value))


def _read_validated_numbers(column: Column) -> pd.Series:
    values = read_numbers(column)
    validate_no_sentinel_codes(column, values)
    return values


def _get_ordinal_levels(column: Column) -> list[str]:
    """Return the declared levels of `column`, or an empty list if they are increasing numbers."""
    if not column.levels:
        return []
    text = pa.chunked_array([column.levels], pa.string())
    declared = replace(column, row=np.arange(len(text)), text=text)
    try:
        numbers = read_numbers(declared).dropna()
    except NonNumericError:
        return EncodedLabels.from_column(declared).values
    if not numbers.is_monotonic_increasing:
        raise StudyError(
            f"{column} orders its numbers as "
            f"{format_truncated_list(map(quote_value, column.levels))}, which is not ascending. "
            "List them from lowest to highest under `levels`."
        )
    return []


def _encode_levels(column: Column, levels: Sequence[str]) -> NDArray[np.intp]:
    """Return each row's index in `levels`, or -1 where the value is missing."""
    labels = EncodedLabels.from_column(column, levels)
    ranks = np.full(len(labels.values) + 1, -1)
    for rank, level in enumerate(levels):
        if (code := labels.match_label(level)) is not None:
            if ranks[code] >= 0:
                duplicate_levels = f"{quote_value(levels[ranks[code]])} and {quote_value(level)}"
                raise StudyError(
                    f"the levels {duplicate_levels} match the same value of {column}. Remove one "
                    "from `levels`."
                )
            ranks[code] = rank
    is_unknown = (labels.codes >= 0) & (ranks[labels.codes] < 0)
    if is_unknown.any():
        first_index = is_unknown.argmax()
        raise StudyError(
            f"{column} has {quote_value(labels.names[labels.codes[first_index]])} in row "
            f"{column.row[first_index]}, which is not one of the levels "
            f"{format_truncated_list(map(quote_value, levels))}. Correct the cell, or list the "
            "value under `levels` or `missing`."
        )
    return ranks[labels.codes]
