"""Reading a sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import reduce
from itertools import islice
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
import python_calamine as calamine

from rocdist.data.names import quote_value
from rocdist.errors import StudyError
from rocdist.io.files import open_decompressed, validate_size_limit
from rocdist.io.formats.header import Header, find_header, select_table
from rocdist.io.formats.request import ReadRequest
from rocdist.io.formats.rows import collect_columns
from rocdist.io.parsing.column import Column

# Calamine allocates 32 bytes for each cell in a sheet's bounding rectangle, even an empty one.
_MAX_SPARSE_CELLS = 10_000_000
_MAX_CELLS_PER_VALUE = 100
_CELL_PATTERN = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")'
_NONEMPTY_CELL = re.compile(_CELL_PATTERN + rb"[^>]*(?<!/)>(?!</)")
# Calamine returns these as empty cells. A formula whose saved value is "" has the type "str".
_UNSAVED_FORMULA = re.compile(
    _CELL_PATTERN + rb'(?![^>]*t="str")[^>]*>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)'
    rb"\s*(?:<(?:\w+:)?v\s*(?:/>|></)|</(?:\w+:)?c>)"
)

_CellRange = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class _Sheet:
    header: Header
    cells: calamine.CalamineSheet
    merged_ranges: list[_CellRange]
    unsaved_formulas: dict[int, list[int]]
    """The row numbers of formulas with no cached value, keyed by column index."""


def read_workbook(request: ReadRequest) -> list[Column]:
    """Read the columns of `request` from the sheet that contains them."""
    try:
        with open_decompressed(request.path) as file:
            sheets = _load_sheets(request, file)
    except calamine.PasswordError:
        raise StudyError(
            f"{request.origin} is password-protected. Save a copy without a password."
        ) from None
    except (calamine.CalamineError, ElementTree.ParseError) as error:
        raise request.build_corruption_error(error) from None
    sheet = sheets[
        select_table([sheet.header for sheet in sheets], request.required_columns, "sheet")
    ]
    header = sheet.header
    if header.is_single_cell(request.required_columns):
        raise StudyError(
            f"the whole header of {header.origin} is in one cell. Split the text into columns."
        )
    indices = request.select_column_indices(header, sheet.cells.height)
    data_ranges = [
        cell_range for cell_range in sheet.merged_ranges if cell_range[0][0] > header.index
    ]
    rows = _fill_merged_cells(_iterate_rows(sheet.cells), data_ranges)
    columns = collect_columns(
        header, islice(rows, header.index + 1, None), indices, len(request.required_columns)
    )
    for index, column_index in enumerate(indices):
        if unsaved_formulas := [
            row for row in sheet.unsaved_formulas.get(column_index, ()) if row > header.index + 1
        ]:
            problem = (
                f"has a formula with no saved value in column {quote_value(columns[index].name)}. "
                "Open the workbook in a spreadsheet application and save it to compute the values"
            )
            if index == 0:  # A row with no outcome would be excluded silently.
                raise StudyError(f"row {unsaved_formulas[0]} of {header.origin} {problem}.")
            columns[index] = replace(
                columns[index], row_errors={problem: np.array(unsaved_formulas)}
            )
    return columns


def _load_sheets(request: ReadRequest, file: BinaryIO) -> list[_Sheet]:
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if archive:
        size = sum(part.file_size for part in archive.infolist())
        validate_size_limit(request.origin, size, "bytes of workbook when unpacked")
        if not any(name.startswith(("xl", "content.xml")) for name in archive.namelist()):
            raise StudyError(
                f"{request.origin} is a zip archive, but not a workbook. Extract the data file, or "
                "specify it with `member` if the archive comes from a `url`."
            )
    file.seek(0)
    workbook = calamine.CalamineWorkbook.from_filelike(file)
    visible = calamine.SheetVisibleEnum.Visible
    visible_names = [
        sheet_entry.name
        for sheet_entry in workbook.sheets_metadata
        if sheet_entry.visible == visible
    ]
    sheets = []
    for name in request.select_table_names(
        "sheet", (not request.source.sheet and visible_names) or workbook.sheet_names
    ):
        origin = f"{request.origin}, sheet {quote_value(name)}"
        unsaved_formulas = _scan_sheet_xml(
            origin, _read_sheet_xml(archive, name) if archive else b""
        )
        cells, merged_ranges = _load_sheet(workbook, name)
        header = find_header(origin, _iterate_rows(cells), request.required_columns)
        sheets.append(_Sheet(header, cells, merged_ranges, unsaved_formulas))
    return sheets


def _read_sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the XML part of the xlsx sheet `name` (ECMA-376), or b"" for other formats."""
    with suppress(KeyError):
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.attrib["Target"] for link in links}
        sheet = {
            sheet_entry.get("name"): sheet_entry
            for sheet_entry in workbook.iterfind("{*}sheets/{*}sheet")
        }[name]
        link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
        return archive.read("xl/" + targets[link].removeprefix("/xl/"))
    return b""


