"""Reading delimited text."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from rocdist.data.names import normalize_name
from rocdist.errors import StudyError
from rocdist.io.files import LIMITS, detect_encoding, open_decompressed, validate_size_limit
from rocdist.io.formats.header import MAX_HEADER_SEARCH_ROWS, Header, find_header
from rocdist.io.formats.request import SUPPORTED_FORMATS, ReadRequest
from rocdist.io.formats.rows import collect_columns
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column

_SEPARATORS = "\t;,| "
_UNSUPPORTED_SIGNATURES = {
    ("<",): "contains HTML or XML. Open it in a spreadsheet application and save it as xlsx",
    ("{", "[{", "[\n", "[\r"): "contains JSON. Save its table as CSV",
    ("%PDF",): "is a PDF. Save its table as CSV",
}


@dataclass(frozen=True)
class _Records:
    """The records of a text file under one CSV dialect."""

    request: ReadRequest
    encoding: str
    separator: str
    escaped: bool = False
    """Whether quotes within a cell are escaped with a backslash, as by R's write.table."""
    multiline_records: dict[int, list[str]] = field(default_factory=dict, init=False)
    """The lines of each multiline record read so far, by row number."""

    def iterate_rows(self, *, strict: bool = False) -> Iterator[list[str]]:
        # An undecodable byte becomes an escape such as \xe9, so it affects only its own cell.
        with (
            open_decompressed(self.request.path) as file,
            io.TextIOWrapper(file, self.encoding, "backslashreplace", newline="") as decoded,
        ):
            lines: Iterable[str] = decoded
            if self.escaped:
                lines = (line.replace('\\"', '""') for line in lines)
            if self.separator == " ":
                lines = (line.rstrip() + "\n" for line in lines)
            reader = csv.reader(
                lines, delimiter=self.separator, skipinitialspace=True, strict=strict
            )
            row_number = extra_line_count = 0
            try:
                for row_number, record in enumerate(reader, 1):
                    if reader.line_num > row_number + extra_line_count:
                        extra_line_count = reader.line_num - row_number
                        self.multiline_records[row_number] = self.separator.join(
                            record
                        ).splitlines()
                    yield record
            except csv.Error:
                raise StudyError(
                    f'row {row_number + 1} of {self.request.origin} has a quote (") that is not '
                    "closed at the end of its cell. Close it or remove it."
                ) from None
        # A cell that spans lines may result from an unclosed quote, so parse again strictly.
        if extra_line_count and not strict:
            deque(self.iterate_rows(strict=True), maxlen=0)

    def has_valid_quoting(self) -> bool:
        with suppress(StudyError):
            deque(self.iterate_rows(strict=True), maxlen=0)
            return True
        return False

    def read_leading_rows(self) -> list[list[str]]:
        rows: list[list[str]] = []
        # Quoting errors are expected when the candidate separator is wrong.
        with suppress(StudyError):
            rows.extend(islice(self.iterate_rows(), MAX_HEADER_SEARCH_ROWS))
        return rows

    def detect_header(self) -> Header:
        header = find_header(
            self.request.origin, self.read_leading_rows(), self.request.required_columns
        )
        return replace(header, separator=self.separator)


def read_delimited_text(request: ReadRequest) -> list[Column]:
    """Read the columns of `request` from a delimited text file."""
    csv.field_size_limit(LIMITS["bytes in one line"])
    line_count, has_escapes = _scan_file(request)
    leading_content = next(request.read_blocks(), b"")
    encoding = request.source.encoding or detect_encoding(leading_content)
    records, header = _detect_separator(request, encoding)
    if header.find_absent_columns(request.required_columns):
        _validate_table_format(request, leading_content.decode(encoding, "replace"), header)
    escaped = replace(records, escaped=True)
    if has_escapes and escaped.has_valid_quoting():
        records, header = escaped, escaped.detect_header()
    header = _add_row_name_column(header, records.read_leading_rows()[header.index + 1 :])
    indices = request.select_column_indices(header, line_count - header.index - 1)
    columns = collect_columns(
        header,
        islice(records.iterate_rows(), header.index + 1, None),
        indices,
        len(request.required_columns),
    )
    _validate_multiline_cells(records, header, indices[0], columns[0])
    return columns


