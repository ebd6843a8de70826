"""Reading the formats in which each column has one type: Parquet, SPSS, Stata and SAS."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
lazy import pyreadstat

from rocdist.errors import StudyError
from rocdist.io.files import LIMITS, open_decompressed, validate_size_limit
from rocdist.io.formats.request import ReadRequest
from rocdist.io.parquet import read_parquet
from rocdist.io.parsing.column import Column
from rocdist.io.parsing.temporal import SECONDS_PER_DAY, build_durations, format_timestamps

# Each reader's epoch, and its display formats with the kind of value and its unit in seconds.
_SAS_FORMATS = [
    ("TIME|HHMM|HOUR|MMSS", "duration", 1),
    ("DATETIME|DTDATE|(DATE|MDY|TIME)AMPM|TOD|(IS|E|B)8601(DT|DN|TM)", "datetime", 1),
    ("DATE|WEEKDAT[EX]|(MMDDYY|DDMMYY|YYMMDD)[BCDNPS]?|(IS|E|B)8601DA", "date", SECONDS_PER_DAY),
]
_SPSS_FORMATS = [
    ("[DM]?TIME", "duration", 1),
    ("DATETIME|YMDHMS", "datetime", 1),
    ("[AEJS]?DATE", "date", 1),
]
_STATA_FORMATS = [
    ("%-?tcHH:MM(:SS)?", "duration", 0.001),
    ("%-?t[cC].*", "datetime", 0.001),
    ("%-?t?d.*", "date", SECONDS_PER_DAY),
]
_TEMPORAL_FORMATS: dict[str, tuple[str, Sequence[tuple[str, str, float]]]] = {
    "read_sas7bdat": ("1960-01-01", _SAS_FORMATS),
    "read_xport": ("1960-01-01", _SAS_FORMATS),
    "read_sav": ("1582-10-14", _SPSS_FORMATS),
    "read_dta": ("1960-01-01", _STATA_FORMATS),
}


def read_parquet_columns(request: ReadRequest) -> list[Column]:
    """Read the columns of `request` from a Parquet file."""
    with open_decompressed(request.path) as file:
        parquet_file = pq.ParquetFile(file)
        names = request.select_column_names(
            parquet_file.schema_arrow.names, parquet_file.metadata.num_rows
        )
        row_groups = [
            parquet_file.metadata.row_group(i) for i in range(parquet_file.num_row_groups)
        ]
        size = sum(group.total_byte_size for group in row_groups)
        validate_size_limit(request.origin, size, "bytes when unpacked")

        def read_column_subset(subset: Sequence[str]) -> list[Column]:
            table = read_parquet(file, subset)
            table.validate(full=True)  # Arrow's reader does not check that text is UTF-8.
            return [Column.from_array(name, request.origin, table[name]) for name in subset]

        # Arrow cannot select a column by a name that occurs twice.
        name_counts = Counter(parquet_file.schema_arrow.names)
        columns = request.read_selected_columns(
            [n for n in names if name_counts[n] == 1], read_column_subset
        )
    # Without a dictionary page, Arrow marks a column as ordered but lists levels by occurrence.
    chunks = (group.column(i) for group in row_groups for i in range(group.num_columns))
    unordered_names = {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}
    return [replace(c, levels=None) if c.name in unordered_names else c for c in columns]


def read_statistical_file(reader: str, request: ReadRequest) -> list[Column]:
    """Read the columns of `request` with the pyreadstat function named `reader`.

    Declared missing values are returned as NaN.
    """

    def call_reader(**options: Any) -> Any:
        try:
            with open_decompressed(request.path) as file:
                return getattr(pyreadstat, reader)(
                    file, encoding=request.source.encoding, **options
                )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise StudyError(
                    f"the text in {request.origin} cannot be decoded as "
                    f"{request.source.encoding or 'the declared encoding'}. Set `encoding` to the "
                    "file's encoding, such as cp1252."
                ) from None
            raise request.build_corruption_error(error) from None

    deque(request.read_blocks(), maxlen=0)  # Decompress the file to validate its size.
    _, file_metadata = call_reader(metadataonly=True)
    names = request.select_column_names(file_metadata.column_names, file_metadata.number_rows or 0)

    def read_column_subset(subset: Sequence[str]) -> list[Column]:
        # pyreadstat's own conversion overflows after the year 9999, and wraps durations at 24 h.
        frame, metadata = call_reader(
            usecols=list(subset), row_limit=LIMITS["rows"] + 1, disable_datetime_conversion=True
        )
        validate_size_limit(request.origin, len(frame), "rows")
        columns = []
        for name in subset:
            cells = pa.array(frame[name])
            if (storage_type := metadata.readstat_variable_types[name]) != "string":
                cells = _convert_temporal_values(
                    cells, reader, metadata.original_variable_types[name]
                )
            if storage_type == "float" and pa.types.is_floating(cells.type):
                cells = cells.cast(pa.float32())
            labels = metadata.variable_value_labels.get(name, {})
            columns.append(Column.from_array(name, request.origin, cells, labels))
        return columns

    return request.read_selected_columns(names, read_column_subset)


def _convert_temporal_values(cells: pa.Array, reader: str, display_format: str | None) -> pa.Array:
    """Convert numeric `cells` to durations or ISO 8601 strings if `display_format` is temporal.

    `reader`, the name of the pyreadstat function, determines the epoch and the known formats.
    """
    epoch, formats = _TEMPORAL_FORMATS[reader]
    for pattern, kind, unit_seconds in formats:
        if re.fullmatch(rf"({pattern})[\d.]*", display_format or ""):
            seconds = pc.multiply(cells.cast(pa.float64()), unit_seconds)
            if kind == "duration":
                return build_durations(seconds)
            return format_timestamps(seconds, epoch, date_only=kind == "date")
    return cells