def _scan_sheet_xml(origin: str, xml: bytes) -> dict[int, list[int]]:
    """Return the row numbers of formulas with no cached value in `xml`, keyed by column index.

    Raise `StudyError` if an outlying cell makes the sheet's bounding rectangle too large to load.
    """
    columns, last_cell, value_count = set(), None, 0
    for last_cell in _NONEMPTY_CELL.finditer(xml):
        columns.add(last_cell[1])
        value_count += 1
    if last_cell:
        last_column = max(columns, key=_parse_column_letters)
        if int(last_cell[2]) * (_parse_column_letters(last_column) + 1) > max(
            _MAX_SPARSE_CELLS, _MAX_CELLS_PER_VALUE * value_count
        ):
            raise StudyError(
                f"{origin} has only {value_count:,} values, but they extend to row "
                f"{int(last_cell[2])} and column {last_column.decode()}. Delete the cells outside "
                "the table."
            )
    unsaved_formulas = defaultdict(list)
    for cell in _UNSAVED_FORMULA.finditer(xml) if re.search(rb"f[ >]", xml) else ():
        unsaved_formulas[_parse_column_letters(cell[1])].append(int(cell[2]))
    return unsaved_formulas


def _parse_column_letters(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1


def _load_sheet(
    workbook: calamine.CalamineWorkbook, name: str
) -> tuple[calamine.CalamineSheet, list[_CellRange]]:
    with suppress(calamine.MergedCellsNotSupported):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    return workbook.get_sheet_by_name(name, load_merged_cells=False), []


def _iterate_rows(sheet: calamine.CalamineSheet) -> Iterator[list[Any]]:
    """Yield the rows of `sheet` from cell A1, restoring the empty columns that Calamine omits."""
    if sheet.start is not None:
        padding: list[Any] = [""] * sheet.start[1]
        try:
            yield from (padding + row for row in sheet.iter_rows(preserve_errors=True))
        except OverflowError:
            raise StudyError(
                f"sheet {quote_value(sheet.name)} has a cell that is formatted as a duration and "
                f"exceeds {timedelta.max.days:,} days. Format that cell as a number."
            ) from None


def _fill_merged_cells(
    rows: Iterator[list[Any]], merged_ranges: Sequence[_CellRange]
) -> Iterator[list[Any]]:
    """Yield `rows`, forward-filling the first column of each cell range in `merged_ranges`."""
    merged_columns = defaultdict(list)
    for (top, left), (bottom, _) in merged_ranges:
        for index in range(top + 1, bottom + 1):
            merged_columns[index].append(left)
    previous_row: list[Any] = []
    for index, row in enumerate(rows):
        for column_index in merged_columns.get(index, ()):
            row[column_index : column_index + 1] = previous_row[column_index : column_index + 1]
        yield (previous_row := row)
