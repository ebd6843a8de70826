"""One raw column of a data file, before it is parsed as numbers or labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocdist.data.names import quote_value
from rocdist.io.parsing.temporal import SECONDS_PER_DAY

# Not "-", "none" or "ND": in a laboratory's table these can mean "too low to measure".
DEFAULT_MISSING_CODES = (
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#nv",
    "<na>",
    "nan",
    "null",
    "\\n",
    ".",
    "?",
)


@dataclass(frozen=True, eq=False)
class Column:
    """An unparsed column, with string cells in `text` and numeric cells in `stored`.

    An empty cell may be null in both. A workbook's column can have both arrays.
    """

    name: str
    origin: str
    row: NDArray[np.int64]
    text: pa.ChunkedArray | None = None
    stored: pa.ChunkedArray | None = None
    """The cells that the file stores with a numeric type."""
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark that the config specifies for the file."""
    missing: list[str] | None = None
    """Additional missing-value codes from the config. An empty list declares none."""
    missing_is_global: bool = False
    """Whether the config specifies `missing` for all columns, rather than for this one by name."""
    unit_seconds: float | None = None
    """For durations, the unit of `stored` in seconds: R's `difftime` unit, or else one day."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The SPSS or Stata value labels, by value."""
    levels: Sequence[str] | None = None
    """The values in ascending order, if the file declares an order."""
    row_errors: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    """Row numbers by error message. An error is raised only if one of its rows is used."""

    @classmethod
    def from_array(
        cls, name: str, origin: str, cells: pa.Array, labels: Mapping[Any, str] | None = None
    ) -> Self:
        """Build a column from `cells` of a single type, with optional value `labels`."""
        cells = pa.chunked_array([cells]) if isinstance(cells, pa.Array) else cells
        value_labels = {str(code): label for code, label in (labels or {}).items()}
        column = cls(name, origin, np.arange(1, len(cells) + 1), labels=value_labels)
        if pa.types.is_duration(cells.type):
            ticks_per_day = np.timedelta64(SECONDS_PER_DAY, "s") / np.timedelta64(
                1, cells.type.unit
            )
            ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
            days = pc.divide(ticks, ticks_per_day)
            return replace(column, stored=days, unit_seconds=SECONDS_PER_DAY)
        if pa.types.is_float32(cells.type):
            # A direct cast to float64 would turn -999.9 into -999.9000244.
            cells = cells.cast(pa.string()).cast(pa.float64())
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            return replace(column, stored=cells)
        try:
            return replace(column, text=cells.cast(pa.string()), levels=_get_declared_levels(cells))
        except pa.ArrowException:
            # Lists and raw bytes have no text form, so use the type name, which is not numeric.
            return replace(column, text=pa.chunked_array([pa.repeat(str(cells.type), len(cells))]))

    def __str__(self) -> str:
        return f"column {quote_value(self.name)} of {self.origin}"

    def filter_rows(self, keep: NDArray[np.bool_]) -> Self:
        """Return the column restricted to the rows where `keep` is true."""
        if keep.all():
            return self
        text, stored = (None if c is None else c.filter(keep) for c in (self.text, self.stored))
        return replace(self, row=self.row[keep], text=text, stored=stored)

    def find_row_error(self) -> str | None:
        """Return the message for the first row that has an entry in `row_errors`, or None."""
        errors = [
            (int(rows.min()), message)
            for message, error_rows in self.row_errors.items()
            if (rows := error_rows[np.isin(error_rows, self.row)]).size
        ]
        return "row {} of {origin} {}.".format(*min(errors), origin=self.origin) if errors else None

    def list_distinct_values(self) -> list[str]:
        """Return the distinct cell values as text."""
        return list(pc.unique(self.as_text()).to_pylist())

    def as_text(self) -> pa.ChunkedArray:
        """Return every cell as text, with "" for an empty cell."""
        parts = [part.cast(pa.string()) for part in (self.text, self.stored) if part is not None]
        return pc.coalesce(*parts, "")


def _get_declared_levels(cells: pa.ChunkedArray) -> list[str] | None:
    if not pa.types.is_dictionary(cells.type) or not cells.type.ordered:
        return None
    orders = {tuple(c.dictionary.cast(pa.string()).drop_null().to_pylist()) for c in cells.chunks}
    return list(orders.pop()) if len(orders) == 1 else None
