"""Consistency checks between input columns, and selection of the rows to analyse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocdist.curves.columns import NamedArray, as_numbers, find_cases, read_column, read_scores
from rocdist.curves.counting import Counts
from rocdist.curves.design import IID_DESIGN, Design
from rocdist.errors import NotApplicable

# `count` is implemented by repeating rows, so memory limits its total.
MAX_TOTAL_COUNT = 20_000_000
_WEIGHT_KEYWORDS = "sample_weight", "count"
_DESIGN_KEYWORDS = "subject", "fold", *_WEIGHT_KEYWORDS


def read_rows(
    outcome: tuple[str, Any],
    markers: dict[str, Any],
    design: dict[str, Any],
    positive: object,
    *,
    omit: bool,
) -> tuple[NDArray[np.bool_], list[NamedArray], Design]:
    """Return the case mask for `outcome`, the scores of `markers` and the sampling design."""
    columns, shared_design = read_analysis_columns(outcome, markers, design, omit=omit)
    is_case = as_read_only(find_cases(columns[outcome[0]], positive))
    if shared_design.folds is not None and not omit:
        _validate_folds(columns["fold"], shared_design.folds, is_case)
    return is_case, [columns[name] for name in markers], shared_design


def read_analysis_columns(
    outcome: tuple[str, Any], markers: dict[str, Any], design: dict[str, Any], *, omit: bool
) -> tuple[dict[str, NamedArray], Design]:
    """Validate the `outcome`, `markers` and `design` columns, and return them with the `Design`.

    Rows of weight 0 are dropped. Rows with a missing value are dropped if `omit` is true, and
    otherwise raise ValueError.
    """
    design_columns = {name: data for name, data in design.items() if data is not None}
    if "count" in design_columns and "subject" in design_columns:
        raise ValueError(
            "count and subject cannot be combined: count represents independent observations. "
            "Repeat the rows instead, and pass the subject of each."
        )
    columns = {outcome[0]: read_column(outcome[1], outcome[0])}
    columns |= {name: read_scores(data, name) for name, data in markers.items()}
    columns |= {name: read_column(data, name) for name, data in design_columns.items()}
    originals = [outcome[1], *markers.values(), *design_columns.values()]
    _validate_row_alignment(list(columns.values()), originals)
    columns = _select_rows(columns, omit=omit)
    components = {name: columns[name].values for name in design_columns if name != "count"}
    return columns, Design.from_arrays(**components) if components else IID_DESIGN


def split_design_options(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Split the design keywords in `options` between two independent samples."""
    design_columns = {
        name: options[name] for name in _DESIGN_KEYWORDS if options.get(name) is not None
    }
    for name, data in design_columns.items():
        if not (isinstance(data, tuple) and len(data) == 2) or any(map(np.isscalar, data)):
            raise ValueError(
                f"With y_true_b the samples are independent, so {name} must be a tuple of two "
                f"columns: {name}=(first, second). Either may be None. "
                f"Got {type(data).__name__} {' '.join(repr(data).split()):.60}."
            )
    return [
        options | {name: data[side] for name, data in design_columns.items()} for side in (0, 1)
    ]