def _scan_file(request: ReadRequest) -> tuple[int, bool]:
    """Return the line count of `request.path`, and whether it has a backslash-escaped quote.

    Raise `StudyError` if the file size, line count or line length exceeds `LIMITS`.
    """
    line_count, line_length, has_escapes = 0, 0, False
    for block in request.read_blocks():
        newline_count = block.count(b"\n") or block.count(b"\r")
        line_count, line_length = (
            line_count + newline_count,
            0 if newline_count else line_length + len(block),
        )
        has_escapes = has_escapes or b'\\"' in block
        validate_size_limit(request.origin, line_count - MAX_HEADER_SEARCH_ROWS, "rows")
        validate_size_limit(request.origin, line_length, "bytes in one line")
    return line_count, has_escapes


def _detect_separator(request: ReadRequest, encoding: str) -> tuple[_Records, Header]:
    """Return the records and header for the first separator that yields the required columns.

    If no separator yields all of them, use the one with the highest `compute_match_score`.
    """
    candidates = []
    for separator in request.source.separator or _SEPARATORS:
        records = _Records(request, encoding, separator)
        header = records.detect_header()
        if request.required_columns and not header.find_absent_columns(request.required_columns):
            return records, header
        match_score, word_count = header.compute_match_score(request.required_columns)
        # A space splits any sentence into fields, so other separators take precedence.
        candidates.append(((match_score, separator != " ", word_count), records, header))
    return max(candidates, key=lambda entry: entry[0])[1:]


def _validate_table_format(request: ReadRequest, leading_content: str, header: Header) -> None:
    """Raise `StudyError` if `leading_content` is not delimited text, or `header` is one cell."""
    origin, separator = request.origin, request.source.separator
    if "\0\0" in leading_content:
        raise StudyError(f"{origin} has an unsupported format. Save it as {SUPPORTED_FORMATS}.")
    for prefixes, problem in _UNSUPPORTED_SIGNATURES.items():
        if leading_content.lstrip().startswith(prefixes):
            raise StudyError(f"{origin} {problem}.")
    if header.is_single_cell(request.required_columns):
        if separator and separator not in header.names[0]:
            remedy = (
                "Correct `separator` or remove it, as the header does not contain that character"
            )
        elif leading_content.lstrip().startswith('"') and leading_content.splitlines()[0].endswith(
            '"'
        ):
            remedy = "Remove the quotes around each whole line"
        else:
            remedy = "Set `separator` to the character between the column names"
        raise StudyError(f"the whole header of {origin} is in one cell. {remedy}.")


def _add_row_name_column(header: Header, rows: list[list[str]]) -> Header:
    """Prepend an empty name to `header` if `rows` start with row names, as in R's write.table."""
    rows = [row for row in rows if row]
    has_extra_cell = all(len(row) == len(header.names) + 1 for row in rows) and any(
        r[-1] for r in rows
    )
    if not has_extra_cell or len({row[0] for row in rows}) < len(rows):
        return header
    if header.separator == ",":
        raise StudyError(
            f"row {header.index + 2} of {header.origin} has one cell more than the header, as do "
            "the following rows. If each starts with a row name, add a header for that column. If "
            "numbers contain commas, quote them."
        )
    return replace(header, names=["", *header.names])


def _validate_multiline_cells(
    records: _Records, header: Header, outcome_index: int, outcome: Column
) -> None:
    """Raise `StudyError` if unescaped quotes merge several data rows of `records` into one cell.

    A line of a multiline record counts as a data row if it has the field count of `header`, and its
    field at `outcome_index` is a value of `outcome` or a default missing-value code.
    """
    if not records.multiline_records:
        return
    outcomes = {*DEFAULT_MISSING_CODES, *map(normalize_name, outcome.list_distinct_values())}
    for row_number, lines in records.multiline_records.items():
        rows = (line.split(records.separator) for line in lines)
        outcome_cells = (
            normalize_name(row[outcome_index])
            for row in rows
            if len(row) >= header.named_column_count
        )
        if row_number > header.index + 1 and sum(cell in outcomes for cell in outcome_cells) > 1:
            raise StudyError(
                f'row {row_number} of {header.origin} has a quote (") that merges {len(lines)} '
                "rows into one cell. Remove such quotes, and replace ditto marks with their values."
            )
