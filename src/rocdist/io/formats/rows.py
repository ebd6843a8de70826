"""Conversion of the data rows of a text file or sheet to columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain, compress, islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rocdist.data.names import normalize_name
from rocdist.errors import StudyError
from rocdist.io.formats.header import Header, format_cell
from rocdist.io.parsing.column import DEFAULT_MISSING_CODES, Column
from rocdist.io.parsing.temporal import SECONDS_PER_DAY

# Batches bound the number of cells that are in memory as Python objects.
_BATCH_ROWS = 512
_BATCH_CELLS = 1_000_000
_DAY = timedelta(days=1)


def collect_columns(
    header: Header, rows: Iterable[list[Any]], indices: Sequence[int], required_count: int
) -> list[Column]:
    """Transpose `rows` into the columns at `indices`, where `indices[0]` is the outcome.

    Cells are strings for a text file, and typed values for a worksheet. Empty rows and repetitions
    of `header` are skipped. A repetition is detected from the first `required_count` of `indices`,
    or from all if `required_count` is 0.
    """
    required_indices = indices[: required_count or None]
    width, first_row, remaining = len(header.names), header.index + 2, iter(rows)
    row_numbers = [np.empty(0, np.int64)]
    texts: list[list[pa.Array]] = [[] for _ in indices]
    stored: list[list[pa.Array]] = [[] for _ in indices]
    ragged_rows = _RaggedRows(header, indices[0])
    seen_outcomes: set[str] = set()
    cell_types: dict[int, set[type]] = {index: set() for index in indices}
    while batch := list(islice(remaining, min(_BATCH_ROWS, _BATCH_CELLS // width))):
        row = np.arange(first_row, first_row + len(batch))
        first_row += len(batch)
        if set(map(len, batch)) != {width}:
            batch = [
                ragged_rows.resize_row(*pair) for pair in zip(row.tolist(), batch, strict=True)
            ]
        cells = list(chain.from_iterable(batch))
        outcomes = list(map(str, cells[indices[0] :: width]))
        # Only a row whose outcome is empty or new can be an empty row or a repeated header.
        if not seen_outcomes.issuperset(outcomes):
            is_data = [True] * len(batch)
            for index, outcome in enumerate(outcomes):
                if outcome not in seen_outcomes:
                    is_data[index] = _is_data_row(
                        header, required_indices, int(row[index]), batch[index]
                    )
                    if is_data[index] and outcome.strip():
                        seen_outcomes.add(outcome)
            row = row[is_data]
            cells = list(chain.from_iterable(compress(batch, is_data)))
        row_numbers.append(row)
        for column_index, text, values in zip(indices, texts, stored, strict=True):
            column = cells[column_index::width]
            if header.separator is None:
                cell_types[column_index].update(map(type, column))
                column, numbers = _split_text_and_numbers(column)
                values.append(pa.array(numbers, pa.float64()))
            text.append(pa.array(column, pa.string()))
    row = np.concatenate(row_numbers)
    columns = []
    for column_index, text, values in zip(indices, texts, stored, strict=True):
        name = header.names[column_index].strip()
        parts = pa.chunked_array(text, pa.string()), pa.chunked_array(values) if values else None
        unit_seconds = SECONDS_PER_DAY if timedelta in cell_types[column_index] else None
        columns.append(
            Column(name, header.origin, row, *parts, header.separator, unit_seconds=unit_seconds)
        )
    return [
        replace(columns[0], row_errors=ragged_rows.collect_errors(row, seen_outcomes)),
        *columns[1:],
    ]


def _is_empty(cells: Iterable[object]) -> bool:
    return not "".join(map(str, cells)).strip()


def _is_data_row(header: Header, indices: Sequence[int], row_number: int, cells: list[Any]) -> bool:
    """Return whether `cells` is a data row: neither empty nor a repetition of `header`.

    Repeated headers occur in concatenated exports. Only the names at `indices` are compared.
    """
    if _is_empty(cells):
        return False
    names = [normalize_name(format_cell(cell)) for cell in cells]
    if not set(names).issuperset(
        normalize_name(header.names[column_index]) for column_index in indices
    ):
        return True
    if any(
        names[column_index] != normalize_name(header.names[column_index])
        for column_index in indices
    ):
        raise StudyError(
            f"row {row_number} of {header.origin} is a second header, with the columns in another "
            "order. Reorder the columns below it to match the first header."
        )
    return False


class _RaggedRows:
    """The rows of a text file that have more or fewer cells than the header.

    The position of the extra or absent cell is unknown, so such a row must not have an outcome.
    """

    def __init__(self, header: Header, outcome_index: int) -> None:
        self._header, self._outcome_index = header, outcome_index
        self._rows: dict[int, list[int]] = {}
        self._shifted_cells: dict[str, tuple[int, int]] = {}

    def resize_row(self, row_number: int, cells: list[str]) -> list[str]:
        """Return `cells` padded or truncated to the header's width, and record any mismatch."""
        width, column_index = len(self._header.names), self._outcome_index
        if not _is_empty(cells[width:]):
            raise self._build_error(row_number, len(cells))
        if len(cells) != width:
            self._rows.setdefault(len(cells), []).append(row_number)
        if (absent_count := self._header.named_column_count - len(cells)) > 0:
            for cell in cells[max(column_index - absent_count, 0) : column_index]:
                self._shifted_cells.setdefault(normalize_name(cell), (row_number, len(cells)))
        return cells[:width] + [""] * (width - len(cells))

    def collect_errors(
        self, data_rows: NDArray[np.int64], outcomes: set[str]
    ) -> dict[str, NDArray[np.int64]]:
        """Return the numbers of the ragged rows among `data_rows`, keyed by error message.

        Raise `StudyError` if a short row has one of `outcomes` to the left of the outcome column,
        which indicates misaligned cells.
        """
        if shifted_outcomes := self._shifted_cells.keys() & set(
            map(normalize_name, outcomes)
        ).difference(DEFAULT_MISSING_CODES):
            raise self._build_error(*min(self._shifted_cells[cell] for cell in shifted_outcomes))
        rows = {
            cell_count: np.intersect1d(row_numbers, data_rows)
            for cell_count, row_numbers in self._rows.items()
        }
        if rows and sum(map(len, rows.values())) == len(data_rows):
            # Some programs end every row with a separator, and some the header alone.
            modal_count = max(rows, key=lambda cell_count: len(rows[cell_count]))
            if modal_count >= self._header.named_column_count:
                del rows[modal_count]
        return {
            self._describe_mismatch(cell_count): row_numbers
            for cell_count, row_numbers in rows.items()
        }

    def _build_error(self, row_number: int, cell_count: int) -> StudyError:
        return StudyError(
            f"row {row_number} of {self._header.origin} {self._describe_mismatch(cell_count)}."
        )

    def _describe_mismatch(self, cell_count: int) -> str:
        width = len(self._header.names)
        if cell_count < width:
            return (
                f"has too few cells: {cell_count} for {width} columns. Enter NA for each "
                "missing value, so that the cells align with the header"
            )
        return (
            f"has {cell_count} cells, but the header has {width}. Remove the extra separator, or "
            "quote any value that contains the separator, such as 1,250"
        )


def _split_text_and_numbers(cells: list[Any]) -> tuple[list[str | None], list[float | None]]:
    # A workbook stores a duration as a number of days, with a format such as [h]:mm.
    numbers = [
        float(cell)
        if type(cell) in (int, float)
        else cell / _DAY
        if type(cell) is timedelta
        else None
        for cell in cells
    ]
    texts = [format_cell(c) if n is None else None for c, n in zip(cells, numbers, strict=True)]
    return texts, numbers