def as_read_only(values: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view of `values`, so that Numba compiles only one signature."""
    view = np.ascontiguousarray(values).view()
    view.setflags(write=False)
    return view


def _validate_row_alignment(columns: list[NamedArray], originals: list[Any]) -> None:
    """Raise ValueError if `columns` (outcome first) are empty or differ in length or index."""
    labels = columns[0]
    for column in columns[1:]:
        if column.values.size != labels.values.size:
            raise ValueError(
                f"{labels.name} and {column.name} differ in length: "
                f"{labels.values.size} and {column.values.size} rows."
            )
    if labels.values.size == 0:
        raise ValueError(f"{labels.name} is empty. Pass at least one observation.")
    indexes = [
        (column.name, data.index)
        for column, data in zip(columns, originals, strict=True)
        if hasattr(data, "iloc")
    ]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise ValueError(
                f"{indexes[0][0]} and {name} have different indexes, so their rows may not match. "
                "Align them, or pass .to_numpy() to match rows by position."
            )


def _select_rows(columns: dict[str, NamedArray], *, omit: bool) -> dict[str, NamedArray]:
    """Drop zero-weight rows, drop or reject incomplete rows, and repeat rows by `count`."""
    for name, column in columns.items():
        if name in _WEIGHT_KEYWORDS or column.missing is not None:
            break
    else:
        return columns
    weight_columns = {
        name: _read_weights(columns[name], require_integers=name == "count")
        for name in _WEIGHT_KEYWORDS
        if name in columns
    }
    columns = columns | weight_columns
    keep = np.ones(next(iter(columns.values())).values.size, np.bool_)
    for column in weight_columns.values():
        keep &= column.values != 0
        if not keep.any():
            raise ValueError(
                f"{column.name} is 0 in every row, but must be positive in at least one."
            )
    missing_masks = {
        column.name: column.missing & keep
        for column in columns.values()
        if column.missing is not None
    }
    for name, missing in missing_masks.items():
        if not omit and (missing_count := int(np.count_nonzero(missing))):
            raise ValueError(
                f"{name} has {missing_count} missing value{'s' * (missing_count > 1)}, the first "
                f"at position {missing.argmax()}. Pass nan_policy='omit' to exclude incomplete "
                "rows."
            )
        keep &= ~missing
    if not keep.any():
        raise ValueError(
            f"Every row has a missing value in {' or '.join(missing_masks)}. At least one complete "
            f"row is required, but nan_policy='omit' leaves 0 of {keep.size:,}."
        )
    if "count" in columns:
        rows = _repeat_rows(np.flatnonzero(keep), columns.pop("count").take_rows(keep))
        return {name: column.take_rows(rows) for name, column in columns.items()}
    return (
        columns
        if keep.all()
        else {name: column.take_rows(keep) for name, column in columns.items()}
    )


def _validate_folds(labels: NamedArray, folds: Counts, is_case: NDArray[np.bool_]) -> None:
    """Raise NotApplicable if a fold has no cases or no controls."""
    cases, rows = np.bincount(folds, is_case), np.bincount(folds)
    if (is_incomplete := (cases == 0) | (cases == rows)).any():
        first = is_incomplete.argmax()
        label = labels.values[folds == first][:1].tolist()[0]
        raise NotApplicable(
            f"Fold {label!r} of {labels.name} has no {'controls' if cases[first] else 'cases'}, "
            "so its AUC is undefined. Use fewer folds and stratify them, or pass nan_policy='omit' "
            "to average the folds that have both classes."
        )


def _read_weights(column: NamedArray, *, require_integers: bool) -> NamedArray:
    """Validate `column` as non-negative finite weights, and return it with missing values as NaN.

    If `require_integers` is true, the values must also be integers.
    """
    present_rows = slice(None) if column.missing is None else ~column.missing
    weights = np.full(column.values.size, np.nan)
    weights[present_rows] = as_numbers(column._replace(values=column.values[present_rows]))
    is_invalid = (weights < 0) | (weights == np.inf)
    if require_integers:
        is_invalid |= weights > np.floor(weights)
    if is_invalid.any():
        kind = "integers" if require_integers else "finite numbers"
        raise ValueError(
            f"{column.name} must contain non-negative {kind}, but has "
            f"{weights[is_invalid.argmax()]:g} at position {is_invalid.argmax()}."
            + " Pass sampling weights as sample_weight."
            * require_integers
        )
    return column._replace(values=weights)


def _repeat_rows(rows: Counts, count: NamedArray) -> Counts:
    if (total := count.values.sum()) > MAX_TOTAL_COUNT:
        raise ValueError(
            f"{count.name} sums to {total:,.0f} observations, and the limit is "
            f"{MAX_TOTAL_COUNT:,}. Passing the counts as sample_weight gives the same ROC curve "
            "and AUC, but different confidence intervals."
        )
    return np.repeat(rows, count.values.astype(np.int64))
