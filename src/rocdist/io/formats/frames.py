"""Converting a pandas or polars DataFrame to the Arrow table that a data set is read from."""

import hashlib
from typing import Any

import pandas as pd
import pyarrow as pa

from rocdist.config.source import InMemoryTable
from rocdist.errors import StudyError


def convert_frame(name: str, frame: Any) -> InMemoryTable:
    """Convert `frame` to an Arrow table with a checksum. `name` identifies it in messages."""
    if isinstance(frame, pd.DataFrame):
        table = _convert_pandas_frame(frame)
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        table = _convert_arrow_stream(name, frame)
    else:
        raise StudyError(
            f"{name} has the type {type(frame).__name__}. Pass a pandas or polars DataFrame."
        )
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return InMemoryTable(name, table, hashlib.sha256(stream.getvalue()).hexdigest())


def _convert_arrow_stream(name: str, frame: Any) -> pa.Table:
    try:
        table = pa.table(frame)
    except pa.ArrowInvalid as error:
        raise StudyError(
            f"{name} has a column with an unsupported dtype ({error}). Cast or drop that column."
        ) from None
    # Arrow cannot cast the dictionary<string_view> of a polars Categorical or Enum to text.
    fields = (
        field.with_type(pa.dictionary(field.type.index_type, pa.string(), field.type.ordered))
        if pa.types.is_dictionary(field.type)
        else field
        for field in table.schema
    )
    return table.cast(pa.schema(fields))


def _convert_pandas_frame(frame: pd.DataFrame) -> pa.Table:
    # A named index often holds the subject's identifier.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = frame.reset_index(levels) if levels else frame
    arrays = [_convert_column(values) for _, values in columns.items()]
    return pa.Table.from_arrays(arrays, names=[str(name) for name in columns])


def _convert_column(values: pd.Series) -> pa.Array:
    """Convert `values` to an Arrow array. Mixed types, such as 1.5 and "<0.5", become strings."""
    if isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = values.astype("str")
    elif isinstance(values.dtype, pd.CategoricalDtype):
        categories = values.cat.categories  # pandas.cut returns intervals.
        if categories.dtype.kind == "O" and categories.map(str).is_unique:
            values = values.cat.rename_categories(str)
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError:
        return pa.array(values.astype("str"))
