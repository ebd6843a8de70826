"""Reading a data frame from an RData or RDS file.

pyreadr reads the paper's two files. It drops a column's class, which is needed to decode 64-bit
integers, declared missing values and ordered factors, so all other files are read with rdata.
"""

import filecmp
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
lazy import pyreadr

from rocdist.data.names import quote_value
from rocdist.errors import StudyError
from rocdist.io.files import ARCHIVED_DATA
from rocdist.io.formats.header import Header, select_table
from rocdist.io.formats.request import ReadRequest
from rocdist.io.parsing.column import Column
lazy from rocdist.io.formats.r_objects import read_data_frames


def read_r_file(request: ReadRequest) -> list[Column]:
    """Read the columns of `request` from the R data frame that contains them."""
    archived_paths = ARCHIVED_DATA.glob("*.RData")
    if any(
        filecmp.cmp(request.path, archived_path, shallow=False) for archived_path in archived_paths
    ):
        return _read_archived_data(request)

    frames = read_data_frames(request)
    if not frames:
        raise StudyError(
            f"{request.origin} contains no data frame. In R, create one with as.data.frame or "
            "extract it from its list, and save the data frame."
        )
    # An RDS file holds one object, with no name.
    names = [""] if "" in frames else request.select_table_names("object", list(frames))
    headers = []
    for name in names:
        origin = (
            f"{request.origin}, object {quote_value(name)}" if len(frames) > 1 else request.origin
        )
        headers.append(Header(origin, 0, frames[name].names))
    table_index = select_table(headers, request.required_columns, "object")
    header, frame = headers[table_index], frames[names[table_index]]

    def read_column(index: int) -> Column:
        column = Column.from_array(header.names[index], header.origin, *frame.read_column(index))
        return replace(column, unit_seconds=frame.get_difftime_unit(index) or column.unit_seconds)

    def read_column_subset(indices: Sequence[int]) -> list[Column]:
        return list(map(read_column, indices))

    return request.read_selected_columns(
        request.select_column_indices(header, frame.row_count), read_column_subset
    )


def _read_archived_data(request: ReadRequest) -> list[Column]:
    frames = pyreadr.read_r(request.path)
    frame = frames[request.select_table_names("object", list(frames))[0]]
    names = request.select_column_names(list(frame), len(frame))
    return [Column.from_array(name, request.origin, pa.array(frame[name])) for name in names]
