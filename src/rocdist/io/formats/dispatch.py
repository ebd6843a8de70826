"""Reading named columns from a data file in any supported format.

The format is detected from the content, because exported files often have the wrong suffix.
"""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from compression.zstd import ZstdError
from dataclasses import replace
from functools import partial
from lzma import LZMAError
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa

from rocdist.config.source import Source
from rocdist.data.names import normalize_name, suggest_name
from rocdist.errors import StudyError
from rocdist.io.files import open_decompressed, validate_size_limit
from rocdist.io.formats import r_files, text, typed, workbook
from rocdist.io.formats.header import Header
from rocdist.io.formats.request import ReadRequest
from rocdist.io.parsing.column import Column

_READERS: dict[bytes, Callable[[ReadRequest], list[Column]]] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": workbook.read_workbook,
    rb"PAR1\x15": typed.read_parquet_columns,
    rb"RD[XA][23]\n|X\n\0\0|A\n[23]\n\d{6}\n": r_files.read_r_file,
    rb"\$FL[23]": partial(typed.read_statistical_file, "read_sav"),  # SPSS
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": partial(typed.read_statistical_file, "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": partial(typed.read_statistical_file, "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": partial(typed.read_statistical_file, "read_xport"),  # SAS
    rb"": text.read_delimited_text,
}
_CORRUPTION_ERRORS = (
    OSError,
    EOFError,
    UnicodeError,
    zlib.error,
    LZMAError,
    ZstdError,
    BadZipFile,
    pa.ArrowException,
)


def read_columns(
    path: Path,
    source: Source,
    required_columns: Sequence[str],
    *,
    missing: list[str] | Mapping[str, list[str]] | None = None,
    is_extra_column: Callable[[str], bool] = lambda name: False,
) -> list[Column]:
    """Read `required_columns` (outcome first), then those that `is_extra_column` accepts.

    `missing` lists the missing-value codes of all columns, or maps column names to their codes.
    """
    codes_by_name = missing if isinstance(missing, Mapping) else {}
    request = ReadRequest(
        path, source.origin, source, required_columns, is_extra_column, list(codes_by_name)
    )
    try:
        columns = _read_frame(request, source.frame.table) if source.frame else _read_file(request)
    except FileNotFoundError:
        sibling_names = [other.name for other in path.parent.glob("*.*")]
        hint = suggest_name(path.name, sibling_names) if sibling_names else "Check the directory."
        raise StudyError(f"there is no file {path}. {hint}") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise StudyError(f"cannot read {path}: {error.strerror}.") from None
    except _CORRUPTION_ERRORS as error:
        raise request.build_corruption_error(error) from None
    if not len(columns[0].row):
        raise StudyError(
            f"{columns[0].origin} has a header, but no data rows. Specify a file with data."
        )
    columns = [replace(column, decimal=source.decimal) for column in columns]
    if isinstance(missing, list):
        return [replace(column, missing=missing, missing_is_global=True) for column in columns]
    return _assign_missing_codes(columns, codes_by_name)


def _read_file(request: ReadRequest) -> list[Column]:
    validate_size_limit(request.origin, request.path.stat().st_size, "bytes when unpacked")
    with open_decompressed(request.path) as file:
        prefix = file.read(32)
    return next(read for signature, read in _READERS.items() if re.match(signature, prefix))(
        request
    )


def _read_frame(request: ReadRequest, table: pa.Table) -> list[Column]:
    names = table.column_names
    indices = request.select_column_indices(Header(request.origin, 0, names), table.num_rows)
    return [Column.from_array(names[index], request.origin, table[index]) for index in indices]


def _assign_missing_codes(
    columns: Sequence[Column], codes_by_name: Mapping[str, list[str]]
) -> list[Column]:
    """Return `columns` with `missing` set from `codes_by_name`.

    An exact name match takes precedence over a match after normalization.
    """
    unmatched = codes_by_name.keys() - {column.name for column in columns}
    codes_by_key = {normalize_name(name): codes_by_name[name] for name in sorted(unmatched)}
    return [
        replace(
            column,
            missing=codes_by_name.get(column.name, codes_by_key.get(normalize_name(column.name))),
        )
        for column in columns
    ]
