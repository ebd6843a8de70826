"""Detecting undeclared missing-value codes, such as -999 or 9999, in a numeric column.

A value is treated as a code only if it has a conventional form and is an outlier in one tail of the
distribution. The form alone is insufficient: 99 is a valid age, and 999 a valid credit score.
"""

import json
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocdist.errors import StudyError
from rocdist.io.parsing.column import Column

_ALL_NINES = re.compile(r"-?9{2,}(\.9+)?")
# Surveys give "refused" and "not applicable" such codes as 997, 998, 777 and 888.
_CODE_FORM = re.compile(rf"{_ALL_NINES.pattern}|-?(9*[789]|7+|8+)|-1")

# A code that is not all nines must occur in this many rows.
_MIN_REPEATS = 3
# A point mass lies beyond a continuous distribution, by this proportion of its range, and has more
# rows than this many of the nearest distinct values together.
_MIN_CONTINUOUS_VALUES, _MIN_RELATIVE_GAP, _NEIGHBOR_COUNT = 20, 0.1, 5


def validate_no_sentinel_codes(column: Column, values: pd.Series) -> None:
    """Raise `StudyError` if `values` contains a probable but undeclared missing-value code.

    The check is skipped if `column.missing` is an empty list, which declares that there are none.
    """
    if column.missing == []:
        return
    numbers = values.to_numpy(float, na_value=np.nan)
    if not (codes := find_sentinel_codes(numbers)):
        return
    is_code = np.isin(numbers, codes)
    first_index, code_count = int(is_code.argmax()), int(is_code.sum())
    other_values = numbers[~is_code & np.isfinite(numbers)]
    message = f"{column} has {_format_code(numbers[first_index])} in row {column.row[first_index]}"
    if code_count > 1:
        message += f", and {' or '.join(map(_format_code, codes))} in {code_count:,} rows in all"
    if other_values.size:
        message += f". Its other values range from {other_values.min():g} to {other_values.max():g}"
    declared = column.missing or []
    code_list = ", ".join([*declared, *map(_format_code, codes)])
    key = json.dumps(column.name, ensure_ascii=False)
    raise StudyError(
        f"{message}. If it is a missing-value code, set `missing: {{{key}: [{code_list}]}}`, or "
        f"`missing: [{code_list}]` for every column. If it is a measurement, "
        f"{'clear the cells that contain the other codes, and ' * bool(declared)}"
        f"set `missing: {{{key}: []}}`, or `missing: []` for every column."
    )


def find_sentinel_codes(numbers: NDArray[np.float64]) -> list[float]:
    """Return the probable missing-value codes in `numbers`, sorted by absolute value.

    >>> find_sentinel_codes(np.array([-999, -4.5, 0.3, 6.1, 9999]))
    [-999.0, 9999.0]
    >>> find_sentinel_codes(np.array([34.0, 61, 87, 99]))
    []
    """
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size or not any(map(_has_code_form, (numbers.min(), numbers.max()))):
        return []
    values, counts = np.unique(numbers, return_counts=True)
    # The inner range has no value of code form at either end. It keeps the value nearest to zero
    # if every value has that form.
    start, stop = 0, values.size
    while stop - start > 1:
        extreme_indices = [index for index in (start, stop - 1) if _has_code_form(values[index])]
        if not extreme_indices:
            break
        if max(extreme_indices, key=lambda index: abs(values[index])) == start:
            start += 1
        else:
            stop -= 1
    upper_count = _count_tail_codes(values[start:], counts[start:], stop - start)
    lower_count = _count_tail_codes(values[:stop][::-1], counts[:stop][::-1], stop - start)
    codes = [*values[:lower_count], *values[values.size - upper_count :]]
    return sorted(map(float, codes), key=abs)


def _count_tail_codes(
    values: NDArray[np.float64], counts: NDArray[np.intp], inner_count: int
) -> int:
    """Return the number of missing-value codes at the end of the monotonic array `values`.

    `counts` holds the frequency of each value. The first `inner_count` values are treated as valid
    measurements.
    """
    for index in range(inner_count, values.size):
        # Codes of one magnitude, such as 997 and 999, are evidence for each other.
        stop = index + np.count_nonzero(abs(values[index:]) < 2 * abs(values[index]))
        inner, tail, tail_count = values[:index], values[index:stop], counts[index:stop].max()
        gap, inner_range = abs(tail[0] - inner[-1]), abs(inner[-1] - inner[0])
        is_isolated = gap > max(inner_range, abs(inner[-1]))
        is_only_negative = tail[0] < 0 <= inner.min()
        is_repeated = tail_count >= _MIN_REPEATS
        if any(_ALL_NINES.fullmatch(_format_code(value)) for value in tail):
            is_code = is_isolated or (is_only_negative and tail[0] < -10)
        elif abs(tail[-1]) > 10:
            is_code = is_isolated and is_repeated
        else:  # A single digit is a code only if the other values are consecutive, such as 1, 2, 3.
            is_scale = index > 1 and (abs(np.diff(inner)) == 1).all()
            is_code = is_isolated and is_repeated and is_scale
        is_point_mass = (
            index >= _MIN_CONTINUOUS_VALUES
            and gap > _MIN_RELATIVE_GAP * inner_range
            and tail_count > counts[index - _NEIGHBOR_COUNT : index].sum()
            and (tail[-1] != -1 or is_only_negative)  # -1 is also the logarithm of a floor of 0.1.
        )
        if is_code or is_point_mass:
            return values.size - index
    return 0


def _has_code_form(value: float) -> bool:
    return bool(_CODE_FORM.fullmatch(_format_code(value)))


def _format_code(value: float) -> str:
    return f"{value:.15g}"
