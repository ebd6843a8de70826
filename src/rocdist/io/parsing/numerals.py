"""Parsing of numeric columns, with locale-specific decimal marks, digit grouping and units."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocdist.data.names import quote_value
from rocdist.errors import StudyError
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column
from rocdist.io.parsing.labels import get_missing_codes

_LARGEST_EXACT_FLOAT = 2.0**53
_SAMPLE_CELL_COUNT = 1000
_NULLABLE_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
_OTHER_MARK = {".": ",", ",": "."}
_UNIT_SYMBOLS = "%$€£¥"
_GROUPING_CHARACTERS = " '\xa0\u2009\u2019\u202f"
# Word processors substitute dashes for the minus sign, and East Asian input uses full-width forms.
_ASCII_EQUIVALENTS = {0x2212: "-", 0x2013: "-", 0x221E: "inf"} | {
    code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)
}
_OPERATORS = {
    "<": "<",
    "<=": "≤",
    "≤": "≤",
    "\uff1c": "<",
    ">": ">",
    ">=": "≥",
    "≥": "≥",
    "\uff1e": ">",
}
_LIMIT_PATTERN = rf"^(?P<operator>{'|'.join(_OPERATORS)})\pZ*(?P<number>[^\pL<=>]*\d.*)$"


class NonNumericError(StudyError):
    """A column that must be numeric contains text."""

    def __init__(
        self, column: Column, text: pa.ChunkedArray, is_invalid: NDArray[np.bool_]
    ) -> None:
        first_index, invalid_count = int(is_invalid.argmax()), int(is_invalid.sum())
        suffix = f" and text in {invalid_count - 1:,} more" if invalid_count > 1 else ""
        self.description = f"has {_describe_cell(column, first_index)}{suffix}"
        distinct_number_count = _count_distinct_values(
            text.filter(~is_invalid)
        ) + _count_distinct_values(column.stored)
        self.is_mostly_numeric = distinct_number_count > _count_distinct_values(
            text.filter(is_invalid)
        )
        self.column = column
        super().__init__(
            f"{column} {self.description}, where a number is expected. Excluding such rows could "
            "bias the result. Enter a number, or list the text under `missing` if the value is "
            "unknown."
        )


def read_numbers(column: Column) -> pd.Series:
    """Parse `column` as float64 with NaN, or as nullable integers if float64 would round them."""
    missing = get_missing_codes(column)
    parts = [] if column.stored is None else [column.stored]
    if column.text is not None:
        parts.append(_parse_text_cells(column, missing))
    if len(parts) > 1:
        parts = [pc.coalesce(*(part.cast(pa.float64(), safe=False) for part in parts))]
    values: pd.Series = parts[0].cast(pa.float64(), safe=False).to_pandas()
    if pa.types.is_integer(parts[0].type) and _exceeds_float_precision(parts[0]):
        values = parts[0].to_pandas(types_mapper=_NULLABLE_DTYPES.get)
    return values.mask(values.isin(_parse_codes(missing))) if missing else values


def read_censored_numbers(column: Column) -> pd.DataFrame:
    """Parse `column` into a `value` and an `operator`: "<", "≤", ">", "≥", or "" if exact."""
    if column.text is None:
        return pd.DataFrame({"value": read_numbers(column), "operator": ""})
    missing = get_missing_codes(column)
    text = _clear_missing_values(pc.utf8_trim_whitespace(column.text), missing)
    matches = pc.extract_regex(text, _LIMIT_PATTERN)
    operators = pc.struct_field(matches, "operator").to_pandas().map(_OPERATORS).fillna("")
    text = pc.coalesce(pc.struct_field(matches, "number"), text)
    try:
        # The limit in "<9" is not a missing-value code, even if 9 is.
        values = read_numbers(replace(column, text=text, missing=None))
    except NonNumericError as error:
        error.column = column
        raise
    is_code = values.isin(_parse_codes(missing)) & (operators == "")
    return pd.DataFrame({"value": values.mask(is_code), "operator": operators})


def _parse_codes(missing: Sequence[str]) -> pd.Series:
    codes = pd.Series(missing, dtype=str).str.replace(",", ".")
    return pd.to_numeric(codes, errors="coerce").dropna()


def _clear_missing_values(text: pa.ChunkedArray, missing: Sequence[str]) -> pa.ChunkedArray:
    codes = pa.array([*DEFAULT_MISSING_CODES, *(code.lower() for code in missing)])
    return pc.if_else(pc.is_in(pc.utf8_lower(text), codes), None, text)


def has_values(column: Column) -> bool:
    """Return whether any cell of `column` is neither empty nor a missing-value code."""
    text = _clear_missing_values(
        pc.utf8_trim_whitespace(column.as_text()), get_missing_codes(column)
    )
    return bool(text.null_count < len(text))


def _parse_text_cells(column: Column, missing: Sequence[str]) -> pa.ChunkedArray:
    """Parse `column.text`, trying a direct cast before the slower normalization steps."""
    text = column.text
    mark = column.decimal or _infer_decimal_mark(text, column.separator)
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return _cast_to_numbers(text)
    text = pc.utf8_lower(pc.utf8_trim(pc.utf8_trim_whitespace(text), "\0\u200b\ufeff"))
    text = _clear_missing_values(text, missing)
    if mark and not pc.any(pc.match_substring(text, _OTHER_MARK[mark])).as_py():
        with suppress(pa.ArrowInvalid):
            return _cast_to_numbers(pc.replace_substring(text, mark, "."))
    text = _normalize_characters(text)
    if not _count_distinct_values(column.stored):
        text = _strip_unit_symbol(text)
    return _cast_to_numbers(_normalize_decimal_marks(column, text))


def _infer_decimal_mark(text: pa.ChunkedArray, separator: str | None) -> str | None:
    """Infer the decimal mark from the first `_SAMPLE_CELL_COUNT` cells of `text`.

    Only a mark that cannot be a thousands separator counts. If there is none, return "." if the
    field `separator` is a comma, and otherwise None.
    """
    leading_cells = text[:_SAMPLE_CELL_COUNT]
    for mark in ".,":
        if _match_pattern(leading_cells, rf"^-?0[{mark}]|\d[{mark}](\d\d?|\d{{4,}})$").any():
            return mark
    return "." if separator == "," else None


def _cast_to_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray:
    floats = text.cast(pa.float64())
    if _exceeds_float_precision(floats):
        for integer_type in _NULLABLE_DTYPES:
            with suppress(pa.ArrowInvalid):
                return pc.utf8_ltrim(text, "+").cast(integer_type)
    return floats


def _exceeds_float_precision(numbers: pa.ChunkedArray) -> bool:
    extremes = pc.min_max(numbers).as_py().values()
    return any(abs(value or 0) >= _LARGEST_EXACT_FLOAT for value in extremes)


def _normalize_characters(text: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        cells = (cell and cell.translate(_ASCII_EQUIVALENTS) for cell in text.to_pylist())
        text = pa.chunked_array([pa.array(cells, pa.string())])
    boolean_literals = pa.array(["false", "true"])
    if pc.all(pc.is_in(text.drop_null(), boolean_literals)).as_py():
        return pc.index_in(text, boolean_literals).cast(pa.string())
    return text


def _strip_unit_symbol(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Strip a currency or percent symbol if every cell of `text` has it. 12% becomes 0.12."""
    first_cell = pc.first(text).as_py() or ""
    unit = next((symbol for symbol in _UNIT_SYMBOLS if symbol in first_cell), None)
    if unit is None or not pc.all(pc.match_substring(text, unit)).as_py():
        return text
    stripped = pc.replace_substring_regex(text, rf"^(-?)[{unit}]\pZ*|\pZ*[{unit}]$", r"\1")
    return pc.binary_join_element_wise(stripped, "e-2", "") if unit == "%" else stripped


