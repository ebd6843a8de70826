"""Writing and reading result tables: UTF-8 CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow.csv

from rocdist.analyses import TABLES

# Text columns are read as strings, so that a marker named "007" or "NA" round-trips. An analysis
# declares its column types, and these are the text columns of the audit's and the paper's tables.
_TEXT_COLUMNS = """
    about cell computed dataset evidence example explanation finding id marker parameter printed
    reason table versus where
""".split()  # noqa: SIM905

_TEXT_TYPES = str, float | str

# Arrow writes a longer table ten times as fast as pandas. It quotes all text, and 1.0 becomes 1.
_MAX_PANDAS_ROW_COUNT = 50_000

# A leading apostrophe is escaped too, so that `read_table` can always remove one.
_NEEDS_APOSTROPHE = re.compile(r"(?![+-][\d.]+%?\Z)(?:\s*[=+\-@]|['\t\r])")

_NUMBER = re.compile(r"-?(inf|[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?)")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` as CSV, escaping text that a spreadsheet would evaluate as a formula."""
    escaped = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        cells = table[column].astype(object)
        is_safe = all(escape_formula(cell) is cell for cell in cells.unique())
        escaped[column] = cells if is_safe else cells.map(escape_formula)
    escaped = escaped.rename(columns=escape_formula)
    if len(table) <= _MAX_PANDAS_ROW_COUNT:
        escaped.to_csv(path, index=False, lineterminator="\n")
    else:
        text_dtypes = dict.fromkeys(escaped.select_dtypes(exclude="number"), "string")
        pyarrow.csv.write_csv(
            pyarrow.table(escaped.astype(text_dtypes).reset_index(drop=True)), path
        )


def read_table(path: Path) -> pd.DataFrame:
    """Read a result table. An empty cell is "" in a text column and NaN in a numeric one.

    A `threshold` is a number, or text if it names a level of an ordinal score.
    """
    column_types = _get_column_types(path.stem)
    text_columns = [
        *_TEXT_COLUMNS,
        *(name for name in column_types if column_types[name] in _TEXT_TYPES),
    ]
    dtypes = dict.fromkeys(text_columns, "str")
    table = pd.read_csv(path, dtype=dtypes, keep_default_na=False, na_values=[""])
    for name, values in table.items():
        if values.dtype == "str":
            table[name] = values.str.removeprefix("'")
    return normalize_table(table.rename(columns=lambda name: name.removeprefix("'")), path.stem)


def normalize_table(table: pd.DataFrame, stem: str) -> pd.DataFrame:
    """Return `table` with canonical dtypes and missing values, for the table named `stem`.

    The result has the same representation whether `table` was computed or read from CSV.
    """
    column_types = _get_column_types(stem)
    columns = {
        name: _normalize_column(values, column_types.get(str(name)))
        for name, values in table.reset_index(drop=True).items()
    }
    return pd.DataFrame(columns)


def _normalize_column(values: pd.Series, declared_type: object) -> pd.Series:
    if declared_type == float | str:
        return values.astype("str").fillna("").astype(object).map(_parse_threshold_cell)
    if declared_type is float:
        return values.astype(float)
    if declared_type is bool:
        return values.astype(bool)
    if declared_type in (int, int | None) or isinstance(values.dtype, pd.Int64Dtype):
        return values.astype(float if values.hasnans else int)
    if declared_type is None and values.name not in _TEXT_COLUMNS:
        values = values.infer_objects() if values.notna().any() else values.astype(float)
        if pd.api.types.is_numeric_dtype(values):
            return values
    return values.astype("str").fillna("")


def _get_column_types(stem: str) -> Mapping[str, object]:
    return TABLES[stem].columns if stem in TABLES else {}


def _parse_threshold_cell(cell: str) -> float | str:
    """Parse a threshold `cell` as a number or an ordinal level, or as NaN if it is empty."""
    if not _NUMBER.fullmatch(cell):
        return cell or float("nan")
    return int(cell) if cell.removeprefix("-").isdigit() else float(cell)


def escape_formula(cell: object) -> object:
    """Prefix `cell` with an apostrophe if a spreadsheet could evaluate it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_APOSTROPHE.match(cell) else cell
