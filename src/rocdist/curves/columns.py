"""Conversion of input columns to NumPy arrays, with validation."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

# float64 represents every integer up to this magnitude exactly.
MAX_EXACT_INTEGER = 2**53


class NamedArray(NamedTuple):
    """A one-dimensional array and the name that identifies it in error messages."""

    name: str
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None
    """The mask of missing values, or None if there are none."""
    categories: NDArray[Any] | None = None
    """The categories of an ordered column, which `values` then indexes."""

    def take_rows(self, rows: NDArray[Any]) -> NamedArray:
        """Return the subset at `rows`, which must contain no missing value."""
        return self._replace(values=self.values[rows], missing=None)


def read_column(data: Any, argument: str) -> NamedArray:
    """Convert a list, an array, or a pandas or polars series to a `NamedArray`."""
    title = getattr(data, "name", None)
    name = f"{argument} ({title!r})" if isinstance(title, str) and title else argument
    try:
        values = _to_lossless_array(data)
    except ValueError as error:
        raise ValueError(f"{name} must have one value for each row: {error}") from None
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        description = f"has shape {values.shape}" if values.ndim else f"is a {type(data).__name__}"
        raise ValueError(
            f"{name} must be one-dimensional, but {description}. Pass a single column."
        )
    missing = _find_missing_values(values)
    if isinstance(data, np.ma.MaskedArray):
        masked = np.ma.getmaskarray(data).ravel()
        missing = masked if missing is None else masked | missing
    return NamedArray(name, values, missing if missing is not None and missing.any() else None)


def read_scores(data: Any, argument: str) -> NamedArray:
    """Convert scores to a `NamedArray`. An ordered categorical keeps its category order."""
    if hasattr(data, "columns") and data.shape[1] == 1:  # Only a series has the category order.
        data = data[data.columns[0]]
    column = read_column(data, argument)
    dtype: Any = getattr(data, "dtype", None)
    if getattr(dtype, "ordered", False):
        codes = getattr(data, "cat", data).codes
    elif type(dtype).__name__ == "Enum":  # polars
        codes = data.to_physical().fill_null(0)
    else:
        return column
    return column._replace(values=np.asarray(codes), categories=np.asarray(dtype.categories))


def _to_lossless_array(data: Any) -> NDArray[Any]:
    """Convert `data` to an array, with dtype object if type promotion would change a value."""
    values = np.asarray(data)
    if isinstance(data, np.ndarray) or "float" in str(getattr(data, "dtype", "")).lower():
        return values
    # Type promotion turns NaN among strings into "nan", and rounds a large integer among floats or
    # missing values.
    if values.ndim == 1 and (
        values.dtype.kind in "US"
        or (values.dtype == np.float64 and (np.abs(values) >= MAX_EXACT_INTEGER).any())
    ):
        return np.array(data.tolist() if hasattr(data, "tolist") else list(data), dtype=object)
    return values


def _find_missing_values(values: NDArray[Any]) -> NDArray[np.bool_] | None:
    if values.dtype.kind == "f":
        # The minimum is NaN if any value is, and finding it allocates nothing.
        return np.isnan(values) if values.size and math.isnan(values.min()) else None
    if values.dtype.kind == "m":
        return np.isnat(values)
    if values.dtype.kind in "biuUS":
        return None

    return pd.isna(values.astype(object, copy=False))


def find_cases(labels: NamedArray, positive: object) -> NDArray[np.bool_]:
    """Return the mask of the `positive` class, after validating that `labels` is binary."""
    values = labels.values
    # Comparing with a missing value such as pandas.NA gives no truth value.
    if positive is not None and (
        np.ndim(np.asarray(positive)) != 0 or not isinstance(positive == 1, bool | np.bool_)
    ):
        raise ValueError(f"positive must be a single label, not {positive!r}.")
    if positive is None and values.dtype.kind == "b":
        is_case = values
    else:
        is_case = np.asarray(values == (1 if positive is None else positive))
    n_cases = np.count_nonzero(is_case)
    if 0 < n_cases < values.size:
        negative = values[is_case.argmin()]
        if (positive is not None or negative in (0, -1)) and (
            values.dtype.kind == "b"
            or np.count_nonzero(values == negative) == values.size - n_cases
        ):
            return is_case
    raise ValueError(_describe_label_error(labels, positive))


def _describe_label_error(labels: NamedArray, positive: object) -> str:
    distinct_labels = list(dict.fromkeys(labels.values.tolist()))
    label_list = ", ".join(map(repr, distinct_labels[:5])) + (
        " and others" if len(distinct_labels) > 5 else ""
    )
    if len(distinct_labels) > 2:
        return (
            f"{labels.name} must have two classes, but has {len(distinct_labels)} labels: "
            f"{label_list}. Use multiclass_auc for more than two classes."
        )
    if len(distinct_labels) == 1:
        if positive is None and distinct_labels[0] not in (1, 0, -1):
            missing_class = "no second class"
        elif distinct_labels[0] == (1 if positive is None else positive):
            missing_class = "no negatives (controls)"
        else:
            missing_class = "no positives (cases)"
        return f"{labels.name} has only one class, {label_list}, and {missing_class}."
    if positive is None:
        return (
            f"{labels.name} has the labels {label_list}. Specify the positive class with "
            "positive=; it is optional only for booleans, 0/1 and -1/1."
        )
    return f"positive={positive!r} does not occur in {labels.name}, whose labels are {label_list}."


def to_rankable_floats(scores: NamedArray) -> tuple[NDArray[np.float64], NDArray[Any] | None]:
    """Return float64 values with the same ordering as `scores`, and the score levels.

    If float64 represents every score exactly, the values are the scores and the levels are None.
    Otherwise the values are indices into the levels, which are the distinct scores in ascending
    order.
    """
    if scores.categories is not None:
        return scores.values.astype(np.float64), scores.categories
    values = as_numbers(scores, ", or to an ordered categorical if it is an ordinal score")
    floats = np.ascontiguousarray(values, dtype=np.float64)
    if values.dtype.kind in "iu":
        is_exact = max(-int(values.min()), int(values.max())) <= MAX_EXACT_INTEGER
    else:
        is_exact = np.can_cast(values.dtype, np.float64) or bool((values == floats).all())
    if is_exact:
        return floats, None
    levels, positions = np.unique(values, return_inverse=True)
    return positions.astype(np.float64), levels


def match_precision(data: Any, boundary: Any) -> Any:
    """Convert `boundary` (thresholds or horizons) to the floating-point precision of `data`.

    `np.float32(0.7)` is less than the float64 0.7, although both represent the same decimal.

    >>> match_precision(np.float32([0.7]), 0.7) == float(np.float32(0.7))
    True
    >>> match_precision([0.7], np.float32(0.7))
    0.7
    """
    boundaries = np.asarray(boundary)
    if boundaries.dtype.kind != "f" or (values := np.asarray(data)).dtype.kind != "f":
        return boundary
    if values.itemsize < boundaries.itemsize:
        with np.errstate(over="ignore"):
            converted = boundaries.astype(values.dtype)
    elif boundaries.itemsize < min(values.itemsize, 8):
        # Data that contain the exact value were themselves widened from the boundary's type.
        decimals = boundaries.astype(str).astype(np.float64)
        converted = np.where(np.isin(boundaries, values), boundaries, decimals)
    else:
        return boundary
    return converted.astype(np.float64) if converted.ndim else float(converted)


def as_numbers(column: NamedArray, other_remedy: str = "") -> NDArray[Any]:
    """Return `column` as a numeric array, or as an object array of exact Python numbers."""
    if column.values.dtype.kind in "biuf":
        return column.values
    if column.values.dtype.kind == "O":
        items = [item.item() if isinstance(item, np.generic) else item for item in column.values]
        non_numeric_types = {
            kind for kind in map(type, items) if not issubclass(kind, Real | Decimal)
        }
        if not non_numeric_types:
            return np.array(items, dtype=object)
        example = next(item for item in items if type(item) in non_numeric_types)
    else:
        example = column.values[0]
    description = f"text, such as {str(example)!r}" if isinstance(example, str) else repr(example)
    raise ValueError(
        f"{column.name} must be numeric, but contains {description}. Convert it to "
        f"numbers{other_remedy}."
    )