def _build_number_pattern(decimal: str) -> str:
    integer_part = rf"\d+|[1-9]\d{{0,2}}([{_OTHER_MARK[decimal]}{_GROUPING_CHARACTERS}]\d{{3}})+"
    return rf"^[+-]?((({integer_part})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


def _normalize_decimal_marks(column: Column, text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Rewrite each cell of `text` with a decimal point and no thousands separator."""
    decimal = column.decimal
    matches_by_mark = {
        mark: _match_pattern(text, _build_number_pattern(mark)) for mark in decimal or ".,"
    }
    is_invalid = text.is_valid().to_numpy() & ~np.any(list(matches_by_mark.values()), axis=0)
    if is_invalid.any():
        first_index = int(is_invalid.argmax())
        if (
            decimal
            and _match_pattern(
                text[first_index : first_index + 1], _build_number_pattern(_OTHER_MARK[decimal])
            ).any()
        ):
            raise StudyError(
                f"{column} has {_describe_cell(column, first_index)}, but `decimal` is "
                f"{quote_value(decimal)}. Correct the cell or `decimal`."
            )
        raise NonNumericError(column, text, is_invalid)
    has_decimal_comma = (
        np.full(len(text), decimal == ",")
        if decimal
        else _find_decimal_comma_cells(column, text, matches_by_mark)
    )

    def normalize_decimal_mark(mark: str) -> pa.ChunkedArray:
        digits = pc.replace_substring_regex(
            text, f"[{_OTHER_MARK[mark]}{_GROUPING_CHARACTERS}]", ""
        )
        return pc.replace_substring(digits, mark, ".")

    if has_decimal_comma.all() or not has_decimal_comma.any():
        return normalize_decimal_mark("," if has_decimal_comma.all() else ".")
    return pc.if_else(has_decimal_comma, normalize_decimal_mark(","), normalize_decimal_mark("."))


def _find_decimal_comma_cells(
    column: Column, text: pa.ChunkedArray, matches_by_mark: dict[str, NDArray[np.bool_]]
) -> NDArray[np.bool_]:
    """Return the mask of the cells in `text` that use a decimal comma.

    An ambiguous cell, such as 1,250, is resolved only if other cells use its mark consistently.
    """
    only_point, only_comma = (
        matches_by_mark["."] & ~matches_by_mark[","],
        matches_by_mark[","] & ~matches_by_mark["."],
    )
    has_mark = _match_pattern(text, "[.,]")
    is_ambiguous = matches_by_mark["."] & matches_by_mark[","] & has_mark
    if only_point.any() != only_comma.any():
        # 1,5 identifies the decimal mark, but only 1.250,5 identifies the thousands separator.
        grouped = _match_pattern(text, "[.]" if only_comma.any() else ",")
        is_ambiguous &= grouped & ~(grouped & ~is_ambiguous).any()
        if not is_ambiguous.any():
            return np.full(len(text), only_comma.any())
    if not only_comma.any() and not _match_pattern(text, ",").any():
        # 1.250 can mean 1250 only in a decimal-comma locale, or with an integer such as 950.
        has_integer = (matches_by_mark["."] & ~has_mark).any() or _count_distinct_values(
            column.stored
        ) > 0
        if column.separator == "," or (column.separator != ";" and not has_integer):
            return only_comma
    if is_ambiguous.any():
        raise StudyError(
            f"{column} has {_describe_cell(column, int(is_ambiguous.argmax()))}, which is "
            "ambiguous. Specify "
            'the decimal mark with `decimal: "."` or `decimal: ","`, or if the '
            "column mixes both marks, correct its cells."
        )
    return only_comma


def _describe_cell(column: Column, index: int) -> str:
    return f"{quote_value(column.as_text()[index].as_py().strip())} in row {column.row[index]}"


def _match_pattern(text: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False), dtype=bool)


def _count_distinct_values(cells: pa.ChunkedArray | None) -> int:
    return 0 if cells is None else int(pc.count_distinct(cells).as_py())
